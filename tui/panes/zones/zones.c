/* Pane 3: the zones as a table, a call tree, a flame graph or by Python module; and one zone in detail. */
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_tree.h"
#include "core/report/sheets/sheets.h"
#include "tui/panes/parts.h"
#include "tui/panes/zones/zones_table.h"
#include "tui/widgets/tree_view.h"

enum mode { AS_TABLE, AS_TREE, AS_FLAME, BY_MODULE };

static const char *const MODE_NAMES[] = {"table", "tree", "flame", "modules"};

struct state {
    enum mode mode;
    uint32_t detail_plus_one; /* the zone whose page is open */
    struct zones_table_state table;
    struct tree_place tree;
    uint64_t tree_generation;
    struct sheet_place modules, detail;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct zones_table_cache table;
    struct tree_view tree;
    struct sheet_view modules, detail;
    uint32_t detail_plus_one;
    size_t mode_count;
};

static struct zones_table table_of(const struct view *view) {
    return (struct zones_table){view, &((struct state *)view->state)->table,
                                &((struct cache *)view->cache)->table};
}

static size_t mode_count(const struct view *view) {
    struct cache *cache = view->cache;
    if (!cache->mode_count) {
        cache->mode_count = BY_MODULE;
        for (uint32_t zone = 0; zone < run_zone_count(view->run) && cache->mode_count == BY_MODULE; zone++)
            cache->mode_count += python_module_length(run_zone_name(view->run, zone)) > 0;
    }
    return !trace_has(view->run->trace, HAS_EVENTS) ? 1 : cache->mode_count;
}

static const char *zone_named(const void *run, uint32_t zone) {
    return run_zone_name(run, zone);
}

static bool shows_tree(const struct state *state) {
    return !state->detail_plus_one && (state->mode == AS_TREE || state->mode == AS_FLAME);
}

/* Builds what the mode needs. A tree that the user gave up on leaves the table. */
static void settle(const struct view *view) {
    enum { ROWS_OPEN = 24 };
    struct state *state = view->state;
    struct cache *cache = view->cache;
    if (state->mode >= mode_count(view)) state->mode = AS_TABLE;
    if (state->tree_generation != view->study->generation) state->tree = (struct tree_place){0};
    state->tree_generation = view->study->generation;
    if (shows_tree(state) && !cache->tree.started) {
        if (zone_tree_build(&cache->tree.tree, view->run, view->job)) {
            tree_view_start(&cache->tree, ROWS_OPEN, zone_named);
        } else {
            tree_view_free(&cache->tree);
            state->mode = AS_TABLE;
        }
    }
    if (state->mode == BY_MODULE && !cache->modules.filled)
        sheet_add_modules(&cache->modules.sheet, view->run, 5000);
    cache->modules.filled |= state->mode == BY_MODULE;
    if (state->detail_plus_one && state->detail_plus_one != cache->detail_plus_one) {
        sheet_view_free(&cache->detail);
        sheet_add_zone(&cache->detail.sheet, view->run, state->detail_plus_one - 1);
        cache->detail_plus_one = state->detail_plus_one;
    }
}

enum {
    TREE_NAME,
    TREE_PER_FRAME,
    TREE_TOTAL,
    TREE_SHARE,
    TREE_BAR,
    TREE_SELF,
    TREE_GPU,
    TREE_COUNT,
    TREE_COLUMNS
};

static void draw_tree_row(const struct outline *outline, struct canvas row, const struct tree_node *node,
                          int name_end) {
    (void)name_end;
    const struct run *run = outline->context;
    const double share = ratio(node->total, run_scope_ns(run));
    table_draw_text(row, 0, outline->layout, TREE_PER_FRAME, PLAIN,
                    units_time(mean_of(node->total, (int64_t)run_frames_in_scope(run))).text);
    table_draw_text(row, 0, outline->layout, TREE_TOTAL, PLAIN, units_time(node->total).text);
    table_draw_text(row, 0, outline->layout, TREE_SHARE, PLAIN, units_share(share).text);
    table_draw_bar(row, 0, outline->layout, TREE_BAR, STYLE(INK_BAR), share);
    table_draw_text(row, 0, outline->layout, TREE_SELF, PLAIN, units_time(node->self).text);
    table_draw_text(row, 0, outline->layout, TREE_GPU, PLAIN, units_time(node->gpu_ns).text);
    table_draw_text(row, 0, outline->layout, TREE_COUNT, PLAIN, units_count((uint64_t)node->count).text);
}

