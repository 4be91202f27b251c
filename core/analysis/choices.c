#include "core/analysis/choices.h"

#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/lender.h"
#include "core/analysis/stacks/profile.h"
#include "core/base/text.h"

enum { MOST_LISTED = 12 };

static bool has_ranges(const struct trace *trace, const struct process *process) {
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++)
        if (lane_is_measured(lane) && trace_track_of(trace, lane)->process == process) return true;
    return false;
}

/* Pids differ from run to run, and helpers come and go. So this is the process of another run that has the
 * same place among those with ranges, or among those without. NO_ID if there is none. */
static uint32_t find_counterpart(const struct trace *from, const struct process *process,
                                 const struct trace *to) {
    const bool ranges = has_ranges(from, process);
    size_t earlier = 0;
    for (const struct process *other = from->processes.items; other < process; other++)
        earlier += has_ranges(from, other) == ranges;
    for (const struct process *other = to->processes.items; other < ARRAY_END(to->processes); other++)
        if ((!from->lanes.count || has_ranges(to, other) == ranges) && !earlier--) return other->pid;
    return NO_ID;
}

static bool choose_pids(const struct new_runs *fresh) {
    const struct trace *named_in = NULL;
    for (size_t i = 0; i < fresh->count; i++) {
        const struct trace *trace = fresh->runs[i].trace;
        const struct process *process = trace_find_process(trace, fresh->query->pid);
        const struct fixed_choices *fixed = fixed_choices_of(&fresh->runs[i]);
        fresh->runs[i].chosen_pid = fixed ? fixed->pid : process ? process->pid : NO_ID;
        if (process) named_in = trace;
    }
    for (size_t i = 0; fresh->query->pid != NO_ID && i < fresh->count; i++) {
        const struct trace *trace = fresh->runs[i].trace;
        if (fixed_choices_of(&fresh->runs[i])) continue;
        if (fresh->runs[i].chosen_pid == NO_ID && named_in)
            fresh->runs[i].chosen_pid =
                find_counterpart(named_in, trace_find_process(named_in, fresh->query->pid), trace);
        if (fresh->runs[i].chosen_pid != NO_ID) continue;
        struct buffer list = {0};
        for (size_t at = 0; at < MIN(trace->processes.count, (size_t)MOST_LISTED); at++)
            buffer_printf(&list, "%s%u", at ? ", " : "", trace->processes.items[at].pid);
        error_set(fresh->error, "%s: it has no process %u. %s%s", trace->capture.file, fresh->query->pid,
                  list.text ? "Give --pid one of: " : "Leave --pid out", buffer_text(&list));
        free(list.text);
        return false;
    }
    return true;
}

/* The caller frees the windows. */
static struct marker_request request_for(const struct new_runs *fresh, const struct run *run,
                                         struct scope *windows) {
    if (windows) *windows = windows_find(run->trace, fresh->query);
    return (struct marker_request){run->trace, run->chosen_pid, fresh->task, windows,
                                   fresh->query->frame_model == FRAME_MODEL_KIT};
}

/* Kit's frame may fill the turns of one run and not of another, yet both must be measured by one frame model:
 * a summary's, which is fixed, or else the loop's. */
static enum marker_source shared_source(const struct new_runs *fresh, const char *name) {
    enum marker_source source = known_name_find(KIT_MARKERS, name) ? MARKER_FRAMEWORK : MARKER_RANGE;
    for (const struct run *run = fresh->runs; run < fresh->runs + fresh->count; run++) {
        if (!run->marker.name || strcmp(run->marker.name, name) != 0 || !known_name_find(KIT_MARKERS, name))
            continue;
        if (fixed_choices_of(run))
            return run->marker.source == MARKER_RANGE ? MARKER_RANGE : MARKER_FRAMEWORK;
        if (run->marker.source == MARKER_RANGE) source = MARKER_RANGE;
    }
    return source;
}

