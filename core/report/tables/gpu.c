/* Devices, kernels, copies, idle gaps, CUDA calls and counters. */
#include "core/report/tables/tables.h"

static struct value zone_name(const struct run *run, uint32_t zone) {
    return AS_NAME(zone == NO_ID ? NULL : run_zone_name(run, zone));
}

static struct value in_unit(const struct counter *counter, double number) {
    return value_taking(VALUE_PAIR, memory_string(counter_figure(counter, number).text));
}

/* clang-format off */
struct row device_row(const struct run *run, size_t device) {
    const struct device_figures *figures = &run_gpu(run)->devices.items[device];
    const double busy_percent = 100 * ratio(figures->busy_ns, run_gpu_scope_ns(run));
    return ROW(KEYED("id", AS_ID(run_activity(run)->devices.items[device].device->id)),
               KEYED("name", AS_NAME(run_activity(run)->devices.items[device].device->name)),
               KEYED("busy", AS_TIME(figures->busy_ns)),
               KEYED("busy_percent", known_if(run_gpu_scope_ns(run) > 0, AS_REAL(VALUE_REAL, busy_percent))),
               KEYED("idle", AS_TIME(figures->idle_ns)),
               KEYED("compute", AS_TIME(figures->work_ns[BUSY_COMPUTE])),
               KEYED("communication", AS_TIME(figures->work_ns[BUSY_COMMUNICATION])),
               KEYED("copy", AS_TIME(figures->work_ns[BUSY_COPY])),
               KEYED("graphics", AS_TIME(figures->work_ns[BUSY_GRAPHICS])),
               KEYED("compute_union", AS_TIME(figures->budget_ns[BUSY_COMPUTE])),
               KEYED("exposed_communication", AS_TIME(figures->budget_ns[BUSY_COMMUNICATION])),
               KEYED("exposed_copy", AS_TIME(figures->budget_ns[BUSY_COPY])),
               KEYED("exposed_graphics", AS_TIME(figures->budget_ns[BUSY_GRAPHICS])),
               KEYED("queue_delay_p50", known_if(figures->has_queue_delay, AS_TIME(figures->queue_delay_ns))));
}

struct row kernel_row(const struct run *run, const struct work_figures *work, bool is_variant) {
    const struct gpu_figures *gpu = run_gpu(run);
    const struct stats *stats = &work->stats;
    const char *name = trace_symbol(run->trace, work->name);
    return ROW(SHOWN("Kernel", 0, AS_NAME(name), .key = "name"),
               KEYED("kind", AS_WORD(work_kind_name(work->kind, name))),
               KEYED(is_variant ? "short_name" : NULL, AS_NAME(trace_symbol(run->trace, work->short_name))),
               KEYED(is_variant ? "family" : NULL, AS_WORD(family_name(work->family))),
               KEYED(is_variant ? "blocks" : NULL, known_if(work->shape.blocks, AS_COUNT(work->shape.blocks))),
               KEYED(is_variant ? "threads_per_block" : NULL,
                     known_if(work->shape.threads_per_block, AS_COUNT(work->shape.threads_per_block))),
               KEYED(is_variant ? "occupancy_percent" : NULL,
                     known_if(work->shape.occupancy > 0, AS_REAL(VALUE_REAL, 100 * work->shape.occupancy))),
               SHOWN("Family", 4, known_if(work->family != FAMILY_OTHER, AS_WORD(family_name(work->family)))),
               SHOWN("Total", 0, AS_TIME(stats->total_ns), .key = "total"),
               SHOWN("Share", 0, AS_SHARE(stats->total_ns, gpu->kernels_ns)),
               SHOWN("", 5, AS_BAR(stats->total_ns, is_variant ? gpu->kernels.items[0].stats.total_ns : 0)),
               SHOWN("Count", 1, AS_COUNT(stats->count), .key = "count"),
               SHOWN("Mean", 2, AS_TIME(mean_of(stats->total_ns, stats->count)), .key = "mean"),
               SHOWN("Median", 6, AS_TIME(stats->median_ns), .key = "median"),
               SHOWN("Min", 7, AS_TIME(stats->min_ns), .key = "min"),
               SHOWN("Max", 3, AS_TIME(stats->max_ns), .key = "max"));
}

