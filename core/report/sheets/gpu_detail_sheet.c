/* One kernel's page, and the GPU's part of one zone's. */
#include "core/analysis/gpu/gpu_detail.h"
#include "core/analysis/gpu/gpu_figures.h"
#include "core/model/occupancy.h"
#include "core/report/sheets/sheets.h"

enum { MOST_SHAPES = 200, MOST_TALLIES = 12 };

static void add_tallies(struct sheet *sheet, const struct run *run, const char *title,
                        enum tally_subject subject, const struct tallies *tallies) {
    static const enum link_kind links[] = {
        [OF_ZONES] = LINK_ZONE, [OF_WORK] = LINK_KERNEL, [OF_LINES] = LINK_NONE};
    const size_t count = MIN(tallies->count, (size_t)MOST_TALLIES);
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &tallies->items[i];
        struct buffer name = {0};
        tally_add_name(&name, run->trace, subject, tally->id);
        const struct link link = {.kind = tally->id == NO_ID ? LINK_NONE : links[subject], .id = tally->id};
        SHEET_ROW(sheet, tally->id == NO_ID ? TONE_QUIET : TONE_PLAIN, link,
                  SHOWN(title, 0, value_taking(VALUE_NAME, name.text)),
                  SHOWN("Count", 1, AS_COUNT(tally->count)), SHOWN("Total", 0, AS_TIME(tally->total_ns)),
                  SHOWN("", 2, AS_BAR(tally->total_ns, tallies->items[0].total_ns)));
    }
    sheet_add_more(sheet, tallies->count, count, "row");
}

/* clang-format off */
static struct row shape_row(const struct gpu_operation *kernel, const struct device_limits *limits,
                            const struct stats *stats) {
    const struct occupancy occupancy = occupancy_of(kernel, limits);
    const double blocks_an_sm = ratio(shape_size(kernel->grid), limits->sm_count);
    return ROW(SHOWN("Grid", 0, value_taking(VALUE_WORD, memory_string(gpu_shape_text(kernel->grid).text))),
               SHOWN("Block", 0, value_taking(VALUE_WORD, memory_string(gpu_shape_text(kernel->block).text))),
               SHOWN("Total", 0, AS_TIME(stats->total_ns)),
               SHOWN("Count", 1, AS_COUNT(stats->count)),
               SHOWN("Mean", 6, AS_TIME(mean_of(stats->total_ns, stats->count))),
               SHOWN("Median", 9, AS_TIME(stats->median_ns)),
               SHOWN("Min", 10, AS_TIME(stats->min_ns)),
               SHOWN("Max", 8, AS_TIME(stats->max_ns)),
               SHOWN("Blocks/SM", 2, known_if(blocks_an_sm > 0, AS_REAL(VALUE_RATE, blocks_an_sm))),
               SHOWN("Regs", 4, known_if(kernel->registers, AS_COUNT(kernel->registers))),
               SHOWN("Shared", 5, known_if(kernel->shared_bytes, AS_REAL(VALUE_BYTES, kernel->shared_bytes))),
               SHOWN("Occupancy", 3, known_if(occupancy.share > 0, AS_REAL(VALUE_SHARE, occupancy.share))),
               SHOWN("Limited by", 7, AS_WORD(occupancy_limit_name(occupancy.limit))));
}
/* clang-format on */

