/* Pane 3: the zones as a table, a call tree, a flame graph or by Python module; PyTorch's operators and
 * modules; the calls into APIs; and one zone or call in detail. */
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/analysis/zones/zone_tree.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"
#include "tui/panes/chosen_page.h"
#include "tui/panes/parts.h"
#include "tui/panes/zones/zones_table.h"
#include "tui/widgets/tree_view.h"
#include "tui/widgets/typed_table.h"

enum mode { AS_TABLE, AS_TREE, AS_FLAME, BY_OPERATOR, AS_MODEL, BY_CLASS, BY_CALL, BY_MODULE, MODE_COUNT };

static const char *const MODE_NAMES[] = {"table", "tree",    "flame", "operators",
                                         "model", "classes", "calls", "modules"};
static chosen_page *const CHOSEN_PAGES[MODE_COUNT] = {[BY_OPERATOR] = sheet_add_operators,
                                                      [AS_MODEL] = sheet_add_module_tree,
                                                      [BY_CLASS] = sheet_add_module_classes};

enum { MOST_LISTED = 5000 };

struct state {
    enum mode mode;
    struct link opened; /* the zone or call whose page is open */
    struct zones_table_state table;
    struct tree_place tree;
    uint64_t tree_generation;
    struct sheet_place calls, modules, detail;
    struct chosen_state chosen;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct zones_table_cache table;
    struct tree_view tree;
    struct sheet_view calls, modules, detail;
    struct chosen_cache chosen;
    struct link opened;
    unsigned modes; /* those that the run has, one bit each */
};

static struct zones_table table_of(const struct view *view) {
    return (struct zones_table){view, &((struct state *)view->state)->table,
                                &((struct cache *)view->cache)->table};
}

static bool has_zones(const struct run *run) {
    return run->trace->range_count || run->trace->totals.count;
}

static bool has_calls(const struct run *run) {
    return trace_has_events_like(run->trace, KIND_API_CALL);
}

static unsigned modes_of(const struct run *run) {
    if (!trace_has(run->trace, HAS_EVENTS)) return 1U << AS_TABLE;
    const unsigned of_pytorch =
        !trace_runs_pytorch(run->trace)
            ? 0
            : 1U << BY_OPERATOR | 1U << AS_MODEL | (trace_has(run->trace, HAS_NVTX) ? 0 : 1U << BY_CLASS);
    if (!has_zones(run)) return 1U << BY_CALL;
    const unsigned modes = 1U << AS_TABLE | of_pytorch |
                           (trace_has(run->trace, HAS_LANES) ? 1U << AS_TREE | 1U << AS_FLAME : 0) |
                           (has_calls(run) ? 1U << BY_CALL : 0);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (python_module_length(run_zone_name(run, zone))) return modes | 1U << BY_MODULE;
    return modes;
}

static bool has_mode(const struct view *view, enum mode mode) {
    struct cache *cache = view->cache;
    if (!cache->modes) cache->modes = modes_of(view->run);
    return cache->modes >> mode & 1;
}

static enum mode mode_after(const struct view *view, enum mode mode) {
    do mode = (enum mode)((mode + 1) % MODE_COUNT);
    while (!has_mode(view, mode));
    return mode;
}

static void draw_modes(const struct view *view, struct canvas line, const char *title) {
    const char *names[MODE_COUNT];
    size_t count = 0, current = 0;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        if (mode == ((const struct state *)view->state)->mode) current = count;
        if (has_mode(view, mode)) names[count++] = MODE_NAMES[mode];
    }
    if (count > 1)
        parts_draw_title(line, title, names, count, current);
    else
        canvas_title(line, 0, title, NULL);
}

static bool shows_detail(const struct state *state) {
    return state->opened.kind != LINK_NONE;
}

/* Its `fill` is NULL in the other views. */
static struct chosen_view chosen_of(const struct view *view) {
    struct state *state = view->state;
    return (struct chosen_view){view, shows_detail(state) ? NULL : CHOSEN_PAGES[state->mode], &state->chosen,
                                &((struct cache *)view->cache)->chosen};
}

/* The sheet that is shown, and the place in it; both NULL for the table and the trees. */
struct page {
    struct sheet_view *sheet;
    struct sheet_place *place;
};

static struct page page_of(const struct view *view) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    if (shows_detail(state)) return (struct page){&cache->detail, &state->detail};
    if (chosen_of(view).fill) return (struct page){chosen_sheet(chosen_of(view)), &state->chosen.place};
    if (state->mode == BY_CALL) return (struct page){&cache->calls, &state->calls};
    return state->mode == BY_MODULE ? (struct page){&cache->modules, &state->modules} : (struct page){0};
}

