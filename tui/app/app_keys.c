/* What keys and clicks do: first the pane is asked, and what it leaves is done here. */
#include "tui/app/app.h"
#include "tui/app/keymap.h"

static bool ask_pane(struct app *app, enum action action) {
    const struct view view = app_view(app, app->pane);
    return app_pane_has_data(app, app->pane, NULL) && app_pane(app->pane)->act(&view, action);
}

struct link app_selection(struct app *app) {
    const struct view view = app_view(app, app->pane);
    return app_pane(app->pane)->selected && app_pane_has_data(app, app->pane, NULL)
               ? app_pane(app->pane)->selected(&view)
               : NO_LINK;
}

static bool check_frames(struct app *app) {
    for (size_t side = 0; side < app->study->run_count; side++) {
        if (run_frames(&app->study->runs[side])->count) continue;
        const struct trace *trace = app->study->runs[side].trace;
        if (trace_has(trace, HAS_EVENTS))
            app_say(app, "There are no frames, and so no phases. Press m to choose a marker.");
        else
            app_say(app, "A %s has no frames or phases to step through.", trace->capture.format->title);
        return false;
    }
    return true;
}

static bool is_empty(const struct frames *frames, enum phase phase) {
    switch (phase) {
    case PHASE_STARTUP: return span_length(frames->startup) <= 0;
    case PHASE_LOADING: return !frames->whole.loading;
    case PHASE_RUNTIME: return !frames->whole.runtime;
    case PHASE_SHUTDOWN: return span_length(frames->shutdown) <= 0;
    default: return false;
    }
}

static void change_phase(struct app *app, bool forwards) {
    if (!check_frames(app)) return;
    struct query query = query_copy(app->study->query);
    query.phase = app_run(app)->phase;
    do query.phase = (enum phase)((query.phase + (forwards ? 1 : PHASE_COUNT - 1)) % PHASE_COUNT);
    while (is_empty(run_frames(app_run(app)), query.phase));
    query_limit_all(&query, (struct limit){0});
    if (!app_apply(app, query) || app_run(app)->phase == PHASE_ALL) return;
    /* The frame and the timeline's view were in another phase. */
    app->frame = SIZE_MAX;
    const struct view view = app_view(app, PANE_TIMELINE);
    app_pane(PANE_TIMELINE)->change_run(&view, view.run);
}

/* A pane that does not show single frames hands over to the one that does. */
static void choose_frame(struct app *app, size_t frame) {
    const size_t before = app->frame;
    app->frame = frame;
    if (ask_pane(app, ACT_FRAME_CHOSEN)) return;
    app->frame = before;
    app_open(app, PANE_FRAMES, (struct link){.kind = LINK_FRAME, .index = frame});
}

static void step_frame(struct app *app, bool forwards) {
    const struct run *run = app_run(app);
    if (!run_frames(run)->count)
        check_frames(app);
    else if (app->frame >= run_frames(run)->count)
        choose_frame(app, MIN(run_frame_stats(run)->first, run_frames(run)->count - 1));
    else if (forwards ? app->frame + 1 < run_frames(run)->count : app->frame > 0)
        choose_frame(app, forwards ? app->frame + 1 : app->frame - 1);
    else
        app_say(app, in_words(run, "That is the %s frame."), forwards ? "last" : "first");
}

static void go_to(struct app *app, const char *text) {
    const struct run *run = app_run(app);
    const struct span events = run->trace->events_span;
    int64_t number = 0;
    if (run_frames(run)->count && units_parse_count(text, &number)) {
        const struct frames *frames = run_frames(run);
        const size_t frame = frames_numbered(frames, number), first = frames_number(frames, 0),
                     last = frames_number(frames, frames->count - 1);
        if (frame < frames->count)
            choose_frame(app, frame);
        else if ((size_t)number > first && (size_t)number < last)
            app_say(app, in_words(run, "Frame %s was not recorded."), text);
        else
            app_say(app, in_words(run, "There is no frame %s: they run from %zu to %zu."), text, first, last);
    } else if (!units_parse_time(text, &number)) {
        app_say(app, "Give %sa time with its unit, as in 1.5s or 2500ms.",
                run_frames(run)->count ? in_words(run, "a frame's number, or ") : "");
    } else if (number < MIN(events.start_ns, 0) || number > MAX(events.end_ns, run_duration_ns(run))) {
        app_say(app, "The capture ends at %s.", units_time(run_duration_ns(run)).text);
    } else if (app->pane == PANE_FRAMES && run_frames(run)->count) {
        choose_frame(app, frames_nearest(run_frames(run), number));
    } else {
        app_open(app, PANE_TIMELINE, (struct link){.kind = LINK_TIME, .id = NO_ID, .span = {number, number}});
    }
}

