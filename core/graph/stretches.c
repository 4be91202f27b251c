/* Which parts of a run go into its graph. A short run goes in whole. A long one is cut into parts, and
 * a stretch of each stands for the rest of it. */
#include <math.h>

#include "core/graph/builder.h"

enum { EVENTS_REPLAYED = 60000, PARTS_OF_LOOP = 6, PARTS_OF_SCOPE = 16 };
/* A step with more than this many times the events of a whole graph is itself cut into parts. */
enum { LARGEST_STEP = 4 };

static size_t events_of_lane(const struct lane *lane, struct span span) {
    return search_at_least(lane->start_ns, 0, lane->count, span.end_ns) -
           search_at_least(lane->start_ns, 0, lane->count, span.start_ns);
}

static size_t events_of_thread(const struct run *run, uint32_t id, struct span span) {
    const struct track *track = &run->trace->tracks.items[id];
    size_t count = 0;
    for (uint32_t at = track->first_lane; at < track->first_lane + track->lane_count; at++)
        if (!kind_is(trace_lane(run->trace, at)->kind, KIND_SAMPLED))
            count += events_of_lane(trace_lane(run->trace, at), span);
    return count;
}

/* Migrations have a stream of their own, and are no nodes. */
static bool only_migrates(const struct trace *trace, const struct track *stream) {
    const struct lane *lane = stream->lane_count ? trace_lane(trace, stream->first_lane) : NULL;
    return lane && lane->kind == LANE_GPU && lane->count &&
           trace_operation_at(trace, lane, 0)->traits &
               trace_operation_at(trace, lane, lane->count / 2)->traits & COPY_MIGRATION;
}

/* Of the tracks that are sure to be in the graph. */
static size_t events_in(const struct run *run, uint32_t lead, struct span span) {
    const struct track *tracks = run->trace->tracks.items;
    size_t count = 0;
    for (uint32_t id = 0; id < run->trace->tracks.count; id++)
        if (id == lead || tracks[id].launched.count ||
            (tracks[id].is_stream && !only_migrates(run->trace, &tracks[id])))
            count += events_of_thread(run, id, span);
    return count;
}

bool thread_is_affordable(const struct run *run, uint32_t track, struct span span) {
    return events_of_thread(run, track, span) <= (size_t)LARGEST_STEP * EVENTS_REPLAYED;
}

static struct span span_of_frames(const struct frames *frames, size_t first, size_t end) {
    return (struct span){frames->start_ns[first], frames_turn_end_ns(frames, end - 1)};
}

/* With the time by which the GPU fell behind in it. */
static int64_t turn_ns(const struct frames *frames, size_t frame) {
    return span_length(span_of_frames(frames, frame, frame + 1)) +
           (frames->queued_ns ? frames->queued_ns[frame] : 0);
}

/* Each run of runtime frames in [first, end) becomes a stretch. */
static void add_frames(struct stretches *stretches, const struct frames *frames, size_t first, size_t end,
                       double weight) {
    while (first < end) {
        size_t to = first;
        while (to < end && !frames_is_loading(frames, to) &&
               (to == first || frames_has_successor(frames, to - 1)))
            to++;
        if (to > first && span_length(span_of_frames(frames, first, to)) > 0)
            ARRAY_PUSH(*stretches, (struct stretch){.span = span_of_frames(frames, first, to),
                                                    .weight = weight,
                                                    .first_frame = first,
                                                    .frame_count = to - first});
        first = MAX(to, first + 1);
    }
}

struct window {
    int64_t ns, frames; /* of the runtime frames in it */
};

static void window_add(struct window *window, const struct frames *frames, size_t frame, int sign) {
    if (frames_is_loading(frames, frame)) return;
    window->ns += sign * turn_ns(frames, frame);
    window->frames += sign;
}

/* Adds the `length` consecutive frames of [first, end) whose mean is nearest to that of them all. */
static void add_typical_frames(struct stretches *stretches, const struct frames *frames, size_t first,
                               size_t end, size_t length) {
    struct window all = {0}, window = {0}, best = {0};
    size_t best_end = 0;
    double least_error = INFINITY;
    for (size_t i = first; i < end; i++) window_add(&all, frames, i, 1);
    for (size_t i = first; i < end; i++) {
        window_add(&window, frames, i, 1);
        if (i >= first + length) window_add(&window, frames, i - length, -1);
        const double error = fabs(ratio(window.ns, window.frames) - ratio(all.ns, all.frames));
        if (i + 1 < first + length || window.ns <= 0 || error >= least_error) continue;
        least_error = error;
        best = window;
        best_end = i + 1;
    }
    if (best_end) add_frames(stretches, frames, best_end - length, best_end, ratio(all.ns, best.ns));
}

/* A wait for the GPU stays in one stretch with the work that it waits for. */
static int64_t after_gpu_wait_ns(const struct waits *waits, int64_t time_ns, int64_t limit_ns) {
    const size_t at = waits_first_after(waits, time_ns);
    return MIN(limit_ns,
               at < waits->count && waits->start_ns[at] < time_ns && waits->state[at] == STATE_GPU_WAIT
                   ? waits->end_ns[at]
                   : time_ns);
}

/* Cuts a span into parts, and also where it turns from many events to few, as at one long kernel: a sample of
 * the one cannot stand for the other. */