/* Gives every run the marker of this name, if all have it. */
static bool share_marker(const struct new_runs *fresh, const char *name) {
    struct marker *markers = memory_zeroed(fresh->count, sizeof *markers);
    const enum marker_source source = shared_source(fresh, name);
    bool shared = true;
    for (size_t i = 0; shared && i < fresh->count; i++) {
        const struct marker_request request = request_for(fresh, &fresh->runs[i], NULL);
        const struct marker *own = &fresh->runs[i].marker;
        const bool is_own = own->name && own->zones.count && !strcmp(own->name, name);
        markers[i] = is_own                              ? marker_copy(own)
                     : fixed_choices_of(&fresh->runs[i]) ? (struct marker){0}
                                                         : marker_named(&request, name);
        shared = markers[i].name != NULL;
        if (is_own && (fixed_choices_of(&fresh->runs[i]) || own->source == source ||
                       !known_name_find(KIT_MARKERS, name)))
            continue;
        markers[i].source = source;
        free(markers[i].reason);
        markers[i].reason = memory_string("it is the best loop that the runs share");
    }
    for (size_t i = 0; i < fresh->count; i++) {
        marker_free(shared ? &fresh->runs[i].marker : &markers[i]);
        if (shared) fresh->runs[i].marker = markers[i];
    }
    free(markers);
    return shared;
}

static bool markers_agree(const struct new_runs *fresh) {
    const struct marker *first = &fresh->runs[0].marker;
    for (size_t i = 1; i < fresh->count; i++) {
        const struct marker *other = &fresh->runs[i].marker;
        if (!first->name != !other->name ||
            (first->name && (strcmp(first->name, other->name) != 0 || first->source != other->source)))
            return false;
    }
    return true;
}

/* A zone that comes once in each turn of the best loop measures the same loop. */
static bool could_stand_in(const struct candidate *candidate, const struct candidate *best) {
    return candidate->track == best->track && candidate->count <= best->count + 1 &&
           candidate->count + 1 >= best->count;
}

/* Each run's own choice is tried first, and then its runners-up. Runs that share none keep their own. */
static void agree_on_marker(const struct new_runs *fresh) {
    bool agreed = markers_agree(fresh);
    for (size_t i = 0; !agreed && i < fresh->count; i++) {
        char *name = memory_string_or_null(fresh->runs[i].marker.name);
        agreed = name && share_marker(fresh, name);
        free(name);
    }
    for (size_t i = 0; !agreed && i < fresh->count; i++) {
        const struct marker_request request = request_for(fresh, &fresh->runs[i], NULL);
        struct candidates candidates =
            fresh->runs[i].marker.name ? candidates_find(&request) : (struct candidates){0};
        for (size_t at = 0; !agreed && at < MIN(candidates.count, (size_t)MOST_LISTED); at++)
            agreed = could_stand_in(&candidates.items[at], &candidates.items[0]) &&
                     share_marker(fresh, candidates.items[at].name);
        candidates_free(&candidates);
    }
}

static bool choose_markers(const struct new_runs *fresh) {
    struct run *runs = fresh->runs;
    const char *pattern = fresh->query->marker;
    bool any = false;
    if (fresh->query->no_marker) return true;
    task_stage(fresh->task, "Finding the loop", 0, 1);
    for (size_t i = 0; i < fresh->count; i++) {
        struct scope windows;
        const struct marker_request request = request_for(fresh, &runs[i], &windows);
        const struct fixed_choices *fixed = fixed_choices_of(&runs[i]);
        runs[i].marker = fixed     ? marker_copy(&fixed->marker)
                         : pattern ? marker_named(&request, pattern)
                                   : marker_detect(&request);
        any |= runs[i].marker.name != NULL;
        scope_free(&windows);
    }
    if (!pattern) agree_on_marker(fresh);
    if (!pattern || any) return true;
    struct buffer nearest = {0};
    marker_list_nearest(runs[0].trace, pattern, &nearest);
    error_set(fresh->error, "%s: no zone with a finished range matches the marker \"%.200s\". %s%s",
              runs[0].trace->capture.file, pattern,
              nearest.text ? "The nearest names are:" : "It has no ranges; leave --marker out",
              buffer_text(&nearest));
    free(nearest.text);
    return false;
}

