/* The settings files: the user's, under the project's, under the flags. docs/settings.md describes them.
 * config.c finds the files and lays them under the flags, config_keys.c and config_sections.c read their
 * lines, and config_fit.c leaves out what a capture cannot take. */
#pragma once

#include <sys/types.h>

#include "core/analysis/zones/zone_budgets.h"
#include "core/command/ini_file.h"
#include "core/diagnose/study.h"
#include "core/knowledge/team.h"

#define PROJECT_CONFIG_NAME ".nvtop-report.ini"

struct options;
struct setting;

/* A setting as one flag or one line gave it. */
struct choice {
    const struct setting *setting;
    const char *value; /* NULL for a switch that a file turns off */
    const char *path;  /* of the file; NULL for a flag */
    size_t line;
    bool holds;  /* no later file and no flag overrides it */
    bool misfit; /* it holds, but the capture cannot take it */
};

NAMED_ARRAY(choices, struct choice);

/* A zeroed config has no files. It must not move once it is loaded. */
struct config {
    struct pool paths;      /* of the files that were read, the weakest first */
    char *save_path;        /* where the viewer would save; NULL for nowhere */
    struct choices choices; /* of those files */
    struct zone_budgets budgets;
    struct team team;
    struct query of_flags; /* as it was before any file had a say */
    struct pool notices;
    struct pool texts; /* copies of the keys and values that the others point to */
    uid_t user;
};

/* Where to look. Either path may be NULL. */
struct config_places {
    const char *folder; /* an absolute path, searched upwards for the project's file */
    const char *user_file;
    uid_t user; /* who runs the program */
};

/* Reads the files that the options call for, gives the options whatever no flag has chosen, and installs the
 * team's knowledge. Errors start with the file and the line. */
bool config_load_from(struct options *options, struct config_places places, struct error *error);
/* The same from the working directory and the user's own folder, unless NVTOP_REPORT_NO_CONFIG is set. */
bool config_load(struct options *options, struct error *error);
/* Adds one file's lines to the config, and changes no options. */
bool config_add_file(struct config *config, const struct ini_file *file, struct error *error);
/* The study's first query. A file serves many captures, so whatever of it these cannot take is left out of
 * the options, with a notice. */
bool config_apply(struct study *study, struct options *options, struct error *error);
void config_free(struct config *config);

/* The last line of a file that chooses this setting and holds, or NULL. */
const struct choice *config_choice_of(const struct config *config, const char *name);
/* The path of the last file whose choice of this very value holds, or NULL. */
const char *config_file_of(const struct config *config, const char *name, const char *value);
/* For a value that is found wrong only after loading: names the line that gave it, or else the flag. Always
 * returns false. */
bool config_refuse(const struct config *config, const char *name, const char *value, const char *wanted,
                   struct error *error);

/* Shared by the config's own files. */
struct config_line {
    struct config *config;
    const struct ini_file *file;
    const struct ini_entry *entry;
    const char *path; /* the config's own copy */
    struct error *error;
};

#define CONFIG_FAIL(at, ...) ini_fail((at)->file, (at)->entry->line, (at)->error, __VA_ARGS__)

bool config_take_key(const struct config_line *at);
bool config_take_section_line(const struct config_line *at);
/* Whether a later file's choice of one setting ends an earlier one's choice of the other. */
bool config_overrides(const struct setting *later, const struct setting *earlier);
/* Whether the file, or the one that it links to, is another user's in a folder where anyone may write. */
bool config_is_strangers(const struct config *config, const char *path);
