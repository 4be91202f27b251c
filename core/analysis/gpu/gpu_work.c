/* Which GPU work is in scope: in Kit's frame model what ran in it, and in the loop's what was launched in it.
 */
#include "core/analysis/run.h"
#include "core/model/launches.h"

struct choosing {
    const struct trace *trace;
    const struct scope *scope;
    struct span drain;
    bool *chosen;
};

/* No two edges lead to the same work. */
static void choose_by_launch(void *context, size_t from, size_t to) {
    const struct choosing *choosing = context;
    const struct scope *scope = choosing->scope;
    size_t stretch = 0;
    int64_t last_ns = 0;
    for (struct launch_walk walk = {.trace = choosing->trace, .next = from};
         walk.next < to && launch_walk_next(&walk);) {
        /* What is launched while the GPU finishes the last step belongs to whatever follows the loop. */
        const bool is_late =
            walk.call_ns >= choosing->drain.start_ns && walk.call_ns < choosing->drain.end_ns;
        const int64_t call_ns = is_late ? choosing->drain.end_ns : walk.call_ns;
        stretch = search_ahead(scope->end_ns.items, call_ns < last_ns ? 0 : stretch, scope_count(scope),
                               call_ns + 1);
        last_ns = call_ns;
        choosing->chosen[walk.lane->row[walk.index]] = scope->tracks[walk.lane->track] &&
                                                       stretch < scope_count(scope) &&
                                                       scope->start_ns.items[stretch] <= call_ns;
    }
}

static void *choose_work(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    bool *chosen = memory_zeroed(trace->gpu.work.count, sizeof *chosen);
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        if (lane->kind != LANE_GPU || !run_scope(run)->tracks[lane->track]) continue;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);)
            for (size_t i = walk.from; i < walk.to; i++) chosen[lane->row[i]] = true;
    }
    /* A stretch of time that the user chose means that time, whatever the frame model. */
    if (run->frame_model == FRAME_MODEL_LOOP && run_frames(run)->count && run->limit.kind != LIMIT_TIME)
        task_run_slices(task, trace->edges[EDGE_LAUNCH].count, choose_by_launch,
                        &(struct choosing){trace, run_scope(run), frames_drain(run_frames(run)), chosen});
    return chosen;
}

const struct analysis work_analysis = {.needs = NEEDS(FRAMES) | NEEDS(EXTENT), .make = choose_work};