static void toggle_noise(struct app *app) {
    struct query query = query_copy(app->study->query);
    bool all_shown = true;
    for (size_t group = 0; group < noise_group_count(); group++)
        all_shown &= query.shown[group] || (group == NOISE_YOURS && !query_hides_own(&query));
    for (size_t group = 0; group < NOISE_GROUP_COUNT; group++) query.shown[group] = !all_shown;
    app_apply(app, query);
}

const char *app_zone_of(struct app *app, struct link link) {
    const struct run *run = app_run(app);
    const struct lane *lane = link.kind == LINK_RANGE ? trace_lane(run->trace, link.id) : NULL;
    return link.kind == LINK_ZONE           ? run_zone_name(run, link.id)
           : link.kind == LINK_CHANGE       ? study_comparison(app->study)->zones.items[link.index].name
           : lane && lane_names_zones(lane) ? run_zone_name(run, lane->name[link.index])
                                            : NULL;
}

static void hide_zone(struct app *app) {
    const char *name = app_zone_of(app, app_selection(app));
    if (!name) {
        app_say(app, "Select a zone first.");
        return;
    }
    struct query query = query_copy(app->study->query);
    pool_add_text(&query.dropped, name);
    query.shown[NOISE_YOURS] = false;
    if (app_apply(app, query)) app_say(app, "Hid %s. X brings it back.", short_name(name).text);
}

static void clear(struct app *app) {
    const struct query *current = app->study->query;
    *app->places[app->pane].filter = '\0';
    ask_pane(app, ACT_CLEAR);
    if (!current->limits.count) return;
    struct query query = query_copy(current);
    query_limit_all(&query, (struct limit){0});
    app_apply(app, query);
}

static void next_pane(struct app *app, bool forwards) {
    enum pane_id id = app->pane;
    do id = (enum pane_id)((id + (forwards ? 1 : PANE_COUNT - 1)) % PANE_COUNT);
    while (!app_has_tab(app, id));
    app->pane = id;
}

static void show_help(struct app *app) {
    sheet_view_free(&app->overlay);
    keymap_add_help(&app->overlay.sheet, app_run(app), app->pane, app_pane(app->pane)->name);
    app->overlay_place = (struct sheet_place){0};
    app->mode = MODE_HELP;
}

