/* A series of runs, each judged against those before it. */
#pragma once

#include "core/analysis/compare/compare.h"
#include "core/analysis/ranks/member.h"

/* It owns its strings, which are NULL where there is nothing to say. */
struct trend_point {
    const struct member *member;
    double measured_ns; /* what a verdict judges; 0 if unknown */
    bool is_per_frame;
    size_t baseline; /* the earlier run that it was set against: the median of those that count. SIZE_MAX for
                        none. */
    enum verdict verdict;
    bool has_change;
    double change_percent;
    char *refusal, *cause, *zone, *kernel, *function;
    char *doubt; /* the first reason to doubt that verdict */
    /* Where it is clearly slower even than the slower run before it: the same point, set against that one. */
    struct trend_point *again;
};

struct trend {
    ARRAY(struct trend_point) points;
    double threshold_percent, most_ns;
    size_t first_slower; /* SIZE_MAX if none was */
};

/* Opens two members in full. The result lasts until the next call; NULL, with the reason, if they cannot be.
 */
typedef const struct comparison *trend_comparer(void *context, const struct member *before,
                                                const struct member *after, struct error *error);

/* Only runs that moved by more than the threshold and the noise are compared in full. The members are
 * borrowed. */
struct trend trend_make(const struct members *members, enum statistic statistic, double threshold_percent,
                        trend_comparer *compare, void *context);
void trend_free(struct trend *trend);
/* The file's name, with its folder where the runs are in different ones. */
const char *trend_name(const struct trend *trend, size_t point);
