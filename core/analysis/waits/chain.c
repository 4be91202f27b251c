#include "core/analysis/waits/chain.h"

#include "core/analysis/run.h"
#include "core/analysis/stats.h"
#include "core/model/python_code.h"

enum { WAITS_FOLLOWED = 64, NEIGHBOURS_EXAMINED = 400, MOST_WORKERS = 64 };
/* A thread is followed on into its own wait if that took this share of the time for which it was waited for.
 */
static const double FOLLOWED_SHARE = 0.5;

static const struct known_name *meaning_at(const struct run *run, struct piece_of_time wait) {
    const struct waits *waits = &run_states(run)->tracks[wait.track];
    const size_t at = waits_first_after(waits, wait.span.start_ns);
    return at < waits->count && waits->start_ns[at] < wait.span.end_ns
               ? wait_meaning(run->trace, waits->event[at])
               : NULL;
}

/* Time, and the longest range, by name or by track. */
struct overlap {
    int64_t *time_ns;
    struct range_ref *longest;
};

static void add_overlap(const struct trace *trace, uint32_t id, struct span wait, struct overlap *overlap,
                        uint32_t only_name) {
    const struct lane *lane = trace_lane(trace, id);
    for (size_t i = search_at_least(lane->end_ns, 0, lane->count, wait.start_ns + 1);
         i < lane->count && lane->start_ns[i] < wait.end_ns; i++) {
        if (only_name != NO_ID && lane->name[i] != only_name) continue;
        const int64_t length_ns = span_length(span_clip(lane_span(lane, i), wait));
        const uint32_t key = only_name == NO_ID ? lane->name[i] : lane->track;
        struct range_ref *longest = &overlap->longest[key];
        if (!overlap->time_ns[key] ||
            span_length(lane_span(lane, i)) > span_length(trace_span_of(trace, *longest)))
            *longest = (struct range_ref){id, i};
        overlap->time_ns[key] += length_ns;
    }
}

/* The GPU's work, by name, or the GIL's holders, by thread, that overlap the waits most. Neither needs
 * guessing. */
static bool find_overlap(const struct run *run, const struct pieces *waits, enum lane_kind kind,
                         struct hop *hop) {
    const struct trace *trace = run->trace;
    const uint32_t holding = kind == LANE_GIL ? pool_find_text(&trace->zones, GIL_HOLDING) : NO_ID;
    const size_t keys = kind == LANE_GIL ? trace->tracks.count : pool_count(&trace->symbols);
    if (!waits->count || !keys || (kind == LANE_GIL && holding == NO_ID)) return false;
    const struct process *process = trace->tracks.items[waits->items[0].track].process;
    struct overlap overlap = {.time_ns = memory_zeroed(keys, sizeof(int64_t)),
                              .longest = memory_zeroed(keys, sizeof(struct range_ref))};
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct track *track = trace_track_of(trace, trace_lane(trace, id));
        if (trace_lane(trace, id)->kind != kind || (track->process != process && track->process->pid) ||
            track->thread.is_profilers)
            continue;
        for (size_t i = 0; i < waits->count; i++)
            add_overlap(trace, id, waits->items[i].span, &overlap, holding);
    }
    size_t best = 0;
    for (size_t key = 0; key < keys; key++) best = overlap.time_ns[key] > overlap.time_ns[best] ? key : best;
    const int64_t waited_ns = pieces_length_ns(waits);
    const bool found = overlap.time_ns[best] > 0;
    if (found)
        *hop = (struct hop){.track = trace_lane(trace, overlap.longest[best].lane)->track,
                            .thread_count = 1,
                            .zone = NO_ID,
                            .call = kind == LANE_GPU ? trace_symbol(trace, (uint32_t)best) : NULL,
                            .share = MIN(ratio(overlap.time_ns[best], waited_ns), 1.0),
                            .range = overlap.longest[best]};
    free(overlap.time_ns);
    free(overlap.longest);
    return found;
}