static void draw_tree(const struct view *view, struct canvas canvas) {
    const struct column columns[] = {
        {"Zone", COLUMN_NAME, 0},    {in_words(view->run, "Per frame"), COLUMN_NUMBER, 3},
        {"Total", COLUMN_NUMBER, 0}, {"Share", COLUMN_NUMBER, 4},
        {"", COLUMN_BAR, 5},         {"Self", COLUMN_NUMBER, 0},
        {"GPU", COLUMN_NUMBER, 1},   {"Count", COLUMN_NUMBER, 2}};
    const struct run *run = view->run;
    const bool wide = canvas.width >= 100;
    const int wanted[TREE_COLUMNS] = {MAX(canvas.width * 2 / 5, 60),
                                      run_frames_in_scope(run) && (wide || !run_has_gpu_work(run)) ? 9 : 0,
                                      8,
                                      wide ? 6 : 0,
                                      wide,
                                      8,
                                      run_has_gpu_work(run) ? 8 : 0,
                                      7};
    struct table_layout layout = table_lay_out(columns, wanted, TREE_COLUMNS, NO_COLUMN, canvas.width);
    table_draw_head(canvas_take_top(&canvas, 1), 0, &layout, NO_COLUMN, false);
    tree_view_draw_outline(&((struct cache *)view->cache)->tree, &((struct state *)view->state)->tree, canvas,
                           &(struct outline){&layout, TREE_NAME, draw_tree_row, run, view->filter});
    table_layout_free(&layout);
}

static void draw_title(const struct view *view, struct canvas line) {
    const struct zones_table table = table_of(view);
    const struct state *state = view->state;
    struct buffer title = {0};
    zones_table_settle(&table);
    buffer_add(&title,
               state->mode == AS_TABLE ? units_counted(table.cache->zones.count, "zone").text : "Zones");
    if (*view->filter && state->mode == AS_TABLE) buffer_printf(&title, " with \"%s\"", view->filter);
    if (run_hidden_in_scope(view->run)) buffer_printf(&title, ", %zu hidden", run_hidden_in_scope(view->run));
    if (mode_count(view) > 1)
        parts_draw_title(line, title.text, MODE_NAMES, mode_count(view), state->mode);
    else
        canvas_title(line, 0, title.text, NULL);
    free(title.text);
}

static uint32_t selected_zone(const struct view *view) {
    const struct state *state = view->state;
    const struct zones_table table = table_of(view);
    if (state->mode == AS_TABLE) return zones_table_settle(&table);
    const struct tree_node *node =
        tree_view_selected(&((const struct cache *)view->cache)->tree, &state->tree);
    return node ? node->key : NO_ID;
}

static void draw(const struct view *view, struct canvas canvas) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct zones_table table = table_of(view);
    settle(view);
    if (state->detail_plus_one) {
        sheet_view_draw(&cache->detail, &state->detail, canvas, view->filter);
        return;
    }
    if (state->mode == BY_MODULE) {
        sheet_view_draw(&cache->modules, &state->modules, canvas, view->filter);
        if (!state->modules.top)
            parts_draw_title(canvas, "Zones by Python module", MODE_NAMES, mode_count(view), state->mode);
        return;
    }
    draw_title(view, canvas_take_top(&canvas, 1));
    const struct canvas strip = canvas_take_bottom(&canvas, ZONE_STRIP_LINES);
    if (state->mode == AS_TABLE) zones_table_draw(&table, canvas);
    if (state->mode == AS_TREE) draw_tree(view, canvas);
    if (state->mode == AS_FLAME) {
        const struct canvas figures = canvas_take_bottom(&canvas, 1);
        tree_view_draw_flame(&cache->tree, &state->tree, canvas, view->filter, view->run);
        const struct tree_node *node = tree_view_selected(&cache->tree, &state->tree);
        if (node)
            canvas_printf(figures, 2, 0, PLAIN, "Here: total %s, self %s, %s", units_time(node->total).text,
                          units_time(node->self).text, units_counted((uint64_t)node->count, "call").text);
    }
    zones_table_draw_strip(&table, strip, selected_zone(view));
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct zones_table table = table_of(view);
    settle(view);
    if (action == ACT_VIEW ||
        (action == ACT_HOT_PATH && !state->detail_plus_one && state->mode == AS_TABLE)) {
        if (mode_count(view) == 1)
            view_say(view, "A %s has no call tree. %s gives one.", view->run->trace->capture.format->title,
                     view->run->trace->capture.format->events_tool);
        if (!state->detail_plus_one) state->mode = (enum mode)((state->mode + 1) % mode_count(view));
        state->detail_plus_one = 0;
        settle(view);
        if (action == ACT_VIEW) return true;
    }
    if (state->detail_plus_one) return sheet_view_act(&cache->detail, &state->detail, action, view->filter);
    if (state->mode == BY_MODULE)
        return sheet_view_act(&cache->modules, &state->modules, action, view->filter);
    if (state->mode == AS_TABLE) return zones_table_act(&table, action);
    return tree_view_act(&cache->tree, &state->tree, state->mode == AS_FLAME, action, view->filter,
                         view->run);
}

