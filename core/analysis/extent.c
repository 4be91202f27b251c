#include "core/analysis/extent.h"

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/base/text.h"
#include "core/model/totals.h"

bool track_matches(const struct track *track, const char *pattern) {
    int64_t tid = 0;
    return !track->is_stream && (text_matches(track->name, pattern) ||
                                 (units_parse_count(pattern, &tid) && tid == track->thread.tid));
}

bool track_is_named(const struct track *track, const struct pool *patterns) {
    bool named = track->is_stream || !pool_count(patterns);
    for (uint32_t i = 0; !named && i < pool_count(patterns); i++)
        named = track_matches(track, pool_text(patterns, i));
    return named;
}

/* Frames may pick a process for the threads; streams follow only a process that the user chose. */
static void *choose_tracks(const struct run *run, struct task *task) {
    (void)task;
    const struct trace *trace = run->trace;

    bool *chosen = memory_alloc(trace->tracks.count, sizeof *chosen);
    for (size_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        const uint32_t pid = track->is_stream ? run->chosen_pid : run_frames(run)->pid,
                       own = track->process->pid;
        chosen[id] = track_is_named(track, &run->query->threads) &&
                     (pid == NO_ID || own == pid || (track->is_stream && !own));
    }
    return chosen;
}

const struct analysis tracks_analysis = {
    .inputs = QUERY_THREADS | QUERY_PROCESS, .needs = NEEDS(FRAMES), .make = choose_tracks};

static struct frame_stats describe_frames(const struct run *run) {
    struct zone_totals frame = {0};
    for (size_t i = 0; i < run->marker.zones.count; i++)
        zone_totals_merge(&frame, &run->trace->totals.items[run->marker.zones.items[i]]);
    const struct length_stats lengths = {.total_ns = frame.total_ns,
                                         .mean_ns = mean_of(frame.total_ns, frame.count),
                                         .min_ns = frame.min_ns,
                                         .max_ns = frame.max_ns,
                                         .stddev_ns = frame.stddev_ns};
    return (struct frame_stats){
        .end = (size_t)frame.count, .runtime = (size_t)frame.count, .lengths = lengths, .own = lengths};
}

/* A GPU that is behind as the loop begins is still busy with earlier work, which may not have been recorded.
 */
static struct span find_gpu_bounds(const struct run *run) {
    const struct frames *frames = run_frames(run);
    struct span bounds = run->trace->work_span;
    if (!frames_are_gpu_paced(frames) || run->phase != PHASE_RUNTIME) return bounds;
    int64_t behind_ns = frames->drain_ns;
    for (size_t i = 0; i < frames->count; i++) behind_ns -= frames->queued_ns[i];
    bounds.start_ns = CLAMP(frames->start_ns[0] + behind_ns, bounds.start_ns, bounds.end_ns);
    return bounds;
}

/* From the first thing that a process recorded to the last. */
static struct span life_of(const struct trace *trace, uint32_t pid) {
    struct span life = {INT64_MAX, INT64_MIN};
    for (const struct track *track = trace->tracks.items; track < ARRAY_END(trace->tracks); track++) {
        if (track->process->pid != pid && (!track->is_stream || track->process->pid)) continue;
        life.start_ns = MIN(life.start_ns, track->first_ns);
        for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
            const struct lane *lane = trace_lane(trace, id);
            if (!kind_is(lane->kind, KIND_UNDRAWN))
                life.end_ns = MAX(life.end_ns, lane->end_ns[lane->count - 1] + 1);
        }
        for (const struct samples *samples = track->samples; samples < track->samples + STACK_SOURCE_COUNT;
             samples++)
            if (samples->count) life.end_ns = MAX(life.end_ns, samples->time_ns[samples->count - 1] + 1);
    }
    return life.start_ns < life.end_ns ? life : ALL_TIME;
}

/* A worker that has no loop is judged only while it exists. */
static struct limit limit_of(const struct run *run) {
    if (run->chosen_pid == NO_ID || run_frames(run)->count || run->limit.kind == LIMIT_FRAMES)
        return run->limit;
    const struct span life = life_of(run->trace, run->chosen_pid);
    return (struct limit){.kind = LIMIT_TIME,
                          .span = run->limit.kind == LIMIT_TIME ? span_clip(run->limit.span, life) : life};
}

static void *measure_extent(const struct run *run, struct task *task) {
    (void)task;
    const struct frames *frames = run_frames(run);
    struct extent *extent = memory_zeroed(1, sizeof *extent);
    extent->scope.tracks = run_tracks(run);
    const struct limit limit = limit_of(run);
    frames_phase_scope(frames, run->phase, &limit, &extent->scope);
    extent->length_ns = scope_length_ns(&extent->scope, run->trace->events_span);
    extent->gpu_bounds = find_gpu_bounds(run);
    extent->gpu_length_ns = scope_length_ns(&extent->scope, extent->gpu_bounds);
    if (trace_has(run->trace, HAS_EVENTS)) {
        extent->frame_stats =
            run->limit.kind == LIMIT_NONE ? frames->whole : frames_describe(frames, &run->limit);
        extent->frames = scope_count_times(&extent->scope, frames->start_ns, frames->count);
    } else {
        extent->frame_stats = describe_frames(run);
        extent->frames = extent->frame_stats.runtime;
    }
    return extent;
}

static void release_extent(void *extent) {
    scope_free(&((struct extent *)extent)->scope);
}

const struct analysis extent_analysis = {.inputs = QUERY_SCOPE,
                                         .needs = NEEDS(FRAMES) | NEEDS(TRACKS),
                                         .make = measure_extent,
                                         .release = release_extent};

static void *sort_frame_lengths(const struct run *run, struct task *task) {
    (void)task;
    return frames_sorted_lengths(run_frames(run), run_frame_stats(run));
}

static bool always(const struct run *run) {
    (void)run;
    return true;
}

const struct analysis frame_lengths_ns_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(EXTENT), .make = sort_frame_lengths, .ignores_phase = always};
