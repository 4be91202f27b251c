#include "core/analysis/waits/frame_waits.h"

static void *make_frame_waits(const struct run *run, struct task *task) {
    (void)task;
    const struct frames *frames = run_frames(run);
    struct frame_waits *waits = memory_zeroed(1, sizeof *waits);
    for (size_t frame = 0; frame < frames->count; frame++) {
        const struct breakdown breakdown =
            waits_breakdown(&run_states(run)->tracks[frames->track], frames_span(frames, frame));
        for (enum thread_state state = STATE_RUNNING + 1; state < STATE_COUNT; state++) {
            if (!breakdown.ns[state]) continue;
            if (!waits->ns[state]) waits->ns[state] = memory_zeroed(frames->count, sizeof(int64_t));
            waits->ns[state][frame] = breakdown.ns[state];
        }
    }
    return waits;
}

static void release_frame_waits(void *result) {
    struct frame_waits *waits = result;
    for (enum thread_state state = 0; state < STATE_COUNT; state++) free(waits->ns[state]);
}

const struct analysis frame_waits_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(STATES), .make = make_frame_waits, .release = release_frame_waits};

struct breakdown frame_waits_breakdown(const struct run *run, size_t frame) {
    const struct frame_waits *waits = run_frame_waits(run);
    struct breakdown breakdown = {0};
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (waits->ns[state]) breakdown.ns[state] = waits->ns[state][frame];
    breakdown.ns[STATE_RUNNING] =
        span_length(frames_span(run_frames(run), frame)) - breakdown_waiting_ns(&breakdown);
    return breakdown;
}
