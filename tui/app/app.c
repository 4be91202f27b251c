#include "tui/app/app.h"

#include <string.h>

#include "core/analysis/zones/zone_calls.h"
#include "tui/app/bookmarks.h"

enum { MOST_STEPS = 1000 };

const struct pane *app_pane(enum pane_id id) {
    static const struct pane *const panes[PANE_COUNT] = {&overview_pane, &frames_pane,  &zones_pane,
                                                         &timeline_pane, &stacks_pane,  &gpu_pane,
                                                         &capture_pane,  &compare_pane, &ranks_pane};
    return panes[id];
}

static void make_track_flags(struct app *app) {
    for (size_t side = 0; side < SIDES; side++) {
        free(app->track_flags[side]);
        app->track_flags[side] = side < app->study->run_count
                                     ? memory_zeroed(app->study->runs[side].trace->tracks.count, 1)
                                     : NULL;
    }
}

void app_init(struct app *app, struct study *study, struct task *task, const struct report_options *options) {
    const enum grouping grouping = report_grouping(options);
    *app = (struct app){.study = study,
                        .task = task,
                        .options = *options,
                        .side = study->run_count - 1,
                        .frame = SIZE_MAX,
                        .job_side = grouping == GROUPING_JOBS,
                        .pane = grouping == GROUPING_JOB                              ? PANE_RANKS
                                : study->run_count > 1 || grouping == GROUPING_SERIES ? PANE_COMPARE
                                                                                      : PANE_OVERVIEW};
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++)
        app->caches[id] = memory_zeroed(1, app_pane(id)->cache_size);
    make_track_flags(app);
    bookmark_follow(app);
    for (size_t i = 0; options->what_ifs && i < options->what_ifs->count; i++)
        ARRAY_PUSH(app->what_ifs, (struct what_if){memory_string(options->what_ifs->items[i].name),
                                                   options->what_ifs->items[i].factor});
    if (app->what_ifs.count) app_show_what_ifs(app);
}

void app_forget_caches(struct app *app) {
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++) {
        if (app_pane(id)->forget) app_pane(id)->forget(app->caches[id]);
        memset(app->caches[id], 0, app_pane(id)->cache_size);
    }
}

void app_begin_anew(struct app *app, size_t side) {
    for (size_t i = 0; i < app->steps.count; i++) free(app->steps.items[i].limits.items);
    app->steps.count = 0;
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++)
        if (id != PANE_RANKS && id != app->pane) app->places[id] = (struct view_place){0};
    app->side = MIN(side, app->study->run_count - 1);
    app->frame = SIZE_MAX;
    make_track_flags(app);
}

void app_forget_cancelled(struct app *app) {
    if (study_is_partial(app->study)) {
        app_forget_caches(app);
        study_drop_partial(app->study);
    }
    app->task->cancelled = false;
}

void app_free(struct app *app) {
    app_forget_caches(app);
    for (size_t id = 0; id < PANE_COUNT; id++) free(app->caches[id]);
    for (size_t side = 0; side < SIDES; side++) free(app->track_flags[side]);
    for (size_t i = 0; i < app->steps.count; i++) free(app->steps.items[i].limits.items);

    picker_empty(&app->picker);
    sheet_view_free(&app->overlay);
    what_ifs_free(&app->what_ifs);
    dialog_close(&app->dialog);
    free(app->steps.items);
    free(app->message);
}

struct view app_view(struct app *app, enum pane_id id) {
    return (struct view){.app = app,
                         .collection = app->options.collection,
                         .study = app->study,
                         .run = app_run(app),
                         .side = app->side,
                         .task = app->task,
                         .options = &app->options,
                         .state = app->places[id].state,
                         .cache = app->caches[id],
                         .filter = app->places[id].filter,
                         .typing = app->mode == MODE_FILTER,
                         .frame = &app->frame,
                         .track_flags = app->track_flags[app->side]};
}

bool app_pane_has_data(struct app *app, enum pane_id id, struct sheet *why) {
    const struct view view = app_view(app, id);
    struct sheet unread = {0};
    const bool has_data = !app_pane(id)->explain || !app_pane(id)->explain(&view, why ? why : &unread);
    sheet_free(&unread);
    return has_data;
}

__attribute__((format(printf, 2, 0))) static void say(struct app *app, const char *format,
                                                      va_list arguments) {
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    free(app->message);
    app->message = text.text;
}

void app_say(struct app *app, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(app, format, arguments);
    va_end(arguments);
}

void view_say(const struct view *view, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(view->app, format, arguments);
    va_end(arguments);
}

