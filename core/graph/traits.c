/* The traits that a node has from its neighbours: input, dispatch, one-time costs and page faults. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/graph/builder.h"
#include "core/graph/coverings.h"
#include "core/model/launches.h"

/* The driver takes some 20 to 50 µs to serve a page fault, before the page moves. */
enum { FAULT_SERVICE_NS = 50000 };
/* A call of this length that holds nearly all the time of its name loads code or makes a context. */
#define FIRST_CALL_NS NS_PER_MS
static const double FIRST_CALL_SHARE = 0.9;
#define TIME_SLICE_NS (10 * NS_PER_MS)
/* A call that is made this often is no one-time cost, even before the first kernel or after the last. */
enum { HABIT_CALLS = 32 };

static bool is_launch(const struct graph_builder *builder, const struct node *node) {
    return node->call != NO_ID && builder->trace->gpu.effects[node->call].role == CALL_LAUNCH &&
           (node->state == STATE_GPU_WAIT || span_length(node_span(node)) <= LAUNCH_GAP_NS);
}

static void mark(const struct graph_builder *builder, uint32_t first, uint32_t end, uint16_t trait) {
    for (uint32_t id = first; id < end; id++) builder_node(builder, id)->traits |= trait;
}

static void mark_dispatch(const struct graph_builder *builder, struct strand strand) {
    for (uint32_t id = strand.first, call = NO_ID, launch = NO_ID; id < strand.end; id++) {
        const struct node *node = builder_node(builder, id);
        if (node->call == NO_ID) continue;
        if (call != NO_ID && node->start_ns - builder_node(builder, call)->end_ns <= LAUNCH_GAP_NS)
            mark(builder, call, id, NODE_AMONG_CALLS);
        call = id;
        if (node_is(node, NODE_SYNC | NODE_ALLOCATION)) launch = NO_ID;
        if (!is_launch(builder, node)) continue;
        if (launch != NO_ID && node->start_ns - builder_node(builder, launch)->end_ns <= LAUNCH_GAP_NS)
            mark(builder, launch + 1, id + 1, NODE_DISPATCH);
        launch = id;
    }
}

static bool uploads_next(const struct trace *trace, const struct node *node) {
    const struct launched *launched = &trace->tracks.items[node->track].launched;
    const size_t next = search_at_least(launched->time_ns, 0, launched->count, node->end_ns);
    const struct range_ref work =
        next < launched->count ? launch_first_work(trace, launched->call[next]) : NO_RANGE;
    return work.lane != NO_ID &&
           trace_operation_at(trace, trace_lane(trace, work.lane), work.index)->traits & COPY_UPLOAD;
}

/* A wait on a file or a queue is for input, unless another thread of the program is seen to end it and no
 * upload follows. */
static bool waits_for_input(const struct graph_builder *builder, const struct node *node) {
    if (node_is(node, NODE_DELEGATED)) return false;
    /* Without OS calls, only the length of a pause tells a wait from the loss of a time slice. */
    if (node->state == STATE_PREEMPTED)
        return !run_states(builder->run)->sees_thread_waits && span_length(node_span(node)) > TIME_SLICE_NS &&
               uploads_next(builder->trace, node);
    if (node->state != STATE_THREAD_WAIT && node->state != STATE_IO) return false;
    const char *zone = node->zone == NO_ID ? "" : run_zone_name(builder->run, node->zone);
    if (!known_name_find(INPUT_CALLS, node->name) || known_name_find(DELEGATING_PLACES, zone)) return false;
    return node->release_ns == node->start_ns || known_name_find(QUEUE_PLACES, zone) ||
           uploads_next(builder->trace, node);
}

static void mark_input(const struct graph_builder *builder, struct strand strand) {
    /* Shorter waits are the ordinary cost of locks and of the GIL. */
    enum { LEAST_WAIT_NS = 200000 };
    struct coverage fetching =
        covering_of_zones(builder->trace, strand.track, builder->is_input_zone, builder->stretch->span);
    size_t cursor = 0;
    for (uint32_t id = strand.first; id < strand.end; id++) {
        struct node *node = builder_node(builder, id);
        const int64_t length_ns = span_length(node_span(node));
        if (node->call == NO_ID && (2 * coverage_ahead_ns(&fetching, &cursor, node_span(node)) > length_ns ||
                                    (length_ns >= LEAST_WAIT_NS && waits_for_input(builder, node))))
            node->traits |= NODE_INPUT;
    }
    coverage_free(&fetching);
}

/* From the first launch of a kernel to the end of the last. Empty if there are none. */
static struct span span_of_kernels(const struct trace *trace) {
    struct span span = {INT64_MAX, INT64_MIN};
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        size_t first = 0, end = lane->kind == LANE_GPU ? lane->count : 0;
        while (first < end && work_moves_bytes(trace_operation_at(trace, lane, first)->kind)) first++;
        while (first < end && work_moves_bytes(trace_operation_at(trace, lane, end - 1)->kind)) end--;
        if (first == end) continue;
        const uint32_t call = launch_call_of(trace, (struct range_ref){id, first});
        span.start_ns = MIN(span.start_ns,
                            call == NO_ID ? lane->start_ns[first]
                                          : MIN(trace->gpu.calls.items[call].end_ns, lane->start_ns[first]));
        span.end_ns = MAX(span.end_ns, lane->end_ns[end - 1]);
    }
    return span;
}

