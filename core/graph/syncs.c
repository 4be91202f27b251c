/* Which GPU work each of the threads' waits for the GPU waited for. */
#include "core/graph/builder.h"
#include "core/model/launches.h"

/* Work may seem to end this long after the call that waited for it, as the two have different clocks. */
enum { CLOCK_SLACK_NS = 20000 };

/* False if the work ended too late for the call to have waited for it. */
static bool wait_for(const struct graph_builder *builder, uint32_t node, uint32_t work,
                     enum dependency_kind kind) {
    if (work == NO_ID) return false;
    const struct node *wait = builder_node(builder, node), *awaited = builder_node(builder, work);
    /* A copy from pageable memory may go on after its call has returned. */
    const bool is_own = awaited->call == wait->call && wait->call != NO_ID;
    if (is_own ? awaited->release_ns >= wait->end_ns : awaited->end_ns > wait->end_ns + CLOCK_SLACK_NS)
        return false;
    graph_add_dependency(builder->graph, (struct dependency){awaited->end_ns, work, node, kind});
    return true;
}

static bool wait_for_edges(const struct graph_builder *builder, uint32_t node, struct edge_list edges,
                           bool is_launch) {
    bool found = false;
    for (size_t i = 0; i < edges.count; i++)
        found |=
            wait_for(builder, node,
                     work_of_event(builder, is_launch ? edges.items[i].to : edges.items[i].from), BY_SYNC);
    return found;
}

/* Where the file does not name the stream, the call may have waited for any that it left empty: for all of
 * them if it synchronises the device, and else for the one that the thread used last. */
static void wait_for_empty_streams(const struct graph_builder *builder, uint32_t node, uint32_t last_stream) {
    const struct node *wait = builder_node(builder, node);
    const struct known_name *known = known_name_find(ORDERING_CALLS, wait->name);
    const bool waits_for_all = known && known->action == SYNC_DEVICE;
    for (uint32_t id = builder->stretch->first_strand; id < builder->stretch->end_strand; id++) {
        const uint32_t stream = builder_strand(builder, id).track;
        const struct track *track = builder_track(builder, stream);
        if (track->is_stream && (waits_for_all || stream == last_stream) &&
            (track->process == builder_track(builder, wait->track)->process || !track->process->pid))
            wait_for(builder, node, work_launched_before(builder, id, wait->start_ns), BY_SYNC);
    }
}

/* The stream of the last work that the thread launched before this time, or NO_ID. */
static uint32_t last_stream_of(const struct trace *trace, const struct node *wait) {
    const struct launched *launched = &trace->tracks.items[wait->track].launched;
    const size_t after = search_at_least(launched->time_ns, 0, launched->count, wait->start_ns);
    const struct range_ref work = after ? launch_first_work(trace, launched->call[after - 1]) : NO_RANGE;
    return work.lane == NO_ID ? NO_ID : trace_lane(trace, work.lane)->track;
}

static void link_wait(const struct graph_builder *builder, uint32_t node) {
    const struct trace *trace = builder->trace;
    const struct node *wait = builder_node(builder, node);
    const bool is_launch = wait->call != NO_ID && !node_is(wait, NODE_SYNC);
    if (node_is(wait, NODE_SYNC)) {
        const bool is_told =
            wait_for_edges(builder, node, edges_from(&trace->edges[EDGE_LAUNCH], wait->event), true) ||
            wait_for_edges(builder, node, edges_to(&trace->edges[EDGE_SYNC], wait->event), false);
        if (!is_told) wait_for_empty_streams(builder, node, last_stream_of(trace, wait));
    }
    /* If most of the wait is still unexplained, it waited for the work that ended last in it. That may be
     * another thread's, which held the driver's lock. */
    if (2 * (wait->release_ns - wait->start_ns) < span_length(node_span(wait)))
        wait_for(builder, node,
                 work_ending_in(builder, (struct span){wait->release_ns, wait->end_ns},
                                wait->call == NO_ID ? wait->end_ns : wait->start_ns - 1),
                 is_launch ? BY_QUEUE : BY_SYNC);
}

/* With short kernels, each launch waits too briefly to look like a wait. It is one if its stream is this far
 * behind. */
static void link_full_queue(const struct graph_builder *builder, uint32_t node) {
    enum { FULL_QUEUE = 500 };
    const struct node *call = builder_node(builder, node);
    const struct range_ref work = launch_first_work(builder->trace, call->call);
    if (work.lane == NO_ID || work.index < FULL_QUEUE ||
        trace_lane(builder->trace, work.lane)->end_ns[work.index - FULL_QUEUE] < call->start_ns)
        return;
    wait_for(builder, node, work_ending_in(builder, node_span(call), call->start_ns - 1), BY_QUEUE);
}

void syncs_link(const struct graph_builder *builder) {
    const struct graph *graph = builder->graph;
    for (uint32_t id = stretch_lead(graph, builder->stretch)->first; id < graph->nodes.count; id++) {
        const struct node *node = &graph->nodes.items[id];
        if (node->state == STATE_GPU_WAIT)
            link_wait(builder, id);
        else if (node->call != NO_ID && !node_is(node, NODE_ON_GPU))
            link_full_queue(builder, id);
    }
}
