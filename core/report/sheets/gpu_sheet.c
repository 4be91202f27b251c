/* The GPU's pages: devices, kernels, copies, idle time and CUDA calls. */
#include "core/analysis/gpu/gpu_detail.h"
#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

enum { MOST_IDLE_ZONES = 30 };
/* Less of a whole than one part in so many is not shown. */
enum { LISTED_ONE_IN = 100 };

static void add_busy_chart(struct sheet *sheet, const struct run *run, const struct device_activity *device) {
    const struct span hull = scope_hull(run_scope(run), run_extent(run)->gpu_bounds);
    double busy[BUSY_CHART_POINTS];
    for (int i = 0; i < BUSY_CHART_POINTS; i++) {
        const struct span slice = span_slice(hull, i, BUSY_CHART_POINTS);
        busy[i] = ratio(device_busy_ns(device, slice), span_length(slice));
    }
    sheet_chart(sheet, busy, BUSY_CHART_POINTS);
}

void sheet_add_devices(struct sheet *sheet, const struct run *run) {
    const struct span hull = scope_hull(run_scope(run), run_extent(run)->gpu_bounds);
    const int64_t resolution_ns = span_length(hull) / 100;
    sheet_heading(sheet, "GPU busy, from %s to %s", units_moment(hull.start_ns, resolution_ns).text,
                  units_moment(hull.end_ns, resolution_ns).text);
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        const struct device_activity *device = &run_activity(run)->devices.items[i];
        const struct device_figures *figures = &run_gpu(run)->devices.items[i];
        const char *name = device->device->name;
        struct buffer line = {0};
        sheet_text(sheet, TONE_STRONG, "GPU %u%s%s: %s busy", device->device->id, name ? ", " : "",
                   name ? name : "", units_share(ratio(figures->busy_ns, run_gpu_scope_ns(run))).text);

        for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++) {
            /* Kernels that run side by side count once, as in the bar. */
            const int64_t ns = part == BUSY_COMPUTE ? figures->budget_ns[part] : figures->work_ns[part];
            if (!ns) continue;
            buffer_printf(&line, "%s%s %s", line.length ? ", " : "", BUSY_LABELS[part], units_time(ns).text);
        }
        if (figures->has_queue_delay)
            buffer_printf(&line, "%smedian queue delay %s", line.length ? "; " : "",
                          units_time(figures->queue_delay_ns).text);
        if (line.length) sheet_text(sheet, TONE_QUIET, "%s", line.text);
        add_busy_chart(sheet, run, device);
        free(line.text);
    }
    if (!run_gpu(run)->devices.count) sheet_text(sheet, TONE_PLAIN, "The chosen process has no GPU work.");
    if (trace_is_kit(run->trace))
        sheet_text(sheet, TONE_QUIET, "Kit renders through Vulkan, so little CUDA work is normal.");
}

static int64_t sort_value(const struct stats *stats, enum zone_column column) {
    switch (column) {
    case ZONE_COUNT: return stats->count;
    case ZONE_MEAN: return mean_of(stats->total_ns, stats->count);
    case ZONE_MEDIAN: return stats->median_ns;
    case ZONE_MIN: return stats->min_ns;
    case ZONE_MAX: return stats->max_ns;
    default: return stats->total_ns;
    }
}

/* By symbol: whether a variant passes the filter, by any of its names. The caller frees it. */
static bool *filter_variants(const struct run *run, const char *filter) {
    const struct gpu *gpu = &run->trace->gpu;
    bool *passes = memory_zeroed(pool_count(&run->trace->symbols), sizeof *passes);
    for (size_t i = 0; i < gpu->operations.count; i++) {
        const struct gpu_operation *operation = &gpu->operations.items[i];
        passes[operation->variant] = passes[operation->variant] ||
                                     filter_accepts(filter, trace_symbol(run->trace, operation->variant)) ||
                                     filter_accepts(filter, trace_symbol(run->trace, operation->full_name)) ||
                                     filter_accepts(filter, family_name(operation->family));
    }
    return passes;
}