/* Full names run to hundreds of characters, so each is a paragraph above the table of its launch shapes. */
static void add_shapes(struct sheet *sheet, const struct run *run, uint32_t name,
                       const struct stats *by_operation, const struct device_limits *limits) {
    const struct gpu *gpu = &run->trace->gpu;
    int64_t *by_full_name_ns = memory_zeroed(pool_count(&run->trace->symbols), sizeof *by_full_name_ns);
    ARRAY(size_t) order = {0};
    for (size_t id = 0; id < gpu->operations.count; id++) {
        if (gpu->operations.items[id].variant != name || !by_operation[id].count) continue;
        by_full_name_ns[gpu->operations.items[id].full_name] += by_operation[id].total_ns;
        ARRAY_PUSH(order, id);
    }
    ARRAY_SORT(order, id, key_falling(by_operation[*id].total_ns));
    const size_t count = MIN(order.count, (size_t)MOST_SHAPES);
    SORT_BY(order.items, count, id, gpu->operations.items[*id].full_name);
    SORT_BY(order.items, count, id, key_falling(by_full_name_ns[gpu->operations.items[*id].full_name]));
    for (size_t i = 0; i < count; i++) {
        const struct gpu_operation *operation = &gpu->operations.items[order.items[i]];
        if (!i || operation->full_name != gpu->operations.items[order.items[i - 1]].full_name) {
            sheet_heading(sheet, "%s under this full name",
                          units_time(by_full_name_ns[operation->full_name]).text);
            sheet_text(sheet, TONE_PLAIN, "%s", trace_symbol(run->trace, operation->full_name));
        }
        sheet_add_row(sheet, TONE_PLAIN, NO_LINK,
                      shape_row(operation, limits, &by_operation[order.items[i]]));
    }
    sheet_add_more(sheet, order.count, count, "launch shape");
    free(order.items);
    free(by_full_name_ns);
}

static void add_kernel_totals(struct sheet *sheet, const struct gpu_figures *gpu, uint32_t name) {
    for (const struct work_figures *work = gpu->kernels.items; work < ARRAY_END(gpu->kernels); work++)
        if (work->name == name)
            sheet_text(sheet, TONE_PLAIN, "%s in %s, %s of all kernels' time; median %s",
                       units_time(work->stats.total_ns).text,
                       units_counted((uint64_t)work->stats.count, "launch").text,
                       units_share(ratio(work->stats.total_ns, gpu->kernels_ns)).text,
                       units_time(work->stats.median_ns).text);
}

void sheet_add_kernel(struct sheet *sheet, const struct run *run, uint32_t name, struct task *task) {
    sheet_heading(sheet, "%s", trace_symbol(run->trace, name));
    add_kernel_totals(sheet, run_gpu(run), name);
    if (sheet_add_needs_capture(sheet, run, "single launches, or who made them")) return;
    struct kernel_origins origins = kernel_origins_find(run, name);
    struct stats *by_operation = gpu_operation_stats(run, task);
    if (by_operation && origins.slowest.lane != NO_ID) {
        const struct span slowest = trace_span_of(run->trace, origins.slowest);
        char *text = string_printf("The slowest took %s, at %s", units_time(span_length(slowest)).text,
                                   units_moment(slowest.start_ns, NS_PER_MS / 10).text);
        sheet_bullet(sheet, TONE_PLAIN, link_to_range(origins.slowest.lane, origins.slowest.index), text);
        free(text);
        if (run->trace->range_count) add_tallies(sheet, run, "Launched in", OF_ZONES, &origins.zones);
        add_tallies(sheet, run, "Launched from", OF_LINES, &origins.lines);
        const struct device_limits *limits =
            &trace_track_of(run->trace, trace_lane(run->trace, origins.slowest.lane))->stream.device->limits;
        add_shapes(sheet, run, name, by_operation, limits);
        if (limits->sm_count && trace_operation_at(run->trace, trace_lane(run->trace, origins.slowest.lane),
                                                   origins.slowest.index)
                                        ->kind == WORK_KERNEL)
            sheet_text(sheet, TONE_QUIET,
                       "The GPU has %s. Occupancy is the most of an SM's warps that such blocks can fill.",
                       units_counted(limits->sm_count, "SM").text);
    } else {
        sheet_text(sheet, TONE_PLAIN,
                   task->cancelled ? "Cancelled. Any key starts it again." : "It did not run in this scope.");
    }
    kernel_origins_free(&origins);
    free(by_operation);
}

void sheet_add_zone_gpu(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct tallies work = zone_launched_work(run, zone);
    add_tallies(sheet, run, "GPU work that it launches", OF_WORK, &work);
    free(work.items);
}