static void act(struct app *app, enum action action, int key) {
    char *filter = app->places[app->pane].filter;

    switch (action) {
    case ACT_QUIT: app->quit = true; break;
    case ACT_HELP: show_help(app); break;
    case ACT_PANE: app->pane = (enum pane_id)(key - '1'); break;
    case ACT_NEXT_PANE:
    case ACT_PREVIOUS_PANE: next_pane(app, action == ACT_NEXT_PANE); break;
    case ACT_NEXT_PHASE:
    case ACT_PREVIOUS_PHASE: change_phase(app, action == ACT_NEXT_PHASE); break;
    case ACT_NEXT_FRAME:
    case ACT_PREVIOUS_FRAME: step_frame(app, action == ACT_NEXT_FRAME); break;
    case ACT_NOISE: toggle_noise(app); break;
    case ACT_NOISE_GROUPS: app_open_picker(app, MODE_NOISE); break;
    case ACT_MARKER: app_open_picker(app, MODE_MARKER); break;
    case ACT_THREADS: app_open_picker(app, MODE_THREADS); break;
    case ACT_WRITE_PICTURE: app_write_picture(app); break;
    case ACT_WRITE_DATA: app_write_data(app); break;
    case ACT_COMMAND: dialog_show_command(app); break;
    case ACT_SAVE_SETTINGS: dialog_ask_to_save(app); break;
    case ACT_HIDE_ZONE: hide_zone(app); break;
    case ACT_WHAT_IF: app_ask_what_if(app, app_selection(app)); break;
    case ACT_OPEN: app_follow(app, app_selection(app)); break;
    case ACT_TIMELINE: app_open(app, PANE_TIMELINE, app_selection(app)); break;
    case ACT_STACKS: app_open(app, PANE_STACKS, app_selection(app)); break;
    case ACT_OTHER_RUN:
        if (app->study->run_count > 1)
            app_change_side(app, app->study->pair[app->side == app->study->pair[0]]);
        else
            app_say(app, "Only one file is open. To compare: nvtop-report BEFORE AFTER");
        break;
    case ACT_BACK:
        if (!app_go_back(app)) *filter = '\0';
        break;
    case ACT_FILTER:
    case ACT_GO_TO:
        app->mode = action == ACT_FILTER ? MODE_FILTER : MODE_GO_TO;
        app->unfiltered = app->places[app->pane];
        *app->typed = '\0';
        if (action == ACT_FILTER) *filter = '\0';
        break;
    case ACT_NEXT_MATCH:
    case ACT_PREVIOUS_MATCH:
        if (*filter)
            app_say(app, "Nothing matches \"%s\".", filter);
        else
            app_say(app, "Press / to search.");
        break;
    default: break;
    }
}

static void press_in_prompt(struct app *app, int key) {
    char *filter = app->places[app->pane].filter;
    const bool filters = app->mode == MODE_FILTER;
    if (prompt_edit(filters ? filter : app->typed, key)) return;
    if (key != PRESS_ENTER && key != PRESS_ESCAPE) {
        if (filters && (key == PRESS_UP || key == PRESS_DOWN)) ask_pane(app, keymap_action(app->pane, key));
        return;
    }
    app->mode = MODE_BROWSING;
    if (filters && key == PRESS_ESCAPE)
        app->places[app->pane] = app->unfiltered;
    else if (filters && *filter && !ask_pane(app, ACT_FILTERED))
        app_say(app, "Nothing matches \"%s\".", filter);
    else if (!filters && key == PRESS_ENTER && *app->typed)
        go_to(app, app->typed);
}

static void begin_input(struct app *app) {
    free(app->message);
    app->message = NULL;
    app_forget_cancelled(app);
}

void app_press(struct app *app, int key) {
    const enum action action = keymap_action(app->pane, key);
    begin_input(app);
    switch (app->mode) {
    case MODE_BROWSING:
        if (action == ACT_CLEAR)
            clear(app);
        else if (action != ACT_NONE && (action == ACT_QUIT || action == ACT_PANE || !ask_pane(app, action)))
            act(app, action, key);
        break;
    case MODE_FILTER:
    case MODE_GO_TO: press_in_prompt(app, key); break;
    case MODE_HELP:
        if (!sheet_view_act(&app->overlay, &app->overlay_place, key == ' ' ? ACT_PAGE_DOWN : action, NULL))
            app->mode = MODE_BROWSING;
        break;
    case MODE_WHAT_IF: app_press_in_what_if(app, action); break;
    case MODE_DIALOG: dialog_press(app, key, action); break;
    case MODE_MARKER:
    case MODE_THREADS:
    case MODE_NOISE: app_press_in_picker(app, key, action); break;
    }
}

/* A click on a row selects it, and a second click opens it. */
void app_click(struct app *app, const struct grid *grid, int x, int y) {
    begin_input(app);
    for (size_t i = grid->hotspots.count; i-- > 0;) {
        const struct hotspot *spot = &grid->hotspots.items[i];
        if (y != spot->y || x < spot->x || x >= spot->x + spot->width) continue;
        if (spot->target && *spot->target != spot->value)
            *spot->target = spot->value;
        else
            app_press(app, spot->target ? PRESS_ENTER : spot->key);
        return;
    }
    struct view view = app_view(app, app->pane);
    view.click_x = x;
    view.click_y = y;
    if (app->mode == MODE_BROWSING && app_pane_has_data(app, app->pane, NULL))
        app_pane(app->pane)->act(&view, ACT_CLICK);
}