static void add_families(struct sheet *sheet, const struct gpu_figures *gpu) {
    struct buffer line = {0};
    for (size_t i = 0; gpu->families.count > 1 && i < gpu->families.count &&
                       gpu->families.items[i].total_ns >= gpu->kernels_ns / LISTED_ONE_IN;
         i++)
        buffer_printf(&line, "%s%s %s", i ? ", " : "By family: ", family_name(gpu->families.items[i].family),
                      units_share(ratio(gpu->families.items[i].total_ns, gpu->kernels_ns)).text);
    if (line.length) sheet_text(sheet, TONE_PLAIN, "%s", line.text);
    free(line.text);
}

void sheet_add_kernels(struct sheet *sheet, const struct run *run, size_t rows, enum zone_column sort,
                       const char *filter) {
    const struct gpu_figures *gpu = run_gpu(run);
    ARRAY(struct work_figures) order = {0};
    bool *passes = filter_variants(run, filter);
    for (size_t i = 0; i < gpu->kernels.count; i++)
        if (passes[gpu->kernels.items[i].name]) ARRAY_PUSH(order, gpu->kernels.items[i]);
    ARRAY_SORT(order, kernel, key_falling(sort_value(&kernel->stats, sort)));
    free(passes);
    sheet_heading(sheet, "Kernels by %s", ZONE_COLUMNS[sort].key);
    add_families(sheet, gpu);
    for (size_t i = 0; i < MIN(order.count, rows); i++)
        sheet_add_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_KERNEL, .id = order.items[i].name},
                      kernel_row(run, &order.items[i], true));
    if (!order.count)
        sheet_text(sheet, TONE_QUIET, "No kernel %s.",
                   gpu->kernels.count ? "matches the filter" : "ran in this scope");
    sheet_add_more(sheet, order.count, rows, "kernel");
    free(order.items);
}

void sheet_add_copies(struct sheet *sheet, const struct run *run) {
    const struct work_list *copies = &run_gpu(run)->copies;
    if (copies->count) sheet_heading(sheet, "Copies");
    for (const struct work_figures *copy = copies->items; copy < ARRAY_END(*copies); copy++)
        sheet_add_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_KERNEL, .id = copy->name},
                      copy_row(run, copy));
}

static struct link link_to_gap(const struct idle_gap *gap) {
    return (struct link){.kind = LINK_TIME, .id = gap->track, .span = gap->span};
}

/* The zone's longest gap, or the zone itself if it has none of the longest. */
static struct link link_to_gap_in(const struct run *run, uint32_t zone) {
    for (const struct idle_gap *gap = run_gpu(run)->gaps; gap < run_gpu(run)->gaps + run_gpu(run)->gap_count;
         gap++)
        if (gap->device == run_gpu(run)->lead_device && run_idle_zones(run)[gap - run_gpu(run)->gaps] == zone)
            return link_to_gap(gap);
    return link_to_zone(zone);
}

static void add_idle_causes(struct sheet *sheet, const struct run *run) {
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    const int64_t idle_ns = idle_split_ns(&idle->total);
    struct keyed order[IDLE_CAUSE_COUNT];
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        order[i] = (struct keyed){key_falling(idle->total.ns[i]), i};
    sort_keyed(order, IDLE_CAUSE_COUNT);
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++) {
        const enum idle_cause cause = (enum idle_cause)order[i].value;
        const struct idle_gap longest = {.span = idle->longest[cause], .track = idle->track};
        const int64_t ns = idle->total.ns[cause];
        if (ns <= idle_ns / LISTED_ONE_IN) continue;
        SHEET_ROW(sheet, TONE_PLAIN, link_to_gap(&longest),
                  SHOWN("While the CPU is", 0, AS_NAME(IDLE_CAUSES[cause].label)),
                  SHOWN("GPU idle", 0, AS_TIME(ns)), SHOWN("Of all idle", 1, AS_SHARE(ns, idle_ns)),
                  SHOWN("", 2, AS_BAR(ns, idle_ns)));
    }
}

