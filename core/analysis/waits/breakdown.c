/* Questions put to a track's waits. */
#include "core/analysis/waits/states.h"

enum thread_state waits_state_at(const struct waits *waits, int64_t time_ns) {
    const size_t at = waits_first_after(waits, time_ns);
    return at < waits->count && waits->start_ns[at] <= time_ns ? (enum thread_state)waits->state[at]
                                                               : STATE_RUNNING;
}

static struct breakdown before_wait(const struct waits *waits, size_t index) {
    struct breakdown sum = waits->marks[index / WAITS_A_MARK];
    for (size_t i = index - index % WAITS_A_MARK; i < index; i++)
        sum.ns[waits->state[i]] += span_length(waits_span(waits, i));
    return sum;
}

/* Adds the waits within a span. `*cursor` is a wait at or before the first of them. */
static void add_span(struct breakdown *breakdown, const struct waits *waits, size_t *cursor,
                     struct span span) {
    size_t at = *cursor = search_ahead(waits->end_ns, *cursor, waits->count, span.start_ns + 1);
    const size_t end = search_ahead(waits->start_ns, at, waits->count, span.end_ns);
    for (; at < end; at++) {
        breakdown->ns[waits->state[at]] += span_length(span_clip(waits_span(waits, at), span));
        if (end - at <= 2 * (size_t)WAITS_A_MARK) continue;
        /* All but the first and the last lie wholly inside. */
        const struct breakdown from = before_wait(waits, at + 1), to = before_wait(waits, end - 1);
        for (size_t state = 0; state < STATE_COUNT; state++)
            breakdown->ns[state] += to.ns[state] - from.ns[state];
        at = end - 2;
    }
}

struct breakdown waits_breakdown(const struct waits *waits, struct span span) {
    struct breakdown breakdown = {0};
    size_t cursor = 0;
    add_span(&breakdown, waits, &cursor, span);
    breakdown.ns[STATE_RUNNING] = span_length(span) - breakdown_waiting_ns(&breakdown);
    return breakdown;
}

struct breakdown waits_breakdown_of_scope(const struct waits *waits, const struct scope *scope,
                                          struct span bounds) {
    struct breakdown breakdown = {0};
    for (size_t i = 0, cursor = 0; waits->count && i < scope_count(scope); i++)
        add_span(&breakdown, waits, &cursor, span_clip(scope_span(scope, i), bounds));
    breakdown.ns[STATE_RUNNING] = scope_length_ns(scope, bounds) - breakdown_waiting_ns(&breakdown);
    return breakdown;
}

int64_t wait_sweep_to(struct wait_sweep *sweep, int64_t time_ns) {
    const struct waits *waits = sweep->waits;
    if (sweep->at + WAITS_A_MARK < waits->count && waits->end_ns[sweep->at + WAITS_A_MARK] <= time_ns) {
        const size_t mark = search_ahead(waits->end_ns, sweep->at, waits->count, time_ns + 1) / WAITS_A_MARK;
        sweep->at = mark * WAITS_A_MARK;
        sweep->waited_ns = breakdown_waiting_ns(&waits->marks[mark]);
    }
    for (; sweep->at < waits->count && waits->end_ns[sweep->at] <= time_ns; sweep->at++)
        sweep->waited_ns += span_length(waits_span(waits, sweep->at));
    return sweep->waited_ns + (sweep->at < waits->count ? MAX(time_ns - waits->start_ns[sweep->at], 0) : 0);
}

int64_t breakdown_waiting_ns(const struct breakdown *breakdown) {
    int64_t sum_ns = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        sum_ns += state == STATE_RUNNING ? 0 : breakdown->ns[state];
    return sum_ns;
}

enum thread_state breakdown_largest(const struct breakdown *breakdown) {
    enum thread_state largest = STATE_RUNNING;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (breakdown->ns[state] > breakdown->ns[largest]) largest = state;
    return largest;
}
