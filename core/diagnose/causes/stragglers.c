/* Whether the lateness is one rank's, a host's or anyone's, and where it arises. */
#include <string.h>

#include "core/analysis/ranks/reduction.h"
#include "core/analysis/ranks/world.h"
#include "core/analysis/stats.h"
#include "core/diagnose/causes/stragglers.h"

/* Less of the job's time than this is no imbalance, unless a step was held up for as long again. */
static const double TOLD_SHARE = 0.03;
/* A rank with a cause of its own is told of from this part of the job's time. */
static const double ALSO_TOLD_SHARE = 0.05;
/* A rank is named beside the worst if it is late by this part of that; together they must be last this often.
 */
static const double OF_WORST = 0.4, OF_LOSS = 0.7;
/* Several ranks that are each late in fewer steps than this are only chance. */
enum { FEWEST_OF_SEVERAL = 3 };
/* A host is slow if this part of its ranks are. */
static const double OF_HOST = 0.75;
/* A place accounts for the lateness from this part of it; and one inside another, from this part of that
 * one's. */
static const double TELLING_SHARE = 0.4, INNER_SHARE = 0.7;
enum { MOST_EXAMINED = 512, MOST_OTHERS = 5 };

struct tally {
    const struct step_cost *cost;
    int64_t us, usual_us;
};

static int64_t extra_us(const struct tally *tally) {
    return tally->us - tally->usual_us;
}

/* The median over a few of the ranks that were not late. One that lacks the cost has next to none of it. */
static int64_t usual_us(const struct world *world, const struct step_cost *cost, struct peer_step late) {
    int64_t figures[MOST_OTHERS];
    size_t count = 0;
    for (size_t i = 1; i < world->peers.count && count < MOST_OTHERS; i++) {
        const struct peer *other = &world->peers.items[(late.peer + i) % world->peers.count];
        if (!other->late_ns || peer_is_late(world, other, late.step)) continue;
        const struct step_cost *same = rank_find_cost(other->rank, cost->kind, cost->name);
        figures[count++] = same ? same->us[peer_step(world, other, late.step)] : 0;
    }
    return count ? select_median(figures, count)
                 : cost->us[peer_step(world, &world->peers.items[late.peer], late.step)];
}

NAMED_ARRAY(tallies, struct tally);

static void add_tallies(struct tallies *tallies, const struct world *world, struct peer_step late) {
    const struct peer *peer = &world->peers.items[late.peer];
    for (size_t at = 0; at < peer->rank->costs.count; at++) {
        const struct step_cost *cost = &peer->rank->costs.items[at];
        size_t i = 0;
        while (i < tallies->count && (tallies->items[i].cost->kind != cost->kind ||
                                      strcmp(tallies->items[i].cost->name, cost->name) != 0))
            i++;
        if (i == tallies->count) ARRAY_PUSH(*tallies, (struct tally){.cost = cost});
        tallies->items[i].us += cost->us[peer_step(world, peer, late.step)];
        tallies->items[i].usual_us += usual_us(world, cost, late);
    }
}

/* A parent grows with its child, but is the larger. NULL if none grew by `least_us`. */
static const struct tally *innermost_grown(const struct tallies *tallies, enum cost_kind kind,
                                           double least_us) {
    const struct tally *best = NULL;
    int64_t most_us = 0;
    for (size_t i = 0; i < tallies->count; i++)
        if (tallies->items[i].cost->kind == kind) most_us = MAX(most_us, extra_us(&tallies->items[i]));
    for (size_t i = 0; most_us && i < tallies->count; i++) {
        const struct tally *tally = &tallies->items[i];
        const double bar_us = MAX(least_us, (kind == COST_ZONE ? INNER_SHARE : 1) * (double)most_us);
        if (tally->cost->kind == kind && (double)extra_us(tally) >= bar_us && (!best || tally->us < best->us))
            best = tally;
    }
    return best;
}

