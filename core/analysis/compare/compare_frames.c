/* Two runs' frames side by side: the statistic that the verdict judges, its noise, and the tail. */
#include <math.h>

#include "core/analysis/compare/compare.h"
#include "core/analysis/frames/causes.h"

static const size_t PERCENTS[STATISTIC_COUNT] = {
    [STATISTIC_P50] = 50, [STATISTIC_P95] = 95, [STATISTIC_P99] = 99};
/* A tail is worse when its percentile, as a multiple of the median, grew by this much, in at least so many
 * frames. */
static const double TAIL_GROWTH = 1.4;
enum { FEWEST_TAIL_FRAMES = 2, TAIL_FRAMES_EXAMINED = 15 };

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

/* The zone that is the chief cause of most of the slowest frames, or NO_ID. */
static uint32_t cause_of_tail(const struct run *run, size_t count) {
    const struct frames *frames = run_frames(run);
    const struct frame_stats *stats = run_frame_stats(run);
    uint32_t zones[TAIL_FRAMES_EXAMINED];
    size_t found = 0;
    for (size_t i = frames->count; i-- > 0 && found < MIN(count, (size_t)TAIL_FRAMES_EXAMINED);) {
        const size_t frame = frames->by_length[i].value;
        if (frame < stats->first || frame >= stats->end || frames_is_loading(frames, frame)) continue;
        struct causes causes;
        causes_of_frame(run, frame, &causes);
        zones[found++] = causes.count ? causes_chief(run, &causes)->zone : NO_ID;
    }
    for (size_t i = 0; i < found; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < found; j++) alike += zones[j] == zones[i];
        if (2 * alike > found) return zones[i];
    }
    return NO_ID;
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
    const uint32_t zone = cause_of_tail(run, over);
    comparison->tail_text =
        string_printf("the tail is worse: %s rose from %s to %s%s%s", of_p99 ? "p99" : "p95",
                      units_time(from_ns).text, units_time(to_ns).text, zone == NO_ID ? "" : ", in ",
                      zone == NO_ID ? "" : short_name(run_zone_name(run, zone)).text);
}
