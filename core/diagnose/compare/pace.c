#include "core/diagnose/compare/pace.h"

#include <math.h>

/* Compiling and caching can slow this many first steps of any program. */
enum { ORDINARY_WARM_UP = 3 };
/* Slow first steps are no warm-up if they are more than one in this many of all the steps. */
enum { LONG_START_ONE_IN = 10 };

/* The steps of one run that a verdict judges, in order. */
struct judged {
    ARRAY(int64_t) ns;
    struct keyed *rising;
    size_t left_out; /* at the start, the warm-up included */
    int64_t median_ns;
    double mean_ns;
};

const char *verdict_name(enum verdict verdict) {
    static const char *const names[] = {"same", "slower", "faster", "not-comparable"};
    return names[verdict];
}

bool pace_is_known(const struct rank *rank) {
    return rank->loop.stats.runtime && (rank->has_steps || !rank->loop.has_single_frames);
}

static size_t warm_up_steps(const struct rank *rank) {
    return rank->loop.stats.loading - MIN(rank->loop.stats.mid_run_loading, rank->loop.stats.loading);
}

int64_t pace_warm_up_ns(const struct rank *rank) {
    return rank->loop.stats.loading_ns - rank->loop.stats.mid_run_loading_ns;
}

/* Where one run warms up, slow first steps of the other are its warm-up too, if they are no slower in all.
 * Otherwise a first step that became too quick to pass for warm-up would count against its run. */
static size_t count_shared_warm_up(const struct rank *rank, const struct rank *other) {
    const size_t own = warm_up_steps(rank), others = warm_up_steps(other);
    int64_t spent_ns = pace_warm_up_ns(rank);
    size_t count = 0;
    for (size_t i = 0; own + i < others && 2 * i + 1 < rank->loop.stats.runtime && i + 1 < rank->steps.count;
         i++) {
        spent_ns += rank->steps.items[i].length_ns;
        if (spent_ns > pace_warm_up_ns(other)) break;
        if (rank->steps.items[i].length_ns > HITCH_FACTOR * rank->loop.stats.lengths.p50_ns) count = i + 1;
    }
    return count;
}

static struct keyed *sort_lengths(const int64_t *ns, size_t count) {
    struct keyed *rising = memory_alloc(count, sizeof *rising);
    for (size_t i = 0; i < count; i++) rising[i] = (struct keyed){(uint64_t)ns[i], i};
    sort_keyed(rising, count);
    return rising;
}

/* Loading frames in mid-run are the longest steps. */
static void drop_longest(struct judged *judged, size_t count) {
    if (!count || count >= judged->ns.count) return;
    struct keyed *rising = sort_lengths(judged->ns.items, judged->ns.count);
    for (size_t i = judged->ns.count - count; i < judged->ns.count; i++)
        judged->ns.items[rising[i].value] = -1;
    ARRAY_KEEP(judged->ns, ns, *ns >= 0);
    free(rising);
}

/* Each step lasts until the next begins, or until the GPU has done its work if the host ran ahead. */
static struct judged judge_steps(const struct rank *rank, const struct rank *other) {
    const struct frame_stats *stats = &rank->loop.stats;
    const size_t shared = rank->loop.frame_model == FRAME_MODEL_KIT ? 0 : count_shared_warm_up(rank, other);
    /* Kit's last frame has no period. */
    const bool by_periods = rank->loop.frame_model == FRAME_MODEL_KIT && stats->periods;
    struct judged judged = {.left_out = warm_up_steps(rank) + shared};
    for (size_t i = shared; i < rank->steps.count; i++)
        ARRAY_PUSH(judged.ns, MAX(rank->steps.items[i].length_ns + rank->steps.items[i].queued_ns, 0));
    drop_longest(&judged, stats->mid_run_loading);
    for (size_t i = 0; i < judged.ns.count; i++) judged.mean_ns += (double)judged.ns.items[i];
    judged.mean_ns =
        by_periods ? (double)stats->period_ns + ratio(rank_total(rank).queued_ns, (int64_t)stats->periods)
                   : judged.mean_ns / (double)judged.ns.count;
    judged.rising = sort_lengths(judged.ns.items, judged.ns.count);
    judged.median_ns = (int64_t)judged.rising[judged.ns.count / 2].key;
    return judged;
}

static double square(double value) {
    return value * value;
}

/* The next step from `*at` on that is a hitch, by what it adds to the mean; 0 if there is none. */
static double next_hitch(const struct judged *judged, size_t *at) {
    while (*at < judged->ns.count) {
        const int64_t ns = judged->ns.items[(*at)++];
        if (ns > HITCH_FACTOR * judged->median_ns)
            return ratio(ns - judged->median_ns, (int64_t)judged->ns.count);
    }
    return 0;
}

