#include "core/analysis/waits/nesting.h"

#include "core/base/sort.h"

/* The first of the track's lanes that a track lists at this place or later. */
static const struct lane *first_lane_from(const struct trace *trace, const struct track *track, int place) {
    uint32_t id = track->first_lane;
    SEARCH_FIRST(id, track->first_lane + track->lane_count,
                 KINDS[trace_lane(trace, id)->kind].place >= place);
    return trace_lane(trace, id);
}

static void follow_kind(struct nesting *nesting, const struct trace *trace, enum lane_kind kind) {
    nesting->lanes = first_lane_from(trace, nesting->track, KINDS[kind].place);
    nesting->lane_count =
        (size_t)(first_lane_from(trace, nesting->track, KINDS[kind].place + 1) - nesting->lanes);
}

void nesting_follow(struct nesting *nesting, const struct trace *trace, const struct track *track) {
    if (track == nesting->track) return;
    *nesting = (struct nesting){.track = track, .levels = nesting->levels};
    nesting->levels.count = 0;
    if (!track->lane_count) return;
    follow_kind(nesting, trace, LANE_NESTED);
    if (!nesting->lane_count) follow_kind(nesting, trace, LANE_FREE);
}

/* The first range that ends after this time, or the lane's count. Quick if it is `hint` or soon after. */
static size_t first_after(const struct lane *lane, size_t hint, int64_t time_ns) {
    return hint && lane->end_ns[hint - 1] > time_ns
               ? search_at_least(lane->end_ns, 0, hint, time_ns + 1)
               : search_ahead(lane->end_ns, hint, lane->count, time_ns + 1);
}

static bool lasts_through(const struct open_range *range, int64_t time_ns) {
    return range->span.start_ns < time_ns && time_ns < range->span.end_ns;
}

void nesting_move(struct nesting *nesting, int64_t time_ns, const bool *hidden) {
    size_t depth = nesting->depth;
    while (depth && !lasts_through(&nesting->levels.items[depth - 1], time_ns)) depth--;
    nesting->kept = depth;
    struct open_range inner =
        depth ? nesting->levels.items[depth - 1] : (struct open_range){0, {INT64_MIN, INT64_MAX}, NO_ID};
    for (; depth < nesting->lane_count; depth++) {
        if (depth == nesting->levels.count) ARRAY_PUSH(nesting->levels, (struct open_range){0});
        const struct lane *lane = &nesting->lanes[depth];
        struct open_range *level = &nesting->levels.items[depth];
        inner.index = level->index = first_after(lane, level->index, time_ns);
        if (inner.index == lane->count) break;
        const struct span range = lane_span(lane, inner.index);
        if (range.start_ns > time_ns) {
            inner.span.end_ns = MIN(inner.span.end_ns, range.start_ns);
            break;
        }
        inner.span =
            (struct span){MAX(inner.span.start_ns, range.start_ns), MIN(inner.span.end_ns, range.end_ns)};
        if (!hidden || !hidden[lane->name[inner.index]]) inner.zone = lane->name[inner.index];
        *level = inner;
    }
    nesting->depth = depth;
    nesting->until_ns = inner.span.end_ns;
}

void nesting_free(struct nesting *nesting) {
    free(nesting->levels.items);
    *nesting = (struct nesting){0};
}
