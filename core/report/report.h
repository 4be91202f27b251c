/* Prints a study in one of the report formats. Whether the writes succeeded is for the caller to ask of
 * the stream. */
#pragma once

#include <stdio.h>

#include "core/analysis/stacks/profile.h"
#include "core/collection/collection.h"
#include "core/report/tables/path.h"
#include "core/report/tables/zones.h"

enum report_format {
    REPORT_TEXT,
    REPORT_MARKDOWN,
    REPORT_JSON,
    REPORT_CSV,
    REPORT_FOLDED,
    REPORT_SUMMARY,
    REPORT_SVG, /* a picture of the viewer, so not for report_write() */
    REPORT_FORMAT_COUNT
};

#define TOP_DEFAULT SIZE_MAX

/* Gives the command that opens the viewer on a link of the study's last run. The caller frees it. */
struct reopener {
    char *(*command_for)(void *context, struct link link);
    void *context;
};

struct report_options {
    enum report_format format;
    enum zone_column sort;
    size_t top; /* rows in each list; 0 for all */
    bool ascii;
    bool lists_samples;            /* CSV has the samples, and not the zones */
    int width, height;             /* of a picture, in cells; 0 for the usual */
    const char *unjudged;          /* optional: why a gate could not judge, which every format tells first */
    bool verdict_is_withheld;      /* the comparison tells that, in place of its verdict */
    struct collection *collection; /* optional: that the study is the part in view of */
    const struct pool *settings_files,
        *settings_notices;               /* optional: the files that applied, and what was wrong */
    const struct what_ifs *what_ifs;     /* optional: to be asked of the last run */
    const struct prediction *prediction; /* report_write() sets this to their answer */
    const struct options *given;         /* optional: what the viewer was started with */
    const struct reopener *reopener;     /* optional */
};

static inline enum grouping report_grouping(const struct report_options *options) {
    return options->collection ? options->collection->grouping : GROUPING_RUNS;
}

const char *report_format_name(enum report_format format);
/* Fails, having written nothing, if the study has nothing to put in this format. */
bool report_write(FILE *out, const struct study *study, const struct report_options *options,
                  struct error *error);

/* How many of `count` rows a list shows, where `usual` is its length without --top. */
size_t report_rows(const struct report_options *options, size_t count, size_t usual);
/* The zones that a report lists. `*left_out` counts the shown zones that it does not. */
struct zone_list report_zones(const struct run *run, const struct report_options *options, size_t *left_out);

void report_write_prediction_csv(FILE *out, const struct run *run, const struct prediction *prediction);
/* One line for each place: "zone;place nanoseconds". */
void report_write_folded_path(FILE *out, const struct run *run, const struct path *path);
void report_write_json(FILE *out, const struct study *study, const struct report_options *options);
/* `unjudged` is optional, as in the options. */
void report_write_zones_csv(FILE *out, const struct run *run, const struct zone_list *zones,
                            const char *unjudged);
/* A row for each level of each sample in scope, the outermost first. */
void report_write_samples_csv(FILE *out, const struct run *run, const char *unjudged);
void report_write_peers_csv(FILE *out, const struct run *run, const struct job *job, const char *unjudged);
void report_write_series_csv(FILE *out, const struct trend *trend, const char *unjudged);
void report_write_frames_csv(FILE *out, const struct run *run, const uint32_t *frames, size_t count);
void report_write_comparison_csv(FILE *out, const struct comparison *comparison,
                                 const struct report_options *options);
/* The ranges of these lanes that overlap the span, without the hidden zones. */
void report_write_ranges_csv(FILE *out, const struct run *run, const uint32_t *lanes, size_t lane_count,
                             struct span span);

/* One line for each node with weight of its own: "outer;inner weight". `label` adds a key's name. */
void report_write_folded(FILE *out, const struct tree *tree,
                         void (*label)(const void *context, uint32_t key, struct buffer *name),
                         const void *context);
void report_write_folded_profile(FILE *out, const struct profile *profile, const struct profile_view *view);
/* The source of stacks that both runs hold whole. Else STACK_SOURCE_COUNT, and the error says why. */
enum stack_source report_shared_stacks(const struct run runs[SIDES], struct error *error);
/* "outer;inner before after". Fails, having written nothing, if the runs have no stacks to pair. */
bool report_write_folded_diff(FILE *out, const struct comparison *comparison, bool fold_library,
                              struct error *error);
