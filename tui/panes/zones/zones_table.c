#include "tui/panes/zones/zones_table.h"

#include <string.h>

#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/report/report.h"
#include "tui/widgets/chart.h"

#define BAR_COLUMN ZONE_COLUMN_COUNT

/* From left to right, which is also the order in which `s` walks them. */
static const struct {
    enum zone_column column;
    int drop, width;
} COLUMNS[] = {
    {ZONE_NAME, 0, 0},   {ZONE_PER_FRAME, 1, 9}, {BAR_COLUMN, 6, 1}, {ZONE_TOTAL, 0, 8},
    {ZONE_SELF, 1, 8},   {ZONE_GPU, 2, 8},       {ZONE_COUNT, 3, 5}, {ZONE_MEAN, 5, 8},
    {ZONE_MEDIAN, 7, 8}, {ZONE_MIN, 9, 8},       {ZONE_MAX, 4, 8},   {ZONE_STDDEV, 8, 8},
};

static void list_zones(const struct zones_table *table) {
    enum { NAMES_MEASURED = 2000 };
    struct zones_table_cache *cache = table->cache;
    const struct run *run = table->view->run;
    free(cache->zones.items);
    cache->listed = true;
    cache->sort = table->state->sort;
    cache->reversed = table->state->reversed;
    memcpy(cache->filter, table->view->filter, PROMPT_BYTES);
    cache->zones = zone_list_make(
        run,
        &(struct zone_order){.column = cache->sort, .reversed = cache->reversed, .filter = cache->filter});
    cache->name_cells = 12;
    cache->largest_ns = 0;
    for (size_t i = 0; i < cache->zones.count; i++) {
        const int cells = i < NAMES_MEASURED ? text_cells(run_zone_name(run, cache->zones.items[i])) : 0;
        cache->name_cells = MAX(cache->name_cells, cells);
        cache->largest_ns = MAX(cache->largest_ns, run_zones(run)[cache->zones.items[i]].total_ns);
    }
}

uint32_t zones_table_settle(const struct zones_table *table) {
    struct zones_table_state *state = table->state;
    const struct zones_table_cache *cache = table->cache;
    if (!state->started)
        *state =
            (struct zones_table_state){.started = true, .sort = table->view->options->sort, .zone = NO_ID};
    if (!zone_column_exists(table->view->run, state->sort)) state->sort = ZONE_TOTAL;
    if (!cache->listed || cache->sort != state->sort || cache->reversed != state->reversed ||
        strcmp(cache->filter, table->view->filter) != 0)
        list_zones(table);
    const struct zone_list *zones = &cache->zones;
    if (state->cursor.row != state->marked_row) state->zone = NO_ID;
    if (!zones->count) return NO_ID;
    state->cursor.row = MIN(state->cursor.row, zones->count - 1);
    for (size_t row = 0;
         state->zone != NO_ID && zones->items[state->cursor.row] != state->zone && row < zones->count; row++)
        if (zones->items[row] == state->zone) state->cursor.row = row;
    state->marked_row = state->cursor.row;
    return state->zone = zones->items[state->cursor.row];
}

static void draw_row(const struct zones_table *table, struct canvas canvas, int y,
                     const struct table_layout *layout, uint32_t zone) {
    const struct run *run = table->view->run;
    const struct stats *stats = &run_zones(run)[zone];
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const enum zone_column column = COLUMNS[i].column;
        const struct style style = column == table->state->sort ? BOLD(INK_PLAIN) : PLAIN;
        if (column == ZONE_NAME)
            table_draw_text(canvas, y, layout, i, run_noise(run)[zone] == NOISE_NONE ? PLAIN : QUIET,
                            run_zone_name(run, zone));
        else if (column == BAR_COLUMN)
            table_draw_bar(canvas, y, layout, i, STYLE(INK_BAR),
                           ratio(stats->total_ns, table->cache->largest_ns));
        else if (layout->widths[i])
            table_draw_text(canvas, y, layout, i, style, zone_figure(run, zone, column).text);
    }
}

void zones_table_draw(const struct zones_table *table, struct canvas canvas) {
    const struct run *run = table->view->run;
    const struct zone_list *zones = &table->cache->zones;
    struct cursor *cursor = &table->state->cursor;
    zones_table_settle(table);
    struct column columns[COUNT_OF(COLUMNS)];
    int wanted[COUNT_OF(COLUMNS)];
    size_t sorted = 0;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const enum zone_column column = COLUMNS[i].column;
        const bool is_bar = column == BAR_COLUMN;
        columns[i] = (struct column){is_bar ? "" : zone_column_title(column),
                                     is_bar                ? COLUMN_BAR
                                     : column == ZONE_NAME ? COLUMN_NAME
                                                           : COLUMN_NUMBER,
                                     COLUMNS[i].drop};
        wanted[i] = column == ZONE_NAME                         ? table->cache->name_cells
                    : is_bar || zone_column_exists(run, column) ? COLUMNS[i].width
                                                                : 0;
        if (column == ZONE_COUNT)
            wanted[i] = MAX(
                wanted[i],
                text_cells(units_count(!trace_has(run->trace, HAS_EVENTS) ? 1000000 : run->trace->range_count)
                               .text) -
                    1);
        if (column == table->state->sort) sorted = i;
    }
    const struct table_layout layout =
        table_lay_out(columns, wanted, COUNT_OF(COLUMNS), sorted, canvas.width);
    table_draw_head(canvas_take_top(&canvas, 1), 0, &layout, sorted,
                    table->state->reversed != (table->state->sort == ZONE_NAME));
    cursor_settle(cursor, zones->count, canvas.height);
    for (int y = 0; y < canvas.height && cursor->top + (size_t)y < zones->count; y++) {
        draw_row(table, canvas, y, &layout, zones->items[cursor->top + (size_t)y]);
        cursor_mark(cursor, canvas, y, cursor->top + (size_t)y, true);
    }
    if (!zones->count)
        canvas_text(canvas, 2, 0, QUIET,
                    *table->view->filter       ? "No zone matches the filter: c clears it."
                    : run_hidden_in_scope(run) ? "All zones here are hidden: x shows them."
                                               : "No range starts in this scope: p changes the phase.");
}

