#include "core/diagnose/causes/span_set.h"

#include "core/analysis/run.h"
#include "core/diagnose/kept/kept_steps.h"

enum { EVENTS_ALWAYS_WALKED = 150000, WALKED_ONE_IN = 60, FEWEST_FRAMES = 48, MOST_FRAMES = 2048 };
/* A contrast needs fewer frames than the search for a pattern does. */
enum { CONTRAST_ONE_IN = 6 };

struct piece_of_time frame_piece(const struct run *run, size_t frame) {
    const struct frames *frames = run_frames(run);
    const uint32_t lane = frames_range(frames, run->trace, frame).lane;
    const uint32_t track = lane == NO_ID ? frames->track : trace_lane(run->trace, lane)->track;
    return (struct piece_of_time){frames_span(frames, frame),
                                  run->trace->tracks.items[track].is_stream ? frames->track : track};
}

static size_t events_affordable(const struct run *run) {
    return MAX((size_t)EVENTS_ALWAYS_WALKED, run->trace->range_count / WALKED_ONE_IN);
}

static size_t events_on(const struct run *run, uint32_t id, struct span span) {
    const struct track *track = &run->trace->tracks.items[id];
    const struct waits *waits = &run_states(run)->tracks[id];
    size_t count = waits_first_after(waits, span.end_ns) - waits_first_after(waits, span.start_ns);
    for (uint32_t at = 0; at < track->lane_count; at++) {
        const struct lane *lane = trace_lane(run->trace, track->first_lane + at);
        if (lane_is_measured(lane))
            count += search_at_least(lane->start_ns, 0, lane->count, span.end_ns) -
                     search_at_least(lane->start_ns, 0, lane->count, span.start_ns);
    }
    return count;
}

size_t frames_affordable(const struct run *run) {
    const struct frames *frames = run_frames(run);
    const size_t each = events_on(run, frames->track, ALL_TIME) / frames->count + 1;
    return CLAMP(events_affordable(run) / each, (size_t)FEWEST_FRAMES, (size_t)MOST_FRAMES);
}

struct span_set span_set_of_frames(const struct run *run, const size_t *frames, size_t count) {
    if (!trace_has(run->trace, HAS_LANES)) return span_set_of_kept_steps(run, frames, count);
    const size_t taken = MIN(count, frames_affordable(run) / CONTRAST_ONE_IN);
    struct span_set span_set = {.run = run, .count = (double)taken};
    /* An even stride could keep in step with something that happens every so many frames. */
    for (size_t i = 0; count && i < taken; i++) {
        const size_t from = i * count / taken, to = (i + 1) * count / taken;
        ARRAY_PUSH(span_set.pieces, frame_piece(run, frames[from + hash_integer(i) % MAX(to - from, 1)]));
    }
    return span_set;
}

struct frame_list frames_of_lengths(const struct run *run, struct span lengths_ns) {
    const struct frames *frames = run_frames(run);
    struct frame_list chosen = {0};
    for (size_t i = run_frame_stats(run)->first; i < run_frame_stats(run)->end; i++)
        if (frames_length_ns(frames, i) >= lengths_ns.start_ns &&
            frames_length_ns(frames, i) < lengths_ns.end_ns && !frames_is_loading(frames, i) &&
            (frames_kind(frames, i) == frames->main_kind ||
             !run_frame_stats(run)->kinds[frames->main_kind].count))
            ARRAY_PUSH(chosen, i);
    return chosen;
}

struct span_set span_set_of_lengths(const struct run *run, struct span lengths_ns) {
    const struct frame_list chosen = frames_of_lengths(run, lengths_ns);
    const struct span_set span_set = span_set_of_frames(run, chosen.items, chosen.count);
    free(chosen.items);
    return span_set;
}

struct span_set span_set_of_scope(const struct run *run, const struct scope *scope) {
    enum { SLICES = 64 };
    const uint32_t track = run_lead_track(run);
    struct span_set span_set = {.run = run};
    if (track == NO_ID) return span_set;
    const struct span hull = scope_hull(scope, run->trace->events_span);
    const int64_t one_in = (int64_t)(events_on(run, track, hull) / events_affordable(run)) + 1;
    size_t at = 0;
    for (int64_t slice = 0; slice < (one_in > 1 ? SLICES : 1); slice++) {
        const struct span window = one_in > 1 ? span_slice(hull, slice * one_in, SLICES * one_in) : hull;
        at = search_ahead(scope->end_ns.items, at, scope_count(scope), window.start_ns + 1);
        for (size_t i = at; i < scope_count(scope) && scope->start_ns.items[i] < window.end_ns; i++)
            ARRAY_PUSH(span_set.pieces,
                       (struct piece_of_time){span_clip(scope_span(scope, i), window), track});
    }
    span_set.count = ratio(pieces_length_ns(&span_set.pieces), scope_length_ns(scope, hull));
    return span_set;
}

void span_set_free(struct span_set *span_set) {
    ARRAY_FREE(span_set->pieces);
}

struct ledger span_set_ledger(const struct span_set *span_set, uint32_t track) {
    const struct run *run = span_set->run;
    if (!run) return (struct ledger){0};
    struct ledger ledger = run_ledger(run, false);
    for (size_t i = 0; i < span_set->pieces.count; i++)
        ledger_add(&ledger, track == NO_ID ? span_set->pieces.items[i].track : track,
                   span_set->pieces.items[i].span);
    return ledger;
}
