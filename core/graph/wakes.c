/* Which thread ended each wait. No capture records that, so it is inferred; see wakers.h. A thread that is
 * found to end a wait joins the graph, and its own waits are followed in turn. */
#include "core/graph/builder.h"

/* The places of a thread that are examined: its largest, if they take a hundredth of its time. */
enum { PLACES_EXAMINED = 6, EXAMINED_ONE_IN = 100, MOST_STRANDS_ADDED = 32 };
/* Without OS calls, a thread that is in no zone and no call for this long is taken to be idle. */
#define LEAST_IDLE_NS NS_PER_MS
/* A thread that is signalled runs within this time, even if it needs the GIL. */
#define LONGEST_WAKING_NS (7 * NS_PER_MS)

static const struct thread_waits *waits_of(struct graph_builder *builder, uint32_t track) {
    struct thread_waits *waits = &builder->waits[track];
    if (waits->is_known) return waits;
    const struct run *run = builder->run;
    const struct stretches *stretches = &builder->graph->stretches;
    *waits = (struct thread_waits){.is_known = true,
                                   .ledger = run_ledger(run, run_states(run)->sees_thread_waits)};
    int64_t whole_ns = 0;
    for (size_t i = 0; i < stretches->count && run->trace->tracks.count > 1; i++) {
        const struct span span =
            span_length(builder->context) > 0 ? builder->context : stretches->items[i].span;
        ledger_add(&waits->ledger, track, span);
        whole_ns += span_length(span);
    }
    ledger_sort(&waits->ledger);
    for (size_t i = 0; i < MIN(waits->ledger.entries.count, (size_t)PLACES_EXAMINED); i++) {
        const struct ledger_entry *entry = &waits->ledger.entries.items[i];
        if (entry->ns * EXAMINED_ONE_IN < whole_ns) break;
        struct chain chain = entry->state == STATE_GPU_WAIT
                                 ? (struct chain){0}
                                 : chain_follow(run, entry, (struct chain_guide){0}, 1);
        ARRAY_PUSH(waits->sources,
                   (struct wait_source){.waker = chain.waker,
                                        .holder = chain.count ? chain.hops[0].track : NO_ID,
                                        .is_exclusion = chain.is_lock || entry->state == STATE_GIL_WAIT});
        chain_free(&chain);
    }
    return waits;
}

static const struct wait_source *source_of(const struct thread_waits *waits, const struct node *node) {
    const struct ledger_entry *entry = ledger_find(
        &waits->ledger, &(struct ledger_entry){.zone = node->zone, .state = node->state, .call = node->name});
    const size_t place = entry ? (size_t)(entry - waits->ledger.entries.items) : SIZE_MAX;
    return place < waits->sources.count && waits->sources.items[place].holder != NO_ID
               ? &waits->sources.items[place]
               : NULL;
}

static bool rests(const struct graph_builder *builder, uint32_t track) {
    enum { RESTING_ONE_IN = 10 };
    const struct span span = builder->stretch->span;
    return waits_breakdown(&run_states(builder->run)->tracks[track], span).ns[STATE_THREAD_WAIT] >=
           span_length(span) / RESTING_ONE_IN;
}

/* The holder of a lock is not brought in if it never waits to be needed. It would then go its own way, and
 * the loop's next wait for it would be fixed in time, whatever else changed. */
static void follow_wait(struct graph_builder *builder, uint32_t strand, uint32_t id,
                        const struct wait_source *source, uint32_t strands_end) {
    const struct node node = *builder_node(builder, id);
    const struct waking waking = waker_ending(builder->trace, run_states(builder->run), source->waker,
                                              (struct piece_of_time){node_span(&node), node.track});
    if (waking.track == NO_ID) {
        /* A handover that came late is still one of this place's. A lock may have had another holder. */
        if (!source->waker.found || !source->is_exclusion) builder_node(builder, id)->holder = source->holder;

        return;
    }
    const bool joins = builder->strand_of[waking.track] != NO_ID ||
                       ((!source->is_exclusion || rests(builder, waking.track)) &&
                        builder->stretch->end_strand < strands_end &&
                        thread_is_affordable(builder->run, waking.track, builder->stretch->span));
    if (joins)
        builder_tie(builder, id, threads_add(builder, waking.track, strand),
                    MIN(waking.time_ns, node.end_ns));
    else
        builder_node(builder, id)->holder = waking.track;
}

static bool is_linked(const struct node *node) {
    return node->release_ns > node->start_ns || node->holder != NO_ID;
}

/* Of a thread that marks no work, whose waits would show, and that has samples in the node. */
static bool is_seen_running(const struct graph_builder *builder, const struct node *node) {
    const struct track *track = builder_track(builder, node->track);
    const struct samples *samples = &track->samples[STACKS_NATIVE];
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++)
        if (lane_is_measured(trace_lane(builder->trace, id))) return false;
    const size_t first = search_at_least(samples->time_ns, 0, samples->count, node->start_ns);
    return run_states(builder->run)->sees_thread_waits && !track->launched.count && first < samples->count &&
           samples->time_ns[first] < node->end_ns;
}

/* Whether a thread that works for another has nothing to do in this node. One that marks its work with zones
 * may spin between them. */
