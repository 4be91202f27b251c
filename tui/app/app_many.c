/* Moving between the ranks of a job or the runs of a series, of which only those in view are in memory. */
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/words/rank_words.h"
#include "tui/app/app.h"

const struct group *view_job(const struct view *view) {
    return view->collection && collection_has_jobs(view->collection)
               ? &view->collection->groups[view->app->job_side]
               : NULL;
}

const struct job *view_ranks(const struct view *view) {
    return view_job(view) ? &view_job(view)->job : run_job(view->run);
}

static bool shows_all(struct app *app) {
    const struct view view = app_view(app, app->pane);
    return app_pane(app->pane)->shows_all && app_pane(app->pane)->shows_all(&view);
}

static void say_why_not(struct app *app, const struct error *error) {
    if (app->task->cancelled)
        app_say(app, "Cancelled.");
    else
        app_say(app, "%.*s", (int)strcspn(error->text, "\n"), error->text);
}

bool app_show_rank(struct app *app, struct link *link) {
    struct collection *collection = app->options.collection;
    struct view view = app_view(app, app->pane);
    const struct job *job = view_ranks(&view);
    const struct peer *peer = &job->peers.items[link->id];
    const bool has_step = link->index < job->step_count && peer->rank->has_steps && !peer->is_apart;
    const struct link to_frame =
        has_step ? (struct link){.kind = LINK_FRAME, .index = peer_frame(job, peer, link->index)} : NO_LINK;
    struct error error = {0};
    struct buffer why = {0};
    if (has_step && peer_is_late(job, peer, link->index)) {
        const struct lag_place place = job_find_place(job, &(struct peer_step){link->id, link->index}, 1);
        if (place.cost) lag_add_clause(&why, &place);
    }
    if (!view_job(&view)) {
        app_choose_process(app, peer->rank->pid);
    } else if (collection->shows_several || collection->shown[app->job_side] != link->id) {
        app_forget_caches(app);
        if (!collection_show_rank(collection, app->job_side, link->id, &error)) {
            say_why_not(app, &error);
            free(why.text);
            return false;
        }
        app_begin_anew(app, app->job_side);
    }
    /* The other panes set a rank against itself. */
    if (why.text) app_say(app, "Against the other ranks: %s", why.text);
    free(why.text);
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
                           waits_breakdown(&states->tracks[id], ALL_TIME).ns[STATE_COMMUNICATION];
        app->track_flags[app->side][id] = is_chosen && tells ? 0 : TRACK_HIDDEN;
    }
}

static bool show_ranks(struct app *app, const size_t *peers, size_t count) {
    struct error error = {0};
    app_forget_caches(app);
    if (!collection_show_ranks(app->options.collection, app->job_side, peers, count, &error)) {
        say_why_not(app, &error);
        return false;
    }
    app_begin_anew(app, 0);
    show_only_ranks(app, NULL, 0);
    return true;
}

void view_follow_ranks(const struct view *view, const size_t *peers, size_t count, size_t step) {
    struct app *app = view->app;
    const struct job *job = view_ranks(view);
    const struct peer *reference = &job->peers.items[job->reference];
    struct link link = NO_LINK;
    if (step < job->step_count) {
        const struct step own = reference->rank->steps.items[peer_step(job, reference, step)];
        const int64_t start_ns = own.start_ns + (view_job(view) ? reference->offset_ns : 0);
        link = (struct link){.kind = LINK_TIME, .id = NO_ID, .span = {start_ns, start_ns + own.length_ns}};
    }
    if (!view_job(view)) {
        struct query query = query_copy(app->study->query);
        uint32_t pids[MOST_RANKS_SHOWN];
        for (size_t i = 0; i < count; i++) pids[i] = job->peers.items[peers[i]].rank->pid;
        query.pid = NO_ID;
        app_apply(app, query);
        show_only_ranks(app, pids, count);
    } else if (!show_ranks(app, peers, count)) {
        return;
    }
    app_open(app, PANE_TIMELINE, link);
}

static bool show_runs(struct app *app, size_t before, size_t after) {
    struct error error = {0};
    app_forget_caches(app);
    const bool ok = collection_show_runs(app->options.collection, before, after, &error);
    if (ok)
        app_begin_anew(app, 1);
    else
        say_why_not(app, &error);
    return ok;
}

void app_follow_run(struct app *app, struct link link) {
    const size_t other =
        link.id ? link.id - 1 : app->options.collection->groups[0].trend.points.items[link.index].baseline;
    const size_t before = MIN(other, link.index),
                 after = other == SIZE_MAX ? link.index : MAX(other, link.index);
    if (show_runs(app, before, after)) app_open(app, before == after ? PANE_OVERVIEW : PANE_COMPARE, link);
}

/* Runs are counted from 1. */
static void list_shown_runs(struct app *app, struct place_words *words, bool is_wanted) {
    const size_t *shown = app->options.collection->shown,
                 end = app->options.collection->groups[0].members.count + 1;
    const size_t before = words_number(words, "before", is_wanted ? shown[0] + 1 : 0, end),
                 after = words_number(words, "after", is_wanted ? shown[1] + 1 : 0, end);
    if (words->reading && before && after) show_runs(app, before - 1, after - 1);
}

/* "rank=2", and beside it "and1=0". */
static void list_shown_ranks(struct app *app, struct place_words *words, bool is_wanted) {
    const struct collection *collection = app->options.collection;
    if (collection->grouping == GROUPING_JOBS)
        app->job_side = !words_switch(words, "first-job", !app->job_side);
    const struct job *job = &collection->groups[app->job_side].job;
    size_t peers[MOST_RANKS_SHOWN], count = 0;
    for (; count < MOST_RANKS_SHOWN; count++) {
        const size_t shown = !is_wanted                          ? SIZE_MAX
                             : count < collection->shows_several ? collection->several[count]
                             : count                             ? SIZE_MAX
                                                                 : collection->shown[app->job_side];
        char *key = count ? string_printf("and%zu", count) : memory_string("rank");
        peers[count] = words_peer(words, key, job, shown);
        free(key);
        if (peers[count] == SIZE_MAX) break;
    }
    if (words->reading && count > 1) show_ranks(app, peers, count);
    if (words->reading && count == 1)
        app_show_rank(app, &(struct link){.kind = LINK_RANK, .id = (uint32_t)peers[0], .index = SIZE_MAX});
}

void app_list_shown(struct app *app, struct place_words *words) {
    const struct view view = app_view(app, app->pane);
    const bool is_wanted = !words->reading && !shows_all(app);
    if (report_grouping(&app->options) == GROUPING_SERIES)
        list_shown_runs(app, words, is_wanted);
    else if (view_job(&view))
        list_shown_ranks(app, words, is_wanted);
}

void app_refresh_collection(struct app *app) {
    struct collection *collection = app->options.collection;
    struct error error = {0};
    if (!shows_all(app) || app->tried_generation == app->study->generation ||
        !collection_is_stale(collection))
        return;
    app_forget_caches(app);
    if (collection_refresh(collection, &error)) {
        app->places[PANE_RANKS] = (struct view_place){0};
        app->places[PANE_COMPARE] = (struct view_place){0};
        app_begin_anew(app, collection_has_jobs(collection) ? app->job_side : 1);
    } else {
        say_why_not(app, &error);
        app->task->cancelled = false;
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
    if (shows_all(app)) return folder_title(job ? side : "", job ? job->name : collection->groups[0].name);
    if (job && !collection->shows_several)
        return string_printf("%srank %u", side,
                             job->job.peers.items[collection->shown[app->job_side]].number);
    return string_printf("%s%s", side, file);
}
