/* Waits of the loop that end by a clock of their own, and so grow as the rest of a step shrinks: a frame
 * cap's sleep, and the wait for a loader that works ahead in threads that were not recorded. */
#include "core/graph/builder.h"

enum { FEWEST_FRAMES = 8, WAITS_TRIED = 3 };
/* A wait is tried as a limiter if it takes one part in so many of the time. */
enum { LIMITER_ONE_IN = 25 };
/* A loader sets the pace if the loop waits for it for a fifth of the time, at most so many steps apart. */
enum { PRODUCER_ONE_IN = 5, MOST_STEPS_APART = 16 };

static bool is_unexplained_wait(const struct node *node) {
    return node->name && node->release_ns == node->start_ns && node->state != STATE_RUNNING &&
           node->state != STATE_COMMUNICATION && node->state != STATE_GIL_WAIT && node->call == NO_ID;
}

/* For each frame in the graph: its length, and the lead thread's time in unexplained waits of one name. */
struct frame_times {
    ARRAY(int64_t) lengths_ns, awake_ns;
};

static struct frame_times time_frames(const struct graph_builder *builder, const char *name) {
    const struct graph *graph = builder->graph;
    const struct frames *frames = run_frames(builder->run);
    struct frame_times times = {0};
    for (const struct stretch *stretch = graph->stretches.items; stretch < ARRAY_END(graph->stretches);
         stretch++) {
        uint32_t id = stretch_lead(graph, stretch)->first;
        for (size_t frame = stretch->first_frame; frame < stretch->first_frame + stretch->frame_count;
             frame++) {
            const int64_t end_ns = frames_turn_end_ns(frames, frame);
            int64_t awake_ns = end_ns - frames->start_ns[frame];
            ARRAY_PUSH(times.lengths_ns, awake_ns);
            for (; id < stretch_lead(graph, stretch)->end && graph->nodes.items[id].end_ns <= end_ns; id++)
                if (graph->nodes.items[id].name == name && is_unexplained_wait(&graph->nodes.items[id]))
                    awake_ns -= span_length(node_span(&graph->nodes.items[id]));
            ARRAY_PUSH(times.awake_ns, MAX(awake_ns, 0));
        }
    }
    return times;
}

static int64_t quartile_ns(const int64_t *ns, size_t count, size_t quarters) {
    int64_t *copy = memory_copy(ns, count, sizeof *ns);
    const int64_t value_ns = select_rank(copy, count, count * quarters / 4, 0, LIMIT_TIME_NS);
    free(copy);
    return value_ns;
}

/* A limiter waits in most frames, and the less, the more work there was, so the frames vary less than the
 * work in them does. A zone that is known to be one need not show the latter. Returns its period, or 0. */
static int64_t period_of(const struct graph_builder *builder, const char *name) {
    const struct known_name *known = known_name_find(ZONE_WAITS, name);
    if (known && !known->is_cap) return 0;
    const struct frame_times times = time_frames(builder, name);

    const int64_t *lengths_ns = times.lengths_ns.items, *awake_ns = times.awake_ns.items;
    const size_t count = times.lengths_ns.count;
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) waiting += awake_ns[i] < lengths_ns[i];
    const bool is_paced =
        count >= FEWEST_FRAMES && 2 * waiting > count &&
        (known || 3 * (quartile_ns(lengths_ns, count, 3) - quartile_ns(lengths_ns, count, 1)) <
                      2 * (quartile_ns(awake_ns, count, 3) - quartile_ns(awake_ns, count, 1)));
    const int64_t period_ns = is_paced ? quartile_ns(lengths_ns, count, 2) : 0;
    free(times.lengths_ns.items);
    free(times.awake_ns.items);
    return period_ns;
}

/* NO_ID for the start of the strand. */
static uint32_t node_ending_near(const struct graph *graph, const struct strand *strand, int64_t time_ns) {
    const uint32_t id = strand_node_at(graph, strand, time_ns);
    const struct node *node = &graph->nodes.items[id];
    return node->end_ns - time_ns < time_ns - node->start_ns ? id : node_before(graph, id);
}

/* Each sleep ends one period after some moment of the frame before. A frame that overran and did not sleep
 * would have, had it been quicker. */
