/* Any number of traces under one query. All the runs get the same marker, scope and noise, so that any two
 * can be compared. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/error.h"
#include "core/diagnose/compare/compare.h"

enum { USUAL_THRESHOLD_PERCENT = 5 };

struct study {
    struct run *runs;
    size_t run_count;
    struct query *query;
    size_t pair[SIDES];       /* the runs that study_comparison() compares: at first, the last two */
    double threshold_percent; /* a change beyond this can be a verdict */
    uint64_t generation;      /* rises with every query, so that caches can tell; 0 before the first */
    /* Optional: where each of the pair is one rank of a job, the findings on those jobs. */
    const struct findings *job_findings[SIDES];
    struct task *task;
    struct key_names keys;
    struct pool phrases;
    struct trace **views; /* by run: its trace with the other runs' counters folded, or NULL */
    struct kept_comparison *comparison;
};

/* The traces and the task stay the caller's, and the traces are not changed. Only study_move() may move it.
 */
void study_init(struct study *study, const struct trace *traces, size_t count, struct task *task,
                struct key_names keys);
/* Keeps a copy of the query, and every result that it leaves true. If the query does not fit the traces, or
 * the task is cancelled, the study stays as it was. The error starts with the file's name. */
bool study_apply(struct study *study, const struct query *query, struct error *error);
/* Made on demand. It lasts until the query or the pair changes. */
const struct comparison *study_comparison(const struct study *study);
/* Puts the reason why a gate has no verdict in place of that comparison's. */
void study_withhold_verdict(struct study *study, const char *reason);
/* Whether a result was cut short by a cancelled task. Such a result is safe to read, but is not true. */
bool study_is_partial(const struct study *study);
void study_drop_partial(struct study *study);
/* Frees `to`, and leaves `from` zeroed. The generation goes on rising. */
void study_move(struct study *to, struct study *from);
void study_free(struct study *study);
