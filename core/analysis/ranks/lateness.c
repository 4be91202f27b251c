/* How long the others waited for each rank, in each step. */
#include <math.h>
#include <string.h>

#include "core/analysis/ranks/job.h"
#include "core/analysis/stats.h"
#include "core/base/shares.h"

/* A rank is late if it is behind by PROBLEM_SHARE of a step, and by so many deviations of the ranks' ordinary
 * jitter. */
static const double LATE_DEVIATIONS = 5;
/* Of a normal variable's distances from its mean, a quarter are within so many deviations. */
static const double QUARTILE_DEVIATIONS = 0.3186;
enum { FEWEST_FOR_NOISE = 8, MOST_FOR_NOISE = 1 << 16 };

struct measuring {
    struct job *job;
    ARRAY(size_t) active;           /* the peers that are not apart */
    int64_t *waits_ns, *scratch_ns; /* by place among those */
    int64_t least_wait_ns, transfer_ns;
};

static struct peer *active_peer(const struct measuring *measuring, size_t place) {
    return &measuring->job->peers.items[measuring->active.items[place]];
}

static struct step step_of(const struct measuring *measuring, size_t place, size_t step) {
    const struct peer *peer = active_peer(measuring, place);
    return peer->rank->steps.items[peer_step(measuring->job, peer, step)];
}

/* Of an even count, the higher of the middle two. */
static int64_t median_wait(const struct measuring *measuring) {
    memcpy(measuring->scratch_ns, measuring->waits_ns, measuring->active.count * sizeof(int64_t));
    return select_median(measuring->scratch_ns, measuring->active.count);
}

/* Takes what each waited within one stretch that begins and ends together on all. */
static void add_stretch(struct measuring *measuring, size_t step) {
    const int64_t usual_ns = median_wait(measuring);
    int64_t least_ns = usual_ns;
    for (size_t i = 0; i < measuring->active.count; i++) {
        least_ns = MIN(least_ns, measuring->waits_ns[i]);
        active_peer(measuring, i)->late_ns[step] += (float)MAX(usual_ns - measuring->waits_ns[i], 0);
    }
    measuring->least_wait_ns += MAX(least_ns, 0);
}

static void measure_by_step(struct measuring *measuring) {
    for (size_t step = 0; step < measuring->job->step_count; step++) {
        for (size_t i = 0; i < measuring->active.count; i++)
            measuring->waits_ns[i] = step_of(measuring, i, step).waited_ns;
        add_stretch(measuring, step);
    }
}

static const struct collective *collective_at(const struct job *job, const struct meetings *meetings,
                                              size_t meeting, size_t peer) {
    return &job->peers.items[peer]
                .rank->collectives.items[meetings->places[meeting * job->peers.count + peer]];
}

/* Before the first meeting, a rank's waiting counts from the start of the first step that all have. */
static int64_t waited_before_ns(const struct job *job, const struct peer *peer) {
    int64_t waited_ns = 0;
    for (size_t i = 0; i < peer_step(job, peer, 0); i++) waited_ns += peer->rank->steps.items[i].waited_ns;
    return waited_ns;
}

static void measure_by_meeting(struct measuring *measuring, const struct meetings *meetings) {
    const struct job *job = measuring->job;
    for (size_t at = 0; at < meetings->count; at++) {
        const uint32_t step = collective_at(job, meetings, at, job->reference)->step;
        if (step == NO_ID || step < job->first_step || step - job->first_step >= job->step_count) continue;
        /* Without steps, the first stretch is the start-up. */
        if (!at && !job_has_steps(job)) continue;
        int64_t shortest_ns = INT64_MAX;
        for (size_t i = 0; i < measuring->active.count; i++) {
            const size_t peer = measuring->active.items[i];
            const struct collective *own = collective_at(job, meetings, at, peer);
            shortest_ns = MIN(shortest_ns, own->end_ns - own->start_ns);
            measuring->waits_ns[i] =
                own->waited_ns - (at ? collective_at(job, meetings, at - 1, peer)->waited_ns
                                     : waited_before_ns(job, active_peer(measuring, i)));
        }
        measuring->transfer_ns += shortest_ns;
        add_stretch(measuring, step - job->first_step);
    }
}

