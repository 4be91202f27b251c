/* Whether the lateness is one rank's, a host's or anyone's, and where it arises. */
#include <string.h>

#include "core/analysis/ranks/job.h"
#include "core/analysis/ranks/reduction.h"
#include "core/analysis/stats.h"
#include "core/base/shares.h"
#include "core/diagnose/causes/step_table.h"
#include "core/diagnose/causes/stragglers.h"

/* Less of the job's time than this is no imbalance, unless it doubled some step. */
static const double IMBALANCE_SHARE = 0.03;
/* A rank is named beside the worst if it is late by this part of that; together they must be last this often.
 */
static const double OF_WORST = 0.4, OF_LOSS = 0.7;
/* Several ranks that are each late in fewer steps than this are only chance. */
enum { FEWEST_OF_SEVERAL = 3 };

enum { MOST_EXAMINED = 512, MOST_OTHERS = 5 };

/* The median over a few of the ranks that were not late. One that lacks the cost has next to none of it. */
static int64_t usual_us(const struct job *job, const struct step_cost *cost, struct peer_step late) {
    int64_t figures[MOST_OTHERS];
    size_t count = 0;
    for (size_t i = 1; i < job->peers.count && count < MOST_OTHERS; i++) {
        const struct peer *other = &job->peers.items[(late.peer + i) % job->peers.count];
        if (!other->late_ns || peer_is_late(job, other, late.step)) continue;
        const struct step_cost *same = rank_find_cost(other->rank, cost->kind, cost->name);
        figures[count++] = same ? same->us[peer_step(job, other, late.step)] : 0;
    }
    return count ? select_median(figures, count)
                 : cost->us[peer_step(job, &job->peers.items[late.peer], late.step)];
}

/* The cost of one kind that grew most in the late steps, if it explains `grown_ns` a step; else zeroed. */
static struct lag_place find_grown(const struct job *job, const struct peer_step *late, size_t count,
                                   enum cost_kind kind, double grown_ns) {
    const size_t taken = MIN(count, (size_t)MOST_EXAMINED);
    struct step_table table = {0};
    for (size_t i = 0; i < taken; i++) {
        const struct peer_step one = late[i * count / taken];
        const struct peer *peer = &job->peers.items[one.peer];
        for (const struct step_cost *cost = peer->rank->costs.items; cost < ARRAY_END(peer->rank->costs);
             cost++)
            if (cost->kind == kind)
                step_table_add_pair(&table, (struct place){.name = cost->name},
                                    cost->us[peer_step(job, peer, one.step)] * NS_PER_US,
                                    usual_us(job, cost, one) * NS_PER_US);
    }
    const struct contrast contrast = contrast_of_pairs(&table);
    const struct place *chief = contrast_chief(&contrast, kind == COST_ZONE ? NESTED_TIMES : OWN_TIMES,
                                               TELLING_SHARE * grown_ns * (double)taken);
    struct lag_place place = {0};
    for (size_t i = 0; chief && i < count && !place.cost; i++)
        place =
            (struct lag_place){.cost = rank_find_cost(job->peers.items[late[i].peer].rank, kind, chief->name),
                               .ns = chief->ns / (int64_t)taken,
                               .usual_ns = chief->usual_ns / (int64_t)taken};
    free(contrast.items);
    return place;
}

struct lag_place job_find_place(const struct job *job, const struct peer_step *late, size_t count) {
    double late_ns = 0;
    for (size_t i = 0; i < count; i++)
        late_ns += (double)job->peers.items[late[i].peer].late_ns[late[i].step] / (double)count;
    /* The GPU is tried first, since a slow GPU also lengthens the zone that waits for it. */
    struct lag_place place = find_grown(job, late, count, COST_GPU, late_ns);
    if (!place.cost) return find_grown(job, late, count, COST_ZONE, late_ns);
    place.kernel = find_grown(job, late, count, COST_KERNEL, (double)(place.ns - place.usual_ns)).cost;
    return place;
}