static void explain_no_zones(const struct view *view, struct sheet *sheet) {
    sheet_heading(sheet, "No zones");
    if (!parts_explain_no_ranges(view, sheet)) parts_add_notice(view, sheet, "unfinished-ranges");
}

static void fill_page(const struct view *view) {
    const struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct link opened = state->opened;
    if (opened.kind != cache->opened.kind || opened.id != cache->opened.id ||
        opened.index != cache->opened.index)
        sheet_view_free(&cache->detail);
    cache->opened = opened;
    struct sheet_view *shown = page_of(view).sheet;
    if (!shown || shown->filled || chosen_of(view).fill) return;
    shown->filled = true;
    if (opened.kind == LINK_ZONE) {
        sheet_add_zone(&shown->sheet, view->run, opened.id);
    } else if (opened.kind == LINK_CALL) {
        sheet_add_call(&shown->sheet, view->run, (enum lane_kind)opened.index, opened.id);
    } else if (state->mode == BY_MODULE) {
        sheet_add_modules(&shown->sheet, view->run, MOST_LISTED);
    } else {
        sheet_add_calls(&shown->sheet, view->run, MOST_LISTED);
        if (!has_zones(view->run)) explain_no_zones(view, &shown->sheet);
    }
}

static const char *zone_named(const void *view, uint32_t zone) {
    return run_zone_name(((const struct view *)view)->run, zone);
}

static bool shows_tree(const struct state *state) {
    return !shows_detail(state) && (state->mode == AS_TREE || state->mode == AS_FLAME);
}

/* Builds what the mode needs. A tree that the user gave up on leaves the table. */
static void settle(const struct view *view) {
    enum { ROWS_OPEN = 24 };
    struct state *state = view->state;
    struct cache *cache = view->cache;
    if (!has_mode(view, state->mode)) state->mode = mode_after(view, BY_MODULE);
    if (state->tree_generation != view->study->generation) state->tree = (struct tree_place){0};
    state->tree_generation = view->study->generation;
    if (shows_tree(state) && !cache->tree.started) {
        if (zone_tree_build(&cache->tree.tree, view->run, view->task)) {
            tree_view_start(&cache->tree, ROWS_OPEN, zone_named);
        } else {
            tree_view_free(&cache->tree);
            state->mode = AS_TABLE;
        }
    }
    fill_page(view);
}

/* The outline draws the name itself. */
static struct row tree_row(const struct view *view, const struct tree_node *node, int width) {
    const struct run *run = view->run;
    const struct zones_table table = table_of(view);
    const int64_t frames = zones_table_frames(&table);
    const bool wide = width >= 100, has_gpu = run_has_gpu_work(run);
    return ROW(SHOWN("Zone", 0, AS_NAME(NULL), .width = MAX(width * 2 / 5, 60)),
               SHOWN(frames ? in_words(run, "Per frame") : "Total", 0,
                     zone_value_per(AS_TIME(node->total), frames), .width = 9),
               SHOWN("Share", 4, AS_SHARE(node->total, run_scope_ns(run)), .width = wide || !has_gpu ? 6 : 0),
               SHOWN("", 5, AS_BAR(node->total, run_scope_ns(run)), .width = wide, .accented = true),
               SHOWN("GPU", 0, zone_value_per(AS_TIME(node->gpu_ns), frames), .width = has_gpu ? 8 : 0),
               SHOWN("Self", 0, zone_value_per(AS_TIME(node->self), frames), .width = 8),
               SHOWN("Calls", 2, zone_value_per(AS_COUNT(node->count), frames), .width = 7));
}

static void draw_tree_row(const struct outline *outline, struct canvas line, const struct tree_node *node,
                          int name_end) {
    (void)name_end;
    typed_table_draw_row(&(struct typed_table){*outline->layout, NO_COLUMN}, line, 0,
                         tree_row(outline->context, node, line.width),
                         (struct row_look){PLAIN, STYLE(INK_BAR), PLAIN});
}

