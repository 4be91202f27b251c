#include "core/diagnose/causes/steady_waits.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/diagnose/causes/sampled_work.h"

/* Takes the cause. */
static void add_wait(struct steady_waits *steady_waits, struct cause cause) {
    const bool waits = cause.is_found && (cause.place.state != STATE_RUNNING || cause.chain.count);
    struct steady_wait *same = NULL;
    for (struct steady_wait *wait = steady_waits->waits.items; wait < ARRAY_END(steady_waits->waits); wait++)
        if (causes_are_one(&wait->cause, &cause)) same = wait;
    if (same) {
        same->cause.place.ns += cause.place.ns;
        same->places[same->place_count++] = cause.place;
    }
    if (waits && !same)
        ARRAY_PUSH(steady_waits->waits, (struct steady_wait){cause, {cause.place}, 1});
    else
        cause_free(&cause);
}

static void find_waits(struct steady_waits *steady_waits, const struct span_set *ordinary,
                       struct task *task) {
    const struct run *run = ordinary->run;
    const bool may_hide_waits = !run_states(run)->sees_thread_waits && run->trace->tracks.count > 1;
    for (size_t i = 0, examined = 0;
         i < steady_waits->chief.other_count && examined < MOST_WAITS && task_continues(task); i++) {
        const struct place *place = &steady_waits->chief.others[i];
        if (place->ns * STEADY_WAIT_ONE_IN < steady_waits->whole_ns || place->state == STATE_GPU_WAIT ||
            (place->state == STATE_RUNNING && !may_hide_waits))
            continue;
        examined++;
        add_wait(steady_waits, cause_find(ordinary, &(struct span_set){0},
                                          (struct subject){!place->is_anywhere, place->zone, place->state}));
    }
}

static int64_t step_length_ns(const struct span_set *span_set) {
    return span_set->count > 0 ? llround((double)pieces_length_ns(&span_set->pieces) / span_set->count) : 0;
}

/* Returns the work in scope. */
static struct span_set set_imports_apart(struct steady_waits *steady_waits, const struct run *run) {
    struct sampled_work found = sampled_work_find(run);
    steady_waits->serving_threads = found.serving_threads;
    steady_waits->imports_ns = step_length_ns(&found.imports);
    if (steady_waits->imports_ns)
        steady_waits->imports = hot_function_at_work(&found.imports, &(struct span_set){0}, NO_ID);
    span_set_free(&found.imports);
    return found.work;
}

static void *make_steady_waits(const struct run *run, struct task *task) {
    struct steady_waits *steady_waits = memory_zeroed(1, sizeof *steady_waits);
    const bool by_frame = run_is_by_frame(run);
    struct span_set ordinary =
        by_frame ? span_set_of_lengths(
                       run, (struct span){0, HITCH_FACTOR * MAX(run_frames(run)->median_ns,
                                                                run_frame_stats(run)->lengths.p50_ns) +
                                                 1})
                 : set_imports_apart(steady_waits, run);
    if (pieces_length_ns(&ordinary.pieces)) {
        steady_waits->whole_ns =
            step_length_ns(&ordinary) + (steady_waits->serving_threads ? 0 : steady_waits->imports_ns);
        steady_waits->chief = cause_find(&ordinary, &(struct span_set){0}, ANY_SUBJECT);
        steady_waits->collector_ns = collector_ns(&ordinary);
        find_waits(steady_waits, &ordinary, task);
    }
    span_set_free(&ordinary);
    return steady_waits;
}

static void release_steady_waits(void *result) {
    struct steady_waits *steady_waits = result;
    cause_free(&steady_waits->chief);
    for (size_t i = 0; i < steady_waits->waits.count; i++) cause_free(&steady_waits->waits.items[i].cause);
    free(steady_waits->waits.items);
}

const struct analysis steady_waits_analysis = {.stage = "Following waits",
                                               .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                        NEEDS(STATES) | NEEDS(NOISE),
                                               .make = make_steady_waits,
                                               .release = release_steady_waits,
                                               .ignores_phase = run_is_by_frame};
