#include "core/analysis/frames/frames.h"

#include <math.h>

#include "core/analysis/stats.h"

const char *step_kind_name(enum step_kind kind) {
    static const char *const names[STEP_KIND_COUNT] = {
        [STEP_PREFILL] = "prefill",       [STEP_DECODE] = "decode",   [STEP_TRAINING] = "training",
        [STEP_EVALUATION] = "evaluation", [STEP_ROLLOUT] = "rollout", [STEP_UPDATE] = "update"};
    return names[kind];
}

/* Returns how many frames are of the kind. */
static size_t find_median(const struct frames *frames, enum step_kind kind, int64_t *median_ns) {
    int64_t *lengths_ns = memory_alloc_bulk(frames->count, sizeof *lengths_ns);
    size_t count = 0;
    for (size_t i = 0; i < frames->count; i++)
        if (kind == STEP_ANY || frames_kind(frames, i) == kind)
            lengths_ns[count++] = frames_length_ns(frames, i);
    *median_ns = select_median(lengths_ns, count);
    free(lengths_ns);
    return count;
}

void frames_measure(struct frames *frames) {
    find_median(frames, STEP_ANY, &frames->median_ns);
    size_t most = 0;
    for (enum step_kind kind = STEP_ANY + 1; frames->kinds && kind < STEP_KIND_COUNT; kind++) {
        const size_t count = find_median(frames, kind, &frames->kind_median_ns[kind]);
        if (count >= most) frames->main_kind = kind;
        most = MAX(most, count);
    }
    if (!frames->overlap) return;
    frames->sorted_ends_ns = memory_copy(frames->end_ns, frames->count, sizeof *frames->end_ns);
    sort_numbers(frames->sorted_ends_ns, frames->count);
}

struct keyed *frames_by_length(const struct frames *frames) {
    struct keyed *rising = memory_alloc_bulk(frames->count, sizeof *rising);
    for (size_t i = 0; i < frames->count; i++)
        rising[i] = (struct keyed){(uint64_t)frames_length_ns(frames, i), i};
    sort_keyed(rising, frames->count);
    return rising;
}

size_t frames_numbered(const struct frames *frames, int64_t number) {
    const size_t index =
        frames->numbers ? search_at_least(frames->numbers, 0, frames->count, number) : (size_t)number - 1;
    return index < frames->count && frames_number(frames, index) == (size_t)number ? index : frames->count;
}

size_t frames_in_flight(const struct frames *frames, int64_t time_ns) {
    return search_at_least(frames->start_ns, 0, frames->count, time_ns + 1) -
           search_at_least(frames->sorted_ends_ns, 0, frames->count, time_ns + 1);
}

struct span frames_drain(const struct frames *frames) {
    const int64_t end_ns = frames->end_ns[frames->count - 1];
    return (struct span){end_ns, end_ns + (frames_are_gpu_paced(frames) ? frames->drain_ns : 0)};
}

struct span frames_middle(const struct frames *frames) {
    enum { END_ONE_IN = 32 };
    const size_t skipped = frames->count / END_ONE_IN, last = frames->count - 1 - skipped;
    return (struct span){frames->start_ns[MIN(frames->warm_up + skipped + 1, last)], frames->start_ns[last]};
}

size_t frames_nearest(const struct frames *frames, int64_t time_ns) {
    const size_t after = search_at_least(frames->start_ns, 0, frames->count, time_ns + 1);
    return after ? after - 1 : 0;
}

size_t frames_at(const struct frames *frames, int64_t time_ns) {
    if (!frames->count) return 0;
    const size_t index = frames_nearest(frames, time_ns);
    return frames->start_ns[index] <= time_ns && time_ns < frames->end_ns[index] ? index : frames->count;
}

size_t frames_typical(const struct frames *frames, const struct frame_stats *stats) {
    for (size_t i = stats->first; i < stats->end; i++)
        if (frames_length_ns(frames, i) == stats->lengths.p50_ns && !frames_is_loading(frames, i)) return i;
    return stats->first < frames->count ? stats->first : 0;
}

