/* The GPU's pages: devices, kernels, copies, idle time and CUDA calls. */
#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

enum { CHART_POINTS = 1440, MOST_VARIANTS = 200, MOST_LAUNCHERS = 30 };

static const char *gpu_text(const struct run *run, uint32_t string) {
    return trace_symbol(run->trace, string);
}

static void add_busy_chart(struct sheet *sheet, const struct run *run, const struct device_activity *device) {
    const struct span hull = scope_hull(run_scope(run), run->trace->events_span);
    double busy[CHART_POINTS];
    for (int i = 0; i < CHART_POINTS; i++) {
        const struct span slice = span_slice(hull, i, CHART_POINTS);
        busy[i] = ratio(device_busy_ns(device, slice), span_length(slice));
    }
    sheet_chart(sheet, busy, CHART_POINTS);
}

void sheet_add_devices(struct sheet *sheet, const struct run *run) {
    const struct span hull = scope_hull(run_scope(run), run->trace->events_span);
    const int64_t resolution_ns = span_length(hull) / 100;
    sheet_heading(sheet, "CUDA busy, from %s to %s", units_moment(hull.start_ns, resolution_ns).text,
                  units_moment(hull.end_ns, resolution_ns).text);
    for (size_t i = 0; i < run_gpu(run)->devices.count; i++) {
        const struct device_activity *device = &run_activity(run)->devices.items[i];
        const struct device_summary *summary = &run_gpu(run)->devices.items[i];
        const char *name = device->device->name;
        struct buffer line = {0};
        buffer_printf(&line, "GPU %u%s%s: %s busy; compute %s", device->device->id, name ? ", " : "",
                      name ? name : "", units_share(ratio(summary->busy_ns, run_scope_ns(run))).text,
                      units_time(summary->compute_ns).text);
        if (summary->communication_ns)
            buffer_printf(&line, ", communication %s", units_time(summary->communication_ns).text);
        if (summary->copy_ns) buffer_printf(&line, ", copies %s", units_time(summary->copy_ns).text);
        sheet_text(sheet, TONE_STRONG, "%s", line.text);
        add_busy_chart(sheet, run, device);
        free(line.text);
    }
    if (!run_gpu(run)->devices.count) sheet_text(sheet, TONE_PLAIN, "The chosen process has no GPU work.");
    if (trace_is_kit(run->trace))
        sheet_text(sheet, TONE_QUIET,
                   "Kit renders through Vulkan, which is not counted here: little CUDA work is normal.");
}

static void add_spread(struct sheet *sheet, const struct stats *stats) {
    sheet_count(sheet, (uint64_t)stats->count);
    sheet_time(sheet, mean_of(stats->total_ns, stats->count));
    sheet_time(sheet, stats->median_ns);
    sheet_time(sheet, stats->min_ns);
    sheet_time(sheet, stats->max_ns);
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

void sheet_add_kernels(struct sheet *sheet, const struct run *run, size_t rows, enum zone_column sort,
                       const char *filter) {
    const struct table table = kernel_table(run);
    const struct gpu_summary *gpu = run_gpu(run);
    ARRAY(struct keyed) order = {0};
    for (size_t i = 0; i < gpu->kernels.count; i++)
        if (filter_accepts(filter, gpu_text(run, gpu->kernels.items[i].name)))
            ARRAY_PUSH(order, (struct keyed){key_falling(sort_value(&gpu->kernels.items[i].stats, sort)), i});
    sort_keyed(order.items, order.count);
    sheet_heading(sheet, "Kernels by %s", ZONE_COLUMNS[sort].key);
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < MIN(order.count, rows); i++)
        sheet_add_row(
            sheet, &table, order.items[i].value, TONE_PLAIN,
            (struct link){.kind = LINK_KERNEL, .id = gpu->kernels.items[order.items[i].value].name});
    if (!order.count)
        sheet_text(sheet, TONE_QUIET, "No kernel %s.",
                   gpu->kernels.count ? "matches the filter" : "ran in this scope");
    sheet_add_more(sheet, order.count - MIN(order.count, rows), "kernel");
    free(order.items);
}

void sheet_add_copies(struct sheet *sheet, const struct run *run) {
    const struct table table = copy_table(run);
    if (!run_gpu(run)->copies.count) return;
    sheet_heading(sheet, "Copies");
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < run_gpu(run)->copies.count; i++)
        sheet_add_row(sheet, &table, i, TONE_PLAIN,
                      (struct link){.kind = LINK_KERNEL, .id = run_gpu(run)->copies.items[i].name});
}

