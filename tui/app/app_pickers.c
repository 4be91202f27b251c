/* The pickers for the marker, the threads and the noise. */
#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/zones/zone_stats.h"
#include "tui/app/app.h"

enum pick_kind {
    PICK_DEFAULT,
    PICK_NO_MARKER,
    PICK_ZONE,
    PICK_PROCESS,
    PICK_THREAD,
    PICK_GROUP,
    PICK_DROPPED
};

enum { MOST_MARKERS = 20000 };

static void add_marker(struct app *app, const char *name, size_t count, int64_t total_ns, const char *where) {
    const struct marker *marker = &app_run(app)->marker;
    const bool is_used = marker->zones.count && !strcmp(marker->name, name);
    if (is_used) app->picker.cursor.row = app->picker.picks.count;
    char *note = string_printf("%9s × %s%s%s", units_count(count).text,
                               units_time(mean_of(total_ns, (int64_t)count)).text,
                               is_used ? ", the marker" : "", is_used ? "" : where);
    picker_add(&app->picker, (struct pick){memory_string(name), note, PICK_PLAIN, PICK_ZONE, 0});
}

/* The likely loops of every process. */
static void list_candidates(struct app *app, struct pool *listed,
                            struct candidates (*find)(const struct marker_request *request)) {
    const struct trace *trace = app_run(app)->trace;
    struct candidates candidates =
        find(&(struct marker_request){.trace = trace, .pid = NO_ID, .task = app->task});
    for (size_t i = 0; i < candidates.count; i++) {
        const struct candidate *candidate = &candidates.items[i];
        const struct track *track = &trace->tracks.items[candidate->track];
        if (pool_find_text(listed, candidate->name) != NO_ID) continue;
        pool_add_text(listed, candidate->name);
        char *where = trace->processes.count > 1
                          ? string_printf(", process %u", track->process->pid)
                          : string_printf(track->thread.is_main ? "%.0s" : ", %s", track->name);
        add_marker(app, candidate->name, candidate->count, candidate->total_ns, where);
        free(where);
    }
    candidates_free(&candidates);
}

static void list_other_zones(struct app *app, const struct pool *listed) {
    const struct run *run = app_run(app);
    bool *every_track =
        memset(memory_alloc(run->trace->tracks.count, sizeof(bool)), true, run->trace->tracks.count);
    struct scope whole = {.tracks = every_track};
    scope_add(&whole, ALL_TIME);
    struct stats *collected = !trace_has(run->trace, HAS_EVENTS)
                                  ? NULL
                                  : stats_collect(&(struct stats_request){run->trace, &whole, false, NULL,
                                                                          run_zone_count(run), NO_ID},
                                                  app->task);
    const struct stats *zones = collected ? collected : run_zones(run);
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!zones[zone].count || pool_find_text(listed, run_zone_name(run, zone)) != NO_ID) continue;
        const bool likely = zones[zone].count > 1 && marker_is_eligible(run_zone_name(run, zone));
        ARRAY_PUSH(order, (struct keyed){
                              key_falling(zones[zone].total_ns - (likely ? 0 : 2 * LIMIT_TOTAL_NS)), zone});
    }
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < MIN(order.count, (size_t)MOST_MARKERS); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        add_marker(app, run_zone_name(run, zone), (size_t)zones[zone].count, zones[zone].total_ns, "");
    }
    free(order.items);
    free(collected);
    free(every_track);
    scope_free(&whole);
}

static void list_markers(struct app *app) {
    const struct query *query = app->study->query;
    const struct marker *marker = &app_run(app)->marker;
    const char *reason = marker->reason ? marker->reason : "in use: it finds no loop";
    struct pool listed = {0};
    task_stage(app->task, "Looking for markers", 0, 1);
    picker_add(&app->picker, (struct pick){memory_string("(choose automatically)"),
                                           memory_string(query->marker || query->no_marker ? "" : reason),
                                           PICK_PLAIN, PICK_DEFAULT, 0});
    picker_add(&app->picker,
               (struct pick){memory_string("(no loop)"), memory_string(query->no_marker ? "in use" : ""),
                             PICK_PLAIN, PICK_NO_MARKER, 0});
    if (!marker->name) app->picker.cursor.row = app->picker.picks.count;
    list_candidates(app, &listed, frame_sets_find);
    list_candidates(app, &listed, candidates_find);
    list_other_zones(app, &listed);
    pool_free(&listed);
}