static void list_ever_late(struct job *job) {
    for (size_t i = 0; i < job->peers.count; i++)
        if (job->peers.items[i].late_steps) ARRAY_PUSH(job->stragglers, i);
    ARRAY_SORT(job->stragglers, peer, key_falling(job->peers.items[*peer].late_total_ns));
}

static const struct peer *straggler(const struct job *job, size_t place) {
    return &job->peers.items[job->stragglers.items[place]];
}

static struct lag_place place_of_peer(const struct job *job, size_t peer) {
    ARRAY(struct peer_step) late = {0};
    for (size_t step = 0; step < job->step_count; step++)
        if (peer_is_late(job, &job->peers.items[peer], step))
            ARRAY_PUSH(late, (struct peer_step){peer, step});
    const struct lag_place place = job_find_place(job, late.items, late.count);
    free(late.items);
    return place;
}

/* Takes out of the stragglers those that are late again and again, and somewhere else than the worst. */
static void set_apart_other_causes(struct job *job) {
    enum { MOST_TRIED = 8 };
    const struct step_cost *worst = place_of_peer(job, job->stragglers.items[0]).cost;
    size_t kept = 1;
    for (size_t i = 1; i < job->stragglers.count; i++) {
        const struct peer *peer = straggler(job, i);
        const bool matters =
            worst && i < MOST_TRIED && job->also_late_count < MOST_ALSO_LATE &&
            peer->late_steps >= FEWEST_OF_SEVERAL &&
            (double)peer->late_total_ns >= PROBLEM_SHARE * (double)job->step_ns * (double)job->step_count;
        const struct lag_place place =
            matters ? place_of_peer(job, job->stragglers.items[i]) : (struct lag_place){0};
        if (place.cost && strcmp(place.cost->name, worst->name) != 0)
            job->also_late[job->also_late_count++] = (struct also_late){job->stragglers.items[i], place};
        else
            job->stragglers.items[kept++] = job->stragglers.items[i];
    }
    job->stragglers.count = kept;
}

/* What the job lost in a step to any rank but those. */
static float loss_to_stragglers(const struct job *job, size_t step) {
    float loss_ns = 0;
    for (size_t i = 0; i < job->stragglers.count; i++)
        loss_ns = MAX(loss_ns, straggler(job, i)->late_ns[step]);
    return loss_ns > (float)job->late_above_ns ? loss_ns : 0;
}

/* Of the first so many stragglers, the latest in a step. */
static size_t latest_of(const struct job *job, size_t count, size_t step) {
    size_t latest = 0;
    for (size_t i = 1; i < count; i++)
        if (straggler(job, i)->late_ns[step] > straggler(job, latest)->late_ns[step]) latest = i;
    return job->stragglers.items[latest];
}

/* How many of the worst are to blame; 0 if no few of them are. */
static size_t count_to_blame(const struct job *job) {
    size_t count = 1, active = 0;
    double their_loss_ns = 0, loss_ns = 0;
    while (count < job->stragglers.count && (double)straggler(job, count)->late_total_ns >=
                                                OF_WORST * (double)straggler(job, 0)->late_total_ns)
        count++;
    for (size_t i = 0; i < job->peers.count; i++) active += !job->peers.items[i].is_apart;
    for (size_t step = 0; step < job->step_count; step++) {
        const float lost_ns = loss_to_stragglers(job, step);
        loss_ns += (double)lost_ns;
        if (lost_ns > 0) their_loss_ns += (double)job->peers.items[latest_of(job, count, step)].late_ns[step];
    }
    const bool is_chance =
        count > 1 && straggler(job, count - 1)->late_steps < MIN((size_t)FEWEST_OF_SEVERAL, job->lost_steps);
    return 2 * count <= active && !is_chance && their_loss_ns >= OF_LOSS * loss_ns ? count : 0;
}

static bool are_one_host(const struct job *job) {
    const char *host = straggler(job, 0)->host;
    size_t on_host = 0;
    if (!host || job->host_count < 2 || job->stragglers.count < 2) return false;
    for (size_t i = 0; i < job->stragglers.count; i++)
        if (!straggler(job, i)->host || strcmp(straggler(job, i)->host, host) != 0) return false;
    for (size_t i = 0; i < job->peers.count; i++)
        on_host += job->peers.items[i].host && !strcmp(job->peers.items[i].host, host);
    return (double)job->stragglers.count >= REGULAR_SHARE * (double)on_host;
}

