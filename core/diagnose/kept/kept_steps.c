#include "core/diagnose/kept/kept_steps.h"
#include "core/diagnose/kept/kept_events.h"

/* With so many of the even spread, the frames that were taken for being slow would only bias the result. */
enum { ENOUGH_SPREAD = 8 };

struct kept_steps {
    struct open_kept_events open;
    struct run run;
    struct query query;
};

static void *make_kept_steps(const struct run *run, struct task *task) {
    struct kept_steps *kept_steps = memory_zeroed(1, sizeof *kept_steps);
    kept_events_open(&kept_steps->open, run_kept_events(run), run);
    kept_steps->query = query_copy(run->query);
    kept_steps->run = *run;
    kept_steps->run.trace = &kept_steps->open.trace;
    kept_steps->run.query = &kept_steps->query;
    kept_steps->run.marker = marker_copy(&run->marker);
    struct analyses *analyses = kept_steps->run.analyses = analyses_make(NULL, 0, task);
    analyses_lend(analyses, ANALYSIS_FRAMES, run_frames(run));
    analyses_lend(analyses, ANALYSIS_TRACKS, run_tracks(run));
    analyses_lend(analyses, ANALYSIS_NOISE, run_zone_noise(run));
    analyses_lend(analyses, ANALYSIS_STATES, &kept_steps->open.states);
    return kept_steps;
}

static void release_kept_steps(void *result) {
    struct kept_steps *kept_steps = result;
    analyses_free(kept_steps->run.analyses);
    marker_free(&kept_steps->run.marker);
    query_free(&kept_steps->query);
    kept_events_close(&kept_steps->open);
}

static const struct kept_steps *run_kept_steps(const struct run *run) {
    static const struct analysis analysis = {.inputs = QUERY_MARKER | QUERY_FRAME_MODEL,
                                             .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(KEPT_EVENTS) |
                                                      NEEDS(NOISE) | NEEDS(STATES),
                                             .make = make_kept_steps,
                                             .release = release_kept_steps};
    return run_result(run, ANALYSIS_KEPT_STEPS, &analysis);
}

const struct run *run_of_kept_steps(const struct run *run) {
    return run_kept_steps(run)->open.kept_steps.count ? &run_kept_steps(run)->run : run;
}

/* The caller frees the list. */
static struct kept_step_list kept_steps_among(const struct kept_step_list *all, const size_t *frames,
                                              size_t count) {
    struct kept_step_list found = {0};
    for (size_t i = 0, at = 0; i < all->count; i++) {
        while (at < count && frames[at] < all->items[i].frame) at++;
        if (at < count && frames[at] == all->items[i].frame) ARRAY_PUSH(found, all->items[i]);
    }
    return found;
}

struct span_set span_set_of_kept_steps(const struct run *run, const size_t *frames, size_t count) {
    const struct kept_step_list *all = &run_kept_steps(run)->open.kept_steps;
    if (!all->count && trace_has(run->trace, HAS_LANES)) return span_set_of_frames(run, frames, count);
    const struct kept_step_list found = kept_steps_among(all, frames, count);
    size_t spread = 0;
    for (size_t i = 0; i < found.count; i++) spread += found.items[i].is_spread;
    const bool takes_slow = found.count == count || spread < ENOUGH_SPREAD;
    struct span_set span_set = {.run = run_of_kept_steps(run)};
    for (size_t i = 0; i < found.count; i++)
        if (takes_slow || found.items[i].is_spread)
            ARRAY_PUSH(span_set.pieces,
                       (struct piece_of_time){frames_span(run_frames(run), found.items[i].frame),
                                              found.items[i].track});
    span_set.count = (double)span_set.pieces.count;
    free(found.items);
    return span_set;
}

struct span_set span_set_of_kept_step_lengths(const struct run *run, struct span lengths_ns) {
    const struct frame_list frames = frames_of_lengths(run, lengths_ns);
    const struct span_set span_set = span_set_of_kept_steps(run, frames.items, frames.count);
    free(frames.items);
    return span_set;
}
