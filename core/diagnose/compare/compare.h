/* Two runs side by side: the verdict, what changed, and which change explains it. Index 0 is before. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/diagnose/causes/cause.h"
#include "core/diagnose/compare/judgement.h"
#include "core/diagnose/findings.h"
#include "core/graph/path.h"

/* Rows in each list of changes, without --top. */
enum { USUAL_CHANGES = 15 };

/* A zone, kernel or function in both runs. Names are borrowed from the traces. */
struct change_row {
    const char *name;
    const char *file;       /* of a function */
    const char *other_name; /* of a new or removed zone that was only renamed: its name in the other run */
    uint32_t ids[SIDES];    /* NO_ID where the run has none in scope */
    struct stats totals[SIDES];
    /* On the basis: for each frame, or in all. */
    double time_ns[SIDES], self_ns[SIDES], counts[SIDES], gpu_ns[SIDES];
    double lead_self_change_ns; /* on the frames' thread */
    bool between_frames;        /* most of it runs in the gaps */
    bool is_inferred;           /* from samples, so its counts are not of calls */
    bool is_regrouped; /* only one run has it, but the other may have the same code under other zones */
};

NAMED_ARRAY(change_rows, struct change_row);

/* Indexes into a list of rows. */
NAMED_ARRAY(row_list, size_t);

struct comparison {
    struct run runs[SIDES];
    enum verdict verdict;
    enum measure measure;
    bool per_frame; /* the basis; else totals */
    bool has_self;  /* false with a table of totals, whose cause is only likely */
    bool has_change;
    enum statistic statistic;   /* of the frames; the mean wherever there are no single frames */
    bool by_loading;            /* slower only by the steps that the measure leaves out */
    struct judgement judgement; /* of all the processes */
    uint32_t
        other_pid; /* the process that the verdict is about, where that is not the one in view; else NO_ID */
    char *tail_text;   /* NULL unless the slowest frames got worse */
    size_t tail_bytes; /* of that text, without its cause */
    double measured_ns[SIDES], change_percent, threshold_percent;
    char *sentence;

    struct change_rows zones, kernels, functions;
    struct row_list regressions, improvements, added, removed; /* of zones, largest first */
    struct row_list renamed;                                   /* those of the added that were only renamed */
    struct row_list causes,
        offsets; /* zones on the critical path whose self time moved with the change, and against it */
    struct row_list kernel_changes; /* either way, largest first */
    struct row_list grown_functions, shrunk_functions;

    const struct change_row *cause_zone, *cause_kernel; /* either may be NULL */
    const char *cause_function;                         /* or NULL */
    char *cause_text;                                   /* NULL if there is no cause */
    bool cause_is_minor;                                /* it explains only a small part */
    bool is_of_other_load;                              /* the cause is that other programs took the CPUs */
    struct findings notices;
};

void comparison_build(struct comparison *comparison, const struct run runs[SIDES], double threshold_percent);
/* Makes a straggler, or slow communication, the cause where that explains the change. The findings are those
 * on the two jobs; where they are NULL, a run that holds several ranks gives its own. */
void comparison_blame_ranks(struct comparison *comparison, const struct findings *const job_findings[SIDES]);
void comparison_free(struct comparison *comparison);

/* Puts the reason why a gate has no verdict in the verdict's place. */
void comparison_withhold(struct comparison *comparison, const char *reason);

/* The sign of a change that goes with the verdict. */
static inline double comparison_direction(const struct comparison *comparison) {
    return comparison->verdict == VERDICT_FASTER ? -1 : 1;
}

/* What a run's totals are divided by on the comparison's basis. */
static inline double comparison_units(const struct comparison *comparison, const struct run *run) {
    return comparison->per_frame ? (double)run_frames_in_scope(run) : 1;
}

/* What the times of a run's critical path are multiplied by to be on that basis. */
static inline double comparison_path_scale(const struct comparison *comparison, size_t side) {
    const struct run *run = &comparison->runs[side];
    return !comparison->per_frame && run_path(run)->is_by_step ? (double)run_frame_stats(run)->runtime : 1;
}

/* The change that the zones share out among them: the verdict's or, as they are means, the mean frame's. */
double comparison_shared_change_ns(const struct comparison *comparison);
/* The change in self time, or in total time where self time is not recorded. */
double comparison_own_change_ns(const struct comparison *comparison, const struct change_row *row);
/* "new", "removed", "called more often", "slower per call", and their opposites; of self time or of total. */
const char *change_how(const struct change_row *row, bool of_self);
/* The row of the zone with this name, or NULL. O(rows). */
const struct change_row *comparison_find_zone(const struct comparison *comparison, const char *name);

/* What one zone calls in either run, and in which order of change. The caller frees both arrays. */
void comparison_list_children(const struct comparison *comparison, const struct run runs[SIDES],
                              const struct change_row *parent, struct change_rows *children,
                              struct row_list *order);

/* The steps of comparison_build(), each in a file of its own. */
void comparison_measure(struct comparison *comparison);
/* Why the runs cannot be compared at all, or NULL. */
char *comparison_refusal(const struct comparison *comparison);
/* Adds to the judgement any doubt that two runs without a shared loop did the same work. */
void comparison_doubt_work(struct comparison *comparison);
void comparison_list_changes(struct comparison *comparison, const struct run runs[SIDES]);

void comparison_find_renames(struct comparison *comparison);
/* Whether the median frame moved far less than the verdict's measure. */
bool comparison_is_of_tail(const struct comparison *comparison);
/* In the slower run, against the other. Not found without events. The caller frees it. */
struct cause comparison_find_deep_cause(const struct comparison *comparison);
char *comparison_describe_deep_cause(const struct comparison *comparison, const struct cause *cause);
/* Empty unless kernels, copies, calls or input explain the change. It may set `cause_kernel`. */
struct buffer comparison_explain_by_role(struct comparison *comparison, enum path_role *chief);
void comparison_find_tail(struct comparison *comparison);
void comparison_find_cause(struct comparison *comparison);
/* Replaces all that was said of the cause, but for its kernel. Takes the text. Both may be NULL. */
void comparison_set_cause(struct comparison *comparison, char *text, const struct change_row *zone);

/* `refusal` is NULL if they can be compared. */
void comparison_write_sentence(struct comparison *comparison, const char *refusal);

/* Lists the rows for which `weigh` is positive, heaviest first. */
void row_list_rank(struct row_list *list, const struct change_rows *rows,
                   double (*weigh)(const struct comparison *, const struct change_row *),
                   const struct comparison *comparison);
