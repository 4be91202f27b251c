#include "core/analysis/compare/trend.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"

/* A run is set against the last so many that count. */
enum { BASELINE_RUNS = 20 };
/* A change is clear from so many times the usual change between one run and the next. With fewer earlier
 * changes than this, the later ones help to tell what is usual. */
static const double CLEAR_OF_NOISE = 3;
enum { FEWEST_CHANGES = 4 };

NAMED_ARRAY(baselines, size_t);

/* The same measure as a comparison takes. */
static double measure_of(const struct loop_facts *loop, enum statistic statistic) {
    const struct frame_stats *stats = &loop->stats;
    const int64_t by_statistic[] = {[STATISTIC_P50] = stats->lengths.p50_ns,
                                    [STATISTIC_P95] = stats->lengths.p95_ns,
                                    [STATISTIC_P99] = stats->lengths.p99_ns};
    if (!stats->runtime) return 0;
    if (statistic != STATISTIC_MEAN && loop->has_single_frames) return (double)by_statistic[statistic];
    return loop->rules == RULES_KIT && frame_stats_has_gaps(stats)
               ? (double)stats->period_ns
               : ratio(stats->lengths.total_ns, (int64_t)stats->runtime);
}

/* Changes between neighbours are blind to a lasting step, and to a slow creep. Those to and from this run are
 * its own. */
static double noise_ns(const struct trend *trend, size_t at) {
    const struct trend_point *points = trend->points.items;
    int64_t changes_ns[BASELINE_RUNS], most_ns = 0;
    size_t count = 0;
    for (size_t i = at > BASELINE_RUNS ? at - BASELINE_RUNS : 1;
         i < trend->points.count && (i < at || count < FEWEST_CHANGES); i++) {
        if (i == at || i == at + 1 || points[i].measured_ns <= 0 || points[i - 1].measured_ns <= 0) continue;
        changes_ns[count] = llround(fabs(points[i].measured_ns - points[i - 1].measured_ns));
        most_ns = MAX(most_ns, changes_ns[count]);
        count++;
    }
    return count ? (double)select_rank(changes_ns, count, (count - 1) / 2, 0, most_ns) : 0;
}

static size_t median_run(const struct trend *trend, const struct baselines *baselines) {
    struct keyed order[BASELINE_RUNS];
    const size_t count = MIN(baselines->count, (size_t)BASELINE_RUNS);
    for (size_t i = 0; i < count; i++) {
        const size_t run = baselines->items[baselines->count - count + i];
        order[i] = (struct keyed){(uint64_t)trend->points.items[run].measured_ns, run};
    }
    sort_keyed(order, count);
    return order[count / 2].value;
}

static const struct loop_facts *loop_of(const struct trend_point *point) {
    return &point->member->ranks.items[0].loop;
}

/* Whether their figures alone can say that nothing changed. Kit's verdict also looks at loading. */
static bool are_alike(const struct trend_point *before, const struct trend_point *after) {
    return before->is_per_frame && after->is_per_frame &&
           !strcmp(loop_of(before)->marker, loop_of(after)->marker) &&
           loop_of(after)->stats.mid_run_loading_ns <= loop_of(before)->stats.mid_run_loading_ns;
}

static char *copy_of(const char *text) {
    return text ? memory_string(text) : NULL;
}

static void take_comparison(struct trend *trend, size_t at, const struct comparison *comparison) {
    struct trend_point *point = &trend->points.items[at], *baseline = &trend->points.items[point->baseline];
    point->has_change = comparison->has_change;
    point->change_percent = comparison->change_percent;
    if (comparison->verdict == VERDICT_NOT_COMPARABLE) {
        point->verdict = VERDICT_NOT_COMPARABLE;
        point->refusal = memory_string(comparison->sentence);
        return;
    }
    if (!point->is_per_frame) point->measured_ns = comparison->measured_ns[1];
    if (!baseline->is_per_frame) baseline->measured_ns = comparison->measured_ns[0];
    const bool is_clear = comparison->by_loading ||
                          fabs(change_of(comparison->measured_ns)) > CLEAR_OF_NOISE * noise_ns(trend, at);
    if (!is_clear || comparison->verdict == VERDICT_SAME) return;
    point->verdict = comparison->verdict;
    point->cause = comparison->by_loading ? memory_string("it stops to load for longer in mid-run")
                   : comparison->cause_text && comparison->cause_is_minor
                       ? string_printf("in small part, %s", comparison->cause_text)
                       : copy_of(comparison->cause_text);
    point->zone = copy_of(comparison->cause_zone ? comparison->cause_zone->name : NULL);
    point->kernel = copy_of(comparison->cause_kernel ? comparison->cause_kernel->name : NULL);
    point->function = copy_of(comparison->cause_function);
    point->doubt = copy_of(comparison->notices.count ? comparison->notices.items[0].text : NULL);
}

