#include "core/analysis/session.h"

#include <string.h>

#include "core/analysis/frames/causes.h"
#include "core/analysis/zones/noise.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/summary.h"

enum { MOST_LISTED = 12 };

/* The runs that are being built, and why. */
struct building {
    struct run *runs;
    size_t count;
    const struct query *query;
    struct job *job;
    struct error *error;
};

void session_init(struct session *session, const struct trace *traces, size_t count) {
    *session = (struct session){.run_count = count, .query = QUERY_DEFAULT, .threshold_percent = 5};
    for (size_t i = 0; i < count; i++) session->runs[i].trace = &traces[i];
}

/* Pids differ from run to run, so the other run uses the process in the same place. */
static bool choose_pids(const struct building *building, uint32_t pids[MAX_RUNS]) {
    size_t place = SIZE_MAX;
    for (size_t i = 0; i < building->count; i++) {
        const struct trace *trace = building->runs[i].trace;
        const struct process *process = trace_find_process(trace, building->query->pid);
        pids[i] = process ? process->pid : NO_ID;
        if (process) place = (size_t)(process - trace->processes.items);
    }
    for (size_t i = 0; building->query->pid != NO_ID && i < building->count; i++) {
        const struct trace *trace = building->runs[i].trace;
        if (pids[i] == NO_ID && place < trace->processes.count) pids[i] = trace->processes.items[place].pid;
        if (pids[i] != NO_ID) continue;
        struct buffer list = {0};
        for (size_t at = 0; at < MIN(trace->processes.count, (size_t)MOST_LISTED); at++)
            buffer_printf(&list, "%s%u", at ? ", " : "", trace->processes.items[at].pid);
        error_set(building->error, "%s: it has no process %u. %s%s", trace->capture.file,
                  building->query->pid, list.text ? "Give --pid one of: " : "Leave --pid out",
                  buffer_text(&list));
        free(list.text);
        return false;
    }
    return true;
}

static bool choose_markers(const struct building *building, const uint32_t pids[MAX_RUNS]) {
    struct run *runs = building->runs;
    const char *pattern = building->query->marker;
    for (size_t i = 0; i < building->count; i++)
        marker_choose(&runs[i].marker, runs[i].trace, pattern, pids[i], building->job);
    for (size_t i = 0; building->count == MAX_RUNS && !pattern && i < MAX_RUNS; i++) {
        struct marker *own = &runs[i].marker, *other = &runs[1 - i].marker, shared;
        if (!own->name || (other->name && !strcmp(own->name, other->name))) continue;
        marker_choose(&shared, runs[1 - i].trace, own->name, pids[1 - i], building->job);
        shared.origin = own->origin;
        if (!shared.name) continue;
        marker_free(other);
        *other = shared;
    }
    if (!pattern || runs[0].marker.name || runs[building->count - 1].marker.name) return true;
    struct buffer nearest = {0};
    marker_list_nearest(runs[0].trace, pattern, &nearest);
    error_set(building->error, "%s: no zone with a finished range matches the marker \"%.200s\". %s%s",
              runs[0].trace->capture.file, pattern,
              nearest.text ? "The nearest names are:" : "It has no ranges; leave --marker out",
              buffer_text(&nearest));
    free(nearest.text);
    return false;
}

static bool thread_matches(const struct track *track, const char *pattern) {
    int64_t tid = 0;
    return !track->is_stream && (text_matches(track->name, pattern) ||
                                 (units_parse_count(pattern, &tid) && tid == track->thread.tid));
}

/* Frames may pick a process for the threads; streams follow only a process that the user chose. */
static void choose_tracks(struct run *run, const struct pool *patterns, uint32_t chosen_pid) {
    const struct trace *trace = run->trace;
    run->tracks = memory_alloc(trace->tracks.count, sizeof *run->tracks);
    for (size_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        const uint32_t pid = track->is_stream ? chosen_pid : run->frames.pid;
        bool named = track->is_stream || !pool_count(patterns);
        for (uint32_t i = 0; !named && i < pool_count(patterns); i++)
            named = thread_matches(track, pool_text(patterns, i));
        run->tracks[id] = named && (pid == NO_ID || track->process->pid == pid ||
                                    (track->is_stream && !track->process->pid));
    }
}

static bool check_thread(const struct building *building, const char *pattern) {
    for (const struct run *run = building->runs; run < building->runs + building->count; run++)
        for (size_t id = 0; id < run->trace->tracks.count; id++)
            if (run->tracks[id] && thread_matches(&run->trace->tracks.items[id], pattern)) return true;
    const struct run *run = building->runs;
    struct buffer list = {0};
    for (size_t id = 0, listed = 0; id < run->trace->tracks.count && listed < MOST_LISTED; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (track->is_stream || (run->frames.pid != NO_ID && track->process->pid != run->frames.pid))
            continue;
        buffer_printf(&list, "\n  %u  ", track->thread.tid);
        text_add_fitted(&list, track->name, 60);
        listed++;
    }
    error_set(building->error, "%s: no thread%s matches \"%.200s\". %s%s", run->trace->capture.file,
              run->frames.pid == NO_ID ? "" : " of the process in scope (see --pid)", pattern,
              list.text ? "Give --thread a tid or a name, such as:"
                        : "It records no threads; leave --thread out",
              buffer_text(&list));
    free(list.text);
    return false;
}