struct lag_place world_find_place(const struct world *world, const struct peer_step *late, size_t count) {
    const size_t taken = MIN(count, (size_t)MOST_EXAMINED);
    struct tallies tallies = {0};
    double late_us = 0;
    for (size_t i = 0; i < taken; i++) {
        const struct peer_step one = late[i * count / taken];
        add_tallies(&tallies, world, one);
        late_us += (double)world->peers.items[one.peer].late_ns[one.step] / NS_PER_US;
    }
    /* A zone that waits for a slow GPU is only where it shows. */
    const struct tally *on_gpu = innermost_grown(&tallies, COST_GPU, TELLING_SHARE * late_us),
                       *best =
                           on_gpu ? on_gpu : innermost_grown(&tallies, COST_ZONE, TELLING_SHARE * late_us),
                       *kernel = on_gpu ? innermost_grown(&tallies, COST_KERNEL,
                                                          TELLING_SHARE * (double)extra_us(on_gpu))
                                        : NULL;
    struct lag_place place = {0};
    if (best && taken)
        place = (struct lag_place){best->cost, kernel ? kernel->cost : NULL,
                                   best->us * NS_PER_US / (int64_t)taken,
                                   best->usual_us * NS_PER_US / (int64_t)taken};
    free(tallies.items);
    return place;
}

static void list_ever_late(struct world *world) {
    ARRAY(struct keyed) order = {0};
    for (size_t i = 0; i < world->peers.count; i++)
        if (world->peers.items[i].late_steps)
            ARRAY_PUSH(order, (struct keyed){key_falling(world->peers.items[i].late_total_ns), i});
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < order.count; i++) ARRAY_PUSH(world->stragglers, order.items[i].value);
    free(order.items);
}

static const struct peer *straggler(const struct world *world, size_t place) {
    return &world->peers.items[world->stragglers.items[place]];
}

static struct lag_place place_of_peer(const struct world *world, size_t peer) {
    ARRAY(struct peer_step) late = {0};
    for (size_t step = 0; step < world->step_count; step++)
        if (peer_is_late(world, &world->peers.items[peer], step))
            ARRAY_PUSH(late, (struct peer_step){peer, step});
    const struct lag_place place = world_find_place(world, late.items, late.count);
    free(late.items);
    return place;
}

/* Takes out of the stragglers those that are late again and again, and somewhere else than the worst. */
static void set_apart_other_causes(struct world *world) {
    enum { MOST_TRIED = 8 };
    const struct step_cost *worst = place_of_peer(world, world->stragglers.items[0]).cost;
    size_t kept = 1;
    for (size_t i = 1; i < world->stragglers.count; i++) {
        const struct peer *peer = straggler(world, i);
        const bool matters = worst && i < MOST_TRIED && world->also_late_count < MOST_ALSO_LATE &&
                             peer->late_steps >= FEWEST_OF_SEVERAL &&
                             (double)peer->late_total_ns >=
                                 ALSO_TOLD_SHARE * (double)world->step_ns * (double)world->step_count;
        const struct lag_place place =
            matters ? place_of_peer(world, world->stragglers.items[i]) : (struct lag_place){0};
        if (place.cost && strcmp(place.cost->name, worst->name) != 0)
            world->also_late[world->also_late_count++] =
                (struct also_late){world->stragglers.items[i], place};
        else
            world->stragglers.items[kept++] = world->stragglers.items[i];
    }
    world->stragglers.count = kept;
}

/* What the job lost in a step to any rank but those. */
static float loss_to_stragglers(const struct world *world, size_t step) {
    float loss_ns = 0;
    for (size_t i = 0; i < world->stragglers.count; i++)
        loss_ns = MAX(loss_ns, straggler(world, i)->late_ns[step]);
    return loss_ns > (float)world->late_above_ns ? loss_ns : 0;
}

/* Of the first so many stragglers, the latest in a step. */
static size_t latest_of(const struct world *world, size_t count, size_t step) {
    size_t latest = 0;
    for (size_t i = 1; i < count; i++)
        if (straggler(world, i)->late_ns[step] > straggler(world, latest)->late_ns[step]) latest = i;
    return world->stragglers.items[latest];
}

/* How many of the worst are to blame; 0 if no few of them are. */
static size_t count_to_blame(const struct world *world) {
    size_t count = 1, active = 0;
    double their_loss_ns = 0, loss_ns = 0;
    while (count < world->stragglers.count && (double)straggler(world, count)->late_total_ns >=
                                                  OF_WORST * (double)straggler(world, 0)->late_total_ns)
        count++;
    for (size_t i = 0; i < world->peers.count; i++) active += !world->peers.items[i].is_apart;
    for (size_t step = 0; step < world->step_count; step++) {
        const float lost_ns = loss_to_stragglers(world, step);
        loss_ns += (double)lost_ns;
        if (lost_ns > 0)
            their_loss_ns += (double)world->peers.items[latest_of(world, count, step)].late_ns[step];
    }
    const bool is_chance = count > 1 && straggler(world, count - 1)->late_steps <
                                            MIN((size_t)FEWEST_OF_SEVERAL, world->lost_steps);
    return 2 * count <= active && !is_chance && their_loss_ns >= OF_LOSS * loss_ns ? count : 0;
}