/* Hitches that only one run has are the change itself. Where both have the same number, as with checkpoints,
 * only their differences are noise. */
static double variance_of_hitches(const struct judged sides[SIDES]) {
    double own[SIDES] = {0, 0}, of_differences = 0;
    for (size_t at[SIDES] = {0, 0}; at[0] < sides[0].ns.count || at[1] < sides[1].ns.count;) {
        const double hitches[SIDES] = {next_hitch(&sides[0], &at[0]), next_hitch(&sides[1], &at[1])};
        for (size_t side = 0; side < SIDES; side++) own[side] += square(hitches[side]);
        of_differences +=
            (hitches[0] > 0) == (hitches[1] > 0) ? square(change_of(hitches)) : (double)INFINITY;
    }
    return MIN(MIN(own[0], own[1]), of_differences);
}

static double variance_of_jitter(const struct judged *judged) {
    double variance = 0;
    for (size_t i = 0; i < judged->ns.count; i++)
        if (judged->ns.items[i] <= HITCH_FACTOR * judged->median_ns)
            variance += square(ratio(judged->ns.items[i] - judged->median_ns, (int64_t)judged->ns.count));
    return variance;
}

/* Sets each step against the one with the same number, which cancels any pattern that the runs share. */
static double variance_step_for_step(const struct judged sides[SIDES]) {
    const size_t first = MAX(sides[0].left_out, sides[1].left_out),
                 end = MIN(sides[0].left_out + sides[0].ns.count, sides[1].left_out + sides[1].ns.count);
    double sum = 0, squares = 0;
    if (end <= first + 2) return INFINITY;
    for (size_t i = first; i < end; i++) {
        const double change_ns =
            (double)(sides[1].ns.items[i - sides[1].left_out] - sides[0].ns.items[i - sides[0].left_out]);
        sum += change_ns;
        squares += square(change_ns);
    }
    const double count = (double)(end - first);
    return MAX(squares - square(sum) / count, 0) / square(count);
}

static double error_of_mean_ns(const struct judged sides[SIDES]) {
    const double count = (double)MIN(sides[0].ns.count, sides[1].ns.count);
    const double apart =
        variance_of_jitter(&sides[0]) + variance_of_jitter(&sides[1]) + variance_of_hitches(sides);
    /* Few steps show less of their spread than there is. This is the variance of Student's t. */
    return sqrt(fmin(apart, variance_step_for_step(sides)) * count / MAX(count - 2, 1));
}

static int64_t length_at(const struct judged *judged, size_t rank) {
    return (int64_t)judged->rising[MIN(rank, judged->ns.count - 1)].key;
}

/* The rank of a percentile varies like a binomial count, and the lengths at the ends of that stretch give its
 * error. */
static double error_of_percentile_ns(const struct judged *judged, size_t percent) {
    const size_t count = judged->ns.count, rank = count * percent / 100;
    const size_t reach = (size_t)ceil(sqrt((double)(count * percent * (100 - percent))) / 100);
    const int64_t below_ns = length_at(judged, rank) - length_at(judged, rank - MIN(rank, reach)),
                  above_ns = length_at(judged, rank + reach) - length_at(judged, rank);
    /* At the edge of a cluster of hitches one side is a cliff, which is no noise. */
    return (double)(rank + 1 < count ? MIN(below_ns, above_ns) : below_ns);
}

static double statistic_of(const struct length_stats *lengths, double mean_ns, enum statistic statistic) {
    return statistic == STATISTIC_MEAN ? mean_ns
                                       : (double)(statistic == STATISTIC_P50   ? lengths->p50_ns
                                                  : statistic == STATISTIC_P95 ? lengths->p95_ns
                                                                               : lengths->p99_ns);
}

static void give_verdict(struct pace_change *change, double error_ns, const struct criteria *criteria) {
    const double threshold = criteria->threshold_percent;
    if (change->measured_ns[0] <= 0) {
        change->verdict = VERDICT_NOT_COMPARABLE;
        return;
    }
    change->change_percent = 100 * change_of(change->measured_ns) / change->measured_ns[0];
    change->error_percent = 100 * MAX(error_ns / change->measured_ns[0], criteria->noise);
    const double percent = change->change_percent, margin = CLEAR_ERRORS * change->error_percent;
    change->verdict = fabs(percent) <= MAX(threshold, margin) ? VERDICT_SAME
                      : percent > 0                           ? VERDICT_SLOWER
                                                              : VERDICT_FASTER;
    change->is_unclear =
        change->verdict == VERDICT_SAME && (percent > threshold || percent + margin > 2 * threshold);
}

