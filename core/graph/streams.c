/* GPU work as nodes, and what each piece waits for before it starts. */
#include "core/analysis/gpu/gpu_activity.h"
#include "core/graph/builder.h"
#include "core/model/launches.h"

/* The lags of a dependency that was met early in the recording, and so shows none: from one piece of work to
 * the next, and from a launch's return to its work. */
enum { ORDER_LAG_NS = 1000, LAUNCH_LAG_NS = 5000 };
/* Work that starts later than this after all that it is known to need waited for something else. That is
 * taken to be work on another stream, if some ended within the second time before, or within a thousandth of
 * the lag. */
enum { UNEXPLAINED_LAG_NS = 10000, EVENT_LAG_NS = 50000, EVENT_LAG_ONE_IN = 1000 };
/* The clocks of a host and its GPU differ by less than this. */
#define CLOCK_ERROR_NS (10 * NS_PER_MS)

struct work {
    int64_t start_ns;
    struct range_ref range;
    uint32_t call;
};

NAMED_ARRAY(works, struct work);

/* Migrations are left out: they are a part of whatever touched the page. */
static void list_work(const struct graph_builder *builder, uint32_t id, struct works *works) {
    const struct trace *trace = builder->trace;
    const struct lane *lane = trace_lane(trace, id);
    const struct span span = builder->stretch->span;
    for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns + 1); i < lane->count; i++) {
        const bool migrates = trace_operation_at(trace, lane, i)->traits & COPY_MIGRATION;
        const uint32_t call = migrates ? NO_ID : launch_call_of(trace, (struct range_ref){id, i});
        if ((call == NO_ID ? lane->start_ns[i] : trace->gpu.calls.items[call].start_ns) >= span.end_ns) break;
        if (!migrates) ARRAY_PUSH(*works, (struct work){lane->start_ns[i], {id, i}, call});
    }
}

/* A thread that launches for another may have no zones of its own. */
static uint32_t launching_zone(const struct graph_builder *builder, uint32_t id) {
    if (id == NO_ID) return NO_ID;
    const struct cuda_call *call = &builder->trace->gpu.calls.items[id];
    const bool *hidden = run_hidden(builder->run);
    if (call->zone != NO_ID && !hidden[call->zone]) return call->zone;
    struct range_ref range = trace_innermost_at(builder->trace, call->track, call->start_ns, hidden);
    if (range.lane == NO_ID)
        range = trace_innermost_at(builder->trace, builder->graph->lead, call->start_ns, hidden);
    return trace_name_of(builder->trace, range);
}

static void add_work(struct graph_builder *builder, const struct work *work) {
    static const uint16_t traits[BUSY_PART_COUNT] = {[BUSY_COMPUTE] = NODE_KERNEL,
                                                     [BUSY_COMMUNICATION] = NODE_COMMUNICATION,
                                                     [BUSY_COPY] = NODE_COPY,
                                                     [BUSY_GRAPHICS] = NODE_KERNEL};
    const struct lane *lane = trace_lane(builder->trace, work->range.lane);
    const struct gpu_operation *operation = trace_operation_at(builder->trace, lane, work->range.index);
    struct node node = {.release_ns = work->start_ns,
                        .name = trace_symbol(builder->trace, operation->variant),
                        .zone = launching_zone(builder, work->call),
                        .event = trace_event_of(builder->trace, work->range),
                        .call = work->call,
                        .holder = NO_ID,
                        .traits = NODE_ON_GPU | traits[busy_part_of(operation)]};
    /* A collective is two nodes: its arrival, of no length, and the rest, which may wait for other ranks. */
    node.end_ns = work->start_ns;
    if (node_is(&node, NODE_COMMUNICATION)) graph_add_node(builder->graph, builder->stretch, node);
    node.end_ns = lane->end_ns[work->range.index];
    const uint32_t id = graph_add_node(builder->graph, builder->stretch, node);
    ARRAY_PUSH(builder->work_ends, (struct keyed){key_rising(builder_node(builder, id)->end_ns), id});
}

