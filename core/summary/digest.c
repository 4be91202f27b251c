#include "core/summary/digest.h"

struct budget digest_frame_budget(const struct run *run, size_t frame) {
    int64_t *const *waits_ns = run->trace->digest->frame_waits_ns;
    struct budget budget = {0};
    for (enum budget_part part = 0; part < PART_COUNT; part++)
        budget.ns[part] = waits_ns[part] ? waits_ns[part][frame] : 0;
    budget.ns[PART_RUNNING] = frames_length_ns(run_frames(run), frame) - budget_waiting_ns(&budget);
    return budget;
}

const struct digest_slow_frame *digest_slow_frame(const struct digest *digest, size_t frame) {
    for (size_t i = 0; i < digest->slow_frames.count; i++)
        if (digest->slow_frames.items[i].frame == frame) return &digest->slow_frames.items[i];
    return NULL;
}

struct profile digest_profile(const struct trace *trace, const struct profile_filter *filter) {
    struct profile profile = {.source = filter->source};
    for (size_t i = 0; i < trace->digest->profiles.count; i++) {
        const struct digest_profile *stored = &trace->digest->profiles.items[i];
        if (stored->profile.source != filter->source || stored->track != filter->track ||
            filter->zone != NO_ID)
            continue;
        profile = stored->profile;
        profile.stored = stored->functions;
    }
    profile.trace = trace;
    return profile;
}

bool digest_refuse(const struct trace *trace, const char *what, struct error *error) {
    return error_set(error, "%.400s: a summary does not hold %s. Use its capture, %.1000s",
                     trace->capture.file, what, trace->digest->capture_file);
}

void digest_free(struct digest *digest) {
    query_free(&digest->choices.asked);
    marker_free(&digest->choices.marker);
    arena_free(&digest->arena);
    pool_free(&digest->texts);
    free(digest);
}