/* The most threads that take part at one time. A loader that starts a new worker for each epoch has one. */
static size_t count_at_once(const struct pieces *pieces) {
    struct map places = {0};
    struct spans lives = {0};
    for (const struct piece_of_time *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        const uint32_t at = map_find_or_add(&places, piece->track, (uint32_t)lives.count);
        if (at >= lives.count) ARRAY_PUSH(lives, piece->span);
        lives.items[at] = (struct span){MIN(lives.items[at].start_ns, piece->span.start_ns),
                                        MAX(lives.items[at].end_ns, piece->span.end_ns)};
    }
    size_t most = 0;
    for (size_t i = 0; i < lives.count; i++) {
        size_t living = 0;
        for (size_t j = 0; j < lives.count; j++)
            living += lives.items[j].start_ns <= lives.items[i].start_ns &&
                      lives.items[i].start_ns <= lives.items[j].end_ns;
        most = MAX(most, living);
    }
    map_free(&places);
    free(lives.items);
    return most;
}

/* Fills the hop with the largest entry of what the other threads did, or the guide's choice. */
static void take_largest(const struct run *run, struct ledger *ledger, struct chain_guide guide,
                         struct hop *hop) {
    ledger_sort(ledger);
    const struct ledger_entry *chosen =
        guide.choose ? guide.choose(guide.context, ledger) : ledger->entries.items;
    const struct ledger_entry *running = ledger_find(ledger, &(struct ledger_entry){.zone = chosen->zone});
    /* A thread that shares its core is no less at work. */
    const bool shares_core =
        chosen->state == STATE_PREEMPTED && running && running->ns && run_states(run)->sees_thread_waits;
    struct ledger_entry *top =
        &ledger->entries.items[(shares_core ? running : chosen) - ledger->entries.items];
    const struct piece_of_time longest = pieces_longest(&top->pieces);
    *hop = (struct hop){.track = longest.track == NO_ID ? ledger->last_track : longest.track,
                        .thread_count = count_at_once(&top->pieces),
                        .zone = top->zone,
                        .state = top->state,
                        .call = top->call,
                        .ranges = running ? running->ranges : 0,
                        .share = ratio(chosen->ns, ledger->breakdown.ns[STATE_RUNNING] +
                                                       breakdown_waiting_ns(&ledger->breakdown)),
                        .pieces = top->pieces};
    hop->range = trace_innermost_at(run->trace, hop->track, longest.span.start_ns, run_hidden(run));
    top->pieces = (struct pieces){0};
}

static bool find_gil_holder(const struct run *run, const struct pieces *waits, struct hop *hop) {
    if (!find_overlap(run, waits, LANE_GIL, hop)) return false;
    const double share = hop->share;
    struct ledger ledger = run_ledger(run, false);
    for (size_t i = 0; i < waits->count; i++) ledger_add(&ledger, hop->track, waits->items[i].span);
    take_largest(run, &ledger, (struct chain_guide){0}, hop);
    hop->share = share;
    hop->state = STATE_RUNNING;
    hop->call = NULL;
    ledger_free(&ledger);
    return true;
}

/* Between its ranges a thread may spin, or wait in a way that is not traced. */
static int64_t next_in_range_ns(const struct trace *trace, struct range_ref later, int64_t time_ns) {
    while (trace_parent(trace, later).lane != NO_ID) later = trace_parent(trace, later);
    const struct lane *lane = trace_lane(trace, later.lane);
    const size_t next = search_at_least(lane->end_ns, 0, later.index, time_ns + 1);
    return MAX(lane->start_ns[next], time_ns);
}

/* When a worker began the item that is waited for. That may be before the wait: when it last was idle, or
 * finished the item before. */