static bool build_frames(const struct building *building) {
    const struct query *query = building->query;
    uint32_t pids[MAX_RUNS] = {NO_ID, NO_ID};
    job_stage(building->job, "Finding frames", 0, 0.2);
    if (!choose_pids(building, pids) || !choose_markers(building, pids)) return false;
    for (size_t i = 0; i < building->count; i++) {
        struct run *run = &building->runs[i];
        frames_build(&run->frames, run->trace, &run->marker, pids[i], query->spike_factor);
        choose_tracks(run, &query->threads, pids[i]);
        run->usual_self_ns = causes_find_usual(run);
        gpu_activity_build(&run->activity, run->trace, run->tracks);
    }
    for (uint32_t i = 0; i < pool_count(&query->threads); i++)
        if (!check_thread(building, pool_text(&query->threads, i))) return false;
    return true;
}

static bool check_scope(const struct run *run, struct error *error) {
    const char *file = run->trace->capture.file;
    const bool needs_frames = run->phase != PHASE_ALL || run->limit.kind == LIMIT_FRAMES;
    if (!trace_has(run->trace, HAS_EVENTS) && (needs_frames || run->limit.kind != LIMIT_NONE))
        return error_set(
            error, "%s: a %s has no phases, frames or times to choose from. Export its events instead:\n  %s",
            file, run->trace->capture.format->title, run->trace->capture.format->events_command);
    if (needs_frames && !run->frames.count)
        return error_set(error,
                         "%s: no frames were found, so there is no %s. Name the zone that is one frame with "
                         "--marker, or use --range",
                         file, run->phase == PHASE_ALL ? "frame to choose" : "such phase");
    if (run->limit.kind == LIMIT_FRAMES && run->limit.first_frame >= run->frames.count)
        return error_set(error, "%s: there is no frame %zu. Choose from 1 to %zu", file,
                         run->limit.first_frame + 1, run->frames.count);
    const struct span events = run->trace->events_span;
    if (run->limit.kind == LIMIT_TIME &&
        (run->limit.span.start_ns > events.end_ns || run->limit.span.end_ns <= events.start_ns))
        return error_set(error, "%s: nothing was recorded in that range. Choose one between %s and %s", file,
                         units_moment(events.start_ns, NS_PER_MS).text,
                         units_moment(events.end_ns, NS_PER_MS).text);
    return true;
}

static void take_summary(struct run *run) {
    run->zones = memory_zeroed(run_zone_count(run), sizeof *run->zones);
    for (size_t zone = 0; zone < run->trace->summary.count; zone++) {
        const struct zone_summary *row = &run->trace->summary.items[zone];
        run->zones[zone] = (struct stats){.count = row->count,
                                          .total_ns = row->total_ns,
                                          .min_ns = row->min_ns,
                                          .max_ns = row->max_ns,
                                          .stddev_ns = row->stddev_ns};
    }
    struct zone_summary frame = {0};
    for (size_t i = 0; i < run->marker.zones.count; i++)
        zone_summary_merge(&frame, &run->trace->summary.items[run->marker.zones.items[i]]);
    run->frames_in_scope = (size_t)frame.count;
    run->frame_stats = (struct frame_stats){.end = (size_t)frame.count,
                                            .runtime = (size_t)frame.count,
                                            .runtime_ns = frame.total_ns,
                                            .mean_ns = mean_of(frame.total_ns, frame.count),
                                            .min_ns = frame.min_ns,
                                            .max_ns = frame.max_ns,
                                            .stddev_ns = frame.stddev_ns};
}

static struct stats *zones_in(const struct run *run, const struct scope *scope, struct job *job) {
    return stats_collect(&(struct stats_request){.trace = run->trace,
                                                 .scope = scope,
                                                 .row_count = run_zone_count(run),
                                                 .lead_track = run->frames.track},
                         job);
}

static bool measure_scope(struct run *run, struct job *job) {
    run->scope.tracks = run->tracks;
    frames_phase_scope(&run->frames, run->phase, &run->limit, &run->scope);
    run->scope_ns = scope_length_ns(&run->scope, run->trace->events_span);
    if (!trace_has(run->trace, HAS_EVENTS)) {
        take_summary(run);
        return true;
    }
    run->frame_stats =
        run->limit.kind == LIMIT_NONE ? run->frames.whole : frames_describe(&run->frames, &run->limit);
    run->frame_lengths_ns = frames_sorted_lengths(&run->frames, &run->frame_stats);
    run->frames_in_scope = scope_count_times(&run->scope, run->frames.start_ns, run->frames.count);
    run->zones = zones_in(run, &run->scope, job);
    return run->zones && gpu_summary_build(&run->gpu, run, job);
}

