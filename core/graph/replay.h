/* The times that a graph's nodes would have after some changes. With none, they are the recorded ones. */
#pragma once

#include "core/graph/graph.h"

/* What a change does to one node. */
struct edit {
    uint32_t node;
    float own, wait;  /* the shares of its own time and of its waiting that go */
    int64_t fixed_ns; /* it takes this much more time of its own, in place of a wait that went */
};

/* Zeroed: none. */
struct change {
    ARRAY(struct edit) edits;
    unsigned dropped;       /* a bit for each kind of dependency that goes */
    ARRAY(uint32_t) stacks; /* those in the functions that it names */
};

/* Relative to the graph's stretches, as the recorded times are. */
struct timing {
    int64_t release_ns, end_ns;
};

struct node_factors {
    float own, wait; /* what is left of its own time and of its waiting */
    int64_t fixed_ns;
};

/* It owns its arrays, and borrows the graph. */
struct replay {
    const struct graph *graph;
    struct node_factors *factors; /* by node */
    float *stack_factors; /* by stack: what is left of its samples' time; NULL while that is all of each */
    unsigned dropped;
    struct timing *timings; /* by node, as of the last replay_run() */
    double recorded_ns;     /* the weighted length of the stretches, unchanged */
};

/* It has been run once. */
struct replay replay_make(const struct graph *graph);
/* Scales what the change is about by this factor: 0 removes it, and 1 leaves it. Changes stack. */
void replay_apply(struct replay *replay, const struct change *change, double factor);
/* What graph->whole_ns becomes. O(nodes + dependencies). */
int64_t replay_run(struct replay *replay);
/* The same with one more change that names no function, in full, which is then taken back. The timings are
 * those with it. */
int64_t replay_try(struct replay *replay, const struct change *change);
void replay_free(struct replay *replay);

/* When the node before this one ends. */
static inline int64_t replay_ready_ns(const struct replay *replay, uint32_t node) {
    return replay->graph->nodes.items[node].is_first ? replay->graph->nodes.items[node].start_ns
                                                     : replay->timings[node - 1].end_ns;
}

/* When a dependency is met; INT64_MIN if it was dropped. */
int64_t replay_met_ns(const struct replay *replay, const struct dependency *dependency);
/* The node that ends a stretch, and the GPU work that ends what was queued before it (or NO_ID). */
uint32_t replay_last_node(const struct replay *replay, const struct stretch *stretch);
uint32_t replay_last_backlog(const struct replay *replay, const struct stretch *stretch);
/* By how much a node's time counts towards graph->whole_ns. */
double replay_weight(const struct replay *replay, uint32_t node);
/* The time that a change takes out of its nodes, as recorded, on that scale. */
int64_t replay_size_ns(const struct replay *replay, const struct change *change);

static inline double edit_size_ns(const struct graph *graph, const struct edit *edit) {
    const struct node *node = &graph->nodes.items[edit->node];
    return edit->own * (double)span_length(node_own_span(node)) +
           edit->wait * (double)(node->release_ns - node->start_ns) - (double)edit->fixed_ns;
}

static inline void change_free(struct change *change) {
    free(change->edits.items);
    free(change->stacks.items);
    *change = (struct change){0};
}