static void draw_tree(const struct view *view, struct canvas canvas) {
    struct typed_table table =
        typed_table_begin(&canvas, tree_row(view, &(struct tree_node){0}, canvas.width), "", false);
    tree_view_draw_outline(&((struct cache *)view->cache)->tree, &((struct state *)view->state)->tree, canvas,
                           &(struct outline){&table.layout, 0, draw_tree_row, view, view->filter});
    table_layout_free(&table.layout);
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
    buffer_printf(&title, ", %s", zone_basis(view->run, zones_table_frames(&table)));
    draw_modes(view, line, title.text);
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

static void draw_figures_of_node(const struct zones_table *table, struct canvas line,
                                 const struct tree_node *node) {
    const int64_t frames = zones_table_frames(table);
    const struct row row = ROW(KEYED("", zone_value_per(AS_COUNT(node->count), frames)));
    canvas_printf(line, 2, 0, PLAIN, "Here, %s: %s, self %s, calls %s", zone_basis(table->view->run, frames),
                  units_time(mean_of(node->total, MAX(frames, 1))).text,
                  units_time(mean_of(node->self, MAX(frames, 1))).text,
                  value_shown(row.items[0].value, &(struct figure){""}));
    row_free(row);
}

static void draw(const struct view *view, struct canvas canvas) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct zones_table table = table_of(view);
    settle(view);
    const struct page page = page_of(view);
    if (page.sheet) {
        sheet_view_draw(page.sheet, page.place, canvas, view->filter);
        if (!shows_detail(state) && !page.place->top)
            draw_modes(view, canvas, sheet_text_at(&page.sheet->sheet, page.sheet->sheet.entries.items, 0));
        return;
    }
    draw_title(view, canvas_take_top(&canvas, 1));
    const struct canvas strip = canvas_take_bottom(&canvas, ZONE_STRIP_LINES);
    if (state->mode == AS_TABLE) zones_table_draw(&table, canvas);
    if (state->mode == AS_TREE) draw_tree(view, canvas);
    if (state->mode == AS_FLAME) {
        const struct canvas figures = canvas_take_bottom(&canvas, 1);
        tree_view_draw_flame(&cache->tree, &state->tree, canvas, view->filter, view);
        const struct tree_node *node = tree_view_selected(&cache->tree, &state->tree);
        if (node) draw_figures_of_node(&table, figures, node);
    }
    zones_table_draw_strip(&table, strip, selected_zone(view));
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct zones_table table = table_of(view);
    settle(view);
    if (action == ACT_VIEW || (action == ACT_HOT_PATH && !shows_detail(state) && state->mode == AS_TABLE)) {
        if (!trace_has(view->run->trace, HAS_EVENTS))
            view_say(view, "A %s has no call tree. %s gives one.", view->run->trace->capture.format->title,
                     view->run->trace->capture.format->events_tool);
        else if (view->run->trace->capture.summary_of && !shows_detail(state) && state->mode == AS_TABLE)
            view_say(view, "The call tree needs the capture, %s.",
                     text_base_name(view->run->trace->capture.summary_of));
        if (!shows_detail(state)) state->mode = mode_after(view, state->mode);
        if (!shows_detail(state)) state->chosen = (struct chosen_state){0};
        state->opened = NO_LINK;
        settle(view);
        if (action == ACT_VIEW) return true;
    }
    const struct page page = page_of(view);
    if (chosen_of(view).fill) return chosen_act(chosen_of(view), action);
    if (page.sheet) return sheet_view_act(page.sheet, page.place, action, view->filter);
    if (action == ACT_TOTALS) {
        state->table.as_totals = !state->table.as_totals;
        return true;
    }
    if (state->mode == AS_TABLE) return zones_table_act(&table, action);
    return tree_view_act(&cache->tree, &state->tree, state->mode == AS_FLAME, action, view->filter, view);
}

static bool offers(const struct view *view, enum action action) {
    const struct state *state = view->state;
    const bool is_table = !shows_detail(state) && state->mode == AS_TABLE;
    const struct cache *cache = view->cache;
    if (action == ACT_SORT || action == ACT_REVERSE)
        return is_table ? cache->table.zones.count > 1 : chosen_has_rows(chosen_of(view));
    if (action == ACT_TOTALS) return (is_table || shows_tree(state)) && run_frames_to_average(view->run) > 1;
    if (action == ACT_VIEW) return shows_detail(state) || mode_after(view, state->mode) != state->mode;
    if (action == ACT_OPEN && shows_detail(state))
        return sheet_view_link(page_of(view).sheet, &state->detail).kind != LINK_NONE;
    if (action == ACT_HIDE_ZONE) return is_table;
    if (action == ACT_FILTER) return !shows_detail(state);
    if (shows_tree(state))
        return tree_view_offers(&cache->tree, &state->tree, state->mode == AS_FLAME, action);
    return action != ACT_HOT_PATH && action != ACT_FOLD && action != ACT_ZOOM_IN;
}

