/* One kernel's page, and the GPU's part of one zone's. */
#include "core/analysis/gpu/gpu_detail.h"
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

/* Full names run to hundreds of characters, so each is a paragraph above the table of its launch shapes. */
static void add_shapes(struct sheet *sheet, const struct run *run, uint32_t name,
                       const struct stats *by_operation) {
    const struct gpu *gpu = &run->trace->gpu;
    int64_t *by_full_name_ns = memory_zeroed(pool_count(&run->trace->symbols), sizeof *by_full_name_ns);
    ARRAY(struct keyed) order = {0};
    for (size_t id = 0; id < gpu->operations.count; id++) {
        if (gpu->operations.items[id].variant != name || !by_operation[id].count) continue;
        by_full_name_ns[gpu->operations.items[id].full_name] += by_operation[id].total_ns;
        ARRAY_PUSH(order, (struct keyed){key_falling(by_operation[id].total_ns), id});
    }
    sort_keyed(order.items, order.count);
    const size_t count = MIN(order.count, (size_t)MOST_SHAPES);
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
            sheet_text(sheet, TONE_PLAIN, "%s", trace_symbol(run->trace, operation->full_name));
        }
        const struct stats *stats = &by_operation[order.items[i].value];
        SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("Grid", 0, AS_WORD(gpu_shape_text(operation->grid).text)),
                  SHOWN("Block", 0, AS_WORD(gpu_shape_text(operation->block).text)),
                  SHOWN("Total", 0, AS_TIME(stats->total_ns)), SHOWN("Count", 1, AS_COUNT(stats->count)),
                  SHOWN("Mean", 2, AS_TIME(mean_of(stats->total_ns, stats->count))),
                  SHOWN("Median", 4, AS_TIME(stats->median_ns)), SHOWN("Min", 5, AS_TIME(stats->min_ns)),
                  SHOWN("Max", 3, AS_TIME(stats->max_ns)));
    }
    sheet_add_more(sheet, order.count, count, "launch shape");
    free(order.items);
    free(by_full_name_ns);
}

void sheet_add_kernel(struct sheet *sheet, const struct run *run, uint32_t name, struct task *task) {
    sheet_heading(sheet, "%s", trace_symbol(run->trace, name));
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
        add_shapes(sheet, run, name, by_operation);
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
