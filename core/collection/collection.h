/* All that the user opened: one run, two, a job, two jobs or a series. Of many captures only the few in view
 * are in memory, and those are the study. */
#pragma once

#include "core/collection/sorting.h"

enum { MOST_RANKS_SHOWN = 8 };

/* Set the first four members, and of the trace cache those before its items. */
struct collection {
    struct study *study; /* the caller's, zeroed */
    struct trace_cache trace_cache;
    enum grouping grouping; /* GROUPING_UNSAID, GROUPING_JOB or GROUPING_SERIES; opening settles it */
    const struct zone_budgets *budgets; /* the caller's */

    const char *const *arguments;
    size_t argument_count;
    struct listing listing;
    struct group groups[SIDES]; /* the second only for two jobs */
    struct query query;         /* under which they were reduced */
    struct held_traces held_traces;
    struct judgement judgement; /* of two jobs */
    size_t shown[SIDES];        /* in a job, the peer that is in view; in a series, the two runs */
    size_t several[MOST_RANKS_SHOWN],
        shows_several; /* the peers, if any, that the study's one run is made of */
};

/* All of it stays the caller's. */
struct opening {
    const char *const *arguments;
    size_t argument_count;
    const struct query *query;
    /* Optional: applies that query to the first study, and may change it to fit. */
    bool (*fit)(void *fitter, struct study *study, struct error *error);
    void *fitter;
};

/* The collection is to be freed even if this fails. */
bool collection_open(struct collection *collection, const struct opening *opening, struct error *error);
/* Whether the study's query has moved on from the one under which the groups were reduced. */
bool collection_is_stale(const struct collection *collection);
/* Reduces them again. This and the three that follow change nothing if they fail. */
bool collection_refresh(struct collection *collection, struct error *error);
/* Brings a rank of one job into view; beside it, the same rank of the other job if there are two. */
bool collection_show_rank(struct collection *collection, size_t side, size_t peer, struct error *error);
/* Several ranks, as the processes of one run. Their times are those of the common clock. */
bool collection_show_ranks(struct collection *collection, size_t side, const size_t *peers, size_t count,
                           struct error *error);
bool collection_show_runs(struct collection *collection, size_t before, size_t after, struct error *error);
/* Whether there are runs to compare. */
bool collection_has_verdict(const struct collection *collection);
/* Of the newest run or job, on all its ranks; those that are not met first. The caller frees them. */
struct budget_checks collection_check_budgets(const struct collection *collection);
void collection_free(struct collection *collection);

static inline bool collection_has_jobs(const struct collection *collection) {
    return collection->grouping == GROUPING_JOB || collection->grouping == GROUPING_JOBS;
}
