/* The results that a run keeps. Each is made when it is first asked for, unless the reader lends it
 * (lender.h), and lasts until something that it depends on changes. Only the thread that owns the task may be
 * the first to ask. */
#pragma once

#include "core/base/task.h"

enum analysis_id {
    ANALYSIS_FRAMES,
    ANALYSIS_TRACKS,
    ANALYSIS_USUAL,
    ANALYSIS_ACTIVITY,
    ANALYSIS_EXTENT,
    ANALYSIS_FRAME_LENGTHS,
    ANALYSIS_LOOP_SUMS,
    ANALYSIS_ZONES,
    ANALYSIS_GAP_ZONES,
    ANALYSIS_ZONE_PLACES,
    ANALYSIS_THREAD_USE,
    ANALYSIS_GIL_USE,
    ANALYSIS_SPAN_OF_WORK,
    ANALYSIS_WORK,
    ANALYSIS_LOOP_IDLE,
    ANALYSIS_GPU,
    ANALYSIS_SHORT_KERNELS,
    ANALYSIS_IDLE_ZONES,
    ANALYSIS_COUNTER_TOTALS,
    ANALYSIS_COLLECTIVES,
    ANALYSIS_OPERATORS,
    ANALYSIS_MODULES,
    ANALYSIS_MEMORY,
    ANALYSIS_NOISE,
    ANALYSIS_HIDDEN_COUNT,
    ANALYSIS_SKYLINE,
    ANALYSIS_PROFILE,
    ANALYSIS_PROFILE_TABLES,
    ANALYSIS_OUTPUT,
    ANALYSIS_STATES,
    ANALYSIS_BREAKDOWN,
    ANALYSIS_FRAME_WAITS,
    ANALYSIS_ZONE_WAITING,
    ANALYSIS_CALLS,
    ANALYSIS_GRAPH,
    ANALYSIS_PATH,
    ANALYSIS_KEPT_CAUSES,
    ANALYSIS_KEPT_EVENTS,
    ANALYSIS_KEPT_STEPS,
    ANALYSIS_PATTERNS,
    ANALYSIS_STEADY_WAITS,
    ANALYSIS_RANKS,
    ANALYSIS_JOB,
    ANALYSIS_FINDINGS,
    ANALYSIS_NOTICES,
    ANALYSIS_COUNT
};

#define NEEDS(name) (UINT64_C(1) << ANALYSIS_##name)
#define NEEDS_ANY UINT64_MAX

struct run;

struct analysis {
    const char *stage; /* for the progress bar, if it can take long */
    unsigned inputs;   /* the parts of the query that it reads itself: enum query_part */
    uint64_t needs;    /* the analyses that it may ask for; asking for another fails an assertion */
    /* Returns an allocated result, which must be safe to read even if the task was cancelled. */
    void *(*make)(const struct run *run, struct task *task);
    void (*release)(void *result); /* optional: frees what the result points to */
    /* Optional. The result is the same in all phases for which this holds, and is kept through the others. */
    bool (*ignores_phase)(const struct run *run);
};

struct analyses {
    uint64_t readable; /* made, and allowed to the analysis that is being made */
    uint64_t allowed;
    void *results[ANALYSIS_COUNT];
    struct kept_result *kept[ANALYSIS_COUNT];
    struct kept_result *of_phases[ANALYSIS_COUNT]; /* see `ignores_phase` */
    struct task *task;
};

/* The `release` of a result that begins with an ARRAY, and owns nothing else. */
void release_array(void *result);

/* Shares with `before` (optional) every result that the changed parts of the query leave true. */
struct analyses *analyses_make(const struct analyses *before, unsigned changed, struct task *task);
/* Gives a result that has not been made. It stays the lender's, and must outlast its use. */
void analyses_lend(struct analyses *analyses, enum analysis_id id, const void *result);
const void *analyses_fetch(struct analyses *analyses, enum analysis_id id, const struct analysis *analysis,
                           const struct run *run);
/* Whether any result was cut short by a cancelled task. */
bool analyses_are_partial(const struct analyses *analyses);
void analyses_drop_partial(struct analyses *analyses);
void analyses_free(struct analyses *analyses);
