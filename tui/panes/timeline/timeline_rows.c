/* Which lanes the timeline shows, and in which order. */
#include <string.h>

#include "tui/panes/timeline/timeline.h"

/* Every process is shown, even where the statistics cover one, unless the user has chosen. */
bool timeline_wants_track(const struct timeline *timeline, uint32_t track) {
    const struct query *query = timeline->view->study->query;
    return run_tracks(timeline->run)[track] || (query->pid == NO_ID && !pool_count(&query->threads));
}

struct span timeline_life_of(const struct trace *trace, const struct track *track) {
    struct span life = {track->first_ns, track->first_ns};
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->count)
            life = (struct span){MIN(life.start_ns, lane->start_ns[0]),
                                 MAX(life.end_ns, lane->end_ns[lane->count - 1])};
    }
    return life;
}

bool timeline_sees_rest(const struct timeline *timeline) {
    const struct states *states = run_states(timeline->run);
    return states->sees_thread_waits || states->shows[STATE_PREEMPTED];
}

/* Where rest is not seen, a helper thread would seem to run all the time. */
static bool has_states(const struct timeline *timeline, uint32_t id) {
    return run_states(timeline->run)->tracks[id].count &&
           (timeline_sees_rest(timeline) || timeline->trace->tracks.items[id].thread.is_main ||
            id == run_lead_track(timeline->run));
}

/* How long its busiest lane is in use, or it runs if that is less; -1 if it has nothing to show. */
static int64_t busyness_ns(const struct timeline *timeline, uint32_t track_id) {
    const struct track *track = &timeline->trace->tracks.items[track_id];
    const struct breakdown breakdown = waits_breakdown(&run_states(timeline->run)->tracks[track_id],
                                                       timeline_life_of(timeline->trace, track));
    /* A worker of OpenMP may have nothing but samples and states. */
    int64_t busiest_ns = track->samples[STACKS_NATIVE].count && has_states(timeline, track_id) ? 0 : -1;
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct skyline_lane *lane = &timeline->cache->skyline->lanes[id];
        const enum lane_kind kind = trace_lane(timeline->trace, id)->kind;
        const bool tells = !kind_is(kind, KIND_SAMPLED | KIND_OPEN_ENDED) && kind != LANE_OS;
        if (lane->shown && !kind_is(kind, KIND_UNDRAWN))
            busiest_ns = MAX(busiest_ns, tells ? lane->shown_ns : 0);
    }
    return MIN(busiest_ns, breakdown.ns[STATE_RUNNING]);
}

static bool draws_with_noise(const struct trace *trace, const struct track *track) {
    return track->lane_count > 1 || !kind_is(trace_lane(trace, track->first_lane)->kind, KIND_UNDRAWN);
}

/* Pinned tracks; then by process, the frames' first; in a process its lead thread, the streams of the busiest
 * device and then of each other, and the busiest threads. */
static uint64_t place_of(const struct timeline *timeline, uint32_t id, uint32_t lead,
                         const struct device *busiest) {
    const struct track *track = &timeline->trace->tracks.items[id];
    const bool in_lead_process =
        lead != NO_ID && timeline->trace->tracks.items[lead].process->pid == track->process->pid;
    enum { STANDING_BITS = 10, LAST = (1 << STANDING_BITS) - 1 };
    const uint64_t standing = (in_lead_process ? id == lead : track->thread.is_main) ? 0
                              : !track->is_stream                                    ? LAST
                              : track->stream.device == busiest
                                  ? 1
                                  : MIN(2 + (uint64_t)track->stream.device->id, LAST - 1U);
    return (uint64_t) !(timeline->view->track_flags[id] & TRACK_PINNED) << 63 |
           (uint64_t)!in_lead_process << 62 | (uint64_t)track->process->pid << STANDING_BITS | standing;
}