static void list_threads(struct app *app) {
    const struct run *run = app_run(app);
    const struct trace *trace = run->trace;
    picker_add(&app->picker,
               (struct pick){memory_string("(all threads)"), memory_string(""), PICK_PLAIN, PICK_DEFAULT, 0});
    for (uint32_t id = 0; id < trace->tracks.count && !trace->tracks.items[id].is_stream; id++) {
        const struct track *track = &trace->tracks.items[id];
        if (trace->processes.count > 1 && (!id || track[-1].process->pid != track->process->pid)) {
            const struct process *process = track->process;
            picker_add(
                &app->picker,
                (struct pick){
                    string_printf("process %u %s", track->process->pid, process->name ? process->name : ""),
                    memory_string(track->process->pid == run_frames(run)->pid ? "shown" : ""), PICK_PLAIN,
                    PICK_PROCESS, track->process->pid});
        }
        if (run_hides_track(run, id)) continue;
        size_t ranges = 0;
        for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++)
            ranges += lane_is_measured(trace_lane(trace, lane)) ? trace_lane(trace, lane)->count : 0;
        picker_add(&app->picker, (struct pick){memory_string(track->name),
                                               string_printf("tid %u, %s", track->thread.tid,
                                                             units_counted(ranges, "range").text),
                                               run_tracks(run)[id] ? PICK_ON : PICK_OFF, PICK_THREAD, id});
    }
}

static void list_noise(struct app *app) {
    const struct run *run = app_run(app);
    const struct query *query = app->study->query;
    size_t counts[NOISE_NONE + 1] = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        counts[run_noise(run)[zone]] += run_zones(run)[zone].count > 0;
    for (enum noise_group group = NOISE_IDLE; group < noise_group_count(); group++) {
        char *members = noise_group_members(group);
        picker_add(
            &app->picker,
            (struct pick){
                string_printf("%-9s %s", noise_group_name(group), units_counted(counts[group], "zone").text),
                string_printf("%s%s", members, group == NOISE_YOURS ? ", and zones hidden with d" : ""),
                query->shown[group] ? PICK_OFF : PICK_ON, PICK_GROUP, group});
        free(members);
    }
    for (uint32_t id = 0; id < pool_count(&query->dropped); id++)
        picker_add(&app->picker, (struct pick){string_printf("  %s", pool_text(&query->dropped, id)),
                                               memory_string("hidden with d"), PICK_ON, PICK_DROPPED, id});
}

static void fill_picker(struct app *app) {
    struct picker *picker = &app->picker;
    picker_empty(picker);
    picker->title = app->mode == MODE_MARKER    ? "Which zone is one frame or step?"
                    : app->mode == MODE_THREADS ? "Process and threads"
                                                : "Hidden as noise";
    picker->footer = app->mode == MODE_MARKER    ? "Enter choose   / filter   Esc close"
                     : app->mode == MODE_THREADS ? "Enter only this   Space on or off   / filter   Esc close"
                                                 : "Space hide or show   Esc close";
    (app->mode == MODE_MARKER ? list_markers : app->mode == MODE_THREADS ? list_threads : list_noise)(app);
    picker->cursor.row = MIN(picker->cursor.row, picker->rows.count - (picker->rows.count > 0));
}

void app_open_picker(struct app *app, enum app_mode mode) {
    const char *capture_file = app_run(app)->trace->capture.summary_of;
    if (capture_file && mode != MODE_NOISE) {
        app_say(app, "That choice needs the capture, %s.", capture_file);
        return;
    }
    picker_empty(&app->picker);
    app->picker = (struct picker){0};
    app->mode = mode;
    fill_picker(app);
}

