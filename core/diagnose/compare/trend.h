/* A series of runs, each judged against those before it. */
#pragma once

#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/reduced_run.h"

/* It owns its strings, which are NULL where there is nothing to say. */
struct trend_point {
    const struct reduced_run *member;
    struct job job;     /* only the peers: the member's ranks, and the others of its job */
    double measured_ns; /* what a verdict judges, of the lead rank; 0 if unknown */
    double level_ns;    /* the mean of that over all the ranks */
    bool is_per_frame;
    size_t baseline; /* the earlier run that it was set against; SIZE_MAX for none */
    enum verdict verdict;
    struct doubt doubt;
    bool has_change;
    double change_percent, compared_ns[SIDES]; /* of the rank that fared worst */
    char *refusal, *cause, *zone, *kernel, *function;
    char *caveat; /* the first notice on that comparison */
    /* Where it is clearly slower even than the slower run before it: the same point, set against that one. */
    struct trend_point *again;
};

struct trend {
    ARRAY(struct trend_point) points;
    struct criteria criteria;
    double most_ns;
    size_t first_slower; /* SIZE_MAX if none was */
    bool is_unordered;   /* only the files' modification times put the runs in order */
};

/* Opens two files in full. The result lasts until the next call; NULL, with the reason, if they cannot be. */
typedef const struct comparison *trend_comparer(void *context, const char *before, const char *after,
                                                struct error *error);

/* Only runs that moved are compared in full. Where a member stands for a job, `fellows` has that job's other
 * files, with the same folder. Both are borrowed. */
struct trend trend_make(const struct reduced_runs *members, const struct reduced_runs *fellows,
                        struct criteria criteria, trend_comparer *compare, void *context);
void trend_free(struct trend *trend);
/* The file's name, with its folder where the runs are in different ones. */
const char *trend_name(const struct trend *trend, size_t point);

/* Whether a gate could not go by its verdict. */
static inline bool trend_point_is_in_doubt(const struct trend_point *point) {
    return point->verdict == VERDICT_NOT_COMPARABLE || doubt_overrules(&point->doubt, point->verdict);
}
