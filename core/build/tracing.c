#include "core/build/tracing.h"

#include "core/base/limits.h"
#include "core/base/sort.h"

/* Finer than this, samples would tell of the tracer's own cost. A long trace gets a longer interval. */
enum { SHORTEST_INTERVAL_NS = 5000, MOST_SAMPLES = 200000 };

/* A thread's lane of outermost calls: of Python's own kind if it has any, else of ranges. */
static struct lane *outermost_lane(const struct trace *trace, const struct track *track) {
    struct lane *found = NULL;
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        struct lane *lane = &trace->lanes.items[id];
        if (lane->kind == LANE_TRACED) return lane;
        if (lane->kind == LANE_NESTED && !found) found = lane;
    }
    return found;
}

static void stack_lane(struct trace *trace, struct lane *lane, const struct traced_calls *calls) {
    const struct lane *outer = lane->depth ? lane - 1 : NULL;
    lane->stack = memory_alloc_bulk(lane->count, sizeof *lane->stack);
    ARRAY_PUSH(trace->columns, lane->stack);
    for (size_t i = 0, parent = 0; i < lane->count; i++) {
        if (outer) parent = search_ahead(outer->end_ns, parent, outer->count, lane->end_ns[i]);
        const uint32_t around = outer ? outer->stack[parent] : NO_ID;
        const struct traced_call call = calls->items[lane->row[i]];
        if (call.function != NO_ID && lane->depth < LIMIT_STACK_DEPTH)
            lane->stack[i] = stacks_add_level(&trace->stacks, around, call.function, call.line);
        else
            lane->stack[i] = call.stack != NO_ID ? call.stack : around;
    }
}

static int64_t lane_total_ns(const struct lane *lane) {
    int64_t total_ns = 0;
    for (size_t i = 0; i < lane->count; i++) total_ns += span_length(lane_span(lane, i));
    return total_ns;
}

static void sample_track(struct trace *trace, const struct lane *lane, int64_t interval_ns) {
    ARRAY(int64_t) times_ns = {0};
    ARRAY(struct sample) items = {0};
    int64_t due_ns = 0; /* counted in traced time, so that gaps cannot add samples */
    for (size_t i = 0; i < lane->count; due_ns -= span_length(lane_span(lane, i++))) {
        for (; due_ns < span_length(lane_span(lane, i)); due_ns += interval_ns) {
            const struct range_ref call = trace_deepest_at(trace, lane, lane->start_ns[i] + due_ns);
            const uint32_t stack = trace_lane(trace, call.lane)->stack[call.index];
            if (stack == NO_ID) continue;
            ARRAY_PUSH(times_ns, lane->start_ns[i] + due_ns);
            ARRAY_PUSH(items, (struct sample){stack, NO_ID, SAMPLE_UNKNOWN});
        }
    }
    trace->tracks.items[lane->track].samples[STACKS_PYTHON] =
        (struct samples){.time_ns = times_ns.items, .items = items.items, .count = items.count};
    trace->stacks.sample_counts[STACKS_PYTHON] += items.count;
}

bool tracing_add_stacks(struct trace *trace, const struct traced_calls *calls, struct task *task) {
    if (!calls->count || !trace->stacks.functions.count) return true;
    int64_t total_ns = 0;
    for (size_t id = 0; id < trace->tracks.count; id++) {
        struct lane *lane = outermost_lane(trace, &trace->tracks.items[id]);
        if (lane) total_ns += lane_total_ns(lane);
        for (; lane && task_continues(task); lane = trace_inner_calls(trace, lane) ? lane + 1 : NULL)
            stack_lane(trace, lane, calls);
    }
    trace->stacks.python_is_traced = true;
    trace->stacks.python_interval_ns = MAX(total_ns / MOST_SAMPLES, SHORTEST_INTERVAL_NS);
    for (size_t id = 0; id < trace->tracks.count && task_continues(task); id++) {
        const struct lane *lane = outermost_lane(trace, &trace->tracks.items[id]);
        if (lane) sample_track(trace, lane, trace->stacks.python_interval_ns);
    }
    return !task->cancelled;
}