static struct link link_to_gap(const struct idle_gap *gap) {
    return (struct link){.kind = LINK_TIME, .id = gap->track, .span = gap->span};
}

/* The zone's longest gap, or the zone itself if it has none of the longest. */
static struct link link_to_gap_in(const struct run *run, uint32_t zone) {
    for (const struct idle_gap *gap = run_gpu(run)->gaps; gap < run_gpu(run)->gaps + run_gpu(run)->gap_count;
         gap++)
        if (gap->device == run_gpu(run)->lead_device && gpu_gap_zone(run, gap) == zone)
            return link_to_gap(gap);
    return zone == NO_ID ? NO_LINK : (struct link){.kind = LINK_ZONE, .id = zone};
}

static void add_idle_zones(struct sheet *sheet, const struct run *run, size_t rows) {
    static const struct column columns[] = {{"While the CPU is in", COLUMN_NAME, 0},
                                            {"GPU idle", COLUMN_NUMBER, 0},
                                            {"Of all idle", COLUMN_NUMBER, 1},
                                            {"", COLUMN_BAR, 2}};
    const int64_t idle_ns =
        run_scope_ns(run) - run_gpu(run)->devices.items[run_gpu(run)->lead_device].busy_ns;
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (run_gpu(run)->idle_in_zone_ns[zone] > idle_ns / 100 && !run_hidden(run)[zone] &&
            !run_is_marker(run, zone))
            ARRAY_PUSH(order, (struct keyed){key_falling(run_gpu(run)->idle_in_zone_ns[zone]), zone});
    if (run->trace->range_count && run_gpu(run)->idle_outside_ns > idle_ns / 100)
        ARRAY_PUSH(order, (struct keyed){key_falling(run_gpu(run)->idle_outside_ns), NO_ID});
    sort_keyed(order.items, order.count);
    if (order.count) sheet_table(sheet, columns, COUNT_OF(columns));
    int64_t listed_ns = 0;
    for (size_t i = 0; i < MIN(order.count, rows); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        const int64_t own_ns =
            zone == NO_ID ? run_gpu(run)->idle_outside_ns : run_gpu(run)->idle_in_zone_ns[zone];
        sheet_row(sheet, TONE_PLAIN, link_to_gap_in(run, zone));
        sheet_cell(sheet, zone == NO_ID ? "(no zone)" : run_zone_name(run, zone));
        sheet_time(sheet, own_ns);
        sheet_cell(sheet, units_share(ratio(own_ns, idle_ns)).text);
        sheet_bar(sheet, ratio(own_ns, idle_ns));
        listed_ns += own_ns;
    }
    if (listed_ns > idle_ns)
        sheet_text(sheet, TONE_QUIET, "A zone's time includes that of the zones inside it.");
    free(order.items);
}

void sheet_add_idle(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct table table = idle_gap_table(run);
    if (!run_gpu(run)->gap_count || trace_is_kit(run->trace)) return;
    sheet_heading(sheet, "Idle time");
    add_idle_zones(sheet, run, MIN(rows, (size_t)MOST_LAUNCHERS));
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < MIN(run_gpu(run)->gap_count, rows); i++)
        sheet_add_row(sheet, &table, i, TONE_PLAIN, link_to_gap(&run_gpu(run)->gaps[i]));
}

void sheet_add_cuda_calls(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct table table = cuda_call_table(run);
    if (!run_gpu(run)->calls.count) return;
    sheet_heading(sheet, "Where the CPU waited: CUDA calls");
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < MIN(run_gpu(run)->calls.count, rows); i++) {
        const struct cuda_call *longest = &run->trace->gpu.calls.items[run_gpu(run)->calls.items[i].longest];
        sheet_add_row(sheet, &table, i, TONE_PLAIN,
                      (struct link){.kind = LINK_TIME,
                                    .id = longest->track,
                                    .span = {longest->start_ns, longest->end_ns}});
    }
}

