#include "core/analysis/waits/collective_threads.h"

#include "core/base/sort.h"
#include "core/knowledge/knowledge.h"

/* A thread that is woken may have to wait so long for a CPU, on a machine whose cores are all in use. */
#define WAKING_NS (4 * NS_PER_MS)

static bool runs_collectives(const struct track *track) {
    return !track->is_stream && known_name_find(COLLECTIVE_THREADS, track->name);
}

bool trace_has_collective_threads(const struct trace *trace) {
    for (const struct track *track = trace->tracks.items; track < ARRAY_END(trace->tracks); track++)
        if (runs_collectives(track)) return true;
    return false;
}

struct wake_times collective_wakes_of(const struct trace *trace, const struct track *track) {
    struct wake_times wakes = {0};
    if (track->is_stream || !track->thread.is_main) return wakes;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        const struct track *owner = trace_track_of(trace, lane);
        if (lane->kind != LANE_OS || owner->process != track->process || !runs_collectives(owner)) continue;
        for (size_t i = 0; i < lane->count; i++)
            if (known_name_find(WAKING_CALLS, trace_label(trace, lane, i)))
                ARRAY_PUSH(wakes, lane->start_ns[i]);
    }
    sort_by_leading_time(wakes.items, wakes.count, sizeof *wakes.items);
    return wakes;
}

bool collective_ends_wait(const struct wake_times *wakes, struct span wait) {
    const size_t after = search_at_least(wakes->items, 0, wakes->count, wait.end_ns);
    return after && wakes->items[after - 1] >= MAX(wait.start_ns, wait.end_ns - WAKING_NS);
}
