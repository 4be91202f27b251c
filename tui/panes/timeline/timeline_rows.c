/* Which lanes the timeline shows, and in which order. */
#include <string.h>

#include "tui/panes/timeline/timeline.h"

/* Every process is shown, even where the statistics cover one, unless the user has chosen. */
bool timeline_wants_track(const struct timeline *timeline, uint32_t track) {
    const struct query *query = timeline->view->study->query;
    return run_tracks(timeline->run)[track] || (query->pid == NO_ID && !pool_count(&query->threads));
}

/* How long its busiest lane is in use; -1 if it has nothing to show but samples of a thread that only waits.
 */
static int64_t busyness_ns(const struct timeline *timeline, const struct track *track) {
    int64_t busiest_ns = -1;
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct skyline_lane *lane = &timeline->cache->skyline.lanes[id];
        const enum lane_kind kind = trace_lane(timeline->trace, id)->kind;
        if (lane->shown)
            busiest_ns = MAX(busiest_ns, kind_is(kind, KIND_SAMPLED | KIND_OPEN_ENDED) ? 0 : lane->shown_ns);
    }
    return busiest_ns;
}

/* Pinned tracks; then by process, the frames' first; in a process its lead thread, its streams, and the
 * busiest. */
static uint64_t place_of(const struct timeline *timeline, uint32_t id, uint32_t lead) {
    const struct track *track = &timeline->trace->tracks.items[id];
    const bool in_lead_process =
        lead != NO_ID && timeline->trace->tracks.items[lead].process->pid == track->process->pid;
    const uint64_t standing = (in_lead_process ? id == lead : track->thread.is_main) ? 0
                              : track->is_stream                                     ? 1
                                                                                     : 2;
    return (uint64_t) !(timeline->view->track_flags[id] & TRACK_PINNED) << 40 |
           (uint64_t)!in_lead_process << 32 | (uint64_t)track->process->pid << 2 | standing;
}

static void add_track(const struct timeline *timeline, uint32_t id) {
    const struct track *track = &timeline->trace->tracks.items[id];
    for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++) {
        if (!timeline->cache->skyline.lanes[lane].shown ||
            kind_is(trace_lane(timeline->trace, lane)->kind, KIND_UNDRAWN))
            continue;
        ARRAY_PUSH(timeline->cache->rows, (struct timeline_row){id, lane});
        if (timeline->view->track_flags[id] & TRACK_FOLDED) return;
    }
}

static void list_rows(const struct timeline *timeline) {
    const struct trace *trace = timeline->trace;
    struct timeline_cache *cache = timeline->cache;
    ARRAY(struct keyed) order = {0};
    cache->rows.count = cache->pinned_rows = cache->quiet_threads = cache->hidden_threads = 0;
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        if (!timeline_wants_track(timeline, id) || !trace->tracks.items[id].lane_count) continue;
        const int64_t busy_ns = busyness_ns(timeline, &trace->tracks.items[id]);
        if (busy_ns < 0)
            cache->quiet_threads++;
        else if (timeline->view->track_flags[id] & TRACK_HIDDEN)
            cache->hidden_threads++;
        else
            ARRAY_PUSH(order, (struct keyed){key_falling(busy_ns), id});
    }
    sort_keyed(order.items, order.count);
    const uint32_t lead = run_lead_track(timeline->run);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = place_of(timeline, (uint32_t)order.items[i].value, lead);
    sort_keyed(order.items, order.count);
    uint32_t pid = NO_ID;
    for (size_t i = 0; i < order.count; i++) {
        const uint32_t id = (uint32_t)order.items[i].value;
        const bool pinned = timeline->view->track_flags[id] & TRACK_PINNED;
        if (!pinned && trace->processes.count > 1 && trace->tracks.items[id].process->pid != pid) {
            pid = trace->tracks.items[id].process->pid;
            ARRAY_PUSH(cache->rows, (struct timeline_row){id, NO_ID});
        }
        add_track(timeline, id);
        if (pinned) cache->pinned_rows = cache->rows.count;
    }
    free(order.items);
    cache->listed = true;
}

bool timeline_prepare(const struct timeline *timeline) {
    const struct view *view = timeline->view;
    struct timeline_cache *cache = timeline->cache;
    /* While a search is being typed, matches are only highlighted; the index waits for Enter. */
    if (!cache->indexed || (!view->typing && strcmp(cache->search, view->filter) != 0)) {
        skyline_free(&cache->skyline);
        memcpy(cache->search, view->filter, PROMPT_BYTES);
        cache->indexed = skyline_build(&cache->skyline, timeline->trace, run_hidden(timeline->run),
                                       cache->search, view->job);
    }
    if (cache->indexed && !cache->listed) list_rows(timeline);
    return cache->indexed;
}

size_t timeline_row_of(const struct timeline *timeline, uint32_t lane) {
    size_t row = lane == NO_ID ? timeline->cache->rows.count : 0;
    while (row < timeline->cache->rows.count && timeline->cache->rows.items[row].lane != lane) row++;
    return row;
}