static void add_launchers(struct sheet *sheet, const struct run *run, const struct kernel_detail *detail) {
    static const struct column columns[] = {{"Launched in", COLUMN_NAME, 0},
                                            {"Count", COLUMN_NUMBER, 1},
                                            {"Total", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 2}};
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone <= run_zone_count(run); zone++)
        if (detail->by_zone_count[zone])
            ARRAY_PUSH(order, (struct keyed){key_falling(detail->by_zone_ns[zone]), zone});
    sort_keyed(order.items, order.count);
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(order.count, (size_t)MOST_LAUNCHERS); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        const bool outside = zone == run_zone_count(run);
        sheet_row(sheet, outside ? TONE_QUIET : TONE_PLAIN,
                  outside ? NO_LINK : (struct link){.kind = LINK_ZONE, .id = zone});
        sheet_cell(sheet, outside ? "(no zone)" : run_zone_name(run, zone));
        sheet_count(sheet, (uint64_t)detail->by_zone_count[zone]);
        sheet_time(sheet, detail->by_zone_ns[zone]);
        sheet_bar(sheet, ratio(detail->by_zone_ns[zone], detail->by_zone_ns[order.items[0].value]));
    }
    free(order.items);
}

/* Full names run to hundreds of characters, so each is a paragraph above the table of its launch shapes. */
static void add_variants(struct sheet *sheet, const struct run *run, uint32_t name,
                         const struct kernel_detail *detail) {
    static const struct column columns[] = {{"Grid", COLUMN_WORD, 0},    {"Block", COLUMN_WORD, 0},
                                            {"Total", COLUMN_NUMBER, 0}, {"Count", COLUMN_NUMBER, 1},
                                            {"Mean", COLUMN_NUMBER, 2},  {"Median", COLUMN_NUMBER, 4},
                                            {"Min", COLUMN_NUMBER, 5},   {"Max", COLUMN_NUMBER, 3}};
    const struct gpu *gpu = &run->trace->gpu;
    int64_t *by_full_name_ns = memory_zeroed(pool_count(&run->trace->symbols), sizeof *by_full_name_ns);
    ARRAY(struct keyed) order = {0};
    for (size_t id = 0; id < gpu->operations.count; id++) {
        if (gpu->operations.items[id].name != name || !detail->by_operation[id].count) continue;
        by_full_name_ns[gpu->operations.items[id].full_name] += detail->by_operation[id].total_ns;
        ARRAY_PUSH(order, (struct keyed){key_falling(detail->by_operation[id].total_ns), id});
    }
    sort_keyed(order.items, order.count);
    const size_t count = MIN(order.count, (size_t)MOST_VARIANTS);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++) {
            const uint32_t full_name = gpu->operations.items[order.items[i].value].full_name;
            order.items[i].key = pass ? key_falling(by_full_name_ns[full_name]) : full_name;
        }
        sort_keyed(order.items, count);
    }
    for (size_t i = 0; i < count; i++) {
        const struct gpu_operation *operation = &gpu->operations.items[order.items[i].value];
        if (!i || operation->full_name != gpu->operations.items[order.items[i - 1].value].full_name) {
            sheet_heading(sheet, "%s under this full name",
                          units_time(by_full_name_ns[operation->full_name]).text);
            sheet_text(sheet, TONE_PLAIN, "%s", gpu_text(run, operation->full_name));
            sheet_table(sheet, columns, COUNT_OF(columns));
        }
        sheet_row(sheet, TONE_PLAIN, NO_LINK);
        sheet_cell(sheet, gpu_shape_text(operation->grid).text);
        sheet_cell(sheet, gpu_shape_text(operation->block).text);
        sheet_time(sheet, detail->by_operation[order.items[i].value].total_ns);
        add_spread(sheet, &detail->by_operation[order.items[i].value]);
    }
    sheet_add_more(sheet, order.count - count, "launch shape");
    free(order.items);
    free(by_full_name_ns);
}

void sheet_add_kernel(struct sheet *sheet, const struct run *run, uint32_t name, struct job *job) {
    struct kernel_detail detail;
    sheet_heading(sheet, "%s", gpu_text(run, name));
    if (kernel_detail_build(&detail, run, name, job) && detail.slowest.lane != NO_ID) {
        const struct span slowest = trace_span_of(run->trace, detail.slowest);
        char *text = string_printf("The slowest took %s, at %s", units_time(span_length(slowest)).text,
                                   units_moment(slowest.start_ns, NS_PER_MS / 10).text);
        sheet_bullet(
            sheet, TONE_PLAIN,
            (struct link){.kind = LINK_RANGE, .id = detail.slowest.lane, .index = detail.slowest.index},
            text);
        free(text);
        if (run->trace->range_count) add_launchers(sheet, run, &detail);
        add_variants(sheet, run, name, &detail);
    } else {
        sheet_text(sheet, TONE_PLAIN,
                   job->cancelled ? "Cancelled. Any key starts it again." : "It did not run in this scope.");
    }
    kernel_detail_free(&detail);
}
