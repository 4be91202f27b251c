#include "core/analysis/stacks/profile_traced.h"

#include "core/base/sort.h"

struct timing {
    const struct stacks *stacks;
    int64_t *self_ns; /* by stack */
    bool *is_skipped; /* by function; NULL for none */
};

static void add_time(const struct timing *timing, uint32_t stack, int64_t time_ns) {
    if (stack != NO_ID &&
        !(timing->is_skipped && timing->is_skipped[stacks_site_of(timing->stacks, stack)->function]))
        timing->self_ns[stack] += time_ns;
}

/* A call's time is its own stack's, and no longer its parent's. */
static void time_lane(const struct timing *timing, const struct lane *lane, const struct scope *scope) {
    const struct lane *outer = lane->depth ? lane - 1 : NULL;
    for (size_t part = 0, first = 0, parent = 0; part < scope_count(scope); part++) {
        const struct span span = {scope->start_ns.items[part], scope->end_ns.items[part]};
        first = search_ahead(lane->end_ns, first, lane->count, span.start_ns + 1);
        for (size_t i = first; i < lane->count && lane->start_ns[i] < span.end_ns; i++) {
            const int64_t inside_ns = span_length(span_clip(lane_span(lane, i), span));
            add_time(timing, lane->stack[i], inside_ns);
            if (!outer) continue;
            parent = search_ahead(outer->end_ns, parent, outer->count, lane->end_ns[i]);
            add_time(timing, outer->stack[parent], -inside_ns);
        }
    }
}

/* A call of a built-in that began before the recording is not in it, so the stack ends at its caller. */
bool traced_function_waits(const struct stacks *stacks, uint32_t function) {
    const char *name = stacks_function_name(stacks, function);
    return known_name_find(PYTHON_WAITS, name) ||
           (known_name_find(PYTHON_JOINS, name) &&
            known_name_find(WAITING_FILES, stacks_function_file(stacks, function)));
}

void profile_time_calls(struct profile *profile, uint32_t track, const struct scope *scope,
                        bool skips_waits) {
    const struct trace *trace = profile->trace;
    const struct stacks *stacks = &trace->stacks;
    if (!profile->traced_ns) profile->traced_ns = memory_zeroed(stacks->levels.count, sizeof(int64_t));
    struct timing timing = {stacks, profile->traced_ns, NULL};
    if (skips_waits) timing.is_skipped = memory_alloc(stacks->functions.count, sizeof(bool));
    for (uint32_t id = 0; skips_waits && id < stacks->functions.count; id++)
        timing.is_skipped[id] = traced_function_waits(stacks, id);
    const struct track *owner = &trace->tracks.items[track];
    for (uint32_t id = owner->first_lane; id < owner->first_lane + owner->lane_count; id++)
        if (trace_lane(trace, id)->stack) time_lane(&timing, trace_lane(trace, id), scope);
    free(timing.is_skipped);
}

void profile_take_times(struct profile *profile) {
    int64_t *self_ns = profile->traced_ns;
    if (!self_ns) return;
    for (size_t i = 0; i < profile->leaves.count; i++) {
        struct profile_leaf *leaf = &profile->leaves.items[i];
        leaf->weights[WEIGHT_CALL_TIME] = self_ns[leaf->stack];
        self_ns[leaf->stack] = 0;
    }
    for (uint32_t stack = 0; stack < profile->trace->stacks.levels.count; stack++)
        if (self_ns[stack])
            ARRAY_PUSH(profile->leaves, (struct profile_leaf){.stack = stack,
                                                              .call_name = NO_ID,
                                                              .weights[WEIGHT_CALL_TIME] = self_ns[stack]});
    for (size_t i = 0; i < profile->leaves.count; i++)
        profile->totals[WEIGHT_CALL_TIME] += profile->leaves.items[i].weights[WEIGHT_CALL_TIME];
    free(self_ns);
    profile->traced_ns = NULL;
}
