/* What the files that make a run's graph share. They work on one stretch at a time, in this order. */
#pragma once

#include "core/analysis/waits/chain.h"
#include "core/graph/graph.h"

/* What ends the waits of one place in a thread. */
struct wait_source {
    struct waker waker;
    uint32_t holder;   /* the track that works meanwhile, or NO_ID */
    bool is_exclusion; /* it holds a lock or the GIL, and is not at work for this thread */
};

/* A thread's places over all the stretches, and the sources of the largest. */
struct thread_waits {
    bool is_known;
    struct ledger ledger;
    ARRAY(struct wait_source) sources; /* of the ledger's first entries */
};

struct graph_builder {
    const struct run *run;
    const struct trace *trace;
    struct graph *graph;
    struct stretch *stretch;
    struct span context;        /* if not empty: where wakers are sought, in place of the stretches */
    uint32_t *strand_of;        /* by track: its strand in this stretch, or NO_ID */
    struct thread_waits *waits; /* by track */
    bool *is_input_zone;
    ARRAY(struct keyed) work_ends; /* the stretch's GPU nodes, by key_rising() of their ends */
};

static inline struct node *builder_node(const struct graph_builder *builder, uint32_t node) {
    return &builder->graph->nodes.items[node];
}

static inline struct strand builder_strand(const struct graph_builder *builder, uint32_t strand) {
    return builder->graph->strands.items[strand];
}

static inline const struct track *builder_track(const struct graph_builder *builder, uint32_t track) {
    return &builder->trace->tracks.items[track];
}

/* Makes a node wait until the thread of a strand has come to where it was at this time. */
static inline void builder_tie(const struct graph_builder *builder, uint32_t node, uint32_t strand,
                               int64_t time_ns) {
    const uint32_t from = strand_node_at(builder->graph, &builder->graph->strands.items[strand], time_ns - 1);
    graph_add_dependency(builder->graph, (struct dependency){time_ns, from, node, BY_WAKE});
}

/* stretches.c */
struct stretches stretches_choose(const struct run *run, uint32_t lead, bool *is_sampled);
/* Whether a thread has few enough events in a span to be cut into nodes. */
bool thread_is_affordable(const struct run *run, uint32_t track, struct span span);

/* threads.c. It returns the strand, which it may have already. */
uint32_t threads_add(struct graph_builder *builder, uint32_t track, uint32_t serves);

/* streams.c */
void streams_add(struct graph_builder *builder, const struct process *process);
void streams_link(struct graph_builder *builder);
/* The last of a stream's nodes that was launched before this time, or NO_ID. */
uint32_t work_launched_before(const struct graph_builder *builder, uint32_t strand, int64_t time_ns);
/* The node that ends last within the span, among those not known to be launched after that time, or NO_ID. */
uint32_t work_ending_in(const struct graph_builder *builder, struct span span, int64_t launched_ns);
/* The node of an event of GPU work, or NO_ID if the stretch lacks it. */
uint32_t work_of_event(const struct graph_builder *builder, uint32_t event);

/* syncs.c, wakes.c, collectives.c and traits.c */
void syncs_link(const struct graph_builder *builder);
void wakes_link(struct graph_builder *builder);
void collectives_link(const struct graph_builder *builder);
void traits_mark(const struct graph_builder *builder);

/* clocks.c. It works on all the stretches at once. */
void clocks_link(const struct graph_builder *builder);
