#include "core/diagnose/causes/holdups.h"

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
static bool is_paced(const struct occasions *frames, enum budget_part part) {
    enum { FEWEST_FRAMES = 8 };
    const size_t count = frames->pieces.count;
    if (count < FEWEST_FRAMES) return false;
    int64_t *lengths_ns = memory_alloc(count, sizeof *lengths_ns),
            *awake_ns = memory_alloc(count, sizeof *awake_ns);
    for (size_t i = 0; i < count; i++) {
        const struct piece_of_time *frame = &frames->pieces.items[i];
        lengths_ns[i] = span_length(frame->span);
        awake_ns[i] = lengths_ns[i] -
                      waits_budget(&run_states(frames->run)->tracks[frame->track], frame->span).ns[part];
    }
    const bool paced = 3 * middle_half_ns(lengths_ns, count) < 2 * middle_half_ns(awake_ns, count);
    free(lengths_ns);
    free(awake_ns);
    return paced;
}

/* A result comes from another process through sockets, in the zone that waited for it. */
static bool is_handover(const struct run *run, const struct culprit *wait, const struct culprit *lesser) {
    const struct track *tracks = run->trace->tracks.items;
    return wait->chain.count && lesser->place.part == PART_IO && lesser->place.zone == wait->place.zone &&
           tracks[wait->chain.hops[0].track].process != tracks[wait->place.example.track].process;
}

/* Takes the culprit. */
static void add_wait(struct holdups *holdups, const struct run *run, struct culprit culprit) {
    const bool waits = culprit.is_found && (culprit.place.part != PART_RUNNING || culprit.chain.count);
    struct culprit *same = NULL;
    for (size_t i = 0; i < holdups->waits.count; i++)
        if (culprits_are_one(&holdups->waits.items[i], &culprit) ||
            is_handover(run, &holdups->waits.items[i], &culprit))
            same = &holdups->waits.items[i];
    if (same) same->place.ns += culprit.place.ns;
    if (waits && !same)
        ARRAY_PUSH(holdups->waits, culprit);
    else
        culprit_free(&culprit);
}

static void find_waits(struct holdups *holdups, const struct occasions *ordinary, struct job *job) {
    const struct run *run = ordinary->run;
    const bool may_hide_waits = !run_states(run)->sees_thread_waits && run->trace->tracks.count > 1;
    for (size_t i = 0, examined = 0;
         i < holdups->chief.other_count && examined < MOST_WAITS && job_continues(job); i++) {
        const struct contrast *place = &holdups->chief.others[i];
        if (place->ns * HOLDUP_ONE_IN < holdups->whole_ns || place->part == PART_GPU_WAIT ||
            (place->part == PART_RUNNING && !may_hide_waits))
            continue;
        examined++;
        add_wait(holdups, run,
                 culprit_find(ordinary, &(struct occasions){0},
                              (struct subject){!place->is_anywhere, place->zone, place->part}));
    }
}

static void *make_holdups(const struct run *run, struct job *job) {
    struct holdups *holdups = memory_zeroed(1, sizeof *holdups);
    const bool by_frame = run_covers_runtime(run) && run_frame_stats(run)->runtime;
    struct occasions ordinary =
        by_frame ? occasions_of_lengths(
                       run, (struct span){0, HITCH_FACTOR * MAX(run_frames(run)->median_ns,
                                                                run_frame_stats(run)->lengths.p50_ns) +
                                                 1})
                 : occasions_of_scope(run, run_scope(run));
    if (pieces_length_ns(&ordinary.pieces)) {
        holdups->whole_ns = llround((double)pieces_length_ns(&ordinary.pieces) / ordinary.count);
        holdups->chief = culprit_find(&ordinary, &(struct occasions){0}, ANY_SUBJECT);
        holdups->collector_ns = collector_ns(&ordinary);
        find_waits(holdups, &ordinary, job);
        for (size_t i = 0; by_frame && !holdups->limiter && i < holdups->waits.count; i++) {
            const struct culprit *wait = &holdups->waits.items[i];
            if (!wait->chain.count && wait->calls[0] && !wait->place.is_anywhere &&
                wait->place.part != PART_COMMUNICATION && is_paced(&ordinary, wait->place.part))
                holdups->limiter = wait;
        }
    }
    occasions_free(&ordinary);
    return holdups;
}

static void release_holdups(void *result) {
    struct holdups *holdups = result;
    culprit_free(&holdups->chief);
    for (size_t i = 0; i < holdups->waits.count; i++) culprit_free(&holdups->waits.items[i]);
    free(holdups->waits.items);
}

const struct analysis holdups_analysis = {.stage = "Following waits",
                                          .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                   NEEDS(STATES) | NEEDS(NOISE),
                                          .make = make_holdups,
                                          .release = release_holdups};
