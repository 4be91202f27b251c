/* The workers of a pool are alike, so one speaks for all. Its waits for jobs and for the others last as long
 * as their work does, and count only if they are what was chosen. If it waits at a lock for longer than it
 * works, the pool is as quick as the function that takes that lock, and other work plays no part. */
#include "core/graph/pools.h"

#include <float.h>

#include "core/analysis/waits/states.h"
#include "core/model/python_code.h"

struct worker {
    const struct trace *trace;
    const struct stacks *stacks;
    const struct samples *samples;
    const struct waits *waits;
    size_t first, end; /* of its samples */
};

/* A read from a pipe or a socket is a part of the job. */
static bool is_waiting(const struct worker *worker, size_t sample) {
    const int64_t time_ns = worker->samples->time_ns[sample];
    if (waits_state_at(worker->waits, time_ns) != STATE_THREAD_WAIT) return false;
    const struct known_name *meaning =
        wait_meaning(worker->trace, worker->waits->event[waits_first_after(worker->waits, time_ns)]);
    return !meaning || !meaning->may_be_pipe;
}

/* The program's function in which it waits for longer than it works, or NO_ID. */
static uint32_t find_contended(const struct worker *worker, const bool *chosen) {
    size_t *waiting = memory_zeroed(worker->stacks->functions.count, sizeof *waiting), working = 0;
    uint32_t most = NO_ID;
    for (size_t i = worker->first; i < worker->end; i++) {
        const uint32_t stack = worker->samples->items[i].stack;
        const bool waits = is_waiting(worker, i);
        working += !waits;
        if (stack == NO_ID || chosen[stack] || !waits || level_traits(worker->stacks, stack) & CODE_LIBRARY)
            continue;
        const uint32_t function = stacks_site_of(worker->stacks, stack)->function;
        waiting[function]++;
        if (most == NO_ID || waiting[function] > waiting[most]) most = function;
    }
    if (most != NO_ID && waiting[most] <= working) most = NO_ID;
    free(waiting);
    return most;
}

static bool is_within(const struct stacks *stacks, uint32_t stack, uint32_t function) {
    while (stack != NO_ID && stacks_site_of(stacks, stack)->function != function)
        stack = stacks->levels.items[stack].caller;
    return stack != NO_ID;
}

float pool_share_in(const struct run *run, uint32_t track, const bool *chosen, struct span span) {
    const struct samples *samples = &run->trace->tracks.items[track].samples[STACKS_PYTHON];
    const struct worker worker = {run->trace,
                                  &run->trace->stacks,
                                  samples,
                                  &run_states(run)->tracks[track],
                                  search_at_least(samples->time_ns, 0, samples->count, span.start_ns),
                                  search_at_least(samples->time_ns, 0, samples->count, span.end_ns)};
    const uint32_t contended = find_contended(&worker, chosen);
    int64_t all = 0, inside = 0;
    bool is_seen = false;
    for (size_t i = worker.first; i < worker.end; i++) {
        const uint32_t stack = samples->items[i].stack;
        is_seen |= stack != NO_ID && chosen[stack];
        if (stack == NO_ID || (is_waiting(&worker, i) && !chosen[stack]) ||
            (contended != NO_ID && !is_within(worker.stacks, stack, contended)))
            continue;
        all++;
        inside += chosen[stack];
    }
    return MAX((float)ratio(inside, all), is_seen ? FLT_MIN : 0);
}
