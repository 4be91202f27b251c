/* What waits for what, in some stretches of a run. Each thread and stream is cut into nodes that follow one
 * another without a gap. A node first waits until the last of its dependencies lets it go, and then takes its
 * own time. The graph owns its arrays, and borrows names from the trace. */
#pragma once

#include "core/analysis/run.h"

/* What a node is a part of. Changes choose their nodes by these. */
enum node_trait {
    NODE_ON_GPU = 1 << 0,
    NODE_ON_LOOP = 1 << 1, /* on the thread that runs the loop, in any rank */
    NODE_KERNEL = 1 << 2,  /* compute or graphics work */
    NODE_COPY = 1 << 3,    /* a copy or a memset, or the call that makes one */
    NODE_COMMUNICATION = 1 << 4,
    NODE_SYNC = 1 << 5,        /* a call that waits until GPU work is done */
    NODE_INPUT = 1 << 6,       /* the loop fetches its input, or waits for it */
    NODE_AMONG_CALLS = 1 << 7, /* a CUDA call, or the short time between two */
    NODE_DISPATCH = 1 << 8,    /* the part of that in which launches follow one another with no sync */
    NODE_ALLOCATION = 1 << 9,
    NODE_ONE_TIME = 1 << 10,  /* in a run without steps: it prepares the GPU's work, or clears up after it */
    NODE_DELEGATED = 1 << 11, /* a wait for a thread that launches GPU work in this one's place */
    NODE_CAPPED = 1 << 12,    /* a wait that fills its step up to a set length */
    NODE_FEEDS = 1 << 13,     /* on the loop's thread, or on one that launches much of its compute */
};

struct node {
    int64_t start_ns;   /* when the node before it ended */
    int64_t release_ns; /* when its wait was over; its start if it waits for nothing in the graph */
    int64_t end_ns;
    const char *name; /* of the call, the wait or the GPU work; NULL while a thread runs or is off the CPU */
    uint32_t track;
    uint32_t zone;  /* the innermost that is shown, or NO_ID; of GPU work, the one that launched it */
    uint32_t event; /* of the wait or the GPU work, or NO_ID; see trace_range_of() */
    uint32_t call;  /* the CUDA call that it is, or that launched it; or NO_ID */
    /* A thread outside the graph that works for as long as this one waits, as a lock's holder does; or NO_ID.
     */
    uint32_t holder;
    uint32_t first_dependency;
    float faulting; /* the share of its own time that goes to moving pages of managed memory */
    uint16_t traits;
    uint8_t state; /* enum thread_state */
    bool is_first; /* of its strand */
};

enum dependency_kind {
    BY_ORDER,   /* the work before it in its stream */
    BY_LAUNCH,  /* the call that queued it */
    BY_STAGING, /* the call that blocks on this copy. The lag is a part of the copy. */
    BY_EVENT,   /* work on another stream */
    BY_DEFAULT_STREAM,
    BY_SYNC,
    BY_QUEUE, /* work that made room for this launch */
    BY_WAKE,
    BY_COLLECTIVE, /* another rank's arrival */
    BY_CAP,        /* one period of a frame cap */
    BY_PRODUCER,   /* the time that something outside the capture takes to deliver again */
};

struct dependency {
    /* When `from` lets `to` go, as recorded. Within `from`, it moves with that share of its own time; after
     * it, it keeps its distance from the end. */
    int64_t at_ns;
    uint32_t from; /* NO_ID: something before the stretch, which no change moves */
    uint32_t to;
    enum dependency_kind kind;
};

/* The nodes [first, end) of one track in one stretch. */
struct strand {
    uint32_t track, first, end;
    uint32_t serves; /* the strand that brought this thread into the graph, or NO_ID */
};

/* Consecutive steps, or a part of a run without steps. It holds what the threads did in that time, and the
 * GPU work that was queued at its start or launched in it. */
struct stretch {
    struct span span;
    double weight;                     /* how many times its length it stands for */
    size_t first_frame, frame_count;   /* none without steps */
    uint32_t first_strand, end_strand; /* the first is the lead thread's */
    /* Of the work that the loop gave each stream: the last from before the stretch, and the last of all. */
    ARRAY(uint32_t) backlog, last_work;
};

NAMED_ARRAY(stretches, struct stretch);

struct graph {
    const struct trace *trace;
    ARRAY(struct node) nodes;
    ARRAY(struct dependency) dependencies; /* by `to` */
    ARRAY(struct strand) strands;
    struct stretches stretches;
    uint32_t *order;       /* each node comes after those that it depends on */
    uint32_t lead;         /* a track; NO_ID if the graph is empty */
    int64_t whole_ns;      /* what the stretches stand for: a mean step, or without steps the scope */
    bool is_by_step;       /* the stretches are of runtime steps */
    bool is_sampled;       /* they leave some of the scope out */
    struct span kernels;   /* without steps: from the first launch of a kernel to the end of the last */
    int64_t cap_ns;        /* the period to which a limiter fills the steps, or 0 */
    size_t contradictions; /* dependencies that the recorded times rule out, which were dropped */
};

/* Of a bounded choice of the scope. It is empty for a trace without lanes. */
RUN_RESULT(struct graph, graph, GRAPH)

/* Of one thread in one stretch, whose span and frames are set. It is empty if that has too many events. */
struct graph graph_of_span(const struct run *run, uint32_t lead, struct stretch stretch);
void graph_free(struct graph *graph);

static inline bool node_is(const struct node *node, unsigned traits) {
    return (node->traits & traits) != 0;
}

static inline struct span node_own_span(const struct node *node) {
    return (struct span){node->release_ns, node->end_ns};
}

static inline struct span node_span(const struct node *node) {
    return (struct span){node->start_ns, node->end_ns};
}

/* In its strand; NO_ID for the first. */
static inline uint32_t node_before(const struct graph *graph, uint32_t node) {
    return graph->nodes.items[node].is_first ? NO_ID : node - 1;
}

static inline uint32_t graph_dependencies_end(const struct graph *graph, uint32_t node) {
    return node + 1 < graph->nodes.count ? graph->nodes.items[node + 1].first_dependency
                                         : (uint32_t)graph->dependencies.count;
}

static inline const struct strand *stretch_lead(const struct graph *graph, const struct stretch *stretch) {
    return &graph->strands.items[stretch->first_strand];
}

/* The strand's first node that ends after this time, or its last. O(log nodes). */
uint32_t strand_node_at(const struct graph *graph, const struct strand *strand, int64_t time_ns);

/* For those who make a graph. Nodes are added to the strand that was begun last; their start is set here. */
uint32_t graph_begin_strand(struct graph *graph, struct stretch *stretch, uint32_t track, uint32_t serves);
uint32_t graph_add_node(struct graph *graph, const struct stretch *stretch, struct node node);
void graph_add_dependency(struct graph *graph, struct dependency dependency);
/* Sets the releases of the threads' nodes, and the order. A dependency that closes a cycle is dropped. */
void graph_finish(struct graph *graph);
