#include "core/diagnose/compare/reduced_run.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/diagnose/compare/compare.h"

/* No host's clock is off by more, where a job can run at all. */
static const int64_t WORST_SKEW_NS = 600 * NS_PER_S;

/* Read from the notices, since those are known without lanes too. */
unsigned run_flaws(const struct run *run) {
    static const struct {
        const char *code;
        enum flaw flaw;
    } flaws[] = {{"stale-export", FLAW_STALE},
                 {"trace-left-open", FLAW_LEFT_OPEN},
                 {"damaged-rows", FLAW_DAMAGED},
                 {"damaged-events", FLAW_DAMAGED},
                 {"lost-kernels", FLAW_LOST_KERNELS}};
    unsigned found = 0;
    for (size_t at = 0; at < run_notices(run)->count; at++)
        for (size_t i = 0; i < COUNT_OF(flaws); i++)
            if (!strcmp(run_notices(run)->items[at].code, flaws[i].code)) found |= 1U << flaws[i].flaw;
    return found;
}

/* The ranks of a job wait for one another, and not for a clock. */
static bool may_be_capped(const struct run *run) {
    return run_ranks(run)->count == 1 && run->trace->capture.world_size <= 1 &&
           trace_has(run->trace, HAS_EVENTS) && run_path(run)->is_by_step;
}

struct reduced_run reduced_run_of(const struct run *run) {
    const struct trace *trace = run->trace;
    const bool has_steps = pace_is_known(run_ranks(run)->items);

    return (struct reduced_run){
        .file = memory_string(trace->capture.file),
        .host = memory_string_or_null(trace->host->name),
        .started_ns = MIN(trace->capture.started_ns, INT64_MAX / 2),
        .duration_ns = run_duration_ns(run),
        .time = has_steps ? (struct working_time){0} : working_time_of(run, trace_has(trace, HAS_EVENTS)),
        .capped_ns = has_steps && may_be_capped(run) ? run_path(run)->role_ns[PATH_CAP] : 0,

        .flaws = run_flaws(run),
        .world_size = trace->capture.world_size,
        .has_events = trace_has(trace, HAS_LANES),
        .ranks = ranks_copy(run_ranks(run))};
}

void reduced_run_free(struct reduced_run *member) {
    free(member->file);
    free(member->host);
    ranks_free(&member->ranks);
    budget_checks_free(&member->budgets);
    *member = (struct reduced_run){0};
}

void reduced_run_add_peers(const struct reduced_run *member, size_t source, struct job *job) {
    for (size_t i = 0; i < member->ranks.count; i++)
        ARRAY_PUSH(job->peers, (struct peer){.rank = &member->ranks.items[i],
                                             .file = member->file,
                                             .host = member->host,
                                             .source = source,
                                             .started_ns = member->started_ns,
                                             .world_size = member->world_size,
                                             .flaws = member->flaws,
                                             .work_ns = member->time.work_ns,
                                             .around_ns = member->time.around_ns,
                                             .capped_ns = member->capped_ns});
}

/* What it says of itself; else its file's name; else the highest of its launchers' variables, since one that
 * is the same in every rank is 0. NO_ID if nothing tells. */
static uint32_t number_of(const struct reduced_run *member) {
    const uint32_t *claims = member->ranks.items[0].claims;
    for (enum rank_evidence evidence = 0; evidence <= RANK_COMMUNICATOR; evidence++)
        if (claims[evidence] != NO_ID) return claims[evidence];
    uint32_t number = NO_ID;
    for (enum rank_evidence evidence = RANK_VARIABLE; evidence <= RANK_SLURM_VARIABLE; evidence++)
        if (claims[evidence] != NO_ID && (number == NO_ID || claims[evidence] > number))
            number = claims[evidence];
    return rank_in_name(member->file) != NO_ID ? rank_in_name(member->file) : number;
}

uint64_t reduced_run_recording(const struct reduced_run *member) {
    const uint64_t host = member->host ? hash_bytes(member->host, strlen(member->host)) : 0;
    return hash_integer(hash_integer((uint64_t)member->started_ns + host) +
                        map_pair(member->ranks.items[0].pid, number_of(member)));
}

bool reduced_runs_are_one(const struct reduced_run *a, const struct reduced_run *b) {
    return a->started_ns && a->started_ns == b->started_ns && a->duration_ns == b->duration_ns &&
           reduced_run_recording(a) == reduced_run_recording(b);
}

/* The moment at which most of the recordings were running. Returns how many, and sets how many there are. */
static size_t busiest_moment(const struct reduced_runs *members, int64_t *moment_ns, size_t *recordings) {
    ARRAY(struct keyed) edges = {0};
    struct map seen = {0};
    for (uint32_t i = 0; i < members->count; i++) {
        const struct reduced_run *member = &members->items[i];
        if (map_find_or_add(&seen, reduced_run_recording(member), i) != i || !member->started_ns) continue;
        ARRAY_PUSH(edges, (struct keyed){(uint64_t)member->started_ns << 1 | 1, 1});
        ARRAY_PUSH(edges,
                   (struct keyed){(uint64_t)(member->started_ns + MAX(member->duration_ns, 1)) << 1, 0});
    }
    sort_keyed(edges.items, edges.count);
    size_t most = 0;
    for (size_t i = 0, running = 0; i < edges.count; i++) {
        running = edges.items[i].value ? running + 1 : running - 1;
        if (running > most) *moment_ns = (int64_t)(edges.items[i].key >> 1);
        most = MAX(most, running);
    }
    *recordings = seen.count;
    free(edges.items);
    map_free(&seen);
    return most;
}

static uint32_t usual_world_size(const struct reduced_runs *members, const bool *chosen) {
    ARRAY(int64_t) sizes = {0};
    for (size_t i = 0; i < members->count; i++)
        if (chosen[i] && members->items[i].world_size) ARRAY_PUSH(sizes, members->items[i].world_size);
    const uint32_t size = sizes.count ? (uint32_t)select_median(sizes.items, sizes.count) : 0;
    free(sizes.items);
    return size;
}

bool *reduced_runs_find_job(const struct reduced_runs *members) {
    int64_t moment_ns = 0;
    size_t recordings = 0, count = busiest_moment(members, &moment_ns, &recordings);
    bool *chosen = memory_zeroed(members->count, sizeof *chosen), has_numbers = false;
    struct map numbers = {0};
    for (size_t i = 0; i < members->count; i++) {
        const struct reduced_run *member = &members->items[i];
        chosen[i] = member->started_ns && member->started_ns <= moment_ns &&
                    moment_ns < member->started_ns + MAX(member->duration_ns, 1);
        if (chosen[i]) map_find_or_add(&numbers, number_of(member), 0);
    }
    const uint32_t size = usual_world_size(members, chosen);
    for (uint32_t i = 0; i < members->count; i++) {
        const struct reduced_run *member = &members->items[i];
        const bool is_near = !member->started_ns || llabs(member->started_ns - moment_ns) <= WORST_SKEW_NS;
        if (!chosen[i] && is_near && number_of(member) != NO_ID &&
            map_find_or_add(&numbers, number_of(member), i + 1) == i + 1) {
            chosen[i] = true;
            count++;
        }
        chosen[i] &= !member->world_size || !size || member->world_size == size;
        has_numbers |= chosen[i] && member->world_size > 1;
    }
    map_free(&numbers);
    if (count > 1 && (has_numbers || 2 * count > recordings)) return chosen;
    free(chosen);
    return NULL;
}