static bool are_one_host(const struct world *world) {
    const char *host = straggler(world, 0)->host;
    size_t on_host = 0;
    if (!host || world->host_count < 2 || world->stragglers.count < 2) return false;
    for (size_t i = 0; i < world->stragglers.count; i++)
        if (!straggler(world, i)->host || strcmp(straggler(world, i)->host, host) != 0) return false;
    for (size_t i = 0; i < world->peers.count; i++)
        on_host += world->peers.items[i].host && !strcmp(world->peers.items[i].host, host);
    return (double)world->stragglers.count >= OF_HOST * (double)on_host;
}

static bool is_worth_telling(const struct world *world) {
    for (size_t step = 0; world_has_steps(world) && step < world->step_count; step++)
        if (world->lost_ns[step] >=
            (float)world->peers.items[world->reference].rank->loop.stats.lengths.p50_ns)
            return true;
    return (double)world->lost_total_ns >= TOLD_SHARE * (double)world->step_ns * (double)world->step_count;
}

static void world_judge(struct world *world) {
    world->balance = BALANCED;
    if (!world->lost_steps || !is_worth_telling(world)) return;
    list_ever_late(world);
    set_apart_other_causes(world);
    const size_t to_blame = count_to_blame(world);
    if (to_blame) world->stragglers.count = to_blame;
    world->balance = !to_blame ? MOVING_STRAGGLER : are_one_host(world) ? SLOW_HOST : SLOW_RANKS;
    if (world_has_steps(world) && world->step_count < FEWEST_OF_SEVERAL && world->balance != SLOW_HOST &&
        to_blame != 1) {
        world->balance = TOO_FEW_STEPS;
        world->stragglers.count = 0;
    }
    if (!world->stragglers.count) return;
    ARRAY(struct peer_step) late = {0};
    for (size_t step = 0; step < world->step_count; step++) {
        const size_t peer = latest_of(world, world->stragglers.count, step);
        if (peer_is_late(world, &world->peers.items[peer], step))
            ARRAY_PUSH(late, (struct peer_step){peer, step});
    }
    world->place = world_find_place(world, late.items, late.count);
    free(late.items);
}

static void choose_examples(struct world *world) {
    ARRAY(struct keyed) order = {0};
    for (size_t i = 0; i < world->peers.count; i++) {
        const struct peer *peer = &world->peers.items[i];
        if (!peer->is_apart)
            ARRAY_PUSH(order,
                       (struct keyed){
                           key_rising(mean_of(peer->total.waited_ns, (int64_t)peer->rank->steps.count)), i});
    }
    if (!order.count) return;
    sort_keyed(order.items, order.count);
    world->lead = world->stragglers.count ? world->stragglers.items[0] : order.items[0].value;
    world->usual = order.items[order.count / 2].value;
    if (world->usual == world->lead)
        world->usual = order.items[order.items[0].value == world->lead ? order.count - 1 : 0].value;
    free(order.items);
    const struct rank *usual = world->peers.items[world->usual].rank;
    int64_t most_ns = 0;
    for (size_t i = 0; i < usual->kinds.count; i++) {
        if (usual->kinds.items[i].total_ns > most_ns) world->meeting_name = usual->kinds.items[i].name;
        most_ns = MAX(most_ns, usual->kinds.items[i].total_ns);
    }
}

void world_diagnose(struct world *world, struct job *job) {
    world_build(world, job);
    if (world->peers.count < 2) return;
    if (world_is_matched(world)) world_judge(world);
    if (world->balance == TOO_FEW_STEPS) world_measure_waits(world);
    choose_examples(world);
}

static void *make_world(const struct run *run, struct job *job) {
    const struct capture *capture = &run->trace->capture;
    struct world *world = memory_zeroed(1, sizeof *world);
    if (!run_has_several_ranks(run)) return world;
    for (size_t i = 0; i < run_ranks(run)->count; i++)
        ARRAY_PUSH(world->peers, (struct peer){.rank = &run_ranks(run)->items[i],
                                               .file = capture->file,
                                               .host = run->trace->host->name,
                                               .world_size = capture->world_size});
    world_diagnose(world, job);
    return world;
}

static void release_world(void *world) {
    world_free(world);
}

const struct analysis world_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(STATES) | NEEDS(RANKS), .make = make_world, .release = release_world};
