/* The command line, and what the settings files add to it. */
#pragma once

#include "core/command/bookmark.h"
#include "core/command/config.h"
#include "core/command/record/request.h"
#include "core/report/report.h"

/* Options must not move once they are parsed. */
struct options {
    enum { RUN_PROGRAM, SHOW_HELP, SHOW_VERSION } action;
    const char **files; /* in argv */
    size_t file_count;
    struct query query;
    struct report_options report;
    enum grouping grouping;
    size_t ranges_given;
    bool frames_given, raw_names, no_color, mouse;
    bool has_gate;
    double fail_above_percent;
    bool checks_budgets;
    bool prints; /* a flag asks for a report, and not for the viewer */
    struct record_request record;
    struct what_ifs what_ifs;
    struct bookmark bookmark;
    struct pool unhidden; /* names of noise groups */
    const char *program;  /* as it was called */
    struct choices flags; /* as they were given */
    const char *config_file;
    bool no_config;
    struct pool unset; /* keys that no file is to set */
    struct config config;
};

/* The options are to be freed even if this fails. May reorder argv. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);
/* Opens the files that they name, into a zeroed study and collection. See collection_open(). */
bool options_open(struct options *options, struct collection *collection, struct study *study,
                  struct trace_cache trace_cache, struct error *error);
void options_write_help(FILE *out);