/* Leaves in `waits_ns` by how much each rank's own work in a step passed a usual rank's. */
static void find_excess(const struct measuring *measuring, size_t step) {
    for (size_t i = 0; i < measuring->active.count; i++)
        measuring->waits_ns[i] = -step_own_ns(step_of(measuring, i, step));
    const int64_t usual_ns = median_wait(measuring);
    for (size_t i = 0; i < measuring->active.count; i++)
        measuring->waits_ns[i] = usual_ns - measuring->waits_ns[i];
}

/* A rank that is slow after a step's last collective is waited for in the next step, and the lateness is put
 * where the work was. In the first step, what no work accounts for is only a later start. */
static void move_to_work(const struct measuring *measuring) {
    const struct job *job = measuring->job;
    int64_t *before_ns = memory_zeroed(measuring->active.count, sizeof *before_ns);
    for (size_t step = 0; step < job->step_count; step++) {
        find_excess(measuring, step);
        for (size_t i = 0; i < measuring->active.count; i++) {
            float *late_ns = &active_peer(measuring, i)->late_ns[step];
            const float own_ns = (float)MAX(measuring->waits_ns[i], 0),
                        unexplained_ns = MAX(*late_ns - own_ns, 0);
            const float moved_ns =
                step ? CLAMP((float)before_ns[i] - late_ns[-1], 0, unexplained_ns) : unexplained_ns;
            if (step) late_ns[-1] += moved_ns;
            *late_ns -= moved_ns;
            before_ns[i] = measuring->waits_ns[i];
        }
    }
    free(before_ns);
}

/* The deviation of a rank's own work from step to step; or, if that is less, of its difference from the next
 * rank's, since steps may be long and short for all at once. It is taken from the lowest quartile of the
 * changes, which stragglers do not move. */
static double jitter_ns(const struct measuring *measuring, bool against_next) {
    const size_t ranks = measuring->active.count, steps = measuring->job->step_count;
    const size_t all = ranks * (steps - 1), count = MIN(all, (size_t)MOST_FOR_NOISE);
    int64_t *changes_ns = memory_alloc(count, sizeof *changes_ns), most_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t place = i * all / count % ranks, next = (place + 1) % ranks,
                     step = i * all / count / ranks;
        int64_t change_ns =
            step_own_ns(step_of(measuring, place, step + 1)) - step_own_ns(step_of(measuring, place, step));
        if (against_next)
            change_ns -=
                step_own_ns(step_of(measuring, next, step + 1)) - step_own_ns(step_of(measuring, next, step));
        changes_ns[i] = llabs(change_ns);
        most_ns = MAX(most_ns, changes_ns[i]);
    }
    const double quartile_ns = (double)select_rank(changes_ns, count, count / 4, 0, most_ns);
    free(changes_ns);
    return quartile_ns / QUARTILE_DEVIATIONS / (against_next ? 2 : M_SQRT2);
}

/* A rank that is always behind by less than the jitter shows in its mean, whose error is smaller. */
static bool is_always_behind(const struct measuring *measuring, double noise_ns, int64_t *behind_ns) {
    const struct job *job = measuring->job;
    for (size_t i = 0; i < measuring->active.count; i++) {
        measuring->waits_ns[i] = 0;
        for (size_t step = 0; step < job->step_count; step++)
            measuring->waits_ns[i] += (int64_t)active_peer(measuring, i)->late_ns[step];
    }
    int64_t most_ns = 0;
    for (size_t i = 0; i < measuring->active.count; i++) {
        most_ns = MAX(most_ns, measuring->waits_ns[i]);
        measuring->waits_ns[i] = -measuring->waits_ns[i];
    }
    *behind_ns = mean_of(most_ns + median_wait(measuring), (int64_t)job->step_count);
    return (double)*behind_ns > MAX(PROBLEM_SHARE * (double)job->step_ns,
                                    LATE_DEVIATIONS * noise_ns / sqrt((double)job->step_count));
}

