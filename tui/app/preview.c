#include "tui/app/preview.h"

#include <string.h>

#include "core/collection/load.h"
#include "tui/app/bookmarks.h"
#include "tui/app/keymap.h"

struct preview *preview_open(const char *slice, const struct options *options, const struct task *like) {
    struct preview *preview = memory_zeroed(1, sizeof *preview);
    struct collection *collection = &preview->collection;
    struct trace trace = {0};
    struct error unused;
    preview->task = (struct task){.threads = like->threads, .watch = like->watch, .context = like->context};
    *collection = (struct collection){.study = &preview->study,
                                      .trace_cache = {.keys = keymap_names(), .task = &preview->task},
                                      .grouping = GROUPING_RUNS,
                                      .budgets = &options->config.budgets};
    bool ok = load_file(slice, options->raw_names, &trace, &preview->task, &unused);
    free(trace.capture.file);
    trace.capture.file = memory_string(options->files[0]);
    trace.capture.is_preview = true;
    ok = ok && trace_cache_open_trace(&collection->trace_cache, &trace, &options->query, &preview->study,
                                      &collection->held_traces, &unused);
    trace_free(&trace);
    if (!ok) {
        collection_free(collection);
        free(preview);
        return NULL;
    }
    struct report_options own = options->report;
    own.collection = collection;
    app_init(&preview->app, &preview->study, &preview->task, &own);
    return preview;
}

void preview_hand_over(struct preview *preview, struct app *whole) {
    static const struct view_place unvisited;
    struct app *app = &preview->app;
    preview->task.watch = NULL;
    app_forget_cancelled(app);
    app_apply(whole, query_copy(preview->study.query));
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++)
        if (id != app->pane && memcmp(app->places[id].state, unvisited.state, sizeof unvisited.state) != 0)
            bookmark_copy(app, whole, id);
    bookmark_copy(app, whole, app->pane);
    /* Otherwise the rest of what is being typed would be taken for commands. */
    if (app->mode == MODE_FILTER || app->mode == MODE_GO_TO) whole->mode = app->mode;
    whole->unfiltered = whole->places[whole->pane];
    memcpy(whole->unfiltered.filter, app->unfiltered.filter, PROMPT_BYTES);
    memcpy(whole->typed, app->typed, PROMPT_BYTES);
    if (!whole->message) app_say(whole, "This is now the whole capture.");
}

void preview_free(struct preview *preview) {
    if (!preview) return;
    app_free(&preview->app);
    collection_free(&preview->collection);
    free(preview);
}
