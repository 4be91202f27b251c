#include "core/model/launches.h"

#include "core/base/sort.h"

uint32_t launch_call_of(const struct trace *trace, struct range_ref work) {
    const struct edge_list edges = edges_to(&trace->edges[EDGE_LAUNCH], trace_event_of(trace, work));
    if (!edges.count) return NO_ID;
    const struct range_ref call = trace_range_of(trace, edges.items[0].from);
    return trace_lane(trace, call.lane)->row[call.index];
}

struct range_ref launch_range_of_call(const struct trace *trace, uint32_t call) {
    const int64_t start_ns = trace->gpu.calls.items[call].start_ns;
    const struct track *track = &trace->tracks.items[trace->gpu.calls.items[call].track];
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind != LANE_CALLS) continue;
        for (size_t i = search_at_least(lane->start_ns, 0, lane->count, start_ns);
             i < lane->count && lane->start_ns[i] == start_ns; i++)
            if (lane->row[i] == call) return (struct range_ref){id, i};
    }
    return NO_RANGE;
}

struct range_ref launch_first_work(const struct trace *trace, uint32_t call) {
    const struct edge_list edges =
        edges_from(&trace->edges[EDGE_LAUNCH], trace_event_of(trace, launch_range_of_call(trace, call)));
    struct range_ref first = NO_RANGE;
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < edges.count; i++) {
        const struct range_ref work = trace_range_of(trace, edges.items[i].to);
        const int64_t start_ns = trace_lane(trace, work.lane)->start_ns[work.index];
        if (start_ns < first_ns) first = work;
        first_ns = MIN(first_ns, start_ns);
    }
    return first;
}

bool launched_holds(const struct launched *launched, size_t first, size_t end, uint32_t call,
                    int64_t time_ns) {
    for (size_t at = search_at_least(launched->time_ns, first, end, time_ns);
         at < end && launched->time_ns[at] == time_ns; at++)
        if (launched->call[at] == call) return true;
    return false;
}
