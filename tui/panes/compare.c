/* Pane 8: whether the second run is slower, and why; and one zone in both runs. */
#include "core/report/sheets/sheets.h"
#include "core/report/writers/sheet_writer.h"
#include "tui/panes/parts.h"

struct state {
    const char *zone; /* whose page is open; a name in a trace, since rows change with the scope */
    struct sheet_place place;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct sheet_view page;
    const char *zone;
};

static struct sheet_view *page(const struct view *view) {
    const struct state *state = view->state;
    struct cache *cache = view->cache;
    if (cache->page.filled && cache->zone == state->zone) return &cache->page;
    const struct change_row *row =
        state->zone ? comparison_find_zone(study_comparison(view->study), state->zone) : NULL;
    sheet_view_free(&cache->page);
    if (row)
        sheet_add_zone_change(&cache->page.sheet, study_comparison(view->study), row);
    else
        sheet_add_comparison(&cache->page.sheet, study_comparison(view->study), view->options);
    cache->page.filled = true;
    cache->zone = state->zone;
    return &cache->page;
}

static void draw(const struct view *view, struct canvas canvas) {
    sheet_view_draw(page(view), &((struct state *)view->state)->place, canvas, view->filter);
}

static bool act(const struct view *view, enum action action) {
    return sheet_view_act(page(view), &((struct state *)view->state)->place, action, view->filter);
}

static struct link selected(const struct view *view) {
    const struct state *state = view->state;
    const struct comparison *comparison = study_comparison(view->study);
    const struct link link = sheet_view_link(page(view), &state->place);
    const struct change_row *row =
        link.kind == LINK_NONE && state->zone ? comparison_find_zone(comparison, state->zone) : NULL;
    return row ? (struct link){.kind = LINK_CHANGE, .id = 1, .index = (size_t)(row - comparison->zones.items)}
               : link;
}

static void open(const struct view *view, struct link link) {
    *(struct state *)view->state =
        (struct state){.zone = study_comparison(view->study)->zones.items[link.index].name};
    *view->filter = '\0';
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view->study->run_count > 1) return false;
    sheet_heading(sheet, "Nothing to compare with");
    sheet_text(sheet, TONE_PLAIN, "Give two files to see what changed between them:");
    sheet_code(sheet, "nvtop-report before.sqlite after.sqlite");
    return true;
}

static void write_page(const struct view *view, FILE *out) {
    sheet_write_markdown(out, &page(view)->sheet, view->options->ascii);
}

static const char *file_type(const struct view *view) {
    (void)view;
    return "md";
}

static void forget(void *cache) {
    sheet_view_free(&((struct cache *)cache)->page);
}

const struct pane compare_pane = {.name = "Compare",
                                  .cache_size = sizeof(struct cache),
                                  .explain = explain,
                                  .draw = draw,
                                  .act = act,
                                  .selected = selected,
                                  .open = open,
                                  .write = write_page,
                                  .file_type = file_type,
                                  .forget = forget};
