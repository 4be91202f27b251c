#include "core/diagnose/causes/steady_waits.h"

#include <math.h>

#include "core/analysis/run.h"

enum { MOST_WAITS = 5 };

static int64_t middle_half_ns(int64_t *ns, size_t count) {
    int64_t *copy = memory_copy(ns, count, sizeof *ns);
    const int64_t width_ns = select_rank(ns, count, count * 3 / 4, 0, LIMIT_TIME_NS) -
                             select_rank(copy, count, count / 4, 0, LIMIT_TIME_NS);
    free(copy);
    return width_ns;
}

/* A limiter waits the less, the more work there was, so the frames vary less than the rest of them does. */
static bool is_paced(const struct span_set *frames, enum thread_state part) {
    enum { FEWEST_FRAMES = 8 };
    const size_t count = frames->pieces.count;
    if (count < FEWEST_FRAMES) return false;
    int64_t *lengths_ns = memory_alloc(count, sizeof *lengths_ns),
            *awake_ns = memory_alloc(count, sizeof *awake_ns);
    for (size_t i = 0; i < count; i++) {
        const struct piece_of_time *frame = &frames->pieces.items[i];
        lengths_ns[i] = span_length(frame->span);
        awake_ns[i] = lengths_ns[i] -
                      waits_breakdown(&run_states(frames->run)->tracks[frame->track], frame->span).ns[part];
    }
    const bool paced = 3 * middle_half_ns(lengths_ns, count) < 2 * middle_half_ns(awake_ns, count);
    free(lengths_ns);
    free(awake_ns);
    return paced;
}

/* A result comes from another process through sockets, in the zone that waited for it. */
static bool is_handover(const struct run *run, const struct cause *wait, const struct cause *lesser) {
    const struct track *tracks = run->trace->tracks.items;
    return wait->chain.count && lesser->place.part == STATE_IO && lesser->place.zone == wait->place.zone &&
           tracks[wait->chain.hops[0].track].process != tracks[wait->place.example.track].process;
}

/* Takes the cause. */
static void add_wait(struct steady_waits *steady_waits, const struct run *run, struct cause cause) {
    const bool waits = cause.is_found && (cause.place.part != STATE_RUNNING || cause.chain.count);
    struct cause *same = NULL;
    for (size_t i = 0; i < steady_waits->waits.count; i++)
        if (causes_are_one(&steady_waits->waits.items[i], &cause) ||
            is_handover(run, &steady_waits->waits.items[i], &cause))
            same = &steady_waits->waits.items[i];
    if (same) same->place.ns += cause.place.ns;
    if (waits && !same)
        ARRAY_PUSH(steady_waits->waits, cause);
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
        if (place->ns * STEADY_WAIT_ONE_IN < steady_waits->whole_ns || place->part == STATE_GPU_WAIT ||
            (place->part == STATE_RUNNING && !may_hide_waits))
            continue;
        examined++;
        add_wait(steady_waits, run,
                 cause_find(ordinary, &(struct span_set){0},
                            (struct subject){!place->is_anywhere, place->zone, place->part}));
    }
}

static void *make_steady_waits(const struct run *run, struct task *task) {
    struct steady_waits *steady_waits = memory_zeroed(1, sizeof *steady_waits);
    const bool by_frame = run_covers_runtime(run) && run_frame_stats(run)->runtime;
    struct span_set ordinary =
        by_frame ? span_set_of_lengths(
                       run, (struct span){0, HITCH_FACTOR * MAX(run_frames(run)->median_ns,
                                                                run_frame_stats(run)->lengths.p50_ns) +
                                                 1})
                 : span_set_of_scope(run, run_scope(run));
    if (pieces_length_ns(&ordinary.pieces)) {
        steady_waits->whole_ns = llround((double)pieces_length_ns(&ordinary.pieces) / ordinary.count);
        steady_waits->chief = cause_find(&ordinary, &(struct span_set){0}, ANY_SUBJECT);
        steady_waits->collector_ns = collector_ns(&ordinary);
        find_waits(steady_waits, &ordinary, task);
        for (size_t i = 0; by_frame && !steady_waits->limiter && i < steady_waits->waits.count; i++) {
            const struct cause *wait = &steady_waits->waits.items[i];
            if (!wait->chain.count && wait->calls[0] && !wait->place.is_anywhere &&
                wait->place.part != STATE_COMMUNICATION && is_paced(&ordinary, wait->place.part))
                steady_waits->limiter = wait;
        }
    }
    span_set_free(&ordinary);
    return steady_waits;
}

static void release_steady_waits(void *result) {
    struct steady_waits *steady_waits = result;
    cause_free(&steady_waits->chief);
    for (size_t i = 0; i < steady_waits->waits.count; i++) cause_free(&steady_waits->waits.items[i]);
    free(steady_waits->waits.items);
}

const struct analysis steady_waits_analysis = {.stage = "Following waits",
                                               .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                        NEEDS(STATES) | NEEDS(NOISE),
                                               .make = make_steady_waits,
                                               .release = release_steady_waits};
