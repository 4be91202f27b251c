#include "core/graph/graph.h"

uint32_t strand_node_at(const struct graph *graph, const struct strand *strand, int64_t time_ns) {
    uint32_t id = strand->first;
    SEARCH_FIRST(id, strand->end - 1, graph->nodes.items[id].end_ns > time_ns);
    return id;
}

uint32_t graph_begin_strand(struct graph *graph, struct stretch *stretch, uint32_t track, uint32_t serves) {
    const uint32_t first = (uint32_t)graph->nodes.count,
                   id = (uint32_t)ARRAY_PUSH(graph->strands, (struct strand){track, first, first, serves});
    if (stretch->end_strand == stretch->first_strand) stretch->first_strand = id;
    stretch->end_strand = id + 1;
    return id;
}

uint32_t graph_add_node(struct graph *graph, const struct stretch *stretch, struct node node) {
    struct strand *strand = &ARRAY_LAST(graph->strands);
    node.track = strand->track;
    node.is_first = strand->first == strand->end++;
    node.start_ns = node.is_first ? stretch->span.start_ns : ARRAY_LAST(graph->nodes).end_ns;
    node.release_ns = node_is(&node, NODE_ON_GPU) ? MAX(node.release_ns, node.start_ns) : node.start_ns;
    node.end_ns = MAX(node.end_ns, node.release_ns);
    return (uint32_t)ARRAY_PUSH(graph->nodes, node);
}

void graph_add_dependency(struct graph *graph, struct dependency dependency) {
    struct node *node = &graph->nodes.items[dependency.to];
    dependency.at_ns = MIN(dependency.at_ns, node_is(node, NODE_ON_GPU) ? node->release_ns : node->end_ns);
    node->release_ns = MAX(node->release_ns, dependency.at_ns);
    ARRAY_PUSH(graph->dependencies, dependency);
}

/* A thread that waits does nothing, so what seems to come from its wait comes from what it did before. */
static void sort_dependencies(struct graph *graph) {
    struct node *nodes = graph->nodes.items;
    struct dependency *sorted = memory_alloc(graph->dependencies.count, sizeof *sorted);
    for (size_t i = 0; i < graph->dependencies.count; i++)
        nodes[graph->dependencies.items[i].to].first_dependency++;
    for (size_t i = 1; i < graph->nodes.count; i++)
        nodes[i].first_dependency += nodes[i - 1].first_dependency;
    for (size_t i = graph->dependencies.count; i-- > 0;) {
        struct dependency dependency = graph->dependencies.items[i];
        const struct node *from = dependency.from == NO_ID ? NULL : &nodes[dependency.from];
        if (from && !node_is(from, NODE_ON_GPU) && dependency.at_ns < from->release_ns)
            dependency.from = node_before(graph, dependency.from);
        sorted[--nodes[dependency.to].first_dependency] = dependency;
    }
    free(graph->dependencies.items);
    graph->dependencies.items = sorted;
    graph->dependencies.capacity = graph->dependencies.count;
}

/* The nodes are sorted depth first, with a stack of errands in place of recursion. An errand is a strand that
 * must be put in order up to a node. */
struct errand {
    uint32_t strand, through;
};

struct ordering {
    struct graph *graph;
    uint32_t *strand_of; /* by node */
    uint32_t *next;      /* by strand: its first node that is not in order yet */
    bool *is_waiting;    /* by strand: it is among the errands */
    ARRAY(struct errand) errands;
};

/* Whether all that the node depends on is in order. If not, that is the next errand. */
static bool is_ready(struct ordering *ordering, uint32_t node) {
    struct graph *graph = ordering->graph;
    for (uint32_t i = graph->nodes.items[node].first_dependency; i < graph_dependencies_end(graph, node);
         i++) {
        struct dependency *dependency = &graph->dependencies.items[i];
        if (dependency->from == NO_ID) continue;
        const uint32_t strand = ordering->strand_of[dependency->from];
        if (dependency->from < ordering->next[strand]) continue;
        if (!ordering->is_waiting[strand]) {
            ordering->is_waiting[strand] = true;
            ARRAY_PUSH(ordering->errands, (struct errand){strand, dependency->from});
            return false;
        }
        /* Two threads may be taken to wake each other at one moment, which is no fault of the file. */
        graph->contradictions += dependency->kind != BY_WAKE;
        dependency->from = node_before(graph, node);
    }
    return true;
}

void graph_finish(struct graph *graph) {
    sort_dependencies(graph);
    const struct strand *strands = graph->strands.items;
    struct ordering ordering = {.graph = graph,
                                .strand_of = memory_alloc(graph->nodes.count, sizeof(uint32_t)),
                                .next = memory_alloc(graph->strands.count, sizeof(uint32_t)),
                                .is_waiting = memory_zeroed(graph->strands.count, sizeof(bool))};
    for (uint32_t id = 0; id < graph->strands.count; id++) {
        ordering.next[id] = strands[id].first;
        for (uint32_t node = strands[id].first; node < strands[id].end; node++) ordering.strand_of[node] = id;
    }
    graph->order = memory_alloc(graph->nodes.count, sizeof *graph->order);
    for (uint32_t id = 0, ordered = 0; id < graph->strands.count; id++) {
        ordering.is_waiting[id] = true;
        ARRAY_PUSH(ordering.errands, (struct errand){id, strands[id].end - 1});
        while (ordering.errands.count) {
            const struct errand errand = ARRAY_LAST(ordering.errands);
            if (ordering.next[errand.strand] > errand.through) {
                ordering.is_waiting[errand.strand] = false;
                ordering.errands.count--;
            } else if (is_ready(&ordering, ordering.next[errand.strand])) {
                graph->order[ordered++] = ordering.next[errand.strand]++;
            }
        }
    }
    free(ordering.strand_of);
    free(ordering.next);
    free(ordering.is_waiting);
    free(ordering.errands.items);
}

void graph_free(struct graph *graph) {
    for (size_t i = 0; i < graph->stretches.count; i++) {
        free(graph->stretches.items[i].backlog.items);
        free(graph->stretches.items[i].last_work.items);
    }
    free(graph->nodes.items);
    free(graph->dependencies.items);
    free(graph->strands.items);
    free(graph->stretches.items);
    free(graph->order);
    *graph = (struct graph){.lead = NO_ID};
}