static struct stretches cut_span(const struct run *run, uint32_t lead, struct span span) {
    enum { SLICES = 16 * PARTS_OF_SCOPE, QUIET_ONE_IN = 8 };
    const struct waits *waits = &run_states(run)->tracks[lead];
    const double quiet_per_ns = ratio((int64_t)events_in(run, lead, span), span_length(span)) / QUIET_ONE_IN;
    struct stretches parts = {0};
    bool was_quiet = false;
    for (int64_t i = 0, from_ns = span.start_ns; i < SLICES; i++) {
        const struct span slice = {from_ns,
                                   after_gpu_wait_ns(waits, span_slice(span, i, SLICES).end_ns, span.end_ns)};
        if (span_length(slice) <= 0) continue;
        const bool is_quiet = ratio((int64_t)events_in(run, lead, slice), span_length(slice)) < quiet_per_ns;
        if (parts.count && is_quiet == was_quiet &&
            span_length(ARRAY_LAST(parts).span) < span_length(span) / PARTS_OF_SCOPE)
            ARRAY_LAST(parts).span.end_ns = slice.end_ns;
        else
            ARRAY_PUSH(parts, (struct stretch){.span = slice, .weight = 1});
        was_quiet = is_quiet;
        from_ns = slice.end_ns;
    }
    return parts;
}

/* The part, or as much of its middle as has at most so many events. Its edges can be like its neighbours. */
static struct span sample_of(const struct run *run, uint32_t lead, struct span part, size_t most_events) {
    const struct waits *waits = &run_states(run)->tracks[lead];
    struct span taken = part;
    while (span_length(taken) >= 4 && events_in(run, lead, taken) > most_events)
        taken = (struct span){taken.start_ns + span_length(taken) / 4, taken.end_ns - span_length(taken) / 4};
    taken.end_ns = after_gpu_wait_ns(waits, taken.end_ns, part.end_ns);
    return taken;
}

/* Adds the span whole, or a sample of each of its parts that has too many events. Returns whether it left any
 * out. */
static bool add_span(struct stretches *stretches, const struct run *run, uint32_t lead, struct span span,
                     size_t most_events) {
    if (span_length(span) <= 0) return false;
    if (events_in(run, lead, span) <= most_events) {
        ARRAY_PUSH(*stretches, (struct stretch){.span = span, .weight = 1});
        return false;
    }
    const struct stretches parts = cut_span(run, lead, span);
    size_t crowded = 0;
    for (size_t i = 0; i < parts.count; i++)
        crowded += events_in(run, lead, parts.items[i].span) > most_events / parts.count;
    bool is_sampled = false, was_whole = false;
    for (size_t i = 0; i < parts.count; i++) {
        const struct span part = parts.items[i].span,
                          taken = sample_of(run, lead, part, most_events / MAX(crowded, (size_t)1));
        const bool is_whole = span_length(taken) == span_length(part);
        if (is_whole && was_whole)
            ARRAY_LAST(*stretches).span.end_ns = taken.end_ns;
        else
            ARRAY_PUSH(*stretches, (struct stretch){.span = taken,
                                                    .weight = ratio(span_length(part), span_length(taken))});
        is_sampled |= !is_whole;
        was_whole = is_whole;
    }
    free(parts.items);
    return is_sampled;
}

static bool choose_frames(struct stretches *stretches, const struct run *run, uint32_t lead) {
    const struct frames *frames = run_frames(run);
    const size_t first = run_frame_stats(run)->first, count = run_frame_stats(run)->end - first,
                 each = events_in(run, lead, span_of_frames(frames, first, first + count)) / count + 1,
                 affordable = EVENTS_REPLAYED / each;
    if (affordable >= count) {
        add_frames(stretches, frames, first, first + count, 1);
        return false;
    }
    if (each > (size_t)LARGEST_STEP * EVENTS_REPLAYED) {
        const size_t frame = frames_typical(frames, run_frame_stats(run));
        add_span(stretches, run, lead, span_of_frames(frames, frame, frame + 1), EVENTS_REPLAYED);
        for (size_t i = 0; i < stretches->count; i++) stretches->items[i].first_frame = frame;
        for (size_t i = 0; i < stretches->count; i++) stretches->items[i].frame_count = 1;
        return true;
    }
    /* What one step leaves to the next shows only where several follow one another. */
    enum { SHORTEST_WINDOW = 4 };
    const size_t parts = CLAMP(affordable / SHORTEST_WINDOW, (size_t)1, (size_t)PARTS_OF_LOOP);
    for (size_t i = 0; i < parts; i++)
        add_typical_frames(stretches, frames, first + i * count / parts, first + (i + 1) * count / parts,
                           MAX(affordable / parts, (size_t)1));
    return count > 1;
}

struct stretches stretches_choose(const struct run *run, uint32_t lead, bool *is_sampled) {
    struct stretches stretches = {0};
    if (run_is_by_frame(run)) {
        *is_sampled = choose_frames(&stretches, run, lead);
        return stretches;
    }
    const struct scope *scope = run_scope(run);
    const size_t taken = MIN(scope_count(scope), (size_t)PARTS_OF_SCOPE);
    *is_sampled = taken < scope_count(scope);
    for (size_t i = 0; i < taken; i++) {
        const struct span span =
            span_clip(scope_span(scope, i * scope_count(scope) / taken), run->trace->events_span);
        *is_sampled |= add_span(&stretches, run, lead, span, EVENTS_REPLAYED / taken);
    }
    return stretches;
}