static void judge(struct trend *trend, size_t at, trend_comparer *compare, void *context) {
    struct trend_point *point = &trend->points.items[at];
    const struct trend_point *baseline = &trend->points.items[point->baseline];
    const double change_ns = point->measured_ns - baseline->measured_ns;
    if (are_alike(baseline, point) &&
        fabs(change_ns) <= MAX(trend->threshold_percent / 100 * baseline->measured_ns,
                               CLEAR_OF_NOISE * noise_ns(trend, at))) {
        point->has_change = true;
        point->change_percent = 100 * change_ns / baseline->measured_ns;
        return;
    }
    struct error error = {""};
    const struct comparison *comparison = compare(context, baseline->member, point->member, &error);
    if (comparison) {
        take_comparison(trend, at, comparison);
    } else {
        point->verdict = VERDICT_NOT_COMPARABLE;
        point->refusal = string_printf("%.*s.", (int)strcspn(error.text, "\n"), error.text);
    }
}

static void free_strings(const struct trend_point *point) {
    char *const strings[] = {point->refusal, point->cause,    point->zone,
                             point->kernel,  point->function, point->doubt};
    for (size_t at = 0; at < COUNT_OF(strings); at++) free(strings[at]);
}

static void judge_again(struct trend *trend, size_t at, trend_comparer *compare, void *context) {
    struct trend_point *point = &trend->points.items[at], first = *point;
    *point = (struct trend_point){first.member, first.measured_ns, first.is_per_frame, .baseline = at - 1};
    if (point->measured_ns > point[-1].measured_ns) judge(trend, at, compare, context);
    if (point->verdict == VERDICT_SLOWER)
        first.again = memory_copy(point, 1, sizeof *point);
    else
        free_strings(point);
    *point = first;
}

static void start_anew(struct baselines *baselines, size_t run) {
    baselines->count = 0;
    ARRAY_PUSH(*baselines, run);
}

struct trend trend_make(const struct members *members, enum statistic statistic, double threshold_percent,
                        trend_comparer *compare, void *context) {
    struct trend trend = {.threshold_percent = threshold_percent, .first_slower = SIZE_MAX};
    struct baselines baselines = {0};
    for (size_t i = 0; i < members->count; i++) {
        const double measured_ns = measure_of(&members->items[i].ranks.items[0].loop, statistic);
        ARRAY_PUSH(trend.points, (struct trend_point){.member = &members->items[i],
                                                      .measured_ns = measured_ns,
                                                      .is_per_frame = measured_ns > 0,
                                                      .baseline = SIZE_MAX});
    }
    start_anew(&baselines, 0);
    for (size_t i = 1; i < trend.points.count; i++) {
        struct trend_point *point = &trend.points.items[i];
        point->baseline = median_run(&trend, &baselines);
        judge(&trend, i, compare, context);
        /* The work itself may have changed for good, and the run before is then the first of its kind. */
        if (point->verdict == VERDICT_NOT_COMPARABLE && point[-1].verdict == VERDICT_NOT_COMPARABLE) {
            free(point->refusal);
            *point = (struct trend_point){point->member, point->measured_ns, point->is_per_frame,
                                          .baseline = i - 1};
            judge(&trend, i, compare, context);
            if (point->verdict != VERDICT_NOT_COMPARABLE) start_anew(&baselines, i - 1);
        }
        if (point->verdict == VERDICT_SLOWER && point[-1].verdict == VERDICT_SLOWER)
            judge_again(&trend, i, compare, context);
        /* A slower run never becomes the measure of later ones. Two faster ones in a row do. */
        const bool starts_anew = point->verdict == VERDICT_FASTER && point[-1].verdict == VERDICT_FASTER;
        if (starts_anew) start_anew(&baselines, i - 1);
        if (starts_anew || point->verdict == VERDICT_SAME) ARRAY_PUSH(baselines, i);
        if (point->verdict == VERDICT_SLOWER) trend.first_slower = MIN(trend.first_slower, i);
    }
    for (size_t i = 0; i < trend.points.count; i++)
        trend.most_ns = MAX(trend.most_ns, trend.points.items[i].measured_ns);
    free(baselines.items);
    return trend;
}

void trend_free(struct trend *trend) {
    for (size_t i = 0; i < trend->points.count; i++) {
        const struct trend_point *point = &trend->points.items[i];
        free_strings(point);
        if (point->again) free_strings(point->again);
        free(point->again);
    }
    ARRAY_FREE(trend->points);
}

const char *trend_name(const struct trend *trend, size_t point) {
    const char *file = trend->points.items[point].member->file, *name = text_base_name(file);
    const struct member *first = trend->points.items[0].member, *last = ARRAY_LAST(trend->points).member;
    const size_t length = (size_t)(text_base_name(first->file) - first->file);
    const bool needs_folder = (size_t)(text_base_name(last->file) - last->file) != length ||
                              strncmp(first->file, last->file, length) != 0;
    if (needs_folder && name > file)
        for (name--; name > file && name[-1] != '/';) name--;
    return name;
}