bool app_apply(struct app *app, struct query query) {
    struct error error = {0};
    const bool frames_change = query_changes(app->study->query, &query) &
                               (QUERY_MARKER | QUERY_FRAME_MODEL | QUERY_PROCESS | QUERY_THREADS);
    const bool applied = study_apply(app->study, &query, &error);
    query_free(&query);
    if (applied) {
        app_forget_caches(app);
        if (frames_change) app->frame = SIZE_MAX;
    } else if (app->task->cancelled) {
        app_say(app, "Cancelled.");
    } else {
        /* The screen names the file already, and has one line. */
        const char *cause =
            error.text + (app->study->run_count == 1
                              ? MIN(strlen(app->study->runs[0].trace->capture.file) + 2, strlen(error.text))
                              : 0);
        app_say(app, "%.*s", (int)strcspn(cause, "\n"), cause);
    }
    return applied;
}

bool view_apply(const struct view *view, struct query query) {
    return app_apply(view->app, query);
}

static void remember(struct app *app, enum pane_id opened) {
    const struct query *query = app->study->query;
    if (app->steps.count == MOST_STEPS) {
        free(app->steps.items[0].limits.items);
        memmove(app->steps.items, app->steps.items + 1, --app->steps.count * sizeof *app->steps.items);
    }
    ARRAY_PUSH(app->steps, (struct way_back){.pane = app->pane,
                                             .side = app->side,
                                             .frame = app->frame,
                                             .place = app->places[app->pane],
                                             .opened = opened,
                                             .opened_place = app->places[opened],
                                             .phase = query->phase,
                                             .limits = limits_copy(&query->limits)});
}

void view_remember(const struct view *view) {
    remember(view->app, view->app->pane);
}

bool view_can_go_back(const struct view *view) {
    return view->app->steps.count > 0;
}

/* Times mean nothing in the other run, so they limit only their own; frames limit both. */
void view_limit(const struct view *view, struct limit limit) {
    struct app *app = view->app;
    struct query query = query_copy(app->study->query);
    remember(app, app->pane);
    ARRAY_LAST(app->steps).changed_scope = true;
    query.phase = PHASE_DEFAULT;
    if (limit.kind == LIMIT_FRAMES)
        query_limit_all(&query, limit);
    else
        query_limit_one(&query, app->side, limit);
    if (app_apply(app, query))
        app_say(app, "That is now the scope of every pane. c clears it.");
    else
        free(app->steps.items[--app->steps.count].limits.items);
}

void app_change_side(struct app *app, size_t side) {
    if (side == app->side) return;
    const struct run *from = app_run(app);
    app_forget_caches(app);
    app->side = side;
    if (report_grouping(&app->options) == GROUPING_JOBS) app->job_side = side;
    for (enum pane_id id = PANE_OVERVIEW; id < PANE_COUNT; id++) {
        const struct view view = app_view(app, id);
        if (app_pane(id)->change_run) app_pane(id)->change_run(&view, from);
    }
}

bool app_go_back(struct app *app) {
    if (!app->steps.count) return false;
    const struct way_back step = app->steps.items[--app->steps.count];
    if (step.changed_scope) {
        struct query query = query_copy(app->study->query);
        query.phase = step.phase;
        free(query.limits.items);
        query.limits = limits_copy(&step.limits);
        if (app_apply(app, query)) app_say(app, "The scope is back to what it was before that selection.");
    }
    free(step.limits.items);
    app_change_side(app, step.side);
    app->pane = step.pane;
    app->frame = step.frame;
    app->places[step.opened] = step.opened_place;
    app->places[step.pane] = step.place;
    return true;
}

/* A row of the comparison stands for its zone, in the run that is shown if that has it. */
static struct link zone_of_change(struct app *app, struct link link) {
    const struct change_row *row = &study_comparison(app->study)->zones.items[link.index];
    size_t side = app->side == app->study->pair[1];
    if (row->ids[side] == NO_ID) side = 1 - side;
    app_change_side(app, app->study->pair[side]);
    return (struct link){.kind = LINK_ZONE, .id = row->ids[side]};
}

/* Only one pane has a page for a call; in the others it stands for its subject. */
static struct link subject_of(const struct run *run, enum pane_id id, struct link link) {

    if (link.kind != LINK_CALL || id == PANE_ZONES) return link;
    const struct tally *call = calls_find(run, (enum lane_kind)link.index, link.id);
    return call ? link_to_range(call->longest.lane, call->longest.index) : NO_LINK;
}

void app_open(struct app *app, enum pane_id id, struct link link) {
    if (link.kind == LINK_FINDING && id != PANE_OVERVIEW)
        link = run_findings(app_run(app))->items[link.index].link;
    /* Those that are about many captures mean nothing to a pane of one. */
    if ((link.kind == LINK_RUN && id != PANE_COMPARE) ||
        ((link.kind == LINK_RANKS || link.kind == LINK_COST) && id != PANE_RANKS))
        link = NO_LINK;
    if (link.kind == LINK_RANK && id != PANE_RANKS && !app_show_rank(app, &link)) return;
    remember(app, id);
    if (link.kind == LINK_CHANGE && id != PANE_COMPARE) link = zone_of_change(app, link);
    link = subject_of(app_run(app), id, link);
    app->pane = id;
    const struct view view = app_view(app, id);
    if (app_pane(id)->open && app_pane_has_data(app, id, NULL)) app_pane(id)->open(&view, link);
}

