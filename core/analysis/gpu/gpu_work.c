/* Which GPU work is in scope: under Kit's rules what ran in it, and under the loop's what was launched in it.
 */
#include "core/analysis/run.h"

/* The lane that holds an event, which is mostly the one that held the last (or NULL). */
static const struct lane *lane_of(const struct trace *trace, const struct lane *last, uint32_t event) {
    return last && event >= last->first_event && event - last->first_event < last->count
               ? last
               : trace_lane(trace, trace_range_of(trace, event).lane);
}

struct choosing {
    const struct trace *trace;
    const struct scope *scope;
    bool *chosen;
};

/* No two edges lead to the same work. */
static void choose_by_launch(void *context, size_t from, size_t to) {
    const struct choosing *choosing = context;
    const struct trace *trace = choosing->trace;
    const struct scope *scope = choosing->scope;
    bool *chosen = choosing->chosen;
    const struct edges *edges = &trace->edges[EDGE_LAUNCH];
    size_t stretch = 0;
    int64_t last_ns = 0;
    const struct lane *calls = NULL, *lane = NULL;
    for (size_t i = from; i < to; i++) {
        const struct edge edge = edges->by_from[i];
        calls = lane_of(trace, calls, edge.from);
        lane = lane_of(trace, lane, edge.to);
        const int64_t time_ns = calls->start_ns[edge.from - calls->first_event];
        stretch = search_ahead(scope->end_ns.items, time_ns < last_ns ? 0 : stretch, scope_count(scope),
                               time_ns + 1);
        last_ns = time_ns;
        chosen[lane->row[edge.to - lane->first_event]] = scope->tracks[lane->track] &&
                                                         stretch < scope_count(scope) &&
                                                         scope->start_ns.items[stretch] <= time_ns;
    }
}

static void *choose_work(const struct run *run, struct job *job) {
    const struct trace *trace = run->trace;
    bool *chosen = memory_zeroed(trace->gpu.work.count, sizeof *chosen);
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        if (lane->kind != LANE_GPU || !run_scope(run)->tracks[lane->track]) continue;
        for (struct scope_walk walk = {.scope = run_scope(run),
                                      .times_ns = lane->start_ns,
                                      .end = lane->count};
             scope_walk_next(&walk);)
            for (size_t i = walk.from; i < walk.to; i++) chosen[lane->row[i]] = true;
    }
    /* A stretch of time that the user chose means that time, whatever the rules. */
    if (run->rules == RULES_LOOP && run_frames(run)->count && run->limit.kind != LIMIT_TIME)
        job_run_slices(job, trace->edges[EDGE_LAUNCH].count, choose_by_launch,
                       &(struct choosing){trace, run_scope(run), chosen});
    return chosen;
}

const struct analysis work_analysis = {.needs = NEEDS(FRAMES) | NEEDS(EXTENT), .make = choose_work};
