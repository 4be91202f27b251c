#include "core/analysis/ranks/world.h"

#include "core/analysis/ranks/reduction.h"

static size_t count_hosts(const struct world *world) {
    struct pool hosts = {0};
    for (size_t i = 0; i < world->peers.count; i++)
        if (world->peers.items[i].host) pool_add_text(&hosts, world->peers.items[i].host);
    const size_t count = pool_count(&hosts);
    pool_free(&hosts);
    return count;
}

void world_build(struct world *world, struct job *job) {

    world->matching = NOTHING_TO_MATCH;
    world->host_count = count_hosts(world);
    for (size_t i = 0; i < world->peers.count; i++)
        world->peers.items[i].total = rank_total(world->peers.items[i].rank);
    world_number(world);
    if (world->peers.count < 2) return;
    const struct meetings meetings = world_meet(world, job);
    if (world_is_matched(world)) world_measure_lateness(world, &meetings);
    free(meetings.places);
}

size_t world_find_peer(const struct world *world, uint32_t number) {
    for (size_t i = 0; i < world->peers.count; i++)
        if (world->peers.items[i].number == number) return i;
    return world->lead;
}

uint32_t world_size(const struct world *world) {
    uint32_t size = 0;
    for (size_t i = 0; i < world->peers.count; i++)
        size = MAX(size, MAX(world->peers.items[i].world_size, world->peers.items[i].number + 1));
    return size;
}

bool world_find_laggard(const struct world *world, const struct peer **slowest, const struct peer **fastest) {
    /* Processes that do the same work differ by less than one part in this many. */
    enum { LAG_ONE_IN = 10 };
    int64_t most_ns = 0, least_ns = INT64_MAX;
    for (size_t i = 0; i < world->peers.count; i++) {
        const struct frame_stats *stats = &world->peers.items[i].rank->loop.stats;
        if (!stats->runtime) continue;
        if (stats->lengths.mean_ns > most_ns) *slowest = &world->peers.items[i];
        if (stats->lengths.mean_ns < least_ns) *fastest = &world->peers.items[i];
        most_ns = MAX(most_ns, stats->lengths.mean_ns);
        least_ns = MIN(least_ns, stats->lengths.mean_ns);
    }
    return most_ns - least_ns > least_ns / LAG_ONE_IN;
}

static int64_t last_moment_ns(const struct peer *peer) {
    return peer->offset_ns + ARRAY_LAST(peer->rank->steps).start_ns + ARRAY_LAST(peer->rank->steps).length_ns;
}

/* A slow rank has fewer steps in the same time, and a quick one ends sooner. One that stopped does both. */
const struct peer *world_find_stopped(const struct world *world, size_t *usual_steps) {
    ARRAY(struct keyed) ends = {0};
    for (size_t i = 0; i < world->peers.count; i++)
        if (world->peers.items[i].rank->has_steps && !world->peers.items[i].is_apart)
            ARRAY_PUSH(ends, (struct keyed){key_rising(last_moment_ns(&world->peers.items[i])), i});
    if (!ends.count) return NULL;
    sort_keyed(ends.items, ends.count);
    const struct peer *first = &world->peers.items[ends.items[0].value],
                      *usual = &world->peers.items[ends.items[ends.count / 2].value];
    free(ends.items);
    *usual_steps = usual->rank->loop.stats.end;
    return (double)(first->rank->loop.stats.end + 1) < SHORTEST_RANK * (double)*usual_steps &&
                   (double)(last_moment_ns(usual) - last_moment_ns(first)) >
                       (1 - SHORTEST_RANK) * (double)usual->total.length_ns
               ? first
               : NULL;
}

void world_free(struct world *world) {
    for (size_t i = 0; i < world->peers.count; i++) free(world->peers.items[i].late_ns);
    free(world->peers.items);
    free(world->lost_ns);
    free(world->stragglers.items);
    *world = (struct world){0};
}
