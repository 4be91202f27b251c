#include "core/analysis/zones/zone_tree.h"
#include "core/analysis/stats.h"

#include <string.h>

/* `above` has the node under which the children of each range of the lane above go; `own` gets the same for
 * this lane. */
static void add_lane(struct tree *tree, const struct run *run, const struct lane *lane, const uint32_t *above,
                     uint32_t *own) {
    const struct lane *children = trace_child_lane(run->trace, lane);
    const struct launched *launched = &trace_track_of(run->trace, lane)->launched;
    if (lane->kind == LANE_NESTED && lane->depth && above) {
        for (size_t i = 0, parent = 0; i < lane->count; i++) {
            while (lane[-1].end_ns[parent] <= lane->start_ns[i]) parent++;
            own[i] = above[parent];
        }
    } else {
        memset(own, 0, lane->count * sizeof *own);
    }
    size_t child = 0, launch = 0;
    for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            if (run_hidden(run)[lane->name[i]]) continue;
            const struct span range = lane_span(lane, i);
            own[i] = tree_child(tree, own[i], lane->name[i]);
            struct tree_node *node = &tree->nodes.items[own[i]];
            node->count++;
            node->total += span_length(range);
            node->self += span_length(range) - (children ? children_length_ns(children, &child, range) : 0);
            const int64_t gpu_ns = launched->count ? launched_ahead_ns(launched, &launch, range) : 0;
            node->gpu_ns = MIN(node->gpu_ns + gpu_ns, LIMIT_TOTAL_NS);
        }
    }
}

bool zone_tree_build(struct tree *tree, const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    uint32_t *above = NULL;
    task_stage(task, "Building the call tree", 0, 1);
    for (uint32_t id = 0;
         id < trace->lanes.count && task_advance(task, ratio(id, (int64_t)trace->lanes.count)); id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (!lane_is_measured(lane) || !run_tracks(run)[lane->track]) continue;
        uint32_t *own = memory_alloc_bulk(lane->count, sizeof *own);
        add_lane(tree, run, lane, above, own);
        free(above);
        above = own;
    }
    free(above);
    tree_finish(tree, NULL, NULL);
    return !task->cancelled;
}
