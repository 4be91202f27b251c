/* The states as a run keeps them: with the reads and polls that turn out to be waits for another thread. */
#include <string.h>

#include "core/analysis/run.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/waits/waiting.h"

static bool is_pipe(const struct trace *trace, const struct states *states,
                    const struct ledger_entry *entry) {
    const struct piece_of_time longest = pieces_longest(&entry->pieces);
    const struct waits *waits = &states->tracks[longest.track];
    const struct known_name *meaning =
        wait_meaning(trace, waits->event[waits_first_after(waits, longest.span.start_ns)]);
    if (!meaning || !meaning->may_be_pipe) return false;
    return (entry->zone != NO_ID && known_name_find(QUEUE_PLACES, trace_zone_name(trace, entry->zone))) ||
           waker_find(trace, states, &entry->pieces).found;
}

/* The function that made a poll, or NO_ID. That of a read tells nothing, as it reads files too. */
static uint32_t poller_of(const struct trace *trace, const struct waits *waits,
                          const struct ledger_entry *entry) {
    if (!entry->call || !known_name_find(POLLING_CALLS, entry->call)) return NO_ID;
    const size_t longest = waits_first_after(waits, pieces_longest(&entry->pieces).span.start_ns);
    const struct range_ref call = trace_range_of(trace, waits->event[longest]);
    const struct lane *lane = trace_lane(trace, call.lane);
    const uint32_t stack = lane->kind == LANE_OS ? lane->row[call.index] : NO_ID,
                   caller = stack == NO_ID ? NO_ID : trace->stacks.levels.items[stack].caller;
    if (caller == NO_ID) return NO_ID;
    const uint32_t function = stacks_site_of(&trace->stacks, caller)->function;
    return strcmp(stacks_function_name(&trace->stacks, function), NO_SYMBOL) ? function : NO_ID;
}

static void mark_as_pipe(struct waits *waits, const struct ledger_entry *entry) {
    for (size_t i = 0; i < entry->pieces.count; i++)
        waits->state[waits_first_after(waits, entry->pieces.items[i].span.start_ns)] = STATE_THREAD_WAIT;
}

/* A call does not say what its file is. Where it turns out to be a pipe or a queue, the thread waits for
 * another thread; and so it does in any zone where the same function polls. */
static void find_pipes(const struct trace *trace, struct states *states, uint32_t id, size_t *examined) {
    enum { MOST_EXAMINED = 24, EXAMINED_ONE_IN = 100 };
    struct waits *waits = &states->tracks[id];
    const struct breakdown whole = waits_breakdown(waits, trace->events_span);
    const int64_t least_ns = span_length(trace->events_span) / EXAMINED_ONE_IN;
    if (*examined >= MOST_EXAMINED || whole.ns[STATE_IO] <= least_ns) return;
    struct ledger ledger = {.trace = trace, .states = states, .only_waits = true};
    for (size_t i = 0; i < waits->count; i++)
        if (waits->state[i] == STATE_IO) ledger_add(&ledger, id, waits_span(waits, i));
    struct map pollers = {0};
    for (const struct ledger_entry *entry = ledger.entries.items; entry && entry < ARRAY_END(ledger.entries);
         entry++) {
        if (entry->ns <= least_ns || ++*examined > MOST_EXAMINED || !is_pipe(trace, states, entry)) continue;
        mark_as_pipe(waits, entry);
        const uint32_t poller = poller_of(trace, waits, entry);
        if (poller != NO_ID) map_find_or_add(&pollers, poller, 0);
    }
    for (size_t i = 0; pollers.count && i < ledger.entries.count; i++)
        if (map_find(&pollers, poller_of(trace, waits, &ledger.entries.items[i])) != NO_ID)
            mark_as_pipe(waits, &ledger.entries.items[i]);
    map_free(&pollers);
    waits_mark(waits);
    ledger_free(&ledger);
}

static void *make_states(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct states *states = memory_alloc(1, sizeof *states);
    states_build(states, trace, task);
    if (!states->shows[STATE_IO]) return states;
    /* The search is bounded, so main threads come first, and then those with ranges. */
    size_t examined = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t id = 0; id < trace->tracks.count && task_continues(task); id++) {
            const struct track *track = &trace->tracks.items[id];
            const bool has_ranges =
                track->lane_count && lane_names_zones(trace_lane(trace, track->first_lane));
            if (pass ? has_ranges && !track->thread.is_main : track->thread.is_main)
                find_pipes(trace, states, id, &examined);
        }
    }
    return states;
}

static void release_states(void *states) {
    states_free(states);
}

const struct analysis states_analysis = {
    .stage = "Finding waits", .make = make_states, .release = release_states};