static struct link selected(const struct view *view) {
    settle(view);
    const struct page page = page_of(view);
    if (page.sheet) {
        const struct link link = sheet_view_link(page.sheet, page.place);
        return link.kind != LINK_NONE ? link : ((const struct state *)view->state)->opened;
    }
    const uint32_t zone = selected_zone(view);
    return link_to_zone(zone);
}

static void open(const struct view *view, struct link link) {
    struct state *state = view->state;
    state->opened = link.kind == LINK_ZONE || link.kind == LINK_CALL ? link : NO_LINK;
    state->detail = (struct sheet_place){0};
    *view->filter = '\0';
    if (link.kind != LINK_MODULE) return;
    const char *name = run_zone_name(view->run, link.id);
    state->mode = AS_TABLE;
    if (python_module_length(name))
        snprintf(view->filter, PROMPT_BYTES, "%.*s.*", (int)python_module_length(name), name);
}

/* A zone's page, or a call's. */
static void list_opened(const struct view *view, struct place_words *words) {
    struct link *opened = &((struct state *)view->state)->opened;
    const struct trace *trace = view->run->trace;
    const size_t kind_plus_one =
        words_number(words, "call", opened->kind == LINK_CALL ? opened->index + 1 : 0, LANE_KIND_COUNT + 1);
    if (!kind_plus_one && !words_switch(words, "page", opened->kind == LINK_ZONE)) return;
    const uint32_t id = words_select(words, kind_plus_one ? &trace->symbols : &trace->zones,
                                     words->reading ? NO_ID : opened->id);
    if (!words->reading || id == NO_ID) return;
    *opened = kind_plus_one ? (struct link){.kind = LINK_CALL, .id = id, .index = kind_plus_one - 1}
                            : (struct link){.kind = LINK_ZONE, .id = id};
}

static void list_place(const struct view *view, struct place_words *words) {
    struct state *state = view->state;
    const struct zones_table table = table_of(view);
    state->mode = (enum mode)words_choice(words, MODE_NAMES, MODE_COUNT, state->mode);
    state->table.as_totals = words_switch(words, "totals", state->table.as_totals);
    list_opened(view, words);
    settle(view);
    const struct page page = page_of(view);
    if (chosen_of(view).fill)
        chosen_list_place(chosen_of(view), words);
    else if (page.sheet)
        words_sheet(words, page.sheet, page.place);
    else if (shows_tree(state))
        words_tree(words, &((struct cache *)view->cache)->tree, &state->tree);
    else
        zones_table_list_place(&table, words);
}

static void change_run(const struct view *view, const struct run *from) {
    struct state *state = view->state;
    const struct trace *trace = view->run->trace;
    struct link *opened = &state->opened;
    if (state->table.started && state->table.zone != NO_ID)
        state->table.zone = pool_find_text(&trace->zones, run_zone_name(from, state->table.zone));
    if (opened->kind == LINK_ZONE)
        opened->id = pool_find_text(&trace->zones, run_zone_name(from, opened->id));
    if (opened->kind == LINK_CALL)
        opened->id = pool_find_text(&trace->symbols, trace_symbol(from->trace, opened->id));
    if (opened->id == NO_ID) *opened = NO_LINK;
    state->tree = (struct tree_place){0};
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (has_zones(view->run) || has_calls(view->run)) return false;
    explain_no_zones(view, sheet);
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
    if (page_of(view).sheet)
        parts_write_sheet(view, page_of(view).sheet, out);
    else if (state->mode == AS_TABLE)
        report_write_zones_csv(out, view->run, &cache->table.zones, NULL);
    else
        report_write_folded(out, &cache->tree.tree, label_zone, view->run);
}

static const char *file_type(const struct view *view) {
    const struct state *state = view->state;
    settle(view);
    return shows_tree(state) ? "folded" : page_of(view).sheet ? "txt" : "csv";
}

static void forget(void *memory) {
    struct cache *cache = memory;
    free(cache->table.zones.items);
    tree_view_free(&cache->tree);
    sheet_view_free(&cache->calls);
    sheet_view_free(&cache->modules);
    sheet_view_free(&cache->chosen.sheet);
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
                                .list_place = list_place,
                                .change_run = change_run,
                                .write = write_zones,
                                .file_type_of = file_type,
                                .forget = forget};
