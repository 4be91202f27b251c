/* How long launched kernels wait for their device. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/sort.h"
#include "core/model/launches.h"

/* One for each launch. That of a graph counts until its first kernel. */
struct delays {
    ARRAY(int64_t) ns;
    struct map places; /* by call, of those with more than one piece of work */
};

static void add_delay(struct delays *delays, const struct launch_walk *walk) {
    const size_t index = walk->call_index;
    const uint32_t call = walk->calls->row[index], fresh = (uint32_t)delays->ns.count;
    const int64_t delay_ns = MAX(walk->work.start_ns - walk->calls->end_ns[index], 0);
    const uint32_t place = walk->trace->gpu.calls.items[call].work_count > 1
                               ? map_find_or_add(&delays->places, call, fresh)
                               : fresh;
    if (place == fresh) ARRAY_PUSH(delays->ns, delay_ns);
    delays->ns.items[place] = MIN(delays->ns.items[place], delay_ns);
}

void gpu_measure_queues(struct gpu_figures *figures, const struct run *run) {
    const struct trace *trace = run->trace;
    const bool *in_scope = run_work(run);
    struct delays *delays = memory_zeroed(trace->devices.count, sizeof *delays);
    for (struct launch_walk walk = {.trace = trace}; launch_walk_next(&walk);)
        if (in_scope[walk.lane->row[walk.index]] &&
            work_computes(trace_operation_at(trace, walk.lane, walk.index)->kind))
            add_delay(&delays[trace_track_of(trace, walk.lane)->stream.device - trace->devices.items], &walk);
    for (size_t place = 0; place < figures->devices.count; place++) {
        const struct delays *own =
            &delays[run_activity(run)->devices.items[place].device - trace->devices.items];
        struct device_figures *device = &figures->devices.items[place];
        device->has_queue_delay = own->ns.count > 0;
        if (device->has_queue_delay) device->queue_delay_ns = select_median(own->ns.items, own->ns.count);
    }
    for (size_t i = 0; i < trace->devices.count; i++) {
        free(delays[i].ns.items);
        map_free(&delays[i].places);
    }
    free(delays);
}
