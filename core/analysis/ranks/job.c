#include "core/analysis/ranks/job.h"

#include "core/analysis/ranks/reduction.h"

static size_t count_hosts(const struct job *job) {
    struct pool hosts = {0};
    for (size_t i = 0; i < job->peers.count; i++)
        if (job->peers.items[i].host) pool_add_text(&hosts, job->peers.items[i].host);
    const size_t count = pool_count(&hosts);
    pool_free(&hosts);
    return count;
}

void job_build(struct job *job, struct task *task) {

    job->matching = NOTHING_TO_MATCH;
    job->host_count = count_hosts(job);
    for (size_t i = 0; i < job->peers.count; i++)
        job->peers.items[i].total = rank_total(job->peers.items[i].rank);
    job_number(job);
    if (job->peers.count < 2) return;
    const struct meetings meetings = job_meet(job, task);
    if (job_is_matched(job)) job_measure_lateness(job, &meetings);
    free(meetings.places);
}

size_t job_find_peer(const struct job *job, uint32_t number) {
    for (size_t i = 0; i < job->peers.count; i++)
        if (job->peers.items[i].number == number) return i;
    return job->lead;
}

uint32_t job_size(const struct job *job) {
    uint32_t size = 0;
    for (size_t i = 0; i < job->peers.count; i++)
        size = MAX(size, MAX(job->peers.items[i].world_size, job->peers.items[i].number + 1));
    return size;
}

bool job_find_laggard(const struct job *job, const struct peer **slowest, const struct peer **fastest) {
    /* Processes that do the same work differ by less than one part in this many. */
    enum { LAG_ONE_IN = 10 };
    int64_t most_ns = 0, least_ns = INT64_MAX;
    for (size_t i = 0; i < job->peers.count; i++) {
        const struct frame_stats *stats = &job->peers.items[i].rank->loop.stats;
        if (!stats->runtime) continue;
        if (stats->lengths.mean_ns > most_ns) *slowest = &job->peers.items[i];
        if (stats->lengths.mean_ns < least_ns) *fastest = &job->peers.items[i];
        most_ns = MAX(most_ns, stats->lengths.mean_ns);
        least_ns = MIN(least_ns, stats->lengths.mean_ns);
    }
    return most_ns - least_ns > least_ns / LAG_ONE_IN;
}

static int64_t last_moment_ns(const struct peer *peer) {
    return peer->offset_ns + ARRAY_LAST(peer->rank->steps).start_ns + ARRAY_LAST(peer->rank->steps).length_ns;
}

/* A slow rank has fewer steps in the same time, and a quick one ends sooner. One that stopped does both. */
const struct peer *job_find_stopped(const struct job *job, size_t *usual_steps) {
    ARRAY(struct keyed) ends = {0};
    for (size_t i = 0; i < job->peers.count; i++)
        if (job->peers.items[i].rank->has_steps && !job->peers.items[i].is_apart)
            ARRAY_PUSH(ends, (struct keyed){key_rising(last_moment_ns(&job->peers.items[i])), i});
    if (!ends.count) return NULL;
    sort_keyed(ends.items, ends.count);
    const struct peer *first = &job->peers.items[ends.items[0].value],
                      *usual = &job->peers.items[ends.items[ends.count / 2].value];
    free(ends.items);
    *usual_steps = usual->rank->loop.stats.end;
    return (double)(first->rank->loop.stats.end + 1) < SHORTEST_RANK * (double)*usual_steps &&
                   (double)(last_moment_ns(usual) - last_moment_ns(first)) >
                       (1 - SHORTEST_RANK) * (double)usual->total.length_ns
               ? first
               : NULL;
}

void job_free(struct job *job) {
    for (size_t i = 0; i < job->peers.count; i++) free(job->peers.items[i].late_ns);
    free(job->peers.items);
    free(job->lost_ns);
    free(job->stragglers.items);
    *job = (struct job){0};
}
