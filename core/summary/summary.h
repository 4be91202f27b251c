/* A summary file (--format summary) in memory. The code calls it a summary, since a "summary" there is
 * Tracy's table of totals. Its trace has names, tracks and facts but no lanes, and the analyses that would
 * read lanes recall what is stored here. docs/summaries.md describes the file. */
#pragma once

#include <stdio.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/thread_use.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/python.h"
#include "core/base/error.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/diagnose/kept/kept_events.h"

#define SUMMARY_KIND "nvtop-report-summary"
/* Raise it for any change that an older reader would misread. A key may be added without that. */
enum { SUMMARY_VERSION = 1 };

struct summary_zone {
    const char *name;
    struct stats stats, in_gaps;
    struct zone_waiting waiting;
    uint32_t track, depth; /* as in a zone_place */
    uint32_t *around;
};

struct summary_thread {
    struct thread_use use;
    struct gil_use gil;
};

struct summary_slow_frame {
    size_t frame;
    ARRAY(struct frame_cause) causes; /* of hidden zones too */
};

struct summary_function {
    const char *name, *file;
    struct profile_row row;
};

NAMED_ARRAY(summary_functions, struct summary_function);

/* The tables made of one source's samples in scope, on one thread or on all. */
struct summary_profile {
    uint32_t track;         /* or NO_ID */
    struct profile profile; /* its counts alone */
    struct summary_functions functions[WEIGHT_KINDS];
};

/* What was chosen when it was made. */
struct summary_choices {
    struct query asked;
    struct marker marker;
    uint32_t pid;
    enum frame_model frame_model;
    enum phase phase;
    enum stack_source source;
};

/* One that was read owns all that it points to, and belongs to its trace. One that was gathered borrows from
 * its run. */
struct summary {
    const char *capture_file;
    struct format format;
    struct summary_choices choices;
    void *results[ANALYSIS_COUNT]; /* NULL for an analysis that is computed as usual */

    ARRAY(struct summary_zone) zones;
    ARRAY(struct summary_thread) threads; /* by track */
    int64_t *frame_waits_ns[STATE_COUNT]; /* by frame, on the lead thread; NULL where all are 0 */
    ARRAY(struct summary_slow_frame) slow_frames;
    ARRAY(struct summary_profile) profiles;
    struct counter_total *counter_totals;
    uint32_t gap_zones[IDLE_GAPS];
    bool gpu_load_is_known;
    int64_t span_of_work_ns;
    struct kept_events kept_events;

    struct arena arena;
    struct pool texts;
};

/* summary.c */

/* The budget of one of the run's frames, on its lead thread. */
struct breakdown summary_frame_breakdown(const struct run *run, size_t frame);
/* NULL if the frame's causes were not stored. */
const struct summary_slow_frame *summary_slow_frame(const struct summary *summary, size_t frame);
/* A profile that holds no samples, but gives the rows that were stored. It has none if no such profile was.
 */
struct profile summary_profile(const struct trace *trace, const struct profile_filter *filter);
/* Sets the error of one who asked for something that needs the events. Returns false. */
bool summary_refuse(const struct trace *trace, const char *what, struct error *error);
void summary_free(struct summary *summary);

/* adopt.c */

/* Gives the query the choices that the summaries among these runs were made with, wherever it has made none.
 * False if it contradicts one of them. */
bool summary_impose_choices(struct query *query, const struct run *runs, size_t count, struct error *error);

/* gather.c */

/* Of a run that has its events. */
struct summary *summary_gather(const struct run *run);

/* file.c */

/* The summary of a run, which may be a summary's, for the caller to free. NULL if it could not be read
 * again. */
char *summary_text(const struct run *run, struct error *error);
/* Makes a trace of that text, which ends in a NUL after `length` bytes. The trace is zeroed but for its host,
 * and is to be freed in any case. The caller names its file. */
bool summary_parse(const char *text, size_t length, struct trace *trace, struct error *error);
/* What folding_make_view() is for a capture. NULL if the patterns change nothing. */
struct trace *summary_make_view(const struct trace *trace, const struct pool *counters);
void summary_free_view(struct trace *view);
