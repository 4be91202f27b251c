/* Which communication of the ranks in one capture is one collective. None of them leaves it before all have
 * come. */
#include <string.h>

#include "core/graph/builder.h"

/* The ranks leave a collective within this time of each other, or within a tenth of its length. */
enum { LEAVING_NS = 200000, LEAVING_ONE_IN = 10, MOST_MEMBERS = 64 };

/* A rank is a device for a kernel, and a process for a call. */
static const void *rank_of(const struct graph_builder *builder, const struct node *node) {
    const struct track *track = builder_track(builder, node->track);
    return track->is_stream ? (const void *)track->stream.device : (const void *)track->process;
}

static bool can_join(const struct graph_builder *builder, const uint32_t *members, size_t count,
                     uint32_t id) {
    const struct node *first = builder_node(builder, members[0]), *node = builder_node(builder, id);
    for (size_t i = 0; i < count; i++)
        if (rank_of(builder, builder_node(builder, members[i])) == rank_of(builder, node)) return false;
    const int64_t length_ns = MAX(span_length(node_span(first)), span_length(node_span(node)));
    return !strcmp(first->name, node->name) && node->start_ns <= first->end_ns &&
           node->end_ns - first->end_ns <= MAX((int64_t)LEAVING_NS, length_ns / LEAVING_ONE_IN);
}

static void link_members(const struct graph_builder *builder, const uint32_t *members, size_t count) {
    for (size_t to = 0; to < count; to++) {
        for (size_t from = 0; from < count; from++) {
            const struct node *other = builder_node(builder, members[from]);
            struct node *own = builder_node(builder, members[to]);
            if (from == to || other->start_ns > own->end_ns) continue;
            own->release_ns = MAX(own->release_ns, other->start_ns);
            graph_add_dependency(builder->graph,
                                 (struct dependency){other->start_ns,
                                                     node_before(builder->graph, members[from]), members[to],
                                                     BY_COLLECTIVE});
        }
    }
}

void collectives_link(const struct graph_builder *builder) {
    const struct graph *graph = builder->graph;
    ARRAY(uint32_t) ends = {0};
    for (uint32_t id = stretch_lead(graph, builder->stretch)->first; id < graph->nodes.count; id++) {
        const struct node *node = &graph->nodes.items[id];
        /* A kernel's first node is only its arrival, and a call that the stretch cuts off has no known end.
         */
        if (node_is(node, NODE_COMMUNICATION) && node->end_ns > node->release_ns &&
            (node_is(node, NODE_ON_GPU) || node->end_ns < builder->stretch->span.end_ns))
            ARRAY_PUSH(ends, id);
    }
    ARRAY_SORT(ends, id, key_rising(graph->nodes.items[*id].end_ns));
    for (size_t i = 0; i < ends.count; i++) {
        uint32_t members[MOST_MEMBERS] = {ends.items[i]};
        size_t count = members[0] != NO_ID;
        for (size_t j = i + 1; count && j < MIN(ends.count, i + MOST_MEMBERS); j++) {
            const uint32_t id = ends.items[j];
            if (id == NO_ID || !can_join(builder, members, count, id)) continue;
            members[count++] = id;
            ends.items[j] = NO_ID;
        }
        link_members(builder, members, count);
    }
    free(ends.items);
}