static bool offers(const struct view *view, enum action action) {
    const struct state *state = view->state;
    const bool is_table = !state->detail_plus_one && state->mode == AS_TABLE;
    if (action == ACT_SORT || action == ACT_REVERSE || action == ACT_HIDE_ZONE) return is_table;
    if (action == ACT_FILTER) return !state->detail_plus_one;
    if (action == ACT_HOT_PATH) return shows_tree(state);
    if (action == ACT_FOLD) return shows_tree(state) && state->mode == AS_TREE;
    return action != ACT_ZOOM_IN || (shows_tree(state) && state->mode == AS_FLAME);
}

static struct link selected(const struct view *view) {
    const struct state *state = view->state;
    const struct cache *cache = view->cache;
    settle(view);
    if (!state->detail_plus_one && state->mode == BY_MODULE)
        return sheet_view_link(&cache->modules, &state->modules);
    const struct link on_page =
        state->detail_plus_one ? sheet_view_link(&cache->detail, &state->detail) : NO_LINK;
    const uint32_t zone = state->detail_plus_one ? state->detail_plus_one - 1 : selected_zone(view);
    return on_page.kind != LINK_NONE || zone == NO_ID ? on_page
                                                      : (struct link){.kind = LINK_ZONE, .id = zone};
}

static void open(const struct view *view, struct link link) {
    struct state *state = view->state;
    const char *name = run_zone_name(view->run, link.id);
    state->detail_plus_one = link.kind == LINK_ZONE ? link.id + 1 : 0;
    state->detail = (struct sheet_place){0};
    *view->filter = '\0';
    if (link.kind != LINK_MODULE) return;
    state->mode = AS_TABLE;
    if (python_module_length(name))
        snprintf(view->filter, PROMPT_BYTES, "%.*s.*", (int)python_module_length(name), name);
}

static void change_run(const struct view *view, const struct run *from) {
    struct state *state = view->state;
    const struct pool *zones = &view->run->trace->zones;
    if (state->table.started && state->table.zone != NO_ID)
        state->table.zone = pool_find_text(zones, run_zone_name(from, state->table.zone));
    if (state->detail_plus_one)
        state->detail_plus_one = pool_find_text(zones, run_zone_name(from, state->detail_plus_one - 1)) + 1;
    state->tree = (struct tree_place){0};
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view->run->trace->range_count || view->run->trace->summary.count) return false;
    sheet_heading(sheet, "No zones");
    if (!parts_explain_no_ranges(view, sheet)) parts_add_notice(view, sheet, "unfinished-ranges");
    return true;
}

static void label_zone(const void *run, uint32_t zone, struct buffer *name) {
    buffer_add(name, run_zone_name(run, zone));
}

static void write_zones(const struct view *view, FILE *out) {
    const struct state *state = view->state;
    const struct cache *cache = view->cache;
    const struct zones_table table = table_of(view);
    zones_table_settle(&table);
    if (state->detail_plus_one || state->mode == BY_MODULE)
        parts_write_sheet(view, state->detail_plus_one ? &cache->detail : &cache->modules, out);
    else if (state->mode == AS_TABLE)
        report_write_zones_csv(out, view->run, &cache->table.zones);
    else
        report_write_folded(out, &cache->tree.tree, label_zone, view->run);
}

static const char *file_type(const struct view *view) {
    const struct state *state = view->state;
    settle(view);
    return shows_tree(state) ? "folded" : state->detail_plus_one || state->mode == BY_MODULE ? "txt" : "csv";
}

static void forget(void *memory) {
    struct cache *cache = memory;
    free(cache->table.zones.items);
    tree_view_free(&cache->tree);
    sheet_view_free(&cache->modules);
    sheet_view_free(&cache->detail);
}

const struct pane zones_pane = {.name = "Zones",
                                .cache_size = sizeof(struct cache),
                                .explain = explain,
                                .draw = draw,
                                .act = act,
                                .offers = offers,
                                .selected = selected,
                                .open = open,
                                .change_run = change_run,
                                .write = write_zones,
                                .file_type = file_type,
                                .forget = forget};