void streams_add(struct graph_builder *builder, const struct process *process) {
    struct stretch *stretch = builder->stretch;
    const bool is_lead = process == builder_track(builder, builder->graph->lead)->process;
    struct works works = {0};
    for (uint32_t id = 0; id < builder->trace->tracks.count; id++) {
        const struct track *track = builder_track(builder, id);
        if (!track->is_stream || (track->process != process && (track->process->pid || !is_lead))) continue;
        works.count = 0;
        for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++)
            if (trace_lane(builder->trace, lane)->kind == LANE_GPU) list_work(builder, lane, &works);
        if (!works.count) continue;
        if (track->lane_count > 1) sort_by_leading_time(works.items, works.count, sizeof *works.items);
        builder->strand_of[id] = graph_begin_strand(builder->graph, stretch, id, NO_ID);
        for (size_t i = 0; i < works.count; i++) add_work(builder, &works.items[i]);
    }
    free(works.items);
}

/* Its start if that is unknown. */
static int64_t work_launch_ns(const struct graph_builder *builder, uint32_t node) {
    const struct node *work = builder_node(builder, node);
    return work->call != NO_ID
               ? builder->trace->gpu.calls.items[work->call].start_ns
               : trace_span_of(builder->trace, trace_range_of(builder->trace, work->event)).start_ns;
}

uint32_t work_launched_before(const struct graph_builder *builder, uint32_t strand, int64_t time_ns) {
    const uint32_t first = builder_strand(builder, strand).first;
    uint32_t later = first;
    SEARCH_FIRST(later, builder_strand(builder, strand).end, work_launch_ns(builder, later) >= time_ns);
    return later == first ? NO_ID : later - 1;
}

uint32_t work_ending_in(const struct graph_builder *builder, struct span span, int64_t launched_ns) {
    enum { MOST_TRIED = 16 };
    const struct keyed *ends = builder->work_ends.items;
    size_t from = 0;
    SEARCH_FIRST(from, builder->work_ends.count, ends[from].key > key_rising(span.end_ns));
    for (size_t i = from; i-- > 0 && from - i <= MOST_TRIED && ends[i].key > key_rising(span.start_ns);)
        if (builder_node(builder, (uint32_t)ends[i].value)->call == NO_ID ||
            work_launch_ns(builder, (uint32_t)ends[i].value) <= launched_ns)
            return (uint32_t)ends[i].value;
    return NO_ID;
}

uint32_t work_of_event(const struct graph_builder *builder, uint32_t event) {
    const struct range_ref range = trace_range_of(builder->trace, event);
    const uint32_t strand = builder->strand_of[trace_lane(builder->trace, range.lane)->track];
    const int64_t end_ns = trace_span_of(builder->trace, range).end_ns;
    if (strand == NO_ID || end_ns <= builder->stretch->span.start_ns) return NO_ID;
    const uint32_t node = strand_node_at(builder->graph, &builder->graph->strands.items[strand], end_ns - 1);
    return builder_node(builder, node)->end_ns >= end_ns ? node : NO_ID;
}

/* The dependencies of one piece of work, each at the moment when it was met. */
NAMED_ARRAY(needs, struct dependency);

static void need_work(struct needs *needs, const struct graph_builder *builder, uint32_t node, uint32_t work,
                      enum dependency_kind kind) {
    if (work != NO_ID && builder_node(builder, work)->end_ns <= builder_node(builder, node)->release_ns)
        ARRAY_PUSH(*needs, (struct dependency){builder_node(builder, work)->end_ns, work, node, kind});
}

