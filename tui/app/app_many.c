/* Moving between the ranks of a job or the runs of a series, of which only those in view are whole. */
#include <string.h>

#include "core/base/text.h"
#include "tui/app/app.h"

const struct group *view_job(const struct view *view) {
    return view->collection && collection_has_jobs(view->collection)
               ? &view->collection->groups[view->app->job_side]
               : NULL;
}

const struct world *view_world(const struct view *view) {
    return view_job(view) ? &view_job(view)->world : run_world(view->run);
}

static void say_why_not(struct app *app, const struct error *error) {
    if (app->job->cancelled)
        app_say(app, "Cancelled.");
    else
        app_say(app, "%.*s", (int)strcspn(error->text, "\n"), error->text);
}

bool app_show_rank(struct app *app, struct link *link) {
    struct collection *collection = app->options.collection;
    struct view view = app_view(app, app->pane);
    const struct world *world = view_world(&view);
    const struct peer *peer = &world->peers.items[link->id];
    const bool has_step = link->index < world->step_count && peer->rank->has_steps && !peer->is_apart;
    const struct link to_frame =
        has_step ? (struct link){.kind = LINK_FRAME, .index = peer_frame(world, peer, link->index)} : NO_LINK;
    struct error error = {""};
    if (!view_job(&view)) {
        app_choose_process(app, peer->rank->pid);
    } else if (collection->shows_several || collection->shown[app->job_side] != link->id) {
        app_forget_caches(app);
        if (!collection_show_rank(collection, app->job_side, link->id, &error)) {
            say_why_not(app, &error);
            return false;
        }
        app_begin_anew(app, app->job_side);
    }
    *link = to_frame.index < run_frames(app_run(app))->count ? to_frame : NO_LINK;
    return true;
}

/* Only the ranks' loops, their communication and their streams, so that several fit a screen. */
static void show_only_ranks(struct app *app, const uint32_t *pids, size_t count) {
    const struct trace *trace = app_run(app)->trace;
    const struct states *states = run_states(app_run(app));
    for (size_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        bool is_chosen = !count;
        for (size_t i = 0; i < count; i++) is_chosen |= pids[i] == track->process->pid;
        const bool tells = track->is_stream || track->thread.is_main || id == run_lead_track(app_run(app)) ||
                           waits_budget(&states->tracks[id], ALL_TIME).ns[PART_COMMUNICATION];
        app->track_flags[app->side][id] = is_chosen && tells ? 0 : TRACK_HIDDEN;
    }
}

void view_follow_ranks(const struct view *view, const size_t *peers, size_t count, size_t step) {
    struct app *app = view->app;
    const struct world *world = view_world(view);
    const struct peer *reference = &world->peers.items[world->reference];
    struct link link = NO_LINK;
    struct error error = {""};
    ARRAY(uint32_t) pids = {0};
    if (step < world->step_count) {
        const struct step own = reference->rank->steps.items[peer_step(world, reference, step)];
        const int64_t start_ns = own.start_ns + (view_job(view) ? reference->offset_ns : 0);
        link = (struct link){.kind = LINK_TIME, .id = NO_ID, .span = {start_ns, start_ns + own.length_ns}};
    }
    if (view_job(view)) {
        app_forget_caches(app);
        if (!collection_show_ranks(app->options.collection, app->job_side, peers, count, &error)) {
            say_why_not(app, &error);
            return;
        }
        app_begin_anew(app, 0);
    } else {
        struct query query = query_copy(app->study->query);
        for (size_t i = 0; i < count; i++) ARRAY_PUSH(pids, world->peers.items[peers[i]].rank->pid);
        query.pid = NO_ID;
        app_apply(app, query);
    }
    show_only_ranks(app, pids.items, pids.count);
    free(pids.items);
    app_open(app, PANE_TIMELINE, link);
}

void app_follow_run(struct app *app, struct link link) {
    struct collection *collection = app->options.collection;
    const size_t other =
        link.id ? link.id - 1 : collection->groups[0].trend.points.items[link.index].baseline;
    const size_t before = MIN(other, link.index),
                 after = other == SIZE_MAX ? link.index : MAX(other, link.index);
    struct error error = {""};
    app_forget_caches(app);
    if (!collection_show_runs(collection, before, after, &error)) {
        say_why_not(app, &error);
        return;
    }
    app_begin_anew(app, 1);
    app_open(app, before == after ? PANE_OVERVIEW : PANE_COMPARE, link);
}

void app_refresh_collection(struct app *app) {
    struct collection *collection = app->options.collection;
    const struct view view = app_view(app, app->pane);
    struct error error = {""};
    if (!app_pane(app->pane)->shows_all || !app_pane(app->pane)->shows_all(&view) ||
        app->tried_generation == app->study->generation || !collection_is_stale(collection))
        return;
    app_forget_caches(app);
    if (collection_refresh(collection, &error)) {
        app->places[PANE_RANKS] = (struct place){0};
        app->places[PANE_COMPARE] = (struct place){0};
        app_begin_anew(app, collection_has_jobs(collection) ? app->job_side : 1);
    } else {
        say_why_not(app, &error);
        app->job->cancelled = false;
    }
    app->tried_generation = app->study->generation;
}

bool app_has_tab(struct app *app, enum pane_id id) {
    return id == app->pane || (id != PANE_COMPARE && id != PANE_RANKS) || app_pane_has_data(app, id, NULL);
}

static char *folder_title(const char *side, const char *path) {
    char *bare = string_printf("%.*s", (int)strlen(path) - text_ends_with(path, "/"), path),
         *title = string_printf("%s%s", side, text_base_name(bare));
    free(bare);
    return title;
}

char *app_run_title(struct app *app) {
    const struct view view = app_view(app, app->pane);
    const struct collection *collection = view.collection;
    const struct group *job = view_job(&view);
    const char *file = text_base_name(view.run->trace->capture.file);
    const bool is_pair = app->study->run_count > 1 || report_grouping(&app->options) == GROUPING_JOBS;
    const char *side = !is_pair ? "" : (job ? app->job_side : app->side) ? "after: " : "before: ";
    if (app_pane(app->pane)->shows_all && app_pane(app->pane)->shows_all(&view))
        return folder_title(job ? side : "", job ? job->name : collection->groups[0].name);
    if (job && !collection->shows_several)
        return string_printf("%srank %u", side,
                             job->world.peers.items[collection->shown[app->job_side]].number);
    return string_printf("%s%s", side, file);
}