static bool check_thread(const struct new_runs *fresh, const char *pattern) {
    for (const struct run *run = fresh->runs; run < fresh->runs + fresh->count; run++)
        for (size_t id = 0; id < run->trace->tracks.count; id++)
            if (run_tracks(run)[id] && track_matches(&run->trace->tracks.items[id], pattern)) return true;
    const struct run *run = fresh->runs;
    struct buffer list = {0};
    for (size_t id = 0, listed = 0; id < run->trace->tracks.count && listed < MOST_LISTED; id++) {
        const struct track *track = &run->trace->tracks.items[id];
        if (track->is_stream ||
            (run_frames(run)->pid != NO_ID && track->process->pid != run_frames(run)->pid))
            continue;
        buffer_printf(&list, "\n  %u  ", track->thread.tid);
        text_add_fitted(&list, track->name, 60);
        listed++;
    }
    error_set(fresh->error, "%s: no thread%s matches \"%.200s\". %s%s", run->trace->capture.file,
              run_frames(run)->pid == NO_ID ? "" : " of the process in scope (see --pid)", pattern,
              list.text ? "Give --thread a tid or a name, such as:"
                        : "It records no threads; leave --thread out",
              buffer_text(&list));
    free(list.text);
    return false;
}

static bool check_scope(const struct run *run, struct error *error) {
    const char *file = run->trace->capture.file;
    const bool needs_frames = run->phase != PHASE_ALL || run->limit.kind == LIMIT_FRAMES;
    if (!trace_has(run->trace, HAS_EVENTS) && (needs_frames || run->limit.kind != LIMIT_NONE))
        return error_set(
            error, "%s: a %s has no phases, frames or times to choose from. Export its events instead:\n  %s",
            file, run->trace->capture.format->title, run->trace->capture.format->events_command);
    if (windows_are_named(run->query) && !scope_count(&run_frames(run)->windows))
        return error_set(
            error,
            "%s: nothing lies between the marks \"%.200s\". Give --between FROM..TO with the names "
            "or globs of two marks or ranges, or the name of one range",
            file, run->query->between);
    if (run->query->marker && run->marker.name && scope_count(&run_frames(run)->windows) &&
        !run_frames(run)->count)
        return error_set(error,
                         "%s: no range of the marker \"%.200s\" starts between the marks. Name another "
                         "marker, or give --between all",
                         file, run->marker.name);
    if (needs_frames && !run_frames(run)->count)
        return error_set(error,
                         "%s: no frames were found, so there is no %s. Name the zone that is one frame with "
                         "--marker, or use --range",
                         file, run->phase == PHASE_ALL ? "frame to choose" : "such phase");
    if (run->limit.kind == LIMIT_FRAMES && run->limit.first_frame >= run_frames(run)->count)
        return error_set(error, in_words(run, "%s: there is no frame %zu. Choose from 1 to %zu"), file,
                         run->limit.first_frame + 1, run_frames(run)->count);
    const struct span events = run->trace->events_span;
    if (run->limit.kind == LIMIT_TIME &&
        (run->limit.span.start_ns > events.end_ns || run->limit.span.end_ns <= events.start_ns))
        return error_set(error, "%s: nothing was recorded in that range. Choose one between %s and %s", file,
                         units_moment(events.start_ns, NS_PER_MS).text,
                         units_moment(events.end_ns, NS_PER_MS).text);
    return true;
}

/* An end that the user left out is the capture's. */
static struct limit close_limit(const struct run *run, struct limit limit) {
    if (limit.span.end_ns >= LIMIT_TIME_NS)
        limit.span.end_ns = MAX(run->trace->events_span.end_ns + 1, run_duration_ns(run));
    return limit;
}