static void count_late(const struct measuring *measuring) {
    struct job *job = measuring->job;
    for (size_t step = 0; step < job->step_count; step++) {
        struct peer *last = active_peer(measuring, 0);
        for (size_t i = 0; i < measuring->active.count; i++) {
            struct peer *peer = active_peer(measuring, i);
            if (peer->late_ns[step] > last->late_ns[step]) last = peer;
            if (!peer_is_late(job, peer, step)) continue;
            peer->late_steps++;
            peer->late_total_ns += (int64_t)peer->late_ns[step];
        }
        last->last_steps += last->late_ns[step] > 0;
        job->lost_ns[step] = last->late_ns[step];
        if (!peer_is_late(job, last, step)) continue;
        job->lost_steps++;
        job->lost_total_ns += (int64_t)last->late_ns[step];
    }
}

/* Forgets any lateness that was measured before. */
static struct measuring begin(struct job *job) {
    struct measuring measuring = {.job = job,
                                  .waits_ns = memory_alloc(job->peers.count, sizeof(int64_t)),
                                  .scratch_ns = memory_alloc(job->peers.count, sizeof(int64_t))};
    ARRAY_RESERVE(measuring.active, job->peers.count);
    for (size_t i = 0; i < job->peers.count; i++) {
        struct peer *peer = &job->peers.items[i];
        if (peer->is_apart) continue;
        free(peer->late_ns);
        peer->late_ns = memory_zeroed(job->step_count, sizeof *peer->late_ns);
        peer->late_steps = peer->last_steps = 0;
        peer->late_total_ns = 0;
        ARRAY_PUSH(measuring.active, i);
    }
    free(job->lost_ns);
    job->lost_ns = memory_zeroed(job->step_count, sizeof *job->lost_ns);
    job->lost_steps = 0;
    job->lost_total_ns = 0;
    return measuring;
}

static void finish(struct measuring *measuring) {
    count_late(measuring);
    free(measuring->active.items);
    free(measuring->waits_ns);
    free(measuring->scratch_ns);
}

void job_measure_waits(struct job *job) {
    struct measuring measuring = begin(job);
    measure_by_step(&measuring);
    finish(&measuring);
}

void job_measure_lateness(struct job *job, const struct meetings *meetings) {
    struct measuring measuring = begin(job);
    int64_t exposed_ns = INT64_MAX;
    for (size_t i = 0; i < measuring.active.count; i++) {
        const struct rank *rank = active_peer(&measuring, i)->rank;
        exposed_ns = MIN(exposed_ns, rank->exposed_ns / (int64_t)rank->steps.count);
    }
    if (job->matching == MATCHED)
        measure_by_meeting(&measuring, meetings);
    else
        measure_by_step(&measuring);
    if (job_has_steps(job)) move_to_work(&measuring);
    const double noise_ns = job->step_count < FEWEST_FOR_NOISE
                                ? 0
                                : MIN(jitter_ns(&measuring, false), jitter_ns(&measuring, true));
    int64_t behind_ns = 0;
    job->late_above_ns = llround(MAX(PROBLEM_SHARE * (double)job->step_ns, LATE_DEVIATIONS * noise_ns));
    if (is_always_behind(&measuring, noise_ns, &behind_ns))
        job->late_above_ns = MIN(job->late_above_ns, behind_ns / 2);
    job->least_wait_ns = MIN(mean_of(measuring.least_wait_ns, (int64_t)job->step_count), exposed_ns);
    job->transfer_ns = MIN(mean_of(measuring.transfer_ns, (int64_t)job->step_count), job->least_wait_ns);
    finish(&measuring);
}