/* By the frames' own lengths, as Kit's recipe has it. */
static struct pace_change compare_frames(const struct rank *const ranks[SIDES], double error_ns,
                                         enum statistic statistic, const struct criteria *criteria) {
    struct pace_change change = {.measure = MEASURE_FRAME};
    for (size_t side = 0; side < SIDES; side++) {
        const struct frame_stats *stats = &ranks[side]->loop.stats;
        change.steps[side] = stats->lengths;
        change.measured_ns[side] =
            statistic_of(&stats->lengths, ratio(stats->lengths.total_ns, (int64_t)stats->runtime), statistic);
    }
    give_verdict(&change, error_ns, criteria);
    return change;
}

static double error_of_lengths_ns(const struct rank *const ranks[SIDES]) {
    double variance = 0;
    for (size_t side = 0; side < SIDES; side++) {
        const struct frame_stats *stats = &ranks[side]->loop.stats;
        if (!isnan(stats->lengths.stddev_ns))
            variance += square(stats->lengths.stddev_ns) / (double)stats->runtime;
    }
    return sqrt(variance);
}

/* A table of totals has only each run's mean and deviation. */
static struct pace_change compare_totals(const struct rank *const ranks[SIDES],
                                         const struct criteria *criteria) {
    return compare_frames(ranks, error_of_lengths_ns(ranks), STATISTIC_MEAN, criteria);
}

/* Requests are judged by their latency, unless it is the time from one to the next that grew. Arrivals come
 * at random, so only the mean of that time says anything. */
static struct pace_change compare_requests(const struct rank *const ranks[SIDES],
                                           struct pace_change of_periods, const struct criteria *criteria) {
    const struct pace_change of_latency =
        compare_frames(ranks, error_of_lengths_ns(ranks), criteria->statistic, criteria);
    for (size_t side = 0; side < SIDES; side++) of_periods.steps[side] = of_latency.steps[side];
    const bool rate_decides =
        criteria->statistic == STATISTIC_MEAN && of_latency.verdict != VERDICT_SLOWER &&
        (of_periods.verdict == VERDICT_SLOWER ||
         (of_periods.verdict == VERDICT_FASTER && of_latency.verdict != VERDICT_FASTER));
    return rate_decides ? of_periods : of_latency;
}

static struct pace_change compare_steps(const struct rank *const ranks[SIDES],
                                        const struct criteria *criteria) {
    static const size_t percents[STATISTIC_COUNT] = {
        [STATISTIC_P50] = 50, [STATISTIC_P95] = 95, [STATISTIC_P99] = 99};
    const enum statistic statistic = criteria->statistic;
    const struct judged sides[SIDES] = {judge_steps(ranks[0], ranks[1]), judge_steps(ranks[1], ranks[0])};
    const double error_ns = statistic == STATISTIC_MEAN
                                ? error_of_mean_ns(sides)
                                : hypot(error_of_percentile_ns(&sides[0], percents[statistic]),
                                        error_of_percentile_ns(&sides[1], percents[statistic]));
    struct pace_change change = {.measure = MEASURE_PERIOD,
                                 .is_gpu_paced =
                                     rank_total(ranks[0]).queued_ns || rank_total(ranks[1]).queued_ns};
    for (size_t side = 0; side < SIDES; side++) {
        const struct judged *judged = &sides[side];
        change.steps[side] = (struct length_stats){.p50_ns = judged->median_ns,
                                                   .p95_ns = length_at(judged, judged->ns.count * 95 / 100),
                                                   .p99_ns = length_at(judged, judged->ns.count * 99 / 100)};
        change.measured_ns[side] = statistic_of(&change.steps[side], judged->mean_ns, statistic);
        free(judged->ns.items);
        free(judged->rising);
    }
    give_verdict(&change, error_ns, criteria);
    if (ranks[0]->loop.stats.most_in_flight || ranks[1]->loop.stats.most_in_flight)
        return compare_requests(ranks, change, criteria);
    if (ranks[1]->loop.frame_model != FRAME_MODEL_KIT) return change;
    /* Kit's users know the frame's own length. The period takes its place where that would hide something. */
    const struct pace_change of_frames = compare_frames(ranks, error_ns, statistic, criteria);
    const bool has_gaps =
        frame_stats_has_gaps(&ranks[0]->loop.stats) || frame_stats_has_gaps(&ranks[1]->loop.stats);
    const bool is_hidden =
        change.change_percent > criteria->threshold_percent && of_frames.verdict != VERDICT_SLOWER;
    for (size_t side = 0; side < SIDES; side++) change.steps[side] = of_frames.steps[side];
    return is_hidden || (has_gaps && statistic == STATISTIC_MEAN) ? change : of_frames;
}

