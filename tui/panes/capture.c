/* Pane 7: the recording itself, what went wrong with it, and what the program printed. */
#include "core/report/sheets/sheets.h"
#include "tui/panes/parts.h"

enum mode { EVERYTHING, OUTPUT, MODE_COUNT };

static const char *const MODE_NAMES[] = {"all", "output"};

struct state {
    enum mode mode;
    struct sheet_place places[MODE_COUNT];
};
PANE_STATE_FITS(struct state);

struct cache {
    struct sheet_view pages[MODE_COUNT];
};

static struct sheet_view *page(const struct view *view) {
    const enum mode mode = ((const struct state *)view->state)->mode;
    struct sheet_view *shown = &((struct cache *)view->cache)->pages[mode];
    if (!shown->filled && mode == EVERYTHING) sheet_add_settings(&shown->sheet, view->study, view->options);
    if (!shown->filled) (mode == OUTPUT ? sheet_add_output : sheet_add_capture)(&shown->sheet, view->run);
    shown->filled = true;
    shown->task = view->task;
    return shown;
}

static struct sheet_place *place(const struct view *view) {
    struct state *state = view->state;
    return &state->places[state->mode];
}

static void draw(const struct view *view, struct canvas canvas) {
    struct sheet_view *shown = page(view);
    sheet_view_draw(shown, place(view), canvas, view->filter);
    if (!shown->line_count)
        canvas_text(canvas, 2, 1, QUIET, "Cancelled. Any key starts it again.");
    else if (!place(view)->top)
        parts_draw_title(canvas, sheet_text_at(&shown->sheet, shown->sheet.entries.items, 0), MODE_NAMES,
                         MODE_COUNT, ((const struct state *)view->state)->mode);
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    if (action != ACT_VIEW) return sheet_view_act(page(view), place(view), action, view->filter);
    state->mode = (enum mode)((state->mode + 1) % MODE_COUNT);
    return true;
}

static struct link selected(const struct view *view) {
    return sheet_view_link(page(view), place(view));
}

static void open(const struct view *view, struct link link) {
    (void)link;
    *(struct state *)view->state = (struct state){0};
}

static void list_place(const struct view *view, struct place_words *words) {
    struct state *state = view->state;
    state->mode = (enum mode)words_choice(words, MODE_NAMES, MODE_COUNT, state->mode);
    words_sheet(words, page(view), place(view));
}

static void write_page(const struct view *view, FILE *out) {
    parts_write_sheet(view, page(view), out);
}

static void forget(void *cache) {
    for (size_t mode = 0; mode < MODE_COUNT; mode++) sheet_view_free(&((struct cache *)cache)->pages[mode]);
}

const struct pane capture_pane = {.name = "Capture",
                                  .cache_size = sizeof(struct cache),
                                  .draw = draw,
                                  .act = act,
                                  .selected = selected,
                                  .open = open,
                                  .list_place = list_place,
                                  .write = write_page,
                                  .forget = forget};
