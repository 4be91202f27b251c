#include "core/analysis/gpu/gpu_collectives.h"

#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/model/launches.h"

/* A launch lies inside NCCL's range, PyTorch's name for the collective, and then the operator with its size.
 */
enum { MOST_RANGES_AROUND = 4 };

static const char *kind_of(const char *name) {
    const struct known_name *kind = known_name_find(COLLECTIVE_KINDS, name);
    return kind ? kind->short_name : NULL;
}

/* What the kernel does not say, the ranges around its launch may: an all-to-all runs as a SendRecv. */
static struct collective_figures identify(const struct trace *trace, struct range_ref work) {
    const struct gpu_operation *kernel = trace_operation_at(trace, trace_lane(trace, work.lane), work.index);
    struct collective_figures row = {.name = kind_of(trace_symbol(trace, kernel->variant)),
                                     .size = kernel->collective,
                                     .min_ns = INT64_MAX,
                                     .slowest = work};
    const uint32_t id = row.name && row.size.bytes ? NO_ID : launch_call_of(trace, work);
    const struct cuda_call *call = id == NO_ID ? NULL : &trace->gpu.calls.items[id];
    struct range_ref range = call ? trace_innermost_at(trace, call->track, call->start_ns, NULL) : NO_RANGE;
    for (int i = 0; i < MOST_RANGES_AROUND && range.lane != NO_ID; i++, range = trace_parent(trace, range)) {
        const char *zone = trace_label(trace, trace_lane(trace, range.lane), range.index);
        if (!row.name) row.name = kind_of(zone);
        if (row.size.bytes || !known_name_find(COLLECTIVE_RECORDS, zone)) continue;
        struct range_detail detail;
        trace_fetch_detail(trace, range, &detail);
        row.size = detail.collective;
        range_detail_free(&detail);
    }
    if (!row.name) row.name = trace_symbol(trace, kernel->variant);
    return row;
}

/* Compute is what the other parts leave of the busy time. */
static int64_t compute_ns(const struct device_activity *device, struct span span) {
    int64_t ns = device_busy_ns(device, span);
    for (enum busy_part part = BUSY_COMPUTE + 1; part < BUSY_PART_COUNT; part++)
        ns -= coverage_ns(&device->exposed[part], span);
    return ns;
}

static void count_lane(struct collective_list *list, struct pool *keys, const struct run *run, uint32_t id,
                       const struct device_activity *device) {
    const struct trace *trace = run->trace;
    const struct lane *lane = trace_lane(trace, id);
    for (size_t i = 0; i < lane->count; i++) {
        if (trace_operation_at(trace, lane, i)->family != FAMILY_COMMUNICATION ||
            !run_work(run)[lane->row[i]])
            continue;
        const struct collective_figures fresh = identify(trace, (struct range_ref){id, i});
        const int64_t key[] = {(int64_t)(intptr_t)fresh.name, fresh.size.bytes, fresh.size.ranks},
                      length_ns = span_length(lane_span(lane, i));
        const uint32_t place = pool_add(keys, key, sizeof key);
        if (place == list->count) ARRAY_PUSH(*list, fresh);
        struct collective_figures *row = &list->items[place];
        row->count++;
        row->total_ns += length_ns;
        row->min_ns = MIN(row->min_ns, length_ns);
        row->hidden_ns += compute_ns(device, lane_span(lane, i));
        if (length_ns > span_length(trace_span_of(trace, row->slowest))) row->slowest = fresh.slowest;
    }
}

static void *make_collectives(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct collective_list *list = memory_zeroed(1, sizeof *list);
    struct pool keys = {0};
    for (uint32_t id = 0;
         id < trace->lanes.count && task_advance(task, (double)id / (double)trace->lanes.count); id++)
        for (size_t i = 0; trace_lane(trace, id)->kind == LANE_GPU && i < run_activity(run)->devices.count;
             i++)
            if (run_activity(run)->devices.items[i].device ==
                trace_track_of(trace, trace_lane(trace, id))->stream.device)
                count_lane(list, &keys, run, id, &run_activity(run)->devices.items[i]);
    pool_free(&keys);
    ARRAY_SORT(*list, item, key_falling(item->total_ns));
    return list;
}

const struct analysis collective_list_analysis = {.stage = "Listing collectives",
                                                  .needs = NEEDS(ACTIVITY) | NEEDS(WORK),
                                                  .make = make_collectives,
                                                  .release = release_array};

double collective_bus_bandwidth(const struct collective_figures *row) {
    const double others = ratio((int64_t)row->size.ranks - 1, row->size.ranks);
    const double factor = !strcmp(row->name, "all-reduce")                                  ? 2 * others
                          : !strcmp(row->name, "broadcast") || !strcmp(row->name, "reduce") ? 1
                          : !strcmp(row->name, "all-gather") || !strcmp(row->name, "reduce-scatter") ||
                                  !strcmp(row->name, "all-to-all")
                              ? others
                              : 0;
    return row->size.ranks > 1 ? factor * ratio(row->size.bytes, row->min_ns) * (double)NS_PER_S : 0;
}