static void link_cap(const struct graph_builder *builder, const struct stretch *stretch, const char *name) {
    struct graph *graph = builder->graph;
    const struct strand *lead = stretch_lead(graph, stretch);
    const struct frames *frames = run_frames(builder->run);
    uint32_t id = lead->first;
    for (size_t frame = stretch->first_frame; frame < stretch->first_frame + stretch->frame_count; frame++) {
        const struct span span = {frames->start_ns[frame], frames_turn_end_ns(frames, frame)};
        bool sleeps = false;
        for (; id < lead->end && graph->nodes.items[id].end_ns <= span.end_ns; id++) {
            struct node *node = &graph->nodes.items[id];
            if (node->name != name || !is_unexplained_wait(node)) continue;
            const uint32_t from =
                node_ending_near(graph, lead, MIN(node->end_ns - graph->cap_ns, node->start_ns));
            node->traits = (uint16_t)((node->traits | NODE_CAPPED) & ~NODE_INPUT);
            graph_add_dependency(graph, (struct dependency){node->end_ns, from, id, BY_CAP});
            sleeps = true;
        }
        const uint32_t first = strand_node_at(graph, lead, span.start_ns);
        if (!sleeps && id < lead->end && first < id &&
            span.start_ns + graph->cap_ns <= graph->nodes.items[id].start_ns)
            graph_add_dependency(graph, (struct dependency){span.start_ns + graph->cap_ns,
                                                            node_before(graph, first), id, BY_CAP});
    }
}

struct named_wait {
    int64_t ns;
    const char *name;
    bool is_sleep;
    int64_t explained_ns; /* in other waits of that name, which the work of some thread ended */
};

static void link_limiter(const struct graph_builder *builder) {
    struct graph *graph = builder->graph;
    ARRAY(struct named_wait) waits = {0};
    struct map places = {0};
    for (const struct node *node = graph->nodes.items; node < ARRAY_END(graph->nodes); node++) {
        if (node->track != graph->lead || !node->name ||
            (node_is(node, NODE_INPUT) && run_has_gpu_work(builder->run)))
            continue;
        const uint32_t place = map_find_or_add(&places, (uintptr_t)node->name, (uint32_t)waits.count);
        if (place >= waits.count)
            ARRAY_PUSH(waits,
                       (struct named_wait){.name = node->name, .is_sleep = node->state == STATE_SLEEP});
        struct named_wait *wait = &waits.items[place];
        *(is_unexplained_wait(node) && node->holder == NO_ID ? &wait->ns : &wait->explained_ns) +=
            span_length(node_span(node));
    }
    sort_by_leading_time(waits.items, waits.count, sizeof *waits.items);
    /* Under a cap, any wait that varies looks like the limiter, so a sleep is preferred. */
    const char *limiter = NULL;
    for (size_t i = waits.count; i-- > 0 && waits.count - i <= WAITS_TRIED;) {
        const struct named_wait *wait = &waits.items[i];
        if (wait->ns * LIMITER_ONE_IN < graph->whole_ns) break;
        const int64_t period_ns = wait->ns > wait->explained_ns && (!limiter || wait->is_sleep)
                                      ? period_of(builder, wait->name)
                                      : 0;
        if (!period_ns) continue;
        graph->cap_ns = period_ns;
        limiter = wait->name;
        if (wait->is_sleep) break;
    }
    for (size_t at = 0; limiter && at < graph->stretches.count; at++)
        link_cap(builder, &graph->stretches.items[at], limiter);

    free(waits.items);
    map_free(&places);
}

static bool waits_for_producer(const struct node *node, int64_t step_ns) {
    return node_is(node, NODE_INPUT) &&
           (node->state == STATE_THREAD_WAIT || node->state == STATE_PREEMPTED) &&
           node->release_ns == node->start_ns && span_length(node_span(node)) * PRODUCER_ONE_IN >= step_ns;
}

/* Each delivery keeps its recorded distance from the one before. */
static void link_producer(struct graph *graph, const struct stretch *stretch) {
    const struct strand *lead = stretch_lead(graph, stretch);
    const int64_t step_ns = span_length(stretch->span) / (int64_t)stretch->frame_count;
    int64_t waited_ns = 0, last_ns = stretch->span.start_ns;
    for (uint32_t id = lead->first; id < lead->end; id++)
        if (waits_for_producer(&graph->nodes.items[id], step_ns))
            waited_ns += span_length(node_span(&graph->nodes.items[id]));
    if (waited_ns * PRODUCER_ONE_IN < span_length(stretch->span)) return;
    for (uint32_t id = lead->first, last = NO_ID; id < lead->end; id++) {
        const struct node *node = &graph->nodes.items[id];
        if (!waits_for_producer(node, step_ns)) continue;
        if (node->start_ns - last_ns <= MOST_STEPS_APART * step_ns)
            graph_add_dependency(graph, (struct dependency){node->end_ns, last, id, BY_PRODUCER});
        last = id;
        last_ns = node->end_ns;
    }
}

void clocks_link(const struct graph_builder *builder) {
    struct graph *graph = builder->graph;
    if (!graph->is_by_step) return;
    for (size_t i = 0; i < graph->stretches.count; i++) link_producer(graph, &graph->stretches.items[i]);
    link_limiter(builder);
}