/* Whether some time that the measure leaves out grew, in total and for each step, by the threshold's share of
 * a step. */
static bool grew(const struct rank *const ranks[SIDES], int64_t before_ns, int64_t after_ns, double bar_ns) {
    const int64_t steps[SIDES] = {(int64_t)ranks[0]->loop.stats.runtime,
                                  (int64_t)ranks[1]->loop.stats.runtime};
    return ratio(after_ns - before_ns, steps[1]) > bar_ns &&
           ratio(after_ns, steps[1]) - ratio(before_ns, steps[0]) > bar_ns;
}

static bool start_grew(const struct rank *const ranks[SIDES], const struct criteria *criteria) {
    const struct frame_stats *before = &ranks[0]->loop.stats, *after = &ranks[1]->loop.stats;
    const size_t count = warm_up_steps(ranks[1]);
    const bool is_long =
        count > ORDINARY_WARM_UP &&
        (count > 2 * warm_up_steps(ranks[0]) || count * LONG_START_ONE_IN > after->runtime + after->loading);
    return is_long &&
           grew(ranks, pace_warm_up_ns(ranks[0]), pace_warm_up_ns(ranks[1]),
                criteria->threshold_percent / 100 *
                    ratio(before->lengths.total_ns + before->loading_ns, (int64_t)before->runtime));
}

struct pace_change pace_compare(const struct rank *before, const struct rank *after,
                                const struct criteria *criteria) {
    const struct rank *const ranks[SIDES] = {before, after};
    struct pace_change change = before->has_steps && after->has_steps ? compare_steps(ranks, criteria)
                                                                      : compare_totals(ranks, criteria);
    if (change.verdict == VERDICT_SLOWER || change.verdict == VERDICT_NOT_COMPARABLE) return change;
    if (criteria->statistic == STATISTIC_MEAN &&
        grew(ranks, before->loop.stats.mid_run_loading_ns, after->loop.stats.mid_run_loading_ns,
             criteria->threshold_percent / 100 * change.measured_ns[0]))
        change.by = BY_MID_RUN_LOADING;
    else if (criteria->of_whole_run && start_grew(ranks, criteria))
        change.by = BY_LONG_START;
    if (change.by == BY_MEASURE) return change;
    change.verdict = VERDICT_SLOWER;
    change.is_unclear = false;
    return change;
}

void pace_look_under_cap(struct pace_change *change, const int64_t capped_ns[SIDES],
                         const struct criteria *criteria) {
    /* A sleep's length is known to about this share of the step that it fills. */
    static const double SLEEP_ERROR = 0.01;
    if (change->verdict != VERDICT_SAME || criteria->statistic != STATISTIC_MEAN) return;
    struct pace_change of_work = *change;
    of_work.measure = MEASURE_WORK;
    for (size_t side = 0; side < SIDES; side++) of_work.measured_ns[side] -= (double)capped_ns[side];
    if (!MIN(capped_ns[0], capped_ns[1]) || MIN(of_work.measured_ns[0], of_work.measured_ns[1]) <= 0) return;
    give_verdict(&of_work, MAX(SLEEP_ERROR, change->error_percent / 100) * change->measured_ns[0], criteria);
    if (of_work.verdict != VERDICT_SAME) *change = of_work;
}

struct pace_change pace_compare_work(struct working_time before, struct working_time after,
                                     const struct criteria *criteria) {
    /* Start-up varies with caches and drivers. Both runs share it unless it doubles, and grows by this. */
    static const int64_t UNSHARED_NS = NS_PER_S / 2;
    const int64_t shared_ns = MIN(before.around_ns, after.around_ns);
    struct pace_change change = {.measure = MEASURE_SPAN,
                                 .measured_ns = {(double)before.work_ns, (double)after.work_ns},
                                 .counts_startup =
                                     llabs(after.around_ns - before.around_ns) > MAX(shared_ns, UNSHARED_NS)};
    if (change.counts_startup) {
        change.measured_ns[0] += (double)(before.around_ns - shared_ns);
        change.measured_ns[1] += (double)(after.around_ns - shared_ns);
    }
    give_verdict(&change, 0, criteria);
    return change;
}
