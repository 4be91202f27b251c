/* The bottom line. It offers only the keys that would do something just now. */
#include "core/analysis/lender.h"
#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "tui/app/app.h"
#include "tui/app/keymap.h"

int app_draw_key(struct canvas line, int x, const char *keys, const char *word, int key) {
    const int end = canvas_text(line, canvas_text(line, x, 0, BOLD(INK_ACCENT), keys) + 1, 0, QUIET, word);
    canvas_hotspot(line, (struct hotspot){.x = x, .width = end - x, .key = key});
    return end + 2;
}

static bool all_runs_have_frames(const struct app *app) {
    for (size_t side = 0; side < app->study->run_count; side++)
        if (!run_frames(&app->study->runs[side])->count) return false;
    return true;
}

/* A summary keeps the marker, the phase and the threads that it was made with. */
static bool is_free_to_choose(const struct app *app) {
    for (size_t side = 0; side < app->study->run_count; side++)
        if (fixed_choices_of(&app->study->runs[side])) return false;
    return true;
}

static bool has_noise(const struct app *app) {
    for (size_t group = 0; group < noise_group_count(); group++)
        if (app->study->query->shown[group]) return true;
    return app_hides_any(app);
}

/* Whether the app could carry the action out, if the pane left it to the app. */
static bool app_could(struct app *app, enum action action, struct link selection) {
    switch (action) {
    case ACT_OPEN:
        return app_can_follow(app, selection) && (selection.kind != LINK_MARKER || is_free_to_choose(app));
    case ACT_THREADS: return is_free_to_choose(app);
    case ACT_WHAT_IF: return app_can_ask_what_if(app, selection);
    case ACT_TIMELINE: return app_pane_has_data(app, PANE_TIMELINE, NULL);
    case ACT_STACKS: return app_pane_has_data(app, PANE_STACKS, NULL);
    case ACT_HIDE_ZONE: return app_zone_of(app, selection) != NULL;
    case ACT_NOISE: return has_noise(app);
    case ACT_WRITE_DATA: return !app_run(app)->trace->capture.is_preview;
    default: return true;
    }
}

static bool is_offered(struct app *app, enum action action, bool has_data, struct link selection) {
    const struct view view = app_view(app, app->pane);
    const struct pane *pane = app_pane(app->pane);
    switch (action) {
    case ACT_BACK: return app->steps.count > 0;
    case ACT_OTHER_RUN: return app->study->run_count > 1;
    case ACT_NEXT_PHASE: return all_runs_have_frames(app) && is_free_to_choose(app);
    case ACT_MARKER: return view.run->trace->range_count > 0 && is_free_to_choose(app);
    case ACT_WRITE_PICTURE: return !view.run->trace->capture.is_preview;
    default:
        return has_data && (!pane->offers || pane->offers(&view, action)) &&
               app_could(app, action, selection);
    }
}

/* A function is not looked up among the samples, which would take too long for every screen. */
static struct link selection_at_a_glance(struct app *app) {
    const struct view view = app_view(app, app->pane);
    const struct pane *pane = app_pane(app->pane);
    return pane->selected_function && pane->selected_function(&view) ? (struct link){.kind = LINK_STACKS}
                                                                     : app_selection(app);
}

void app_draw_key_bar(struct app *app, struct canvas line) {
    enum { HELP_AND_QUIT_CELLS = 15 };
    size_t count = 0;
    const struct binding *bindings = keymap_bindings(&count);
    const int end = line.width - HELP_AND_QUIT_CELLS;
    const bool has_data = !study_is_partial(app->study) && app_pane_has_data(app, app->pane, NULL);
    const struct link selection = has_data ? selection_at_a_glance(app) : NO_LINK;
    int x = 1;
    for (const struct binding *binding = bindings; binding < bindings + count; binding++)
        if (binding->bar && binding->panes >> app->pane & 1 &&
            x + text_cells(binding->shown) + text_cells(binding->bar) + 3 <= end &&
            is_offered(app, binding->action, has_data, selection))
            x = app_draw_key(line, x, binding->shown, binding->bar, binding->keys[0]);
    app_draw_key(line, app_draw_key(line, end, "?", "help", '?'), "q", "quit", 'q');
}