size_t frames_typical_of(const struct frames *frames, enum step_kind kind) {
    for (size_t i = 0; kind != STEP_ANY && i < frames->count; i++)
        if (frames_kind(frames, i) == kind && frames_length_ns(frames, i) == frames->kind_median_ns[kind])
            return i;
    return frames_typical(frames, &frames->whole);
}

size_t *frames_hitches(const struct frames *frames, const struct frame_stats *stats, size_t most,
                       size_t *count) {
    ARRAY(struct keyed) rising = {0};
    for (size_t i = stats->first; i < stats->end && rising.count < stats->hitch_count; i++)
        if (frames_is_hitch(frames, i))
            ARRAY_PUSH(rising, (struct keyed){(uint64_t)frames_length_ns(frames, i), i});
    sort_keyed(rising.items, rising.count);
    *count = MIN(most, rising.count);
    size_t *hitches = memory_alloc(*count, sizeof *hitches);
    for (size_t i = 0; i < *count; i++) hitches[i] = rising.items[rising.count - 1 - i].value;
    free(rising.items);
    return hitches;
}

enum measured { RUNTIME_FRAMES, RUNTIME_MARKERS, LOADING_FRAMES };

/* Of the described frames of a kind. Returns how many there are. */
static size_t sort_lengths(const struct frames *frames, const struct frame_stats *stats, enum step_kind kind,
                           enum measured what, int64_t *lengths_ns) {
    size_t count = 0;
    for (size_t i = stats->first; i < stats->end; i++)
        if ((stats->loading && frames_is_loading(frames, i)) == (what == LOADING_FRAMES) &&
            (kind == STEP_ANY || frames_kind(frames, i) == kind))
            lengths_ns[count++] = what == RUNTIME_MARKERS ? frames->own_end_ns[i] - frames->start_ns[i]
                                                          : frames_length_ns(frames, i);
    sort_numbers(lengths_ns, count);
    return count;
}

int64_t *frames_sorted_lengths(const struct frames *frames, const struct frame_stats *stats) {
    int64_t *lengths_ns = memory_alloc_bulk(stats->end - stats->first + (frames->kinds ? stats->runtime : 0),
                                            sizeof *lengths_ns);
    size_t count = sort_lengths(frames, stats, STEP_ANY, RUNTIME_FRAMES, lengths_ns);
    count += sort_lengths(frames, stats, STEP_ANY, LOADING_FRAMES, lengths_ns + count);
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++)
        if (stats->kinds[kind].count)
            count += sort_lengths(frames, stats, kind, RUNTIME_FRAMES, lengths_ns + count);
    return lengths_ns;
}

static void find_limited(const struct frames *frames, const struct limit *limit, size_t *first, size_t *end) {
    *first = 0;
    *end = frames->count;
    if (limit->kind == LIMIT_FRAMES) {
        *first = MIN(limit->first_frame, frames->count);
        *end = limit->last_frame < frames->count ? limit->last_frame + 1 : frames->count;
    } else if (limit->kind == LIMIT_TIME) {
        *first = search_at_least(frames->start_ns, 0, frames->count, limit->span.start_ns);
        *end = search_at_least(frames->start_ns, *first, frames->count, limit->span.end_ns);
    }
}

static struct length_stats describe_lengths(const struct frames *frames, const struct frame_stats *stats,
                                            enum step_kind kind, enum measured what) {
    if (!stats->runtime) return (struct length_stats){0};
    int64_t *rising_ns = memory_alloc_bulk(stats->runtime, sizeof *rising_ns);
    const size_t count = sort_lengths(frames, stats, kind, what, rising_ns);
    struct length_stats lengths = {.min_ns = rising_ns[0],
                                   .p50_ns = rising_ns[count / 2],
                                   .p95_ns = rising_ns[count * 95 / 100],
                                   .p99_ns = rising_ns[count * 99 / 100],
                                   .max_ns = rising_ns[count - 1]};
    for (size_t i = 0; i < count; i++) lengths.total_ns += rising_ns[i];
    lengths.mean_ns = mean_of(lengths.total_ns, (int64_t)count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double off_ns = (double)(rising_ns[i] - lengths.mean_ns);
        squares += off_ns * off_ns;
    }
    lengths.stddev_ns = count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
    free(rising_ns);
    return lengths;
}