static int64_t start_of_job(const struct run *run, struct waker waker, struct waking waking,
                            struct span wait) {
    const struct lane *lane = trace_lane(run->trace, waking.range.lane);
    const struct waits *waits = &run_states(run)->tracks[waking.track];
    int64_t start_ns = wait.start_ns - NEIGHBOURS_EXAMINED * span_length(wait);
    bool bounded = false;
    for (size_t i = waking.range.index, seen = 0;
         waker.is_zone && !bounded && i-- > 0 && seen++ < NEIGHBOURS_EXAMINED;) {
        bounded = lane->name[i] == waker.name;
        if (bounded) start_ns = lane->end_ns[i];
    }
    for (size_t i = MIN(waits_first_after(waits, wait.start_ns) + 1, waits->count), seen = 0;
         i-- > 0 && seen++ < NEIGHBOURS_EXAMINED && waits->end_ns[i] > start_ns;) {
        const bool rests =
            waits->state[i] != STATE_PREEMPTED && waits->state[i] != STATE_GIL_WAIT &&
            waits->start_ns[i] <= wait.start_ns &&
            trace_innermost_at(run->trace, waking.track, waits->start_ns[i], run_hidden(run)).lane == NO_ID;
        if (rests) return MIN(waits->end_ns[i], wait.start_ns);
    }
    return bounded && run_states(run)->sees_thread_waits
               ? MIN(next_in_range_ns(run->trace, waking.range, start_ns), wait.start_ns)
               : wait.start_ns;
}

/* Without OS calls, only work that begins inside the supposed wait, and fills it, shows that it is one. */
static bool is_handed_over(const struct run *run, struct waking waking, struct piece_of_time piece) {
    const struct span wait = piece.span;
    const struct lane *lane = trace_lane(run->trace, waking.range.lane);
    /* Ranks that keep in step end together too. */
    if (trace_track_of(run->trace, lane)->process != run->trace->tracks.items[piece.track].process)
        return false;
    size_t first = search_at_least(lane->end_ns, 0, lane->count, wait.start_ns + 1);
    return first < lane->count && lane->start_ns[first] >= wait.start_ns &&
           2 * children_length_ns(lane, &first, wait) >= span_length(wait);
}

static bool find_waker(const struct run *run, const struct ledger_entry *entry, const struct pieces *waits,
                       struct waker waker, bool is_lock, struct chain_guide guide, struct hop *hop) {
    struct ledger ledger = run_ledger(run, false);
    size_t woken = 0;
    for (size_t i = 0; waker.found && i < waits->count; i++) {
        const struct span wait = waits->items[i].span;
        const struct waking waking = waker_ending(run->trace, run_states(run), waker, waits->items[i]);
        if (waking.track == NO_ID ||
            (entry->state == STATE_RUNNING && !is_handed_over(run, waking, waits->items[i])))
            continue;
        const bool only_meanwhile =
            is_lock || entry->state == STATE_RUNNING || entry->state == STATE_PREEMPTED;
        ledger_add(&ledger, waking.track,
                   (struct span){only_meanwhile ? wait.start_ns : start_of_job(run, waker, waking, wait),
                                 MIN(waking.time_ns, wait.end_ns)});
        woken++;
    }
    const bool found = ledger.entries.count && 2 * woken >= waits->count;
    if (found) take_largest(run, &ledger, guide, hop);
    ledger_free(&ledger);
    return found;
}

/* A worker process hands a result over in several calls and through threads of its own, long after the range
 * that made it. But if the wait is on a queue, and the other processes are at work all through it, that is
 * what it waits for. */