/* Those of the scope with the same name, or NULL. */
static const struct call_figures *calls_like(const struct graph_builder *builder, uint32_t call) {
    const struct gpu_calls *calls = &run_gpu(builder->run)->calls;
    for (size_t i = 0; call != NO_ID && i < calls->names.count; i++)
        if (calls->names.items[i].name == builder->trace->gpu.calls.items[call].name)
            return &calls->names.items[i];
    return NULL;
}

static bool is_one_time(const struct graph_builder *builder, const struct node *node) {
    const struct span kernels = builder->graph->kernels;
    /* A call that copies goes with its copy, which may have had to wait for the kernels. */
    const struct range_ref copy = node_is(node, NODE_COPY) && node->call != NO_ID
                                      ? launch_first_work(builder->trace, node->call)
                                      : NO_RANGE;
    const int64_t from_ns = copy.lane != NO_ID           ? trace_span_of(builder->trace, copy).start_ns
                            : node_is(node, NODE_ON_GPU) ? node->release_ns
                                                         : node->start_ns,
                  length_ns = span_length(node_span(node));
    if (node_is(node, NODE_KERNEL)) return false;
    if (from_ns < kernels.start_ns || from_ns >= kernels.end_ns) {
        const struct call_figures *calls =
            node_is(node, NODE_COPY | NODE_SYNC) ? calls_like(builder, node->call) : NULL;
        return !calls || calls->count < HABIT_CALLS || node_is(node, NODE_ALLOCATION);
    }
    if (node_is(node, NODE_ON_GPU) || node->state == STATE_GPU_WAIT || length_ns < FIRST_CALL_NS)
        return false;
    const struct call_figures *calls = calls_like(builder, node->call);
    return calls && ratio(length_ns, calls->total_ns) >= FIRST_CALL_SHARE;
}

static void mark_one_time(const struct graph_builder *builder) {
    const struct graph *graph = builder->graph;
    const struct span kernels = builder->graph->kernels = span_of_kernels(builder->trace);
    for (uint32_t id = stretch_lead(graph, builder->stretch)->first;
         kernels.start_ns < kernels.end_ns && id < graph->nodes.count; id++) {
        struct node *node = builder_node(builder, id);
        if (is_one_time(builder, node))
            node->traits = (uint16_t)((node->traits | NODE_ONE_TIME) & ~NODE_INPUT);
    }
}

/* When pages moved on a fault: to a device, or to the host. */
static struct coverage faults_of(const struct graph_builder *builder, bool to_host) {
    const struct trace *trace = builder->trace;
    const struct span span = builder->stretch->span;
    struct spans spans = {0};
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++) {
        for (size_t i = lane->kind == LANE_GPU ? search_at_least(lane->end_ns, 0, lane->count, span.start_ns)
                                               : lane->count;
             i < lane->count && lane->start_ns[i] < span.end_ns; i++) {
            const unsigned traits = trace_operation_at(trace, lane, i)->traits;
            if ((traits & (COPY_MIGRATION | COPY_PREFETCH)) == COPY_MIGRATION &&
                !(traits & COPY_DOWNLOAD) == !to_host)
                ARRAY_PUSH(spans, (struct span){lane->start_ns[i] - FAULT_SERVICE_NS, lane->end_ns[i]});
        }
    }
    return coverage_of_spans(spans);
}

static void mark_faults(const struct graph_builder *builder) {
    const struct graph *graph = builder->graph;
    struct coverage faults[] = {faults_of(builder, false), faults_of(builder, true)};
    for (uint32_t id = stretch_lead(graph, builder->stretch)->first; id < graph->nodes.count; id++) {
        struct node *node = builder_node(builder, id);
        const bool on_host = node_is(node, NODE_ON_LOOP) && !node->name;
        if ((on_host || node_is(node, NODE_KERNEL)) && scope_count(&faults[on_host].stretches))
            node->faulting = (float)ratio(coverage_ns(&faults[on_host], node_own_span(node)),
                                          span_length(node_own_span(node)));
    }
    coverage_free(&faults[0]);
    coverage_free(&faults[1]);
}

void traits_mark(const struct graph_builder *builder) {
    const struct stretch *stretch = builder->stretch;
    for (uint32_t id = stretch->first_strand; id < stretch->end_strand; id++) {
        const struct strand strand = builder_strand(builder, id);
        if (builder_track(builder, strand.track)->is_stream) continue;
        mark_dispatch(builder, strand);
        if (strand.serves == NO_ID) mark_input(builder, strand);
    }
    if (!run_frames(builder->run)->count) mark_one_time(builder);
    if (run_has_gpu_work(builder->run)) mark_faults(builder);
}