/* A request's part of the clock: to its end, or on to the next request's start. */
static struct span busy_span(const struct frames *frames, size_t index) {
    return (struct span){frames->start_ns[index],
                         frames->overlap ? MAX(frames->end_ns[index], frames_turn_end_ns(frames, index))
                                         : frames->end_ns[index]};
}

static void describe_requests(const struct frames *frames, struct frame_stats *stats) {
    int64_t covered_ns = INT64_MIN;
    for (size_t i = stats->first; i < stats->end; i++) {
        if (frames_is_loading(frames, i)) continue;
        const struct span span = busy_span(frames, i);
        const size_t open = frames_in_flight(frames, span.start_ns);
        stats->most_in_flight = MAX(stats->most_in_flight, open);
        stats->clock_ns += MAX(span.end_ns - MAX(span.start_ns, covered_ns), 0);
        covered_ns = MAX(covered_ns, span.end_ns);
    }
}

struct frame_stats frames_describe(const struct frames *frames, const struct limit *limit) {
    struct frame_stats stats = {0};
    find_limited(frames, limit, &stats.first, &stats.end);
    size_t first_runtime = 0;
    while (first_runtime < stats.end && frames_is_loading(frames, first_runtime)) first_runtime++;
    int64_t periods_ns = 0, gaps_ns = 0;
    for (size_t i = stats.first; i < stats.end; i++) {
        const int64_t length_ns = frames_length_ns(frames, i);
        stats.span_ns = MAX(stats.span_ns, frames->end_ns[i] - frames->start_ns[stats.first]);
        if (frames_is_loading(frames, i)) {
            stats.loading++;
            stats.loading_ns += length_ns;
            stats.mid_run_loading += i > first_runtime;
            stats.mid_run_loading_ns += i > first_runtime ? length_ns : 0;
            continue;
        }
        stats.runtime++;
        stats.stall_count += frames_is_stall(frames, i);
        stats.hitch_count += frames_is_hitch(frames, i);
        if (frames->kinds) stats.kinds[frames->kinds[i]].count++;
        if (!frames_has_successor(frames, i)) continue;
        stats.periods++;
        periods_ns += frames->start_ns[i + 1] - frames->start_ns[i];
        gaps_ns += frames->start_ns[i + 1] - frames->own_end_ns[i];
    }

    stats.gap_ns = mean_of(gaps_ns, (int64_t)stats.periods);
    stats.period_ns = mean_of(periods_ns, (int64_t)stats.periods);
    stats.lengths = describe_lengths(frames, &stats, STEP_ANY, RUNTIME_FRAMES);
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++)
        if (stats.kinds[kind].count)
            stats.kinds[kind].lengths = describe_lengths(frames, &stats, kind, RUNTIME_FRAMES);
    if (frames->overlap && stats.runtime) describe_requests(frames, &stats);
    stats.own = frames->own_end_ns == frames->end_ns
                    ? stats.lengths
                    : describe_lengths(frames, &stats, STEP_ANY, RUNTIME_MARKERS);
    return stats;
}

bool frame_stats_has_gaps(const struct frame_stats *stats) {
    /* The last frame has no period, so a short one would pass for gaps between the others. */
    return stats->periods && !stats->most_in_flight &&
           MIN(stats->gap_ns, stats->period_ns - stats->own.mean_ns) > stats->own.mean_ns / 10;
}