static void draw_charts(struct canvas line, const struct run *run, uint32_t zone,
                        const struct zone_shape *shape) {
    const struct stats *stats = &run_zones(run)[zone];
    int x = canvas_text(line, canvas_text(line, 2, 0, QUIET, "per call "), 0, PLAIN,
                        units_time(stats->min_ns).text) +
            1;
    for (size_t bin = 0; bin < shape->lengths.bin_count; bin++, x++) {
        canvas_put(line, x, 0, QUIET, L'·');
        chart_column(line, x, STYLE(INK_BAR), ratio(shape->lengths.counts[bin], shape->lengths.tallest));
    }
    x = canvas_text(line, x + 1, 0, PLAIN, units_time(stats->max_ns).text);
    x = canvas_printf(line, x, 0, QUIET, "%s   %s ", shape->logarithmic ? " (log)" : "",
                      shape->sampled ? "run, sampled" : "over the run");
    const int cells = MIN(line.width - x - 1, TREND_POINTS);
    for (int cell = 0; cell < cells; cell++) {
        double tallest = 0;
        for (int point = cell * TREND_POINTS / cells; point < (cell + 1) * TREND_POINTS / cells; point++)
            tallest = MAX(tallest, shape->trend[point]);
        canvas_put(line, x + cell, 0, QUIET, L'·');
        chart_column(line, x + cell, STYLE(INK_ACCENT), tallest);
    }
}

void zones_table_draw_strip(const struct zones_table *table, struct canvas canvas, uint32_t zone) {
    enum { BINS = 16 };
    const struct run *run = table->view->run;
    struct zones_table_cache *cache = table->cache;
    if (zone == NO_ID) return;
    canvas_title(canvas, 0, run_zone_name(run, zone), kit_zone_meaning(run_zone_name(run, zone)));
    if (!trace_has(run->trace, HAS_EVENTS)) {
        canvas_printf(canvas, 2, 1, PLAIN, "min %s, max %s, std dev %s",
                      zone_figure(run, zone, ZONE_MIN).text, zone_figure(run, zone, ZONE_MAX).text,
                      zone_figure(run, zone, ZONE_STDDEV).text);
        canvas_printf(canvas, 2, 2, QUIET, "Self time and median: not recorded. %s gives them.",
                      run->trace->capture.format->events_tool);
        return;
    }
    if (cache->shaped_plus_one != zone + 1) zone_shape_build(&cache->shape, run, zone, BINS);
    cache->shaped_plus_one = zone + 1;
    const struct zone_shape *shape = &cache->shape;
    if (shape->slowest.lane == NO_ID) return;
    const struct range_ref parent = zone_shown_parent(run, shape->slowest);
    struct buffer where = {0};
    buffer_printf(&where, "on %s", run->trace->tracks.items[shape->busiest_track].name);
    if (shape->thread_count > 1) buffer_printf(&where, " and %zu more", shape->thread_count - 1);
    if (parent.lane != NO_ID)
        buffer_printf(&where, ", inside %s",
                      trace_label(run->trace, trace_lane(run->trace, parent.lane), parent.index));
    const int x =
        canvas_printf(canvas, 2, 1, PLAIN, "median %s, std dev %s, ",
                      zone_figure(run, zone, ZONE_MEDIAN).text, zone_figure(run, zone, ZONE_STDDEV).text);
    canvas_fit(canvas, x, 1, canvas.width - x - 1, PLAIN, where.text);
    free(where.text);
    draw_charts(canvas_part(canvas, 0, 2, canvas.width, 1), run, zone, shape);
}

bool zones_table_act(const struct zones_table *table, enum action action) {
    struct zones_table_state *state = table->state;
    zones_table_settle(table);
    if (action == ACT_REVERSE) {
        state->reversed = !state->reversed;
    } else if (action == ACT_SORT) {
        size_t at = 0;
        while (COLUMNS[at].column != state->sort) at++;
        do at = (at + 1) % COUNT_OF(COLUMNS);
        while (COLUMNS[at].column == BAR_COLUMN || !zone_column_exists(table->view->run, COLUMNS[at].column));
        state->sort = COLUMNS[at].column;
        state->reversed = false;
    } else {
        const enum action move = action == ACT_NEXT_MATCH       ? ACT_DOWN
                                 : action == ACT_PREVIOUS_MATCH ? ACT_UP
                                                                : action;
        return cursor_move(&state->cursor, move, table->cache->zones.count) || action == ACT_FILTERED;
    }
    return true;
}
