/* Two runs' frames side by side: the statistic that the verdict judges, its noise, and the tail. */
#include <math.h>

#include "core/analysis/causes/specimens.h"
#include "core/analysis/compare/compare.h"
#include "core/diagnose/blame.h"

static const size_t PERCENTS[STATISTIC_COUNT] = {
    [STATISTIC_P50] = 50, [STATISTIC_P95] = 95, [STATISTIC_P99] = 99};
/* A tail is worse when its percentile, as a multiple of the median, grew by this much, in at least so many
 * frames. */
static const double TAIL_GROWTH = 1.4;
enum { FEWEST_TAIL_FRAMES = 2 };
/* Its cause holds this part of those frames' extra time. */
static const double TAIL_CAUSE_SHARE = 0.4;

/* The rank of a percentile varies like a binomial count, and the lengths at the ends of that stretch give its
 * error. */
static double percentile_of(const struct run *run, size_t percent, double *variance) {
    const int64_t *lengths_ns = run_frame_lengths_ns(run);
    const size_t count = run_frame_stats(run)->runtime, rank = count * percent / 100;
    const size_t reach = (size_t)ceil(sqrt((double)(count * percent * (100 - percent))) / 100);
    const int64_t below_ns = lengths_ns[rank] - lengths_ns[rank - MIN(rank, reach)],
                  above_ns = lengths_ns[MIN(rank + reach, count - 1)] - lengths_ns[rank];
    /* At the edge of a cluster of hitches one side is a cliff, which is no noise. */
    const double error_ns = (double)(rank + 1 < count ? MIN(below_ns, above_ns) : below_ns);
    *variance += error_ns * error_ns;
    return (double)lengths_ns[rank];
}

/* The variance of the mean, from the frames' ordinary jitter and from their hitches apart. */
static void split_variance(const struct run *run, double *of_jitter, double *of_hitches) {
    const struct frame_stats *stats = run_frame_stats(run);
    const int64_t *lengths_ns = run_frame_lengths_ns(run), median_ns = stats->lengths.p50_ns;
    *of_jitter = *of_hitches = 0;
    for (size_t i = 0; i < stats->runtime; i++) {
        const double off = ratio(lengths_ns[i] - median_ns, (int64_t)stats->runtime);
        *(lengths_ns[i] > HITCH_FACTOR * median_ns ? of_hitches : of_jitter) += off * off;
    }
}

/* Stalls that only one run has are the change itself, and must not pass for its noise. */
static double variance_with_stalls(const struct comparison *comparison) {
    double jitter[SIDES], hitches[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        split_variance(&comparison->runs[side], &jitter[side], &hitches[side]);
    return jitter[0] + jitter[1] + MIN(hitches[0], hitches[1]);
}

double comparison_measure_frames(struct comparison *comparison) {
    double variance = 0;
    for (size_t side = 0; side < SIDES; side++) {
        const struct run *run = &comparison->runs[side];
        const struct frame_stats *stats = run_frame_stats(run);
        const bool by_period = comparison->measure == MEASURE_PERIOD && run->rules == RULES_KIT;
        if (comparison->statistic != STATISTIC_MEAN) {
            comparison->measured_ns[side] = percentile_of(run, PERCENTS[comparison->statistic], &variance);
            continue;
        }
        const double deviation_ns = by_period ? stats->period_stddev_ns : stats->lengths.stddev_ns;
        comparison->measured_ns[side] =
            by_period ? (double)stats->period_ns : ratio(stats->lengths.total_ns, (int64_t)stats->runtime);
        if (!isnan(deviation_ns))
            variance += deviation_ns * deviation_ns / (double)(by_period ? stats->periods : stats->runtime);
    }
    const bool counts_stalls = comparison->statistic == STATISTIC_MEAN && comparison->has_self &&
                               comparison->runs[1].rules == RULES_LOOP;
    return sqrt(counts_stalls ? variance_with_stalls(comparison) : variance);
}

/* Adds what sets the frames above the bar apart from the run's others, unless that is the verdict's cause. */
static void add_tail_cause(struct buffer *text, const struct comparison *comparison, int64_t bar_ns) {
    const struct run *run = &comparison->runs[1];
    struct occasions slow = occasions_of_specimen_lengths(run, (struct span){bar_ns, INT64_MAX}),
                     usual = occasions_of_specimen_lengths(run, (struct span){0, bar_ns});
    struct culprit culprit = culprit_find(&slow, &usual, ANY_SUBJECT);
    const double extra_ns = (double)pieces_length_ns(&slow.pieces) / slow.count -
                            (double)pieces_length_ns(&usual.pieces) / MAX(usual.count, 1);
    const bool is_told = comparison->verdict == VERDICT_SLOWER && comparison->cause_text &&
                         !comparison->cause_is_minor && comparison_is_of_tail(comparison);
    if (culprit.is_found && usual.pieces.count && !is_told &&
        (double)contrast_extra_ns(&culprit.place) >= TAIL_CAUSE_SHARE * extra_ns) {
        buffer_add(text, ", as ");
        blame_add_clause(text, slow.run, &culprit);
    }
    culprit_free(&culprit);
    occasions_free(&slow);
    occasions_free(&usual);
}

void comparison_find_tail(struct comparison *comparison) {
    if (!comparison->per_frame || !comparison->has_self) return;
    const struct run *run = &comparison->runs[1];
    const struct length_stats *before = &run_frame_stats(&comparison->runs[0])->lengths,
                              *after = &run_frame_stats(run)->lengths;
    const bool of_p99 = ratio(after->p99_ns, before->p99_ns) >= ratio(after->p95_ns, before->p95_ns);
    const int64_t from_ns = of_p99 ? before->p99_ns : before->p95_ns,
                  to_ns = of_p99 ? after->p99_ns : after->p95_ns;
    const double bar_ns = TAIL_GROWTH * (double)from_ns * MAX(ratio(after->p50_ns, before->p50_ns), 1);
    const size_t runtime = run_frame_stats(run)->runtime,
                 over = runtime - search_at_least(run_frame_lengths_ns(run), 0, runtime, (int64_t)bar_ns + 1);
    if ((double)to_ns <= bar_ns || over < FEWEST_TAIL_FRAMES) return;
    const bool is_alone =
        fabs(ratio(after->p50_ns, before->p50_ns) - 1) <= comparison->threshold_percent / 100;
    struct buffer text = {0};
    buffer_printf(&text, "%sthe tail is worse: %s rose from %s to %s",
                  !is_alone                             ? ""
                  : comparison->verdict == VERDICT_SAME ? "only "
                                                        : "the median is unchanged, but ",
                  of_p99 ? "p99" : "p95", units_time(from_ns).text, units_time(to_ns).text);
    comparison->tail_bytes = text.length;
    add_tail_cause(&text, comparison, (int64_t)bar_ns + 1);
    comparison->tail_text = text.text;
}