static void add_track(const struct timeline *timeline, uint32_t id) {
    const struct track *track = &timeline->trace->tracks.items[id];
    struct timeline_cache *cache = timeline->cache;
    const bool folded = timeline->view->track_flags[id] & TRACK_FOLDED;
    if (!folded && has_states(timeline, id))
        ARRAY_PUSH(cache->rows, (struct timeline_row){ROW_STATES, id, NO_ID});
    for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++) {
        if (!cache->skyline->lanes[lane].shown ||
            kind_is(trace_lane(timeline->trace, lane)->kind, KIND_UNDRAWN))
            continue;
        ARRAY_PUSH(cache->rows, (struct timeline_row){ROW_LANE, id, lane});

        if (folded) return;
    }
}

static void list_rows(const struct timeline *timeline) {
    const struct trace *trace = timeline->trace;
    struct timeline_cache *cache = timeline->cache;
    ARRAY(struct keyed) order = {0};
    cache->rows.count = cache->quiet_threads = cache->hidden_threads = 0;

    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        if (!timeline_wants_track(timeline, id) || !trace->tracks.items[id].lane_count) continue;
        const int64_t busy_ns = busyness_ns(timeline, id);
        const bool is_noise =
            run_hides_track(timeline->run, id) && !(timeline->view->track_flags[id] & TRACK_VISITED);
        if (busy_ns < 0 || is_noise)
            cache->quiet_threads += is_noise || draws_with_noise(trace, &trace->tracks.items[id]);
        else if (timeline->view->track_flags[id] & TRACK_HIDDEN)
            cache->hidden_threads++;
        else
            ARRAY_PUSH(order, (struct keyed){key_falling(busy_ns), id});
    }
    sort_keyed(order.items, order.count);
    const uint32_t lead = run_lead_track(timeline->run);
    const struct device *busiest = NULL;
    for (size_t i = 0; i < order.count; i++) {
        busiest = busiest ? busiest : trace->tracks.items[order.items[i].value].stream.device;
        order.items[i].key = place_of(timeline, (uint32_t)order.items[i].value, lead, busiest);
    }
    sort_keyed(order.items, order.count);
    uint32_t pid = NO_ID;
    for (size_t i = 0; i < order.count; i++) {
        const uint32_t id = (uint32_t)order.items[i].value;
        const bool pinned = timeline->view->track_flags[id] & TRACK_PINNED;
        if (!pinned && trace->processes.count > 1 && trace->tracks.items[id].process->pid != pid) {
            pid = trace->tracks.items[id].process->pid;
            ARRAY_PUSH(cache->rows, (struct timeline_row){ROW_PROCESS, id, NO_ID});
        }
        add_track(timeline, id);
    }
    free(order.items);
    cache->listed = true;
}

bool timeline_prepare(const struct timeline *timeline) {
    const struct view *view = timeline->view;
    struct timeline_cache *cache = timeline->cache;
    /* While a search is being typed, matches are only highlighted; the index waits for Enter. */
    if (!cache->skyline || (!view->typing && strcmp(cache->search, view->filter) != 0)) {
        skyline_free(&cache->searched);
        memcpy(cache->search, view->filter, PROMPT_BYTES);
        if (*cache->search)
            skyline_build(&cache->searched, timeline->trace, run_hidden(timeline->run), cache->search,
                          view->task);
        cache->skyline = *cache->search ? &cache->searched : run_skyline(timeline->run);
        if (view->task->cancelled) cache->skyline = NULL;
    }
    if (cache->skyline && !cache->listed) list_rows(timeline);
    return cache->skyline != NULL;
}

void timeline_visit_track(const struct timeline *timeline, uint32_t track) {
    uint8_t *flags = &timeline->view->track_flags[track];
    const uint8_t before = *flags;
    *flags = (uint8_t)((before & TRACK_PINNED) | (run_hides_track(timeline->run, track) ? TRACK_VISITED : 0));
    if (*flags != before) list_rows(timeline);
}

size_t timeline_row_of(const struct timeline *timeline, uint32_t lane) {
    size_t row = lane == NO_ID ? timeline->cache->rows.count : 0;
    while (row < timeline->cache->rows.count && timeline->cache->rows.items[row].lane != lane) row++;
    return row;
}