/* False if the launch is not in the graph. */
static bool need_launch(struct needs *needs, const struct graph_builder *builder, uint32_t node) {
    const struct node *work = builder_node(builder, node);
    if (work->call == NO_ID) return false;
    const struct cuda_call *call = &builder->trace->gpu.calls.items[work->call];
    const uint32_t strand = builder->strand_of[call->track];
    if (call->start_ns < builder->stretch->span.start_ns) return true;
    if (strand == NO_ID) return false;
    if (call->start_ns - work->release_ns > CLOCK_ERROR_NS) {
        builder->graph->contradictions++;
        return false;
    }
    const struct call_effect effect = builder->trace->gpu.effects[work->call];
    const bool is_staged = effect.blocks && effect.role != CALL_LAUNCH;
    const uint32_t from =
        strand_node_at(builder->graph, &builder->graph->strands.items[strand], call->start_ns);
    /* A call that waits for its own work gave that work at its start. */
    ARRAY_PUSH(*needs, (struct dependency){is_staged ? call->start_ns : MIN(call->end_ns, work->release_ns),
                                           is_staged ? node_before(builder->graph, from) : from, node,
                                           is_staged ? BY_STAGING : BY_LAUNCH});
    return true;
}

/* The default stream and the blocking streams of its device each wait for what the other was given earlier.
 */
static void need_default_stream(struct needs *needs, const struct graph_builder *builder, uint32_t node) {
    const struct stream *own = &builder_track(builder, builder_node(builder, node)->track)->stream;
    if (own->kind != STREAM_DEFAULT && own->kind != STREAM_BLOCKING) return;
    for (uint32_t id = builder->stretch->first_strand; id < builder->stretch->end_strand; id++) {
        const struct stream *other = &builder_track(builder, builder_strand(builder, id).track)->stream;
        if (other->device == own->device &&
            other->kind == (own->kind == STREAM_DEFAULT ? STREAM_BLOCKING : STREAM_DEFAULT))
            need_work(needs, builder, node, work_launched_before(builder, id, work_launch_ns(builder, node)),
                      BY_DEFAULT_STREAM);
    }
}

static int64_t usually_met_ns(const struct dependency *need) {
    return need->at_ns + (need->kind == BY_LAUNCH || need->kind == BY_STAGING ? LAUNCH_LAG_NS : ORDER_LAG_NS);
}

static size_t last_met(const struct needs *needs) {
    size_t last = 0;
    for (size_t i = 0; i < needs->count; i++)
        last = usually_met_ns(&needs->items[i]) > usually_met_ns(&needs->items[last]) ? i : last;
    return last;
}

/* A copy between two GPUs in a default stream holds up the default streams of both. */
static bool is_held_as_default(const struct graph_builder *builder, const struct node *work,
                               const struct node *other) {
    const struct stream *own = &builder_track(builder, work->track)->stream;
    if (own->kind != STREAM_DEFAULT || !node_is(other, NODE_COPY) || other->call == NO_ID ||
        other->call == work->call)
        return false;
    return builder->trace->gpu.calls.items[other->call].work_count > 1 ||
           builder_track(builder, other->track)->stream.device != own->device;
}

static void need_unrecorded(struct needs *needs, const struct graph_builder *builder, uint32_t node,
                            bool is_launched) {
    const struct node *work = builder_node(builder, node);
    const int64_t met_ns = needs->items[last_met(needs)].at_ns;
    if (work->release_ns - met_ns <= UNEXPLAINED_LAG_NS) return;
    const uint32_t other = work_ending_in(
        builder,
        (struct span){
            MAX(met_ns, work->release_ns - MAX(EVENT_LAG_NS, (work->release_ns - met_ns) / EVENT_LAG_ONE_IN)),
            work->release_ns},
        work_launch_ns(builder, node));
    if (other != NO_ID && builder_node(builder, other)->track != work->track) {
        need_work(needs, builder, node, other,
                  is_held_as_default(builder, work, builder_node(builder, other)) ? BY_DEFAULT_STREAM
                                                                                  : BY_EVENT);
    } else if (!is_launched) {
        /* Whoever queued it keeps pace with the loop. */
        const uint32_t from = strand_node_at(builder->graph, stretch_lead(builder->graph, builder->stretch),
                                             work->release_ns - 1);
        ARRAY_PUSH(*needs, (struct dependency){work->release_ns, from, node, BY_LAUNCH});
    }
}

