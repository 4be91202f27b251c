/* Asks what would happen if the selected thing took half as long, or no time, and shows the answer over the
 * pane. */
#include <string.h>

#include "core/report/sheets/sheets.h"
#include "tui/app/app.h"

/* What --what-if calls the thing that a link leads to, or NULL. The caller frees it. */
static char *name_of(const struct app *app, struct link link) {
    const struct run *run = app_run(app);
    switch (link.kind) {
    case LINK_FINDING: {
        const struct finding *finding = &run_findings(run)->items[link.index];
        const char *subject = finding->function ? finding->function : finding->zone;
        if (finding->change.edits.count || finding->change.dropped) return what_if_name_of(run, link.index);
        return subject ? memory_string(subject) : NULL;
    }
    case LINK_ZONE: return memory_string(run_zone_name(run, link.id));
    case LINK_KERNEL:
    case LINK_CALL: return memory_string(trace_symbol(run->trace, link.id));
    case LINK_RANGE:
        return memory_string(trace_label(run->trace, trace_lane(run->trace, link.id), link.index));
    case LINK_CHANGE: return memory_string(study_comparison(app->study)->zones.items[link.index].name);
    default: return NULL;
    }
}

void app_show_what_ifs(struct app *app) {
    struct prediction prediction;
    struct error error = {0};
    app->mode = MODE_BROWSING;
    if (!app->what_ifs.count) return;
    if (!what_ifs_predict(app_run(app), &app->what_ifs, &prediction, &error)) {
        const size_t skipped = strlen(app_run(app)->trace->capture.file) + strlen(": ");
        app_say(app, "%s", error.text + (strlen(error.text) > skipped ? skipped : 0));
        what_ifs_free(&app->what_ifs);
        return;
    }
    sheet_view_free(&app->overlay);
    sheet_add_prediction(&app->overlay.sheet, app_run(app), &prediction);
    free(prediction.after.places.items);
    app->overlay_place = (struct sheet_place){0};
    app->mode = MODE_WHAT_IF;
}

/* It takes the name. A change goes from half to nothing, and is then taken back. The one that was asked last
 * comes last. */
static void ask(struct app *app, char *name) {
    static const double HALF = 0.5;
    struct what_ifs *asked = &app->what_ifs;
    size_t at = 0;
    while (at < asked->count && strcmp(asked->items[at].name, name) != 0) at++;
    const double factor = at == asked->count ? HALF : asked->items[at].factor > 0 ? 0 : 1;
    if (at < asked->count) {
        free(asked->items[at].name);
        memmove(asked->items + at, asked->items + at + 1, (--asked->count - at) * sizeof *asked->items);
    }
    if (factor < 1)
        ARRAY_PUSH(*asked, (struct what_if){name, factor});
    else
        free(name);
    app_show_what_ifs(app);
}

static char *name_selected(struct app *app, struct link selection) {
    const struct view view = app_view(app, app->pane);
    const struct pane *pane = app_pane(app->pane);
    const char *function = pane->selected_function && app_pane_has_data(app, app->pane, NULL)
                               ? pane->selected_function(&view)
                               : NULL;
    char *name = function ? memory_string(function) : name_of(app, selection);
    return name || !pane->subject ? name : name_of(app, pane->subject(&view));
}

bool app_can_ask_what_if(struct app *app, struct link selection) {
    char *name = name_selected(app, selection);
    const bool can = (name || app->what_ifs.count) && trace_has(app_run(app)->trace, HAS_LANES) &&
                     trace_has(app_run(app)->trace, HAS_EVENTS);
    free(name);
    return can;
}

void app_ask_what_if(struct app *app, struct link selection) {
    char *name = name_selected(app, selection);
    if (name)
        ask(app, name);
    else if (app->what_ifs.count)
        app_show_what_ifs(app);
    else
        app_say(app, "Select a zone, a function, a kernel or a finding first.");
}

void app_press_in_what_if(struct app *app, enum action action) {
    if (action == ACT_WHAT_IF) {
        ask(app, memory_string(ARRAY_LAST(app->what_ifs).name));
    } else if (action == ACT_CLEAR || !sheet_view_act(&app->overlay, &app->overlay_place, action, NULL)) {
        if (action == ACT_CLEAR) what_ifs_free(&app->what_ifs);
        app->mode = MODE_BROWSING;
    }
}