static bool is_worth_telling(const struct job *job) {
    for (size_t step = 0; job_has_steps(job) && step < job->step_count; step++)
        if (job->lost_ns[step] >= (float)job->peers.items[job->reference].rank->loop.stats.lengths.p50_ns)
            return true;
    return (double)job->lost_total_ns >= IMBALANCE_SHARE * (double)job->step_ns * (double)job->step_count;
}

static void job_judge(struct job *job) {
    job->balance = BALANCED;
    if (!job->lost_steps || !is_worth_telling(job)) return;
    list_ever_late(job);
    set_apart_other_causes(job);
    const size_t to_blame = count_to_blame(job);
    if (to_blame) job->stragglers.count = to_blame;
    job->balance = !to_blame ? MOVING_STRAGGLER : are_one_host(job) ? SLOW_HOST : SLOW_RANKS;
    if (job_has_steps(job) && job->step_count < FEWEST_OF_SEVERAL && job->balance != SLOW_HOST &&
        to_blame != 1) {
        job->balance = TOO_FEW_STEPS;
        job->stragglers.count = 0;
    }
    if (!job->stragglers.count) return;
    ARRAY(struct peer_step) late = {0};
    for (size_t step = 0; step < job->step_count; step++) {
        const size_t peer = latest_of(job, job->stragglers.count, step);
        if (peer_is_late(job, &job->peers.items[peer], step))
            ARRAY_PUSH(late, (struct peer_step){peer, step});
    }
    job->place = job_find_place(job, late.items, late.count);
    free(late.items);
}

static int64_t wait_a_step_ns(const struct peer *peer) {
    return mean_of(peer->total.waited_ns, (int64_t)peer->rank->steps.count);
}

static void choose_examples(struct job *job) {
    ARRAY(size_t) order = {0};
    for (size_t i = 0; i < job->peers.count; i++)
        if (!job->peers.items[i].is_apart) ARRAY_PUSH(order, i);
    if (!order.count) return;
    ARRAY_SORT(order, peer, key_rising(wait_a_step_ns(&job->peers.items[*peer])));
    job->lead = job->stragglers.count ? job->stragglers.items[0] : order.items[0];
    job->usual = order.items[order.count / 2];
    if (job->usual == job->lead) job->usual = order.items[order.items[0] == job->lead ? order.count - 1 : 0];
    free(order.items);
    const struct rank *usual = job->peers.items[job->usual].rank;
    int64_t most_ns = 0;
    for (size_t i = 0; i < usual->kinds.count; i++) {
        if (usual->kinds.items[i].total_ns > most_ns) job->meeting_name = usual->kinds.items[i].name;
        most_ns = MAX(most_ns, usual->kinds.items[i].total_ns);
    }
}

void job_diagnose(struct job *job, struct task *task) {
    job_build(job, task);
    if (job->peers.count < 2) return;
    if (job_is_matched(job)) job_judge(job);
    if (job->balance == TOO_FEW_STEPS) job_measure_waits(job);
    choose_examples(job);
}

static void *make_job_of_ranks(const struct run *run, struct task *task) {
    const struct capture *capture = &run->trace->capture;
    struct job *job = memory_zeroed(1, sizeof *job);
    if (!run_has_several_ranks(run)) return job;
    for (size_t i = 0; i < run_ranks(run)->count; i++)
        ARRAY_PUSH(job->peers, (struct peer){.rank = &run_ranks(run)->items[i],
                                             .file = capture->file,
                                             .host = run->trace->host->name,
                                             .world_size = capture->world_size});
    job_diagnose(job, task);
    return job;
}

static void release_job(void *job) {
    job_free(job);
}

const struct analysis job_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(STATES) | NEEDS(RANKS), .make = make_job_of_ranks, .release = release_job};