/* The dependency that was met last keeps its recorded lag, and the others get a usual one. */
static void link_work(const struct graph_builder *builder, uint32_t node, struct needs *needs) {
    const struct node *work = builder_node(builder, node);
    needs->count = 0;
    ARRAY_PUSH(*needs,
               (struct dependency){work->start_ns, node_before(builder->graph, node), node, BY_ORDER});
    const bool is_launched = need_launch(needs, builder, node);
    const struct edge_list events = edges_to(&builder->trace->edges[EDGE_EVENT], work->event);
    for (size_t i = 0; i < events.count; i++)
        need_work(needs, builder, node, work_of_event(builder, events.items[i].from), BY_EVENT);
    need_default_stream(needs, builder, node);
    need_unrecorded(needs, builder, node, is_launched);
    const size_t last = last_met(needs);
    for (size_t i = 0; i < needs->count; i++) {
        struct dependency need = needs->items[i];
        need.at_ns = i == last ? work->release_ns : usually_met_ns(&need);
        graph_add_dependency(builder->graph, need);
    }
}

/* By track: whether it feeds the GPU for the loop. Another thread's work, such as a loader's copies, holds a
 * step up only where something of the loop's waits for it. */
static bool *find_feeders(const struct graph_builder *builder) {
    enum { FEEDER_ONE_IN = 5 };
    const struct trace *trace = builder->trace;
    int64_t *launched_ns = memory_zeroed(trace->tracks.count, sizeof *launched_ns), all_ns = 0;
    bool *feeds = memory_alloc(trace->tracks.count, sizeof *feeds);
    const struct process *process = builder_track(builder, builder->graph->lead)->process;
    for (size_t i = 0; i < builder->work_ends.count; i++) {
        const struct node *work = builder_node(builder, (uint32_t)builder->work_ends.items[i].value);
        const uint32_t track = work->call == NO_ID ? NO_ID : trace->gpu.calls.items[work->call].track;
        if (track == NO_ID || !node_is(work, NODE_KERNEL) ||
            builder_track(builder, track)->process != process)
            continue;
        launched_ns[track] += span_length(node_own_span(work));
        all_ns += span_length(node_own_span(work));
    }
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        feeds[id] =
            id == builder->graph->lead || (launched_ns[id] > 0 && launched_ns[id] >= all_ns / FEEDER_ONE_IN);
    free(launched_ns);
    return feeds;
}

/* The last of the loop's work on a stream, up to this node. */
static uint32_t last_of_loop(const struct graph_builder *builder, const bool *feeds, uint32_t id) {
    for (; id != NO_ID; id = node_before(builder->graph, id)) {
        const uint32_t call = builder_node(builder, id)->call;
        if (call == NO_ID || feeds[builder->trace->gpu.calls.items[call].track]) break;
    }
    return id;
}

static void find_ends(const struct graph_builder *builder) {
    struct stretch *stretch = builder->stretch;
    const struct process *process = builder_track(builder, builder->graph->lead)->process;
    bool *feeds = find_feeders(builder);
    for (uint32_t id = stretch->first_strand; id < stretch->end_strand; id++) {
        const struct strand strand = builder_strand(builder, id);
        const struct track *track = builder_track(builder, strand.track);
        for (uint32_t node = strand.first; feeds[strand.track] && node < strand.end; node++)
            builder_node(builder, node)->traits |= NODE_FEEDS;
        if (!track->is_stream || (track->process != process && track->process->pid)) continue;
        const uint32_t backlog = last_of_loop(builder, feeds,
                                              work_launched_before(builder, id, stretch->span.start_ns)),
                       last = last_of_loop(builder, feeds, strand.end - 1);
        if (backlog != NO_ID) ARRAY_PUSH(stretch->backlog, backlog);
        if (last != NO_ID) ARRAY_PUSH(stretch->last_work, last);
    }
    free(feeds);
}

void streams_link(struct graph_builder *builder) {
    struct needs needs = {0};
    sort_keyed(builder->work_ends.items, builder->work_ends.count);
    for (size_t i = 0; i < builder->work_ends.count; i++) {
        const uint32_t node = (uint32_t)builder->work_ends.items[i].value;
        link_work(builder, node - node_is(builder_node(builder, node), NODE_COMMUNICATION), &needs);
    }
    free(needs.items);
    find_ends(builder);
}
