#include "tui/viewer.h"

#include <string.h>

#include "tui/term/clipboard.h"
#include "tui/term/signals.h"

enum { PAINT_EVERY_NS = 40000000, PROGRESS_AFTER_NS = 150000000, PREVIEW_EVERY_NS = 10000000 };

bool viewer_open(struct viewer *viewer, bool ascii, bool color, bool mouse) {
    *viewer = (struct viewer){0};
    if (!term_open(&viewer->term, color, mouse)) return false;
    viewer->grid.ascii = viewer->busy_grid.ascii = ascii;
    viewer->grid.color = viewer->term.colors > 0;
    return true;
}

static struct canvas begin_paint(struct grid *grid) {
    int width = 0, height = 0;
    term_size(&width, &height);
    return grid_begin(grid, width, height);
}

/* Progress goes on a copy of the last screen, since the work may have been asked for in the middle of a draw.
 */
static void paint_progress(struct viewer *viewer, const char *stage, double fraction) {
    if (viewer->loading) {
        app_draw_loading(begin_paint(&viewer->busy_grid), viewer->loading, stage, fraction);
    } else {
        const struct canvas screen = grid_begin(&viewer->busy_grid, viewer->grid.width, viewer->grid.height);
        memcpy(viewer->busy_grid.cells, viewer->grid.cells,
               (size_t)screen.width * (size_t)screen.height * sizeof(struct cell));
        app_draw_progress(screen, stage, fraction);
    }
    term_show(&viewer->term, &viewer->busy_grid);
}

static bool watch_work(void *context, const char *stage, double fraction) {
    struct viewer *viewer = context;
    term_suspend_if_asked(&viewer->term);
    if (signals_received()) return false;
    const int64_t now_ns = clock_now_ns();
    if (now_ns - viewer->painted_ns < PAINT_EVERY_NS ||
        (!viewer->loading && now_ns - viewer->busy_since_ns < PROGRESS_AFTER_NS))
        return true;
    viewer->painted_ns = now_ns;
    paint_progress(viewer, stage, fraction);
    for (struct event event = term_read(false); event.kind != EVENT_NONE; event = term_read(false)) {
        /* Behind other keys, a q may be a letter of a filter. */
        viewer->quit =
            event.kind == EVENT_KEY && event.key == 'q' && (!viewer->waiting.count || viewer->loading);
        if (viewer->quit || (event.kind == EVENT_KEY && event.key == PRESS_ESCAPE && !viewer->loading))
            return false;
        if (event.kind == EVENT_KEY) ARRAY_PUSH(viewer->waiting, event);
    }
    return true;
}

static struct event next_event(struct viewer *viewer) {
    if (!viewer->waiting.count) return term_read(false);
    const struct event first = viewer->waiting.items[0];
    memmove(viewer->waiting.items, viewer->waiting.items + 1, --viewer->waiting.count * sizeof first);
    return first;
}

static void offer_to_clipboard(struct dialog *dialog) {
    if (dialog->for_clipboard) clipboard_offer(dialog->for_clipboard);
    free(dialog->for_clipboard);
    dialog->for_clipboard = NULL;
}

static void answer(struct viewer *viewer, struct app *app, struct event event) {
    viewer->busy_since_ns = clock_now_ns();
    if (event.kind == EVENT_KEY) app_press(app, event.key);
    if (event.kind == EVENT_CLICK) app_click(app, &viewer->grid, event.x, event.y);
    offer_to_clipboard(&app->dialog);
}

/* The preview has no thread of its own: it runs whenever the loading asks whether to go on. */
static bool run_preview(struct viewer *viewer, const char *stage, double fraction) {
    struct app *app = &viewer->preview->app;
    struct figure progress;
    snprintf(progress.text, sizeof progress.text, "%.*s, %.0f %%", (int)strcspn(stage, " "), stage,
             100 * fraction);
    bool is_stale =
        term_suspend_if_asked(&viewer->term) || strcmp(progress.text, app->whole_progress.text) != 0;
    app->whole_progress = progress;
    while (!app->quit && !viewer->quit && !signals_received()) {
        viewer->busy_since_ns = clock_now_ns();
        if (is_stale) app_draw(app, begin_paint(&viewer->grid));
        if (signals_received()) break;
        const struct event event = next_event(viewer);
        if (event.kind == EVENT_NONE) {
            if (is_stale) term_show(&viewer->term, &viewer->grid);
            return true;
        }
        answer(viewer, app, event);
        is_stale = true;
    }
    return false;
}

bool viewer_watch(void *context, const char *stage, double fraction) {
    struct viewer *viewer = context;
    if (!viewer->preview) return !viewer->quit && watch_work(viewer, stage, fraction);
    const int64_t now_ns = clock_now_ns();
    if (now_ns - viewer->previewed_ns < PREVIEW_EVERY_NS) return true;
    viewer->previewed_ns = now_ns;
    return run_preview(viewer, stage, fraction);
}

void viewer_preview(struct viewer *viewer, const char *slice, const struct options *options,
                    const struct task *task) {
    viewer->preview = preview_open(
        slice, options, &(struct task){.threads = task->threads, .watch = watch_work, .context = viewer});
    if (viewer->preview) viewer->loading = NULL;
}

void viewer_run(struct viewer *viewer, struct app *app) {
    struct preview *preview = viewer->preview;
    viewer->preview = NULL;
    viewer->loading = NULL;
    if (preview) preview_hand_over(preview, app);
    preview_free(preview);
    viewer->busy_since_ns = clock_now_ns();
    while (!app->quit && !viewer->quit && !signals_received()) {
        if (term_suspend_if_asked(&viewer->term)) continue;
        app_draw(app, begin_paint(&viewer->grid));
        /* Drawing may run a task, and with it viewer_watch(), which may have left the terminal for good. */
        if (signals_received()) return;
        /* Queued keys come before painting, so that a slow link never falls behind. */
        struct event event = next_event(viewer);
        if (event.kind == EVENT_NONE) term_show(&viewer->term, &viewer->grid);
        while (event.kind == EVENT_NONE && !viewer->quit && !signals_received() &&
               !signals_suspension_asked())
            event = term_read(true);
        if (event.kind == EVENT_GONE) return;
        answer(viewer, app, event);
    }
}

void viewer_close(struct viewer *viewer) {
    term_close(&viewer->term);
    preview_free(viewer->preview);
    grid_free(&viewer->grid);
    grid_free(&viewer->busy_grid);
    ARRAY_FREE(viewer->waiting);
}
