/* Cuts a thread's time into nodes: its CUDA calls, its waits, and between them its running time by zone. */
#include "core/graph/builder.h"
#include "core/model/launches.h"

struct cutter {
    struct graph_builder *builder;
    const struct track *track;
    const struct waits *waits;
    struct nesting nesting;
    size_t wait, call; /* the first of each that may still come */
    uint16_t traits;   /* of all its nodes */
    int64_t at_ns;
};

static uint32_t zone_at(struct cutter *cutter, int64_t time_ns) {
    nesting_move(&cutter->nesting, time_ns, run_hidden(cutter->builder->run));
    return nesting_zone(&cutter->nesting);
}

static void add(struct cutter *cutter, struct node node) {
    node.end_ns = MIN(node.end_ns, cutter->builder->stretch->span.end_ns);
    node.holder = NO_ID;
    node.traits |= cutter->traits;
    graph_add_node(cutter->builder->graph, cutter->builder->stretch, node);
    cutter->at_ns = node.end_ns;
}

static void add_running(struct cutter *cutter, int64_t end_ns) {
    for (bool follows = false; cutter->at_ns < end_ns; follows = true) {
        const uint32_t zone = zone_at(cutter, cutter->at_ns);
        const int64_t until_ns = MIN(cutter->nesting.until_ns, end_ns);
        if (follows && zone == NO_ID && ARRAY_LAST(cutter->builder->graph->nodes).zone == NO_ID)
            cutter->at_ns = ARRAY_LAST(cutter->builder->graph->nodes).end_ns = until_ns;
        else
            add(cutter, (struct node){.end_ns = until_ns, .zone = zone, .event = NO_ID, .call = NO_ID});
    }
}

static uint16_t traits_of_call(const struct trace *trace, uint32_t call) {
    const struct call_effect effect = trace->gpu.effects[call];
    const struct range_ref work =
        trace->gpu.calls.items[call].work_count ? launch_first_work(trace, call) : NO_RANGE;
    const bool copies =
        work.lane != NO_ID &&
        work_moves_bytes(trace_operation_at(trace, trace_lane(trace, work.lane), work.index)->kind);
    return NODE_AMONG_CALLS | (copies ? NODE_COPY : 0) |
           (effect.blocks && effect.role != CALL_LAUNCH ? NODE_SYNC : 0) |
           (effect.role == CALL_ALLOCATION ? NODE_ALLOCATION : 0);
}

/* A call or a wait is not cut, so its zone is the one at its middle. */
static void add_event(struct cutter *cutter, struct node node) {
    const int64_t end_ns = MIN(node.end_ns, cutter->builder->stretch->span.end_ns);
    node.zone = zone_at(cutter, cutter->at_ns + (end_ns - cutter->at_ns) / 2);
    if (node.call != NO_ID) node.traits = traits_of_call(cutter->builder->trace, node.call);
    if (node.state == STATE_COMMUNICATION) node.traits = NODE_COMMUNICATION;
    add(cutter, node);
}

static void add_wait(struct cutter *cutter) {
    const struct trace *trace = cutter->builder->trace;
    const uint32_t event = cutter->waits->event[cutter->wait];
    const struct range_ref range = trace_range_of(trace, event);
    const struct lane *lane = trace_lane(trace, range.lane);
    const uint8_t state = cutter->waits->state[cutter->wait];
    add_event(cutter,
              (struct node){.end_ns = cutter->waits->end_ns[cutter->wait],
                            .name = state == STATE_PREEMPTED ? NULL : trace_label(trace, lane, range.index),
                            .event = event,
                            .call = lane->kind == LANE_CALLS ? lane->row[range.index] : NO_ID,
                            .state = state});
}

/* The next call that does not block, and has no call inside it that does. Those that block are waits. */
static const struct cuda_call *next_call(struct cutter *cutter) {
    const struct gpu *gpu = &cutter->builder->trace->gpu;
    const size_t end = cutter->track->first_call + cutter->track->call_count;
    for (; cutter->call < end; cutter->call++) {
        const struct cuda_call *call = &gpu->calls.items[cutter->call];
        const bool wraps_wait = cutter->call + 1 < end && call[1].start_ns < call->end_ns &&
                                gpu->effects[cutter->call + 1].blocks;
        if (call->end_ns > cutter->at_ns && !gpu->effects[cutter->call].blocks && !wraps_wait) return call;
    }
    return NULL;
}

static size_t first_call_near(const struct trace *trace, const struct track *track, int64_t time_ns) {
    size_t id = track->first_call;
    SEARCH_FIRST(id, track->first_call + track->call_count, trace->gpu.calls.items[id].start_ns >= time_ns);
    return id - (id > track->first_call);
}

uint32_t threads_add(struct graph_builder *builder, uint32_t track, uint32_t serves) {
    if (builder->strand_of[track] != NO_ID) return builder->strand_of[track];
    const struct span span = builder->stretch->span;
    struct cutter cutter = {.builder = builder,
                            .track = builder_track(builder, track),
                            .waits = &run_states(builder->run)->tracks[track],
                            .traits = serves == NO_ID ? NODE_ON_LOOP | NODE_FEEDS : 0,
                            .at_ns = span.start_ns};
    cutter.call = first_call_near(builder->trace, cutter.track, span.start_ns);
    nesting_follow(&cutter.nesting, builder->trace, cutter.track);
    builder->strand_of[track] = graph_begin_strand(builder->graph, builder->stretch, track, serves);
    while (cutter.at_ns < span.end_ns) {
        const struct waits *waits = cutter.waits;
        const struct cuda_call *call = next_call(&cutter);
        cutter.wait = search_ahead(waits->end_ns, cutter.wait, waits->count, cutter.at_ns + 1);
        const int64_t wait_ns = cutter.wait < waits->count ? waits->start_ns[cutter.wait] : INT64_MAX,
                      call_ns = call ? call->start_ns : INT64_MAX;
        add_running(&cutter, MIN(MIN(wait_ns, call_ns), span.end_ns));
        if (cutter.at_ns == span.end_ns) break;
        if (call && call_ns < wait_ns)
            add_event(&cutter, (struct node){.end_ns = call->end_ns,
                                             .name = trace_symbol(builder->trace, call->name),
                                             .event = NO_ID,
                                             .call = (uint32_t)cutter.call});
        else
            add_wait(&cutter);
    }
    nesting_free(&cutter.nesting);
    return builder->strand_of[track];
}