/* Where a range leads. The pane is PANE_COUNT if there is nowhere to go. */
struct destination {
    enum pane_id pane;
    struct link link;
};

/* A call leads to its stack; without one, to the zone that made it, or to the samples taken during it. */
static struct destination destination_of_call(const struct run *run, struct link link) {
    const struct lane *lane = trace_lane(run->trace, link.id);
    const struct range_ref around =
        trace_innermost_at(run->trace, lane->track, lane->start_ns[link.index], run_hidden(run));
    const bool has_stack = lane->kind == LANE_CALLS ? run->trace->stacks.sample_counts[STACKS_CUDA] > 0
                                                    : lane_call_chain(lane, link.index) != NO_ID;
    if (!has_stack && around.lane != NO_ID)
        return (struct destination){PANE_ZONES, link_to_zone(trace_name_of(run->trace, around))};
    return (struct destination){has_stack || run->source == STACKS_PYTHON ? PANE_STACKS : PANE_COUNT, link};
}

/* From the timeline, a range leads to all of its kind; from anywhere else it leads to the timeline. */
static struct destination destination_of_range(const struct app *app, struct link link) {
    const struct lane *lane = trace_lane(app_run(app)->trace, link.id);
    const uint32_t name = lane->name[link.index];
    if (app->pane != PANE_TIMELINE) return (struct destination){PANE_TIMELINE, link};
    if (lane->kind == LANE_GPU) return (struct destination){PANE_GPU, {.kind = LINK_KERNEL, .id = name}};
    if (kind_is(lane->kind, KIND_API_CALL)) return destination_of_call(app_run(app), link);
    if (lane->kind == LANE_PYTHON || lane->kind == LANE_TRACED)
        return (struct destination){PANE_STACKS, link};
    return (struct destination){lane_is_measured(lane) ? PANE_ZONES : PANE_COUNT, link_to_zone(name)};
}

static void follow_range(struct app *app, struct link link) {
    const struct destination to = destination_of_range(app, link);
    const enum lane_kind kind = trace_lane(app_run(app)->trace, link.id)->kind;
    if (to.pane != PANE_COUNT)
        app_open(app, to.pane, to.link);
    else
        app_say(app, kind == LANE_CALLS ? "u goes to the work that this call launched."
                     : kind_is(kind, KIND_API_CALL)
                         ? "This call is in no zone, and its stack was not recorded."
                         : "This is in no statistic, so there is nothing more to show.");
}

bool app_can_follow(const struct app *app, struct link link) {
    return link.kind == LINK_RANGE ? destination_of_range(app, link).pane != PANE_COUNT
                                   : link.kind != LINK_NONE;
}

void app_choose_process(struct app *app, uint32_t pid) {
    struct query query = query_copy(app->study->query);
    query.pid = pid;
    pool_free(&query.threads);
    if (app_apply(app, query)) app_say(app, "Showing process %u. t chooses another.", pid);
}

void app_follow(struct app *app, struct link link) {
    switch (link.kind) {
    case LINK_FRAME:
    case LINK_FRAME_LENGTHS: app_open(app, PANE_FRAMES, link); break;
    case LINK_ZONE:
    case LINK_CALL:
    case LINK_MODULE: app_open(app, PANE_ZONES, link); break;
    case LINK_RANGE: follow_range(app, link); break;
    case LINK_TIME: app_open(app, PANE_TIMELINE, link); break;
    case LINK_STACKS: app_open(app, PANE_STACKS, link); break;
    case LINK_GPU:
    case LINK_KERNEL: app_open(app, PANE_GPU, link); break;
    case LINK_FINDING: app_open(app, PANE_OVERVIEW, link); break;
    case LINK_CAPTURE: app_open(app, PANE_CAPTURE, link); break;
    case LINK_CHANGE: app_open(app, link.id ? PANE_ZONES : PANE_COMPARE, link); break;
    case LINK_MARKER: app_open_picker(app, MODE_MARKER); break;
    case LINK_PROCESS: app_choose_process(app, link.id); break;
    case LINK_RANK: app_open(app, link.index == SIZE_MAX ? PANE_OVERVIEW : PANE_FRAMES, link); break;
    case LINK_RANKS:
    case LINK_COST: app_open(app, PANE_RANKS, link); break;
    case LINK_RUN: app_follow_run(app, link); break;
    case LINK_NONE: break;
    }
}

void view_follow(const struct view *view, struct link link) {
    app_follow(view->app, link);
}
