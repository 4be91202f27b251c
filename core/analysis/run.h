/* One capture as the query sees it: everything that the panes and reports share. A session builds runs. */
#pragma once

#include "core/analysis/frames/frames.h"
#include "core/analysis/gpu/gpu_summary.h"
#include "core/analysis/histogram.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/stats.h"
#include "core/diagnose/findings.h"

struct run {
    const struct trace *trace;

    /* Follow from the marker, the process and the threads. */
    struct marker marker;
    struct frames frames;
    bool *tracks;           /* those that count */
    int64_t *usual_self_ns; /* by zone: its median self time in a runtime frame */
    struct gpu_activity activity;

    /* Follow from the phase and the limit too. */
    enum phase phase;
    struct limit limit;
    struct scope scope;
    int64_t scope_ns; /* its length; for the whole run, from the first event to the last */
    struct frame_stats frame_stats;
    int64_t *frame_lengths_ns; /* of the frames described, rising: the runtime ones come first */
    size_t frames_in_scope;
    struct stats *zones;
    struct stats *gap_zones; /* of the time between frames; NULL unless some run has such gaps */
    struct gpu_summary gpu;

    /* Follow from the noise and the stack source too. */
    uint8_t *noise; /* by zone: its enum noise_group */
    bool *hidden;   /* by zone */
    size_t hidden_in_scope;
    bool shows_idle;
    enum stack_source source; /* STACK_SOURCE_COUNT if there are no stacks */
    struct profile profile;
    struct findings findings, notices;
};

static inline uint32_t run_zone_count(const struct run *run) {
    return pool_count(&run->trace->zones);
}

static inline const char *run_zone_name(const struct run *run, uint32_t zone) {
    return trace_zone_name(run->trace, zone);
}

/* In scope, and not hidden. */
static inline bool run_shows_zone(const struct run *run, uint32_t zone) {
    return run->zones[zone].count && !run->hidden[zone];
}

/* A summary knows how many frames there were and their mean, though it has none. */
static inline bool run_has_frame_stats(const struct run *run) {
    return run->marker.zones.count > 0;
}

/* The frames to share time out over in a summary of the scope; 0 if it holds startup and shutdown too. */
static inline size_t run_frames_to_average(const struct run *run) {
    return run->frames.count && run->phase == PHASE_ALL && run->limit.kind == LIMIT_NONE
               ? 0
               : run->frames_in_scope;
}

static inline bool run_has_gpu_work(const struct run *run) {
    return run->trace->gpu.work.count > 0;
}

bool run_is_marker(const struct run *run, uint32_t zone);
/* The thread that the frames are on; without frames, the first main thread that counts. Or NO_ID. */
uint32_t run_lead_track(const struct run *run);
/* The recorded duration, else up to the last event. */
int64_t run_duration_ns(const struct run *run);
/* "runtime", "frames 10-20", "1.5 s to 2.5 s", with the process and threads if they are chosen. */
void run_describe_scope(const struct run *run, struct buffer *out);
void run_describe_limit(const struct run *run, struct buffer *out);

/* The described frames' lengths, in the finest bins of which at most `rows` are not empty. Loading frames
 * count as `above`, unless the phase is loading. */
void run_frame_histogram(const struct run *run, size_t rows, bool logarithmic, struct histogram *histogram);
/* Adds those lengths to a histogram with any edges. There must be frames. O(bins log frames). */
void run_count_frames(const struct run *run, struct histogram *histogram);

/* Frees the parts that `change` replaces, or only forgets them because another run owns them. */
void run_release(struct run *run, enum change change);
void run_forget(struct run *run, enum change change);
