/* Pane 8: whether the second run is slower, and why; one zone in both runs; and before those, a series. */
#include "core/report/sheets/sheets.h"
#include "core/report/writers/sheet_writer.h"
#include "tui/panes/parts.h"

struct state {
    const char *zone; /* whose page is open; a name in a trace, since rows change with the scope */
    bool has_pair;    /* in a series: two of its runs were chosen */
    size_t marked_plus_one;
    struct sheet_place place;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct sheet_view page;
    const char *zone;
    bool is_series;
};

static bool shows_all(const struct view *view) {
    return report_grouping(view->options) == GROUPING_SERIES &&
           (!((const struct state *)view->state)->has_pair || view->study->run_count < SIDES);
}

static struct sheet_view *page(const struct view *view) {
    const struct state *state = view->state;
    struct cache *cache = view->cache;
    if (cache->page.filled && cache->zone == state->zone && cache->is_series == shows_all(view))
        return &cache->page;
    const struct change_row *row =
        state->zone ? comparison_find_zone(study_comparison(view->study), state->zone) : NULL;
    sheet_view_free(&cache->page);
    cache->is_series = shows_all(view);
    if (cache->is_series)
        sheet_add_series(&cache->page.sheet, view->run, view->collection->groups,
                         &(struct report_options){0});
    else if (row)
        sheet_add_zone_change(&cache->page.sheet, study_comparison(view->study), row);
    else
        sheet_add_comparison(&cache->page.sheet, study_comparison(view->study), view->options);
    cache->page.filled = true;
    cache->zone = state->zone;
    return &cache->page;
}

static void draw(const struct view *view, struct canvas canvas) {
    struct state *state = view->state;
    struct sheet_view *shown = page(view);
    sheet_view_draw(shown, &state->place, canvas, view->filter);
    /* Each line with a link has a hotspot, which tells where the marked run was drawn. */
    for (const struct hotspot *spot = canvas.grid->hotspots.items; spot < ARRAY_END(canvas.grid->hotspots);
         spot++) {
        const struct link link =
            spot->target == &state->place.selected ? shown->sheet.entries.items[spot->value].link : NO_LINK;
        if (link.kind == LINK_RUN && link.index + 1 == state->marked_plus_one)
            canvas_put(canvas, 1, spot->y - canvas.y, BOLD(INK_ACCENT), L'◆');
    }
}

static void mark(const struct view *view) {
    struct state *state = view->state;
    const struct link link = sheet_view_link(page(view), &state->place);
    if (link.kind != LINK_RUN) return;
    state->marked_plus_one = state->marked_plus_one == link.index + 1 ? 0 : link.index + 1;
    if (state->marked_plus_one)
        view_say(view, "Enter now compares with %s. Space on it again undoes that.",
                 trend_name(&view->collection->groups[0].trend, link.index));
    else
        view_say(view, "Enter compares a run with the median of those before it.");
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    if (action == ACT_SELECT) mark(view);

    return action == ACT_SELECT || sheet_view_act(page(view), &state->place, action, view->filter);
}

static bool offers(const struct view *view, enum action action) {
    const struct state *state = view->state;
    return action == ACT_SELECT
               ? shows_all(view) && sheet_view_link(page(view), &state->place).kind == LINK_RUN
               : !shows_all(view) || (action != ACT_TIMELINE && action != ACT_HIDE_ZONE);
}

static struct link selected(const struct view *view) {
    const struct state *state = view->state;
    struct link link = sheet_view_link(page(view), &state->place);
    if (link.kind == LINK_RUN) link.id = (uint32_t)state->marked_plus_one;
    if (shows_all(view)) return link;
    const struct comparison *comparison = study_comparison(view->study);
    const struct change_row *row =
        link.kind == LINK_NONE && state->zone ? comparison_find_zone(comparison, state->zone) : NULL;
    return row ? (struct link){.kind = LINK_CHANGE, .id = 1, .index = (size_t)(row - comparison->zones.items)}
               : link;
}

static void open(const struct view *view, struct link link) {
    *(struct state *)view->state = (struct state){
        .has_pair = true,
        .zone =
            link.kind == LINK_CHANGE ? study_comparison(view->study)->zones.items[link.index].name : NULL};
    *view->filter = '\0';
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view->study->run_count > 1 || shows_all(view)) return false;
    if (report_grouping(view->options) == GROUPING_JOBS) {
        sheet_heading(sheet, "Several ranks of one job are in view");
        sheet_text(sheet, TONE_PLAIN, "To compare the jobs again, open a rank in the Ranks pane.");
        return true;
    }
    sheet_heading(sheet, "Nothing to compare with");
    sheet_text(sheet, TONE_PLAIN, "Give two files to see what changed between them:");
    sheet_code(sheet, "nvtop-report before.sqlite after.sqlite");
    return true;
}

static void list_place(const struct view *view, struct place_words *words) {
    struct state *state = view->state;
    const char **zone = &words->bookmark.select;
    if (report_grouping(view->options) == GROUPING_SERIES)
        state->has_pair = words_switch(words, "pair", state->has_pair);
    if (shows_all(view)) {
        words_sheet(words, page(view), &state->place);
        return;
    }
    if (!words->reading) *zone = state->zone;
    const struct change_row *row = *zone ? comparison_find_zone(study_comparison(view->study), *zone) : NULL;
    if (words->reading && row) state->zone = row->name;
    if (words->reading == (row != NULL)) *zone = NULL;
    words_sheet(words, page(view), &state->place);
}

static void write_page(const struct view *view, FILE *out) {
    sheet_write_markdown(out, &page(view)->sheet, view->options->ascii);
}

static void forget(void *cache) {
    sheet_view_free(&((struct cache *)cache)->page);
}

const struct pane compare_pane = {.name = "Compare",
                                  .cache_size = sizeof(struct cache),
                                  .explain = explain,
                                  .shows_all = shows_all,
                                  .offers = offers,
                                  .draw = draw,
                                  .act = act,
                                  .selected = selected,
                                  .open = open,
                                  .list_place = list_place,
                                  .write = write_page,
                                  .file_type = "md",
                                  .forget = forget};
