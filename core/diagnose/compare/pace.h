/* Whether one loop is slower than another: the one measure behind every verdict on steps, for two runs, the
 * ranks of two jobs, and a series. It reads reduced ranks, so captures and summaries get the same answer. */
#pragma once

#include "core/analysis/ranks/rank.h"
#include "core/diagnose/compare/working_time.h"

enum { SIDES = 2 };

/* A change is clear of the noise from this many standard errors. */
static const double CLEAR_ERRORS = 2;

enum verdict { VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_NOT_COMPARABLE };

/* What a verdict is about. */
enum measure {
    MEASURE_FRAME,
    MEASURE_PERIOD,
    MEASURE_SPAN,
    MEASURE_PHASE,
    MEASURE_WORK /* of a step under a cap */
};

struct criteria {
    enum statistic statistic;
    double threshold_percent;
    bool of_whole_run; /* the user chose no scope, so what follows the loop matters too */
    double noise;      /* the standard error that a series has shown between runs, as a share; else 0 */
};

struct pace_change {
    enum verdict verdict;
    enum measure measure;
    double measured_ns[SIDES];
    double change_percent, error_percent; /* the error is one standard error of the change */
    /* The verdict is `same`, but the noise could hide a change of twice the threshold. */
    bool is_unclear;
    bool counts_startup; /* one run has far more time around its work, and the excess is measured too */
    bool is_gpu_paced;   /* in either run the host ran ahead, and the GPU set the rate */
    /* Slower only by the time in steps that the measure leaves out. */
    enum { BY_MEASURE, BY_MID_RUN_LOADING, BY_LONG_START } by;
    struct length_stats steps[SIDES]; /* the percentiles of the steps that were judged */
};

/* Whether it has steps to judge, or at least their mean. */
bool pace_is_known(const struct rank *rank);
/* Both must have a known pace. O(steps). */
struct pace_change pace_compare(const struct rank *before, const struct rank *after,
                                const struct criteria *criteria);
/* Where the steps kept their length by sleeping up to a cap, judges the rest of each step in their place. */
void pace_look_under_cap(struct pace_change *change, const int64_t capped_ns[SIDES],
                         const struct criteria *criteria);
/* The verdict on two runs that were each measured once. */
struct pace_change pace_compare_work(struct working_time before, struct working_time after,
                                     const struct criteria *criteria);
/* The time of the slow steps at the start, which the measure leaves out. */
int64_t pace_warm_up_ns(const struct rank *rank);

const char *verdict_name(enum verdict verdict);

static inline double change_of(const double values[SIDES]) {
    return values[1] - values[0];
}