static bool is_idle(const struct graph_builder *builder, const struct node *node) {
    const bool is_at_edge = node->is_first || node->end_ns == builder->stretch->span.end_ns,
               may_hide_wait = is_at_edge || !run_states(builder->run)->sees_thread_waits ||
                               builder_track(builder, node->track)->launched.count || node[1].zone != NO_ID;
    if (node->state == STATE_THREAD_WAIT) return true;
    if (node->state == STATE_RUNNING && is_seen_running(builder, node)) return false;
    return node->zone == NO_ID && node->call == NO_ID &&
           (node->state == STATE_SLEEP ||
            (!node->name &&
             (is_at_edge || (may_hide_wait && span_length(node_span(node)) >= LEAST_IDLE_NS))));
}

static bool may_wait_for_helper(const struct node *node) {
    return node->call == NO_ID && !is_linked(node) && span_length(node_span(node)) >= LEAST_IDLE_NS / 4;
}

/* What a helper does outside any zone of its own is in the zone that waits for it. */
static void lend_zone(const struct graph_builder *builder, struct strand helper, struct span span,
                      uint32_t zone) {
    for (uint32_t id = strand_node_at(builder->graph, &helper, span.start_ns);
         id < helper.end && builder_node(builder, id)->start_ns < span.end_ns; id++)
        if (builder_node(builder, id)->zone == NO_ID) builder_node(builder, id)->zone = zone;
}

/* A thread that launches work for the loop, as PyTorch's autograd thread does, works in bursts. The loop does
 * next to nothing in one, and goes on as soon as it ends. That shows even in one step, and without OS calls.
 */
static void link_burst(const struct graph_builder *builder, uint32_t strand, struct span burst) {
    enum { BUSY_ONE_IN = 10 };
    const struct strand loop = builder_strand(builder, builder_strand(builder, strand).serves);
    const uint32_t first = strand_node_at(builder->graph, &loop, burst.start_ns),
                   last = strand_node_at(builder->graph, &loop, burst.end_ns - 1);
    const int64_t slack_ns = span_length(burst) / BUSY_ONE_IN;
    int64_t busy_ns = 0;
    for (uint32_t id = first; id <= last; id++)
        if (!may_wait_for_helper(builder_node(builder, id)))
            busy_ns += span_length(span_clip(node_span(builder_node(builder, id)), burst));
    if (busy_ns > slack_ns ||
        builder_node(builder, last)->end_ns - burst.end_ns > MAX(slack_ns, LEAST_IDLE_NS) ||
        burst.start_ns - builder_node(builder, first)->start_ns > span_length(burst))
        return;
    for (uint32_t id = first; id <= last; id++) {
        struct node *node = builder_node(builder, id);
        if (!may_wait_for_helper(node)) continue;
        node->traits |= NODE_DELEGATED;
        builder_tie(builder, id, strand, MIN(burst.end_ns, node->end_ns));
        lend_zone(builder, builder_strand(builder, strand), span_clip(burst, node_span(node)), node->zone);
    }
}

static void link_handovers(const struct graph_builder *builder, uint32_t strand) {
    const struct strand helper = builder_strand(builder, strand);
    int64_t since_ns = builder->stretch->span.start_ns;
    for (uint32_t id = helper.first; id < helper.end; id++) {
        const struct node *node = builder_node(builder, id);
        if (!is_idle(builder, node) ||
            (span_length(node_span(node)) < LEAST_IDLE_NS && id != helper.first && id + 1 < helper.end))
            continue;
        if (node->start_ns > since_ns) link_burst(builder, strand, (struct span){since_ns, node->start_ns});
        since_ns = node->end_ns;
    }
}

/* A helper rests until the thread that it serves has come far enough to need it again. That does not hold if
 * the latter has long been waiting itself, or if another thread was seen to wake the helper. */
static void link_rests(const struct graph_builder *builder, uint32_t strand) {
    const struct strand helper = builder_strand(builder, strand),
                        served = builder_strand(builder, helper.serves);
    for (uint32_t id = helper.first; id < helper.end; id++) {
        struct node *node = builder_node(builder, id);
        if (node->release_ns > node->start_ns || !is_idle(builder, node)) continue;
        const struct node *meanwhile =
            builder_node(builder, strand_node_at(builder->graph, &served, node->end_ns - 1));
        if (meanwhile->release_ns < node->end_ns || meanwhile->state == STATE_GPU_WAIT ||
            node_is(meanwhile, NODE_DELEGATED) || node->end_ns - meanwhile->start_ns <= LONGEST_WAKING_NS) {
            node->holder = NO_ID;
            builder_tie(builder, id, helper.serves, node->end_ns);
        }
    }
}

void wakes_link(struct graph_builder *builder) {
    const struct stretch *stretch = builder->stretch;
    const uint32_t strands_end = stretch->end_strand + MOST_STRANDS_ADDED;
    for (uint32_t id = stretch->first_strand; id < stretch->end_strand; id++)
        if (builder_strand(builder, id).serves != NO_ID) link_handovers(builder, id);
    for (uint32_t id = stretch->first_strand; id < stretch->end_strand; id++) {
        const struct strand strand = builder_strand(builder, id);
        if (builder_track(builder, strand.track)->is_stream) continue;

        const struct thread_waits *waits = waits_of(builder, strand.track);
        for (uint32_t node = strand.first; waits->sources.count && node < strand.end; node++) {
            const struct wait_source *source =
                is_linked(builder_node(builder, node)) ? NULL : source_of(waits, builder_node(builder, node));
            if (source) follow_wait(builder, id, node, source, strands_end);
        }
        if (strand.serves != NO_ID) link_rests(builder, id);
    }
}