/* By name where that is unique, since a name means the same thread in the other run, and a tid does not. */
static void add_thread(struct query *query, const struct trace *trace, const struct track *track) {
    bool by_name = !strpbrk(track->name, "*?[");
    for (const struct track *other = trace->tracks.items; by_name && other < ARRAY_END(trace->tracks);
         other++)
        by_name = other == track || strcmp(other->name, track->name) != 0;
    char *word = by_name ? memory_string(track->name) : string_printf("%u", track->thread.tid);
    pool_add_text(&query->threads, word);
    free(word);
}

static void pick_thread(struct query *query, const struct run *run, uint32_t picked, bool toggles) {
    const struct trace *trace = run->trace;
    const uint32_t pid = trace->tracks.items[picked].process->pid;
    const bool changes_process = run_frames(run)->pid != NO_ID && pid != run_frames(run)->pid;
    if (changes_process) query->pid = pid;
    bool all = true;
    for (uint32_t id = 0; id < trace->tracks.count && !trace->tracks.items[id].is_stream; id++) {
        const bool on = toggles && !changes_process ? run_tracks(run)[id] != (id == picked) : id == picked;
        if (on) add_thread(query, trace, &trace->tracks.items[id]);
        all &= on || (run_frames(run)->pid != NO_ID && trace->tracks.items[id].process->pid != pid);
    }
    if (all) pool_free(&query->threads);
}

static void undrop(struct query *query, uint32_t dropped) {
    struct pool kept = {0};
    for (uint32_t id = 0; id < pool_count(&query->dropped); id++)
        if (id != dropped) pool_add_text(&kept, pool_text(&query->dropped, id));
    pool_free(&query->dropped);
    query->dropped = kept;
}

static bool process_has_marker(const struct app *app, const char *name) {
    struct marker marker = marker_named(&(struct marker_request){.trace = app_run(app)->trace,
                                                                 .pid = app_run(app)->chosen_pid,
                                                                 .task = app->task},
                                        name);
    const bool found = marker.name != NULL;
    marker_free(&marker);
    return found;
}

static struct query query_with(const struct app *app, const struct pick *pick, bool toggles) {
    struct query query = query_copy(app->study->query);
    if (app->mode == MODE_NOISE) {
        if (pick->kind == PICK_GROUP)
            query.shown[pick->id] = !query.shown[pick->id];
        else
            undrop(&query, pick->id);
        return query;
    }
    if (app->mode == MODE_MARKER) {
        query_set_marker(&query, pick->kind == PICK_ZONE ? pick->label : NULL);
        query.no_marker = pick->kind == PICK_NO_MARKER;
        /* The zone may be of another process than the one that was chosen. */
        if (pick->kind == PICK_ZONE && !process_has_marker(app, pick->label)) {
            query.pid = NO_ID;
            pool_free(&query.threads);
        }
    } else {
        pool_free(&query.threads);
        if (pick->kind == PICK_THREAD)
            pick_thread(&query, app_run(app), pick->id, toggles);
        else
            query.pid = pick->kind == PICK_PROCESS ? pick->id : NO_ID;
        if (query.pid == app->study->query->pid) return query;
    }
    /* Other frames make the old phase and the old frame numbers meaningless. */
    query.phase = PHASE_DEFAULT;
    for (size_t side = 0; side < query.limits.count; side++)
        if (query.limits.items[side].kind == LIMIT_FRAMES) query.limits.items[side] = (struct limit){0};
    return query;
}

void app_press_in_picker(struct app *app, int key, enum action action) {
    const bool is_own_key = !app->picker.typing && app->mode == MODE_NOISE && action == ACT_NOISE_GROUPS;
    const enum picker_result result = is_own_key ? PICKER_CLOSED : picker_press(&app->picker, key, action);
    if (result == PICKER_STAYS) return;
    if (result != PICKER_CLOSED)
        app_apply(app, query_with(app, picker_current(&app->picker), result == PICKER_TOGGLED));
    if (result != PICKER_CLOSED &&
        (app->mode == MODE_NOISE || (result == PICKER_TOGGLED && app->mode == MODE_THREADS))) {
        fill_picker(app);
    } else {
        picker_empty(&app->picker);
        app->mode = MODE_BROWSING;
    }
}