static bool find_workers(const struct run *run, const struct pieces *waits, struct chain_guide guide,
                         struct hop *hop) {
    const struct trace *trace = run->trace;
    struct ledger ledger = run_ledger(run, false);
    const int64_t waited_ns = pieces_length_ns(waits);
    for (size_t at = 0, taken = 0; waits->count && at < trace->processes.count && taken < MOST_WORKERS;
         at++) {
        const uint32_t track = trace->processes.items[at].main_track;
        int64_t idle_ns = 0;
        if (track == NO_ID ||
            &trace->processes.items[at] == trace->tracks.items[waits->items[0].track].process)
            continue;
        struct ledger own = run_ledger(run, false);
        for (size_t i = 0; i < waits->count; i++) ledger_add(&own, track, waits->items[i].span);
        for (size_t i = 0; i < own.entries.count; i++) {
            const struct ledger_entry *entry = &own.entries.items[i];
            if (entry->zone == NO_ID || entry->state == STATE_THREAD_WAIT || run_is_marker(run, entry->zone))
                idle_ns += entry->ns;
        }
        ledger_free(&own);
        if (ratio(idle_ns, waited_ns) > 1 - FOLLOWED_SHARE) continue;
        for (size_t i = 0; i < waits->count; i++) ledger_add(&ledger, track, waits->items[i].span);
        taken++;
    }
    const bool found = ledger.entries.count > 0;
    if (found) {
        ARRAY_FREE(hop->pieces);
        take_largest(run, &ledger, guide, hop);
    }
    ledger_free(&ledger);
    return found;
}

bool waits_for_pool(const struct run *run, uint32_t zone) {
    return zone != NO_ID && known_name_find(POOL_PLACES, run_zone_name(run, zone));
}

static bool runs_own_code(const struct samples *samples, const uint8_t *activities,
                          const struct pieces *waits) {
    size_t all = 0, own = 0;
    for (const struct piece_of_time *wait = waits->items; wait < ARRAY_END(*waits); wait++)
        for (size_t i = search_at_least(samples->time_ns, 0, samples->count, wait->span.start_ns);
             i < samples->count && samples->time_ns[i] < wait->span.end_ns; i++, all++)
            own += samples->items[i].stack != NO_ID && activities[samples->items[i].stack] == ACTIVITY_OWN;
    return 2 * own > all;
}

/* An executor's jobs end in any order, and samples are too coarse to tell which ended a wait. The wait is for
 * all the threads that run the program's code meanwhile. */
static bool find_pool(const struct run *run, const struct pieces *waits, struct chain_guide guide,
                      struct hop *hop) {
    const struct track *tracks = run->trace->tracks.items;
    const uint32_t waiter = waits->items[0].track;
    uint8_t *activities = python_activities(&run->trace->stacks);
    struct ledger ledger = run_ledger(run, false);
    for (uint32_t id = 0, taken = 0; id < run->trace->tracks.count && taken < MOST_WORKERS; id++) {
        if (id == waiter || tracks[id].process != tracks[waiter].process ||
            !runs_own_code(&tracks[id].samples[STACKS_PYTHON], activities, waits))
            continue;
        for (size_t i = 0; i < waits->count; i++) ledger_add(&ledger, id, waits->items[i].span);
        taken++;
    }
    const bool found = ledger.entries.count > 0;
    if (found) take_largest(run, &ledger, guide, hop);
    ledger_free(&ledger);
    free(activities);
    return found;
}

static bool is_on_queue(const struct run *run, const struct ledger_entry *wait,
                        const struct known_name *meaning) {
    return wait->state == STATE_THREAD_WAIT &&
           ((meaning && meaning->may_be_pipe) ||
            (wait->zone != NO_ID && known_name_find(QUEUE_PLACES, run_zone_name(run, wait->zone))));
}

static bool may_be_wait(const struct run *run, const struct ledger_entry *entry,
                        const struct known_name *meaning) {
    if (entry->state == STATE_RUNNING) return entry->zone != NO_ID && !run_states(run)->sees_thread_waits;
    /* Every rank leaves a collective at once, so its ending tells nothing. */
    return entry->state != STATE_SLEEP && entry->state != STATE_COMMUNICATION &&
           (entry->state != STATE_IO || (meaning && meaning->may_be_pipe));
}

