#include "core/analysis/gpu/gpu_detail.h"

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/stacks/source_site.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/model/launches.h"

static bool has_python(const struct trace *trace) {
    return trace->stacks.sample_counts[STACKS_CUDA] || trace->stacks.sample_counts[STACKS_PYTHON];
}

/* Counts `ns` for the line that made the call, if a stack was taken during it. */
static void tally_line(struct tallies *lines, const struct trace *trace, const struct cuda_call *call,
                       int64_t ns) {
    const uint32_t site = source_site_of(trace, call->track, call_span(call));
    if (site != NO_ID) tallies_add(lines, site, ns);
}

struct tallies gpu_site_lines(const struct run *run, const struct call_site *site) {
    const struct trace *trace = run->trace;
    struct tallies lines = {0};
    for (size_t id = 0; has_python(trace) && id < trace->gpu.calls.count; id++) {
        const struct cuda_call *call = &trace->gpu.calls.items[id];
        if (call->name == site->name && call->zone == site->zone && gpu_call_is_in_scope(run, call))
            tally_line(&lines, trace, call, span_length(call_span(call)));
    }
    return tallies_sort(&lines);
}

void tally_add_name(struct buffer *out, const struct trace *trace, enum tally_subject subject, uint32_t id) {
    if (subject == OF_LINES)
        source_site_add(out, trace, id);
    else if (subject == OF_WORK)
        buffer_add(out, trace_symbol(trace, id));
    else
        buffer_add(out, id == NO_ID ? "(no zone)" : trace_zone_name(trace, id));
}

struct stats *gpu_operation_stats(const struct run *run, struct task *task) {
    const size_t count = run->trace->gpu.operations.count;
    uint32_t *own_rows = memory_alloc(count, sizeof *own_rows);
    for (uint32_t id = 0; id < count; id++) own_rows[id] = id;
    struct stats *stats = gpu_collect_work(run, own_rows, count, task);
    free(own_rows);
    return stats;
}

struct kernel_origins kernel_origins_find(const struct run *run, uint32_t name) {
    const struct trace *trace = run->trace;
    struct range_ref slowest = NO_RANGE;
    struct tallies zones = {0}, lines = {0};
    int64_t slowest_ns = -1;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->kind == LANE_GPU && i < lane->count; i++) {
            if (lane->name[i] != name || !run_work(run)[lane->row[i]]) continue;
            const uint32_t call = launch_call_of(trace, (struct range_ref){id, i});
            const int64_t length_ns = span_length(lane_span(lane, i));
            tallies_add(&zones, call == NO_ID ? NO_ID : trace->gpu.calls.items[call].zone, length_ns);
            if (call != NO_ID) tally_line(&lines, trace, &trace->gpu.calls.items[call], length_ns);
            if (length_ns > slowest_ns) slowest = (struct range_ref){id, i};
            slowest_ns = MAX(slowest_ns, length_ns);
        }
    }
    return (struct kernel_origins){tallies_sort(&zones), tallies_sort(&lines), slowest};
}

void kernel_origins_free(struct kernel_origins *origins) {
    ARRAY_FREE(origins->zones);
    ARRAY_FREE(origins->lines);
}

static void tally_work(struct tallies *work, const struct trace *trace, uint32_t call) {
    const struct edge_list edges =
        edges_from(&trace->edges[EDGE_LAUNCH], trace_event_of(trace, launch_range_of_call(trace, call)));
    for (size_t i = 0; i < edges.count; i++) {
        const struct range_ref range = trace_range_of(trace, edges.items[i].to);
        tallies_add_event(work, trace_name_of(trace, range), trace, range);
    }
}

struct tallies zone_launched_work(const struct run *run, uint32_t zone) {
    const struct trace *trace = run->trace;
    struct tallies work = {0};
    if (!run_zones(run)[zone].gpu_ns) return work;
    /* A zone's ranges may lie inside one another. */
    bool *is_counted = memory_zeroed(trace->gpu.calls.count, sizeof *is_counted);
    for (struct zone_walk walk = run_walk_zone(run, zone); zone_walk_next(&walk);) {
        const struct launched *launched = &trace_track_of(trace, walk.lane)->launched;
        const struct span range = lane_span(walk.lane, walk.range.index);
        for (size_t at = search_at_least(launched->time_ns, 0, launched->count, range.start_ns);
             at < launched->count && launched->time_ns[at] < range.end_ns; at++) {
            if (!is_counted[launched->call[at]]) tally_work(&work, trace, launched->call[at]);
            is_counted[launched->call[at]] = true;
        }
    }
    free(is_counted);
    return tallies_sort(&work);
}

struct counter_total zone_counter_total(const struct run *run, uint32_t zone, const struct counter *counter) {
    struct counter_total total = {0};
    for (struct zone_walk walk = run_walk_zone(run, zone); zone_walk_next(&walk);)
        counter_add_span(&total, counter, lane_span(walk.lane, walk.range.index));
    return total;
}