static bool choose_scopes(const struct new_runs *fresh) {
    const struct query *query = fresh->query;
    bool all_have_frames = true;
    for (size_t i = 0; i < fresh->count; i++) all_have_frames &= run_frames(&fresh->runs[i])->count > 0;
    /* Two different loops may cover different parts of the work. A sampled one can change its name alone. */
    if (all_have_frames && !query->marker && fresh->runs[0].marker.source != MARKER_SAMPLES)
        all_have_frames = !strcmp(fresh->runs[0].marker.name, fresh->runs[fresh->count - 1].marker.name);

    for (size_t i = 0; i < fresh->count; i++) {
        struct run *run = &fresh->runs[i];
        run->has_requests = run_frames(run)->overlap;
        run->limit = close_limit(run, query_limit(query, i));
        run->phase = query->phase != PHASE_DEFAULT                      ? query->phase
                     : all_have_frames && run->limit.kind == LIMIT_NONE ? PHASE_RUNTIME
                                                                        : PHASE_ALL;
        if (fixed_choices_of(run)) run->phase = fixed_choices_of(run)->phase;
        if (!check_scope(run, fresh->error)) return false;
    }
    return true;
}

static bool choose_sources(const struct new_runs *fresh) {
    const enum stack_source wanted = fresh->query->source;
    bool found = wanted == STACK_SOURCE_COUNT;
    for (struct run *run = fresh->runs; run < fresh->runs + fresh->count; run++) {
        for (run->source = STACKS_PYTHON; run->source < STACK_SOURCE_COUNT; run->source++)
            if (run->trace->stacks.sample_counts[run->source] &&
                (wanted == STACK_SOURCE_COUNT || wanted == run->source))
                break;
        if (fixed_choices_of(run)) run->source = fixed_choices_of(run)->source;
        found |= run->source == wanted;
    }
    if (found) return true;
    for (const struct run *run = fresh->runs; run < fresh->runs + fresh->count; run++) {
        const struct losses *losses = &run->trace->capture.losses;
        if ((wanted == STACKS_PYTHON && losses->stackless_samples > losses->stackless_on_cuda) ||
            (wanted == STACKS_CUDA && losses->stackless_on_cuda))
            return capture_fail_without_stacks(&run->trace->capture, fresh->error);
    }
    const struct capture *capture = &fresh->runs[0].trace->capture;
    const char *own_command = capture->format->stacks.code;
    if (own_command && wanted != STACKS_PYTHON)
        return error_set(fresh->error, "%s: a %s has only Python stacks. Leave out --stacks", capture->file,
                         capture->format->file);
    const struct nsys_words nsys = profile_recording_command(fresh->runs[0].trace, wanted);
    const char *command = own_command ? own_command : nsys.text;
    if (!*command)
        return error_set(fresh->error, "%s: nsys records no %s stacks on Windows. Leave out --stacks",
                         capture->file, stack_source_name(wanted));
    return error_set(fresh->error, "%s: it has no %s stacks. To record them:\n  %s", capture->file,
                     stack_source_name(wanted), command);
}

bool choices_make(const struct new_runs *fresh, const struct run *marked_before) {
    if (!choose_pids(fresh)) return false;
    for (size_t i = 0; marked_before && i < fresh->count; i++)
        fresh->runs[i].marker = marker_copy(&marked_before[i].marker);
    if (!marked_before && !choose_markers(fresh)) return false;
    for (struct run *run = fresh->runs; run < fresh->runs + fresh->count; run++)
        run->frame_model = fixed_choices_of(run) ? fixed_choices_of(run)->frame_model
                           : fresh->query->frame_model != FRAME_MODEL_DEFAULT ? fresh->query->frame_model
                           : marker_is_kits(&run->marker)                     ? FRAME_MODEL_KIT
                                                                              : FRAME_MODEL_LOOP;
    for (uint32_t i = 0; i < pool_count(&fresh->query->threads); i++)
        if (!check_thread(fresh, pool_text(&fresh->query->threads, i))) return false;
    return choose_scopes(fresh) && choose_sources(fresh);
}
