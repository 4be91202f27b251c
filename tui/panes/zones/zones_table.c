#include "tui/panes/zones/zones_table.h"

#include <string.h>

#include "core/analysis/zones/noise.h"
#include "core/analysis/zones/zone_place.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/diagnose/words/names.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/typed_table.h"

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
    cache->name_cells = ZONE_COLUMNS[ZONE_NAME].width;
    cache->look = zone_look_of(run, &cache->zones, 0, cache->sort);
    for (size_t i = 0; i < MIN(cache->zones.count, (size_t)NAMES_MEASURED); i++)
        cache->name_cells = MAX(cache->name_cells, text_cells(run_zone_name(run, cache->zones.items[i])));
}

int64_t zones_table_frames(const struct zones_table *table) {
    return table->state->as_totals ? 0 : (int64_t)run_frames_to_average(table->view->run);
}

uint32_t zones_table_settle(const struct zones_table *table) {
    struct zones_table_state *state = table->state;
    const struct zones_table_cache *cache = table->cache;
    if (!state->started)
        *state = (struct zones_table_state){.started = true,
                                            .sort = table->view->options->sort,
                                            .as_totals = state->as_totals,
                                            .zone = NO_ID};
    if (!zone_column_exists(table->view->run, state->sort)) state->sort = ZONE_TOTAL;
    if (!cache->listed || cache->sort != state->sort || cache->reversed != state->reversed ||
        strcmp(cache->filter, table->view->filter) != 0)
        list_zones(table);
    table->cache->look.frames = zones_table_frames(table);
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

void zones_table_list_place(const struct zones_table *table, struct place_words *words) {
    struct zones_table_state *state = table->state;
    const uint32_t selected = zones_table_settle(table);
    for (enum zone_column column = 0; column < ZONE_BAR; column++) {
        char *word = string_printf("by-%s", ZONE_COLUMNS[column].key);
        if (words_switch(words, word,
                         !words->reading && column == state->sort && column != table->view->options->sort))
            state->sort = column;
        free(word);
    }
    state->reversed = words_switch(words, "reversed", state->reversed);
    state->zone = words_select(words, &table->view->run->trace->zones, words->reading ? NO_ID : selected);
    state->cursor.top = words_number(words, "top", state->cursor.top, WORDS_ANY);
}

static struct row measured_head(const struct zones_table *table) {
    enum { SUMMARY_COUNT = 1000000 };
    const struct trace *trace = table->view->run->trace;
    const struct figure most = units_count(trace_has(trace, HAS_EVENTS) ? trace->range_count : SUMMARY_COUNT);
    const struct row head = zone_shown_row(table->view->run, NO_ID, &table->cache->look);
    for (struct row_cell *cell = head.items; cell < ARRAY_END(head); cell++) {
        if (cell->value.type == VALUE_NAME) cell->width = table->cache->name_cells;
        if (cell->value.type == VALUE_COUNT && !table->cache->look.frames)
            cell->width = MAX(cell->width, text_cells(most.text) - 1);
    }
    return head;
}

void zones_table_draw(const struct zones_table *table, struct canvas canvas) {
    const struct run *run = table->view->run;
    const struct zone_list *zones = &table->cache->zones;
    struct cursor *cursor = &table->state->cursor;
    zones_table_settle(table);
    struct typed_table view = typed_table_begin(&canvas, measured_head(table),
                                                ZONE_COLUMNS[zone_column_shown(table->state->sort)].key,
                                                table->state->reversed != (table->state->sort == ZONE_NAME));
    cursor_settle(cursor, zones->count, canvas.height);
    for (int y = 0; y < canvas.height && cursor->top + (size_t)y < zones->count; y++) {
        const uint32_t zone = zones->items[cursor->top + (size_t)y];
        typed_table_draw_row(&view, canvas, y, zone_shown_row(run, zone, &table->cache->look),
                             (struct row_look){run_noise(run)[zone] == NOISE_NONE ? PLAIN : QUIET,
                                               STYLE(INK_BAR), BOLD(INK_PLAIN)});
        cursor_mark(cursor, canvas, y, cursor->top + (size_t)y, true);
    }
    table_layout_free(&view.layout);
    if (!zones->count)
        canvas_text(canvas, 2, 0, QUIET,
                    *table->view->filter       ? "No zone matches the filter: c clears it."
                    : run_hidden_in_scope(run) ? "All zones here are hidden: x shows them."
                                               : "No range starts in this scope: p changes the phase.");
}

static void draw_charts(struct canvas line, const struct run *run, uint32_t zone,
                        const struct zone_shape *shape) {
    const struct stats *stats = &run_zones(run)[zone];
    int x = canvas_text(line, canvas_text(line, 2, 0, QUIET, "lengths "), 0, PLAIN,
                        units_time(stats->min_ns).text) +
            1;
    for (size_t bin = 0; bin < shape->lengths.bin_count; bin++, x++) {
        canvas_put(line, x, 0, QUIET, L'·');
        chart_column(line, x, STYLE(INK_BAR), ratio(shape->lengths.counts[bin], shape->lengths.tallest));
    }
    x = canvas_text(line, x + 1, 0, PLAIN, units_time(stats->max_ns).text);
    x = canvas_printf(line, x, 0, QUIET, "%s   %s ", shape->logarithmic ? " (log)" : "",
                      shape->sampled ? "run, sampled" : "over the run");
    const int cells = (int)MIN(MIN(line.width - x - 1, TREND_POINTS), stats->count);
    for (int cell = 0; cell < cells; cell++) {
        double tallest = 0;
        for (int point = cell * TREND_POINTS / cells; point < (cell + 1) * TREND_POINTS / cells; point++)
            tallest = MAX(tallest, shape->trend[point]);
        canvas_put(line, x + cell, 0, QUIET, L'·');
        chart_column(line, x + cell, STYLE(INK_ACCENT), tallest);
    }
}

/* What a summary file knows of a zone. */
static void draw_stored_strip(const struct run *run, struct canvas canvas, uint32_t zone) {
    const struct zone_place place = zone_place_of(run, zone);
    const uint32_t parent = zone_place_parent(run, &place);
    canvas_printf(canvas, 2, 1, PLAIN, "a call: median %s, std dev %s, min %s, max %s",
                  zone_figure(run, zone, ZONE_MEDIAN).text, zone_figure(run, zone, ZONE_STDDEV).text,
                  zone_figure(run, zone, ZONE_MIN).text, zone_figure(run, zone, ZONE_MAX).text);
    if (place.track == NO_ID) return;
    char *where =
        string_printf("The slowest ran on %s%s%s", run->trace->tracks.items[place.track].name,
                      parent == NO_ID ? "" : ", inside ", parent == NO_ID ? "" : run_zone_name(run, parent));
    canvas_fit(canvas, 2, 2, canvas.width - 3, QUIET, where);
    free(where);
}

void zones_table_draw_strip(const struct zones_table *table, struct canvas canvas, uint32_t zone) {
    enum { BINS = 16 };
    const struct run *run = table->view->run;
    struct zones_table_cache *cache = table->cache;
    if (zone == NO_ID) return;
    canvas_title(canvas, 0, run_zone_name(run, zone), zone_meaning(run_zone_name(run, zone)));
    if (!trace_has(run->trace, HAS_EVENTS)) {
        canvas_printf(canvas, 2, 1, PLAIN, "a call: min %s, max %s, std dev %s",
                      zone_figure(run, zone, ZONE_MIN).text, zone_figure(run, zone, ZONE_MAX).text,
                      zone_figure(run, zone, ZONE_STDDEV).text);
        canvas_printf(canvas, 2, 2, QUIET, "Self time and median: not recorded. %s gives them.",
                      run->trace->capture.format->events_tool);
        return;
    }
    if (!trace_has(run->trace, HAS_LANES)) {
        draw_stored_strip(run, canvas, zone);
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
    const int x =
        run_zones(run)[zone].count == 1
            ? canvas_printf(canvas, 2, 1, PLAIN, "one call of %s, ", zone_figure(run, zone, ZONE_TOTAL).text)
            : canvas_printf(canvas, 2, 1, PLAIN, "a call: median %s, std dev %s, ",
                            zone_figure(run, zone, ZONE_MEDIAN).text,
                            zone_figure(run, zone, ZONE_STDDEV).text);
    const int end = canvas_fit(canvas, x, 1, canvas.width - x - 1, PLAIN, where.text);
    buffer_clear(&where);
    if (parent.lane != NO_ID)
        buffer_printf(
            &where, ", inside %s",
            short_name(trace_label(run->trace, trace_lane(run->trace, parent.lane), parent.index)).text);
    if (end + text_cells(buffer_text(&where)) < canvas.width)
        canvas_text(canvas, end, 1, PLAIN, buffer_text(&where));
    free(where.text);
    if (run_zones(run)[zone].count > 1)
        draw_charts(canvas_part(canvas, 0, 2, canvas.width, 1), run, zone, shape);
}

bool zones_table_act(const struct zones_table *table, enum action action) {
    struct zones_table_state *state = table->state;
    zones_table_settle(table);
    if (action == ACT_REVERSE) {
        state->reversed = !state->reversed;
    } else if (action == ACT_SORT) {
        state->sort = zone_column_after(&table->cache->look, state->sort);
        state->reversed = false;
    } else {
        return cursor_move(&state->cursor, match_as_move(action), table->cache->zones.count) ||
               action == ACT_FILTERED;
    }
    state->zone = NO_ID;
    state->cursor = (struct cursor){0};
    return true;
}