struct row copy_row(const struct run *run, const struct work_figures *work) {
    const struct stats *stats = &work->stats;
    const char *name = trace_symbol(run->trace, work->name);
    const double bytes_a_second = work->bytes * ratio(NS_PER_S, stats->total_ns);
    return ROW(SHOWN("Direction", 0, AS_NAME(name), .key = "name"),
               KEYED("kind", AS_WORD(work_kind_name(work->kind, name))),
               SHOWN("Total", 0, AS_TIME(stats->total_ns), .key = "total"),
               SHOWN("Count", 1, AS_COUNT(stats->count), .key = "count"),
               KEYED("mean", AS_TIME(mean_of(stats->total_ns, stats->count))),
               KEYED("median", AS_TIME(stats->median_ns)),
               KEYED("min", AS_TIME(stats->min_ns)),
               KEYED("max", AS_TIME(stats->max_ns)),
               KEYED("bytes", AS_REAL(VALUE_BYTES, work->bytes)),
               SHOWN("Bytes", 0, known_if(work->bytes > 0, AS_REAL(VALUE_BYTES, work->bytes))),
               SHOWN("Bandwidth", 0, known_if(work->bytes > 0, AS_REAL(VALUE_BANDWIDTH, bytes_a_second))),
               SHOWN("Pageable", 2, known_if(work->pageable_ns > 0, AS_SHARE(work->pageable_ns, stats->total_ns))));
}

struct row idle_gap_row(const struct run *run, size_t gap) {
    const struct idle_gap *idle = &run_gpu(run)->gaps[gap];
    const struct value zone = zone_name(run, run_idle_zones(run)[gap]);
    return ROW(SHOWN("Longest gaps", 0, AS_TIME(span_length(idle->span)), .key = ""),
               SHOWN("At", 0, AS_INTEGER(VALUE_FINE_MOMENT, idle->span.start_ns), .key = "start"),
               SHOWN("GPU", 1, AS_ID(run_activity(run)->devices.items[idle->device].device->id), .key = "device"),
               SHOWN("The CPU was in", 0, shown_instead(zone, run->trace->range_count ? "(no zone)" : NULL), .key = "zone"));
}

struct row cuda_call_row(const struct run *run, const struct call_figures *call) {
    const struct call_site *site = &run_gpu(run)->calls.sites.items[call->site];
    return ROW(SHOWN("Call", 0, AS_NAME(trace_symbol(run->trace, call->name)), .key = "name"),
               SHOWN("Total", 0, AS_TIME(call->total_ns), .key = "total"),
               SHOWN("Count", 1, AS_COUNT(call->count), .key = "count"),
               SHOWN("Longest", 0, AS_TIME(call->longest_ns), .key = "max"),
               SHOWN("Most time in", 2, zone_name(run, site->zone)),
               SHOWN("Share", 3, known_if(site->zone != NO_ID, AS_SHARE(site->total_ns, call->total_ns))));
}

struct row counter_row(const struct counter *counter, struct counter_total total) {
    const bool adds_up = counter->kind == COUNTER_EVENTS;
    return ROW(SHOWN("Counter", 0, AS_NAME(counter->name), .key = "name"),
               KEYED("unit", AS_WORD(counter->unit)),
               SHOWN("GPU", 1, known_if(counter->device != NO_ID, AS_ID(counter->device)), .key = "device"),
               SHOWN("Mean", 0, in_unit(counter, counter_mean(&total))),
               SHOWN("Max", 2, in_unit(counter, total.max)),
               SHOWN("Total", 0, known_if(adds_up, in_unit(counter, total.sum))),
               KEYED("mean", known_if(total.weight > 0, AS_REAL(VALUE_REAL, counter_mean(&total)))),
               KEYED("max", known_if(total.weight > 0, AS_REAL(VALUE_REAL, total.max))),
               KEYED("total", known_if(adds_up, AS_REAL(VALUE_REAL, total.sum))));
}
/* clang-format on */
