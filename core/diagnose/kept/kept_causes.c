#include "core/diagnose/kept/kept_causes.h"

/* Enough for the lists of hitches and of slow frames that a reader goes through. */
enum { MOST_HITCHES = 100, SLOWEST_FRAMES = 10 };

static struct slow_frame explain(const struct run *run, size_t frame) {
    struct frame_causes causes;
    causes_among_zones(run, frame, NULL, &causes);
    struct slow_frame slow = {.frame = frame};
    for (size_t i = 0; i < causes.count; i++) ARRAY_PUSH(slow.causes, causes.items[i]);
    return slow;
}

static void *make_kept_causes(const struct run *run, struct task *task) {
    (void)task;
    const struct frames *frames = run_frames(run);
    struct slow_frames *kept = memory_zeroed(1, sizeof *kept);
    struct keyed *rising = frames_by_length(frames);
    size_t runtime = 0, loading = 0;
    for (size_t i = frames->count; i-- > 0;) {
        const size_t frame = rising[i].value;
        if (frame < run_frame_stats(run)->first || frame >= run_frame_stats(run)->end) continue;
        size_t *taken = frames_is_loading(frames, frame) ? &loading : &runtime;
        if ((*taken)++ < (frames_is_hitch(frames, frame) ? MOST_HITCHES : SLOWEST_FRAMES))
            ARRAY_PUSH(*kept, explain(run, frame));
    }
    free(rising);
    return kept;
}

static void release_kept_causes(void *result) {
    struct slow_frames *kept = result;
    for (size_t i = 0; i < kept->count; i++) free(kept->items[i].causes.items);
    free(kept->items);
}

const struct analysis kept_causes_analysis = {
    .needs = NEEDS_ANY, .make = make_kept_causes, .release = release_kept_causes};

void kept_causes_of_frame(const struct run *run, size_t frame, struct frame_causes *causes) {
    const struct slow_frames *kept = run_kept_causes(run);
    size_t at = 0;
    while (at < kept->count && kept->items[at].frame != frame) at++;
    *causes = (struct frame_causes){.are_unknown = at == kept->count};
    for (size_t i = 0; at < kept->count && i < kept->items[at].causes.count; i++) {
        const struct frame_cause *cause = &kept->items[at].causes.items[i];
        if (!run_hidden(run)[cause->zone]) causes->items[causes->count++] = *cause;
    }
}
