/* One capture as the query sees it: what a study chose for it, and the analyses that panes, reports and rules
 * share. A copy of a run is the same run. */
#pragma once

#include "core/analysis/frames/frames.h"
#include "core/analysis/histogram.h"

#include "core/analysis/analyses.h"
#include "core/analysis/extent.h"
#include "core/analysis/key_names.h"
#include "core/analysis/zones/noise.h"

struct run {
    const struct trace *trace;
    const struct query *query;
    const struct key_names *keys;
    struct pool *phrases; /* keeps what in_words() returns */
    uint32_t chosen_pid;  /* by the user, or NO_ID */
    struct marker marker;
    enum frame_model frame_model;
    bool has_requests; /* its frames overlap */
    enum phase phase;
    struct limit limit;
    enum stack_source source; /* STACK_SOURCE_COUNT if there are no stacks */
    struct analyses *analyses;
};

static inline const void *run_result(const struct run *run, enum analysis_id id,
                                     const struct analysis *analysis) {
    struct analyses *analyses = run->analyses;
    return analyses->readable >> id & 1 ? analyses->results[id] : analyses_fetch(analyses, id, analysis, run);
}

/* Declares an analysis, which its own file defines, and the function that asks for it. */
#define RUN_RESULT(type, name, id)                                                                           \
    extern const struct analysis name##_analysis;                                                            \
    static inline const type *run_##name(const struct run *run) {                                            \
        return run_result(run, ANALYSIS_##id, &name##_analysis);                                             \
    }

RUN_RESULT(struct frames, frames, FRAMES)
RUN_RESULT(bool, tracks, TRACKS) /* by track: whether it counts */
RUN_RESULT(struct extent, extent, EXTENT)
RUN_RESULT(int64_t, frame_lengths_ns, FRAME_LENGTHS) /* of the frames described, rising */
RUN_RESULT(struct noise, zone_noise, NOISE)

static inline const struct scope *run_scope(const struct run *run) {
    return &run_extent(run)->scope;
}

static inline int64_t run_scope_ns(const struct run *run) {
    return run_extent(run)->length_ns;
}

static inline int64_t run_gpu_scope_ns(const struct run *run) {
    return run_extent(run)->gpu_length_ns;
}

static inline const struct frame_stats *run_frame_stats(const struct run *run) {
    return &run_extent(run)->frame_stats;
}

static inline size_t run_frames_in_scope(const struct run *run) {
    return run_extent(run)->frames;
}

/* By zone: its enum noise_group, and whether it is hidden. */
static inline const uint8_t *run_noise(const struct run *run) {
    return run_zone_noise(run)->groups;
}

static inline const bool *run_hidden(const struct run *run) {
    return run_zone_noise(run)->hidden;
}

static inline uint32_t run_zone_count(const struct run *run) {
    return pool_count(&run->trace->zones);
}

static inline const char *run_zone_name(const struct run *run, uint32_t zone) {
    return trace_zone_name(run->trace, zone);
}

/* The profiler's own threads are listed only along with the other idle ones. Old versions put the program's
 * Python samples on one of them. */
static inline bool run_hides_track(const struct run *run, uint32_t track) {
    const struct track *thread = &run->trace->tracks.items[track];
    return thread->thread.is_profilers && !thread->samples[STACKS_PYTHON].count &&
           !run->query->shown[NOISE_IDLE];
}

/* A table of totals knows how many frames there were and their mean, though it has none. */
static inline bool run_has_frame_stats(const struct run *run) {
    return run->marker.name != NULL;
}

/* The frames to share time out over in figures for the whole scope; 0 if it holds startup and shutdown too.
 */
static inline size_t run_frames_to_average(const struct run *run) {
    return run_frames(run)->count && run->phase == PHASE_ALL && run->limit.kind == LIMIT_NONE
               ? 0
               : run_frames_in_scope(run);
}

static inline bool run_covers_runtime(const struct run *run) {
    return run_frames(run)->count && (run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME);
}

/* Whether the graph and the causes are those of the runtime frames, and not of the scope. */
static inline bool run_is_by_frame(const struct run *run) {
    return run_covers_runtime(run) && run_frame_stats(run)->runtime;
}

/* Whether each kind of step is shown by itself. */
static inline bool run_splits_kinds(const struct run *run) {
    return run->phase != PHASE_LOADING && frame_stats_kind_count(run_frame_stats(run)) > 1;
}

static inline bool run_has_gpu_work(const struct run *run) {
    return run->trace->gpu.work.count > 0 || run->trace->events_left_out[LANE_GPU] > 0;
}

/* One of our own phrases, written in Kit's words, in those of this run's loop: "frame" may become "step" or
 * "request", "fps" "steps/s" and "loading" "warm-up". Never give it a name from a profile. The result lasts
 * as long as the study. */
__attribute__((format_arg(2))) const char *in_words(const struct run *run, const char *phrase);

bool run_is_marker(const struct run *run, uint32_t zone);
/* The thread that the frames are on; without frames, the first main thread that counts. Or NO_ID. */
uint32_t run_lead_track(const struct run *run);
/* Whether most frames were placed between sightings, so that of all their figures only the mean holds. */
bool run_frames_are_estimated(const struct run *run);
/* The recorded duration, else up to the last event. */
int64_t run_duration_ns(const struct run *run);
/* "runtime", "frames 10-20", "1.5 s to 2.5 s", with the process and threads if they are chosen. */
void run_describe_scope(const struct run *run, struct buffer *out);
void run_describe_limit(const struct run *run, struct buffer *out);

/* The described frames' lengths, in the finest bins of which at most `rows` are not empty. Of any kind,
 * loading frames count as `above`, unless the phase is loading. */
void run_frame_histogram(const struct run *run, enum step_kind kind, size_t rows, bool logarithmic,
                         struct histogram *histogram);
/* Adds those lengths to a histogram with any edges. There must be frames. O(bins log frames). */
void run_count_frames(const struct run *run, enum step_kind kind, struct histogram *histogram);