struct chain chain_follow(const struct run *run, const struct ledger_entry *entry, struct chain_guide guide,
                          size_t most_hops) {
    struct chain chain = {0};
    for (struct ledger_entry wait = *entry; chain.count < most_hops && wait.pieces.count;) {
        const struct known_name *meaning = meaning_at(run, pieces_longest(&wait.pieces));
        const bool is_lock = wait.state == STATE_THREAD_WAIT && meaning && meaning->is_lock;
        struct pieces sample = pieces_sample(&wait.pieces, WAITS_FOLLOWED);
        struct hop *hop = &chain.hops[chain.count];
        if (wait.state == STATE_THREAD_WAIT && waits_for_pool(run, wait.zone) &&
            find_pool(run, &sample, guide, hop)) {
            free(sample.items);
            chain.count++;
            break;
        }
        const bool overlaps = wait.state == STATE_GPU_WAIT || wait.state == STATE_GIL_WAIT;
        struct waker waker = !overlaps && may_be_wait(run, &wait, meaning)
                                 ? waker_find(run->trace, run_states(run), &wait.pieces)
                                 : (struct waker){0};
        bool found = wait.state == STATE_GPU_WAIT ? find_overlap(run, &sample, LANE_GPU, hop)
                     : wait.state == STATE_GIL_WAIT
                         ? find_gil_holder(run, &sample, hop)
                         : find_waker(run, &wait, &sample, waker, is_lock, guide, hop);
        if ((!found || hop->zone == NO_ID) && is_on_queue(run, &wait, meaning) &&
            find_workers(run, &sample, guide, hop)) {
            found = true;
            waker = (struct waker){0};
        }
        free(sample.items);
        if (!chain.count) chain.waker = waker;
        if (!chain.count) chain.is_lock = is_lock;
        if (!found) break;
        /* Two threads that take turns each wait for the other. */
        if (hop->track == entry->pieces.items[0].track) {
            ARRAY_FREE(hop->pieces);
            break;
        }
        chain.count++;
        if (hop->state == STATE_RUNNING || hop->state == STATE_PREEMPTED || hop->share < FOLLOWED_SHARE)
            break;
        wait = (struct ledger_entry){
            .zone = hop->zone, .state = hop->state, .call = hop->call, .pieces = hop->pieces};
    }
    return chain;
}

void chain_free(struct chain *chain) {
    for (size_t i = 0; i < chain->count; i++) free(chain->hops[i].pieces.items);
    chain->count = 0;
}

/* One wait proves little, so its waker is sought among the waits around it that are in the same place. */
static struct range_ref waking_of(const struct run *run, struct piece_of_time wait, size_t index) {
    const struct waits *waits = &run_states(run)->tracks[wait.track];
    struct ledger own = run_ledger(run, true), around = run_ledger(run, true);
    ledger_add(&own, wait.track, wait.span);
    ledger_add(&around, wait.track,
               (struct span){waits->start_ns[index - MIN(index, (size_t)NEIGHBOURS_EXAMINED)],
                             waits->end_ns[MIN(index + NEIGHBOURS_EXAMINED, waits->count - 1)]});
    const struct ledger_entry *place =
        own.entries.count ? ledger_find(&around, &ARRAY_LAST(own.entries)) : NULL;
    struct waker waker = {0};
    if (place && may_be_wait(run, place, meaning_at(run, wait)))
        waker = waker_find(run->trace, run_states(run), &place->pieces);
    ledger_free(&own);
    ledger_free(&around);
    return waker_ending(run->trace, run_states(run), waker, wait).range;
}

struct range_ref chain_what_ended(const struct run *run, uint32_t track, int64_t time_ns) {
    const struct waits *waits = &run_states(run)->tracks[track];
    const enum thread_state state = waits_state_at(waits, time_ns);
    if (state == STATE_RUNNING) return NO_RANGE;
    const size_t index = waits_first_after(waits, time_ns);
    struct piece_of_time wait = {waits_span(waits, index), track};
    if (state != STATE_GPU_WAIT && state != STATE_GIL_WAIT) return waking_of(run, wait, index);
    struct hop hop = {.range = NO_RANGE};
    find_overlap(run, &(struct pieces){&wait, 1, 1}, state == STATE_GPU_WAIT ? LANE_GPU : LANE_GIL, &hop);
    return hop.range;
}