/* An end that the user left out is the capture's. */
static struct limit close_limit(const struct run *run, struct limit limit) {
    if (limit.span.end_ns >= LIMIT_TIME_NS)
        limit.span.end_ns = MAX(run->trace->events_span.end_ns + 1, run_duration_ns(run));
    return limit;
}

static bool build_scopes(const struct building *building) {
    const struct query *query = building->query;
    bool all_have_frames = true, any_gaps = false;
    for (size_t i = 0; i < building->count; i++) all_have_frames &= building->runs[i].frames.count > 0;
    job_stage(building->job, "Adding up zones", 0.2, 0.9);
    for (size_t i = 0; i < building->count; i++) {
        struct run *run = &building->runs[i];
        run->limit = close_limit(run, query->limits[i]);
        run->phase = query->phase != PHASE_DEFAULT                      ? query->phase
                     : all_have_frames && run->limit.kind == LIMIT_NONE ? PHASE_RUNTIME
                                                                        : PHASE_ALL;
        if (!check_scope(run, building->error) || !measure_scope(run, building->job)) return false;
        any_gaps |= frame_stats_has_gaps(&run->frame_stats);
    }
    for (struct run *run = building->runs; any_gaps && run < building->runs + building->count; run++) {
        struct scope gaps = {.tracks = run->tracks};
        if (run->frames.count) frames_gap_scope(&run->frames, &run->frame_stats, &gaps);
        run->gap_zones = zones_in(run, &gaps, building->job);
        scope_free(&gaps);
    }
    return !building->job->cancelled;
}

static bool choose_source(const struct building *building, struct run *run) {
    const enum stack_source wanted = building->query->source;
    for (run->source = STACKS_PYTHON; run->source < STACK_SOURCE_COUNT; run->source++)
        if (run->trace->stacks.sample_counts[run->source] &&
            (wanted == STACK_SOURCE_COUNT || wanted == run->source))
            return true;
    const struct stacks *other =
        &building->runs[building->count - 1 - (size_t)(run - building->runs)].trace->stacks;
    return wanted == STACK_SOURCE_COUNT || other->sample_counts[wanted] ||
           error_set(building->error, "%s: it has no %s stacks. To record them:\n  %s",
                     run->trace->capture.file, stack_source_name(wanted), profile_recording_command(wanted));
}

static bool build_views(const struct building *building) {
    const struct query *query = building->query;
    job_stage(building->job, "Looking for causes", 0.9, 1);
    for (struct run *run = building->runs; run < building->runs + building->count; run++) {
        run->noise = noise_classify(run->trace, query);
        run->hidden = memory_alloc(run_zone_count(run), sizeof *run->hidden);
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
            run->hidden[zone] = run->noise[zone] != NOISE_NONE && !query->shown[run->noise[zone]];
            run->hidden_in_scope += run->hidden[zone] && run->zones[zone].count;
        }
        run->shows_idle = query->shown[NOISE_IDLE];
        if (!choose_source(building, run)) return false;
        profile_build(&run->profile, run,
                      &(struct profile_filter){
                          .source = run->source, .scope = &run->scope, .zone = NO_ID, .track = NO_ID});
        findings_build(&run->findings, run);
        notices_build(&run->notices, run);
    }
    return job_continues(building->job);
}

bool session_apply(struct session *session, const struct query *query, struct job *job, struct error *error) {
    const enum change change = session->generation ? query_change(&session->query, query) : CHANGE_FRAMES;
    struct run runs[MAX_RUNS];
    for (size_t i = 0; i < MAX_RUNS; i++) {
        runs[i] = session->runs[i];
        run_forget(&runs[i], change);
    }
    const struct building building = {runs, session->run_count, query, job, error};
    const bool ok = (change > CHANGE_FRAMES || build_frames(&building)) &&
                    (change > CHANGE_SCOPE || build_scopes(&building)) && build_views(&building);
    for (size_t i = 0; i < session->run_count; i++) run_release(ok ? &session->runs[i] : &runs[i], change);
    if (!ok) return false;
    memcpy(session->runs, runs, sizeof runs);
    const struct query kept = query_copy(query);
    query_free(&session->query);
    session->query = kept;
    session->generation++;
    comparison_free(&session->comparison);
    if (session->run_count == MAX_RUNS)
        comparison_build(&session->comparison, session->runs, session->threshold_percent);
    return true;
}

void session_free(struct session *session) {
    comparison_free(&session->comparison);
    for (size_t i = 0; i < session->run_count; i++) run_release(&session->runs[i], CHANGE_FRAMES);
    query_free(&session->query);
}