static void add_idle_zones(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    const int64_t idle_ns = idle_split_ns(&idle->total);
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (idle_split_ns(&idle->by_zone[zone]) > idle_ns / LISTED_ONE_IN && !run_hidden(run)[zone] &&
            !run_is_marker(run, zone))
            ARRAY_PUSH(order, (struct keyed){key_falling(idle_split_ns(&idle->by_zone[zone])), zone});
    if (run->trace->range_count && idle_split_ns(&idle->outside) > idle_ns / LISTED_ONE_IN)
        ARRAY_PUSH(order, (struct keyed){key_falling(idle_split_ns(&idle->outside)), NO_ID});
    sort_keyed(order.items, order.count);
    int64_t listed_ns = 0;
    for (size_t i = 0; i < MIN(order.count, rows); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        const struct idle_split *split = zone == NO_ID ? &idle->outside : &idle->by_zone[zone];
        const int64_t own_ns = idle_split_ns(split);
        const char *name = zone == NO_ID ? "(no zone)" : run_zone_name(run, zone);
        SHEET_ROW(sheet, TONE_PLAIN, link_to_gap_in(run, zone),
                  SHOWN("While the CPU is in", 0, AS_NAME(name)), SHOWN("GPU idle", 0, AS_TIME(own_ns)),
                  SHOWN("Of all idle", 1, AS_SHARE(own_ns, idle_ns)), SHOWN("", 3, AS_BAR(own_ns, idle_ns)),
                  SHOWN("Mostly", 2, AS_WORD(IDLE_CAUSES[idle_split_largest(split)].label)));
        listed_ns += own_ns;
    }
    if (listed_ns > idle_ns)
        sheet_text(sheet, TONE_QUIET, "A zone's time includes that of the zones inside it.");
    free(order.items);
}

void sheet_add_idle(struct sheet *sheet, const struct run *run, size_t rows) {
    if (!run_gpu(run)->gap_count || trace_is_kit(run->trace)) return;
    if (run_gpu(run)->devices.count > 1)
        sheet_heading(sheet, "Idle time of GPU %u, and all GPUs' gaps",
                      run_activity(run)->devices.items[run_gpu(run)->lead_device].device->id);
    else
        sheet_heading(sheet, "Idle time");
    add_idle_causes(sheet, run);
    add_idle_zones(sheet, run, MIN(rows, (size_t)MOST_IDLE_ZONES));
    for (size_t i = 0; i < MIN(run_gpu(run)->gap_count, rows); i++)
        sheet_add_row(sheet, TONE_PLAIN, link_to_gap(&run_gpu(run)->gaps[i]), idle_gap_row(run, i));
}

void sheet_add_cuda_calls(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct gpu_calls *calls = &run_gpu(run)->calls;
    if (!calls->names.count) return;
    sheet_heading(sheet, "CUDA calls");
    for (size_t i = 0; i < MIN(calls->names.count, rows); i++)
        sheet_add_row(sheet, TONE_PLAIN,
                      (struct link){.kind = LINK_CALL, .id = calls->names.items[i].name, .index = LANE_CALLS},
                      cuda_call_row(run, &calls->names.items[i]));
}

void sheet_add_counters(struct sheet *sheet, const struct run *run, uint32_t zone, bool all) {
    sheet_heading(sheet, zone == NO_ID ? "Counters" : "Counters while it is open");
    for (size_t i = 0; i < run->trace->gpu.counters.count; i++) {
        const struct counter *counter = &run->trace->gpu.counters.items[i];
        if (!all && counter->rank < 0) continue;
        const struct counter_total total =
            zone == NO_ID ? gpu_counter_total(run, counter) : zone_counter_total(run, zone, counter);
        if (total.weight > 0) sheet_add_row(sheet, TONE_PLAIN, NO_LINK, counter_row(counter, total));
    }
    sheet_drop_empty_heading(sheet);
}

void sheet_add_gpu_verdict(struct sheet *sheet, const struct run *run) {
    const struct finding *verdict = run_gpu_verdict(run);
    if (!verdict) return;
    sheet_heading(sheet, "What bounds the GPU");
    sheet_add_finding(sheet, run, run_findings(run), (size_t)(verdict - run_findings(run)->items),
                      WITH_ADVICE);
}
