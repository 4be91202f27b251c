#include "core/analysis/ranks/spreads.h"

#include <string.h>

#include "core/analysis/stats.h"

static const struct collective_kind *find_kind(const struct rank *rank, const char *name) {
    for (size_t i = 0; i < rank->kinds.count; i++)
        if (rank->kinds.items[i].count && !strcmp(rank->kinds.items[i].name, name))
            return &rank->kinds.items[i];
    return NULL;
}

/* Of a cost, or with NULL of a collective. */
static struct spread measure(const struct job *job, struct spread spread, const struct step_cost *like) {
    ARRAY(int64_t) times_ns = {0};
    for (const struct peer *peer = job->peers.items; peer < ARRAY_END(job->peers); peer++) {
        const struct step_cost *cost = like ? rank_find_cost(peer->rank, like->kind, like->name) : NULL;
        const struct collective_kind *kind = like ? NULL : find_kind(peer->rank, spread.name);
        if (!cost && !kind && !(like && like->kind == COST_ZONE && peer->rank->has_all_zones)) continue;
        const int64_t time_ns = cost   ? cost->mean_ns
                                : kind ? mean_of(kind->total_ns, (int64_t)peer->rank->steps.count)
                                       : 0;
        if (!times_ns.count || time_ns < spread.least_ns) {
            spread.least_ns = time_ns;
            spread.least_on = peer;
        }
        if (!times_ns.count || time_ns > spread.most_ns) {
            spread.most_ns = time_ns;
            spread.most_on = peer;
            spread.count = kind ? kind->count : 0;
        }
        ARRAY_PUSH(times_ns, time_ns);
    }
    spread.median_ns = select_rank(times_ns.items, times_ns.count, (times_ns.count - (like != NULL)) / 2,
                                   spread.least_ns, spread.most_ns);
    free(times_ns.items);
    return spread;
}

/* Of the ranks that are named, and a usual one. */
struct spreads spreads_of_costs(const struct job *job) {
    size_t peers[2 + MOST_ALSO_LATE] = {job->lead, job->usual}, count = 2;
    for (size_t i = 0; i < job->also_late_count; i++) peers[count++] = job->also_late[i].peer;
    struct spreads spreads = {0};
    for (size_t at = 0; at < count; at++) {
        const struct rank *rank = job->peers.items[peers[at]].rank;
        for (size_t i = 0; i < rank->costs.count; i++) {
            const struct step_cost *cost = &rank->costs.items[i];
            size_t first = 0;
            while (!rank_find_cost(job->peers.items[peers[first]].rank, cost->kind, cost->name)) first++;
            if (first == at)
                ARRAY_PUSH(spreads, measure(job,
                                            (struct spread){.name = cost->name,
                                                            .peer = peers[at],
                                                            .cost = i,
                                                            .is_kernel = cost->kind == COST_KERNEL},
                                            cost));
        }
    }
    ARRAY_SORT(spreads, item, key_falling(item->most_ns - item->median_ns));
    return spreads;
}

struct spreads spreads_of_collectives(const struct job *job) {
    const struct rank *lead = job->peers.items[job->lead].rank, *usual = job->peers.items[job->usual].rank;
    const struct rank *const ranks[] = {lead, usual};
    struct spreads spreads = {0};
    for (size_t at = 0; at < COUNT_OF(ranks); at++) {
        for (size_t i = 0; i < ranks[at]->kinds.count; i++) {
            const struct collective_kind *kind = &ranks[at]->kinds.items[i];
            if (kind->count && (!at || !find_kind(lead, kind->name)))
                ARRAY_PUSH(spreads, measure(job, (struct spread){.name = kind->name}, NULL));
        }
    }
    ARRAY_SORT(spreads, item, key_falling(item->median_ns));
    return spreads;
}