bool frame_stats_is_steady(const struct frame_stats *stats) {
    return stats->runtime > 1 && frame_stats_kind_count(stats) < 2 && !stats->hitch_count &&
           !stats->mid_run_loading && stats->lengths.min_ns * HITCH_FACTOR >= stats->lengths.p50_ns;
}

bool frame_stats_is_uneven(const struct frame_stats *stats) {
    return stats->hitch_count * 10 > stats->runtime;
}

size_t frame_stats_kind_count(const struct frame_stats *stats) {
    size_t count = 0;
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++)
        count += stats->kinds[kind].count > 0;
    return count;
}

int64_t frame_stats_runtime_ns(const struct frame_stats *stats) {
    return stats->most_in_flight ? stats->clock_ns : stats->lengths.total_ns;
}

double frame_stats_in_flight(const struct frame_stats *stats) {
    return ratio(stats->lengths.total_ns, stats->clock_ns);
}

double frame_stats_fps(const struct frame_stats *stats) {
    return ratio((int64_t)stats->runtime, stats->own.total_ns) * (double)NS_PER_S;
}

double frame_stats_rate(const struct frame_stats *stats, enum frame_model frame_model) {
    return frame_model == FRAME_MODEL_KIT && stats->periods
               ? ratio(NS_PER_S, stats->period_ns)
               : ratio((int64_t)stats->runtime, frame_stats_runtime_ns(stats)) * (double)NS_PER_S;
}

double frame_stats_headline(const struct frame_stats *stats, enum frame_model frame_model) {
    return frame_model == FRAME_MODEL_KIT ? frame_stats_fps(stats) : frame_stats_rate(stats, frame_model);
}

void frames_phase_scope(const struct frames *frames, enum phase phase, const struct limit *limit,
                        struct scope *scope) {
    const struct span bounds = limit->kind == LIMIT_TIME ? limit->span : ALL_TIME;
    const bool by_frame = limit->kind == LIMIT_FRAMES;
    /* Without a loop, the scope is simply the windows between the marks. */
    const size_t windows = frames->count ? 0 : scope_count(&frames->windows);
    for (size_t i = 0; i < windows; i++) scope_add(scope, span_clip(scope_span(&frames->windows, i), bounds));
    if (phase == PHASE_ALL && !by_frame && !windows) scope_add(scope, bounds);
    if (!frames->count) return;
    if (phase == PHASE_STARTUP && !by_frame)
        scope_add(scope, span_clip((struct span){ALL_TIME.start_ns, frames->startup.end_ns}, bounds));
    if (phase == PHASE_SHUTDOWN && !by_frame)
        scope_add(scope, span_clip((struct span){frames->shutdown.start_ns, ALL_TIME.end_ns}, bounds));
    if (phase != PHASE_LOADING && phase != PHASE_RUNTIME && (phase != PHASE_ALL || !by_frame)) return;
    size_t first = 0, end = frames->count;
    if (by_frame) find_limited(frames, limit, &first, &end);
    for (size_t i = first; i < end; i++)
        if (phase == PHASE_ALL || frames_is_loading(frames, i) == (phase == PHASE_LOADING))
            scope_add(scope, span_clip(busy_span(frames, i), bounds));
    /* The GPU work that is left after the last frame was queued by all of them, so a selection of frames
     * leaves it out. */
    if (phase != PHASE_LOADING && first <= frames->warm_up && end == frames->count)
        scope_add(scope, span_clip(frames_drain(frames), bounds));
}

void frames_gap_scope(const struct frames *frames, const struct frame_stats *stats, struct scope *scope) {
    int64_t covered_ns = INT64_MIN;
    for (size_t i = stats->first; i < stats->end && i + 1 < frames->count; i++) {
        covered_ns = MAX(covered_ns, frames->own_end_ns[i]);
        if (!frames_is_loading(frames, i) && frames_has_successor(frames, i))
            scope_add(scope, (struct span){covered_ns, frames->start_ns[i + 1]});
    }
}
