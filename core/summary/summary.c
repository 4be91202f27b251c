#include "core/summary/summary.h"

struct breakdown summary_frame_breakdown(const struct run *run, size_t frame) {
    int64_t *const *waits_ns = run->trace->summary->frame_waits_ns;
    struct breakdown breakdown = {0};
    for (enum thread_state part = 0; part < STATE_COUNT; part++)
        breakdown.ns[part] = waits_ns[part] ? waits_ns[part][frame] : 0;
    breakdown.ns[STATE_RUNNING] = frames_length_ns(run_frames(run), frame) - breakdown_waiting_ns(&breakdown);
    return breakdown;
}

const struct summary_slow_frame *summary_slow_frame(const struct summary *summary, size_t frame) {
    for (size_t i = 0; i < summary->slow_frames.count; i++)
        if (summary->slow_frames.items[i].frame == frame) return &summary->slow_frames.items[i];
    return NULL;
}

struct profile summary_profile(const struct trace *trace, const struct profile_filter *filter) {
    struct profile profile = {.source = filter->source};
    for (size_t i = 0; i < trace->summary->profiles.count; i++) {
        const struct summary_profile *stored = &trace->summary->profiles.items[i];
        if (stored->profile.source != filter->source || stored->track != filter->track ||
            filter->zone != NO_ID)
            continue;
        profile = stored->profile;
        profile.stored = stored->functions;
    }
    profile.trace = trace;
    return profile;
}

bool summary_refuse(const struct trace *trace, const char *what, struct error *error) {
    return error_set(error, "%.400s: a summary does not hold %s. Use its capture, %.1000s",
                     trace->capture.file, what, trace->summary->capture_file);
}

void summary_free(struct summary *summary) {
    query_free(&summary->choices.asked);
    marker_free(&summary->choices.marker);
    arena_free(&summary->arena);
    pool_free(&summary->texts);
    free(summary);
}
