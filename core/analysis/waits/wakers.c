#include "core/analysis/waits/wakers.h"

#include "core/base/shares.h"
#include <math.h>

/* A thread wakes within a fraction of a millisecond. Python hands a result over through the GIL, which can
 * take a switch interval of 5 ms; the wider window is tried second. An ending may also trail the wait's a
 * little, as a range does that is popped after its lock is released. */
static const int64_t WINDOWS_NS[] = {700000, 7000000};
enum {
    TRAILING_NS = 150000,
    LEAST_LAG_NS = 100000,
    WAITS_EXAMINED = 48,
    CANDIDATES_WEIGHED = 12,
    FEW_WAITS = 3
};
/* A waker ends most of the waits (CHIEF_SHARE), and chance would do as well less often than this. */
static const double CHANCE_ALLOWED = 1e-4, CHANCE_ALLOWED_FOR_FEW = 0.01;

struct ending {
    struct waker waker;
    struct waking waking;
    bool was_working; /* its thread, for most of the wait */
};

NAMED_ARRAY(endings, struct ending);

struct search {
    const struct trace *trace;
    const struct states *states;
    int64_t window_ns;
    bool of_signals; /* and of no other endings */
};

static bool has_endings(const struct lane *lane) {
    return lane_is_measured(lane) && kind_is(lane->kind, KIND_ANNOTATION);
}

/* In a stream of short ranges one is always ending; only the last before a pause tells anything. */
static bool is_closing(const struct lane *lane, size_t index, int64_t window_ns) {
    return span_length(lane_span(lane, index)) >= window_ns || index + 1 == lane->count ||
           lane->start_ns[index + 1] - lane->end_ns[index] >= WINDOWS_NS[0];
}

static bool goes_idle(const struct waits *waits, size_t index) {
    return (waits->state[index] == STATE_THREAD_WAIT || waits->state[index] == STATE_SLEEP ||
            waits->state[index] == STATE_IO) &&
           span_length(waits_span(waits, index)) >= LEAST_LAG_NS;
}

static uint32_t name_of_wait(const struct trace *trace, const struct waits *waits, size_t index) {
    return trace_name_of(trace, trace_range_of(trace, waits->event[index]));
}

static void list_signals(const struct search *search, uint32_t id, struct span wait,
                         struct endings *endings) {
    const struct track *track = &search->trace->tracks.items[id];
    const int64_t from_ns = MAX(wait.start_ns, wait.end_ns - search->window_ns);
    for (uint32_t at = track->first_lane; at < track->first_lane + track->lane_count; at++) {
        const struct lane *lane = trace_lane(search->trace, at);
        for (size_t i = search_at_least(lane->start_ns, 0, lane->count, from_ns);
             lane->kind == LANE_OS && i < lane->count && lane->start_ns[i] < wait.end_ns; i++)
            if (known_name_find(WAKING_CALLS, trace_label(search->trace, lane, i)))
                ARRAY_PUSH(*endings, (struct ending){.waker = {.found = true,
                                                               .name = lane->name[i],
                                                               .window_ns = search->window_ns,
                                                               .is_signal = true},
                                                     .waking = {id, lane->start_ns[i], {at, i}}});
    }
}

static void list_ends_of_work(const struct search *search, uint32_t id, struct span wait,
                              struct endings *endings) {
    const struct track *track = &search->trace->tracks.items[id];
    const struct waits *waits = &search->states->tracks[id];
    const int64_t from_ns = MAX(wait.start_ns, wait.end_ns - search->window_ns),
                  to_ns = wait.end_ns + TRAILING_NS;
    for (uint32_t at = track->first_lane; at < track->first_lane + track->lane_count; at++) {
        const struct lane *lane = trace_lane(search->trace, at);
        if (!has_endings(lane)) continue;
        /* A range that began once the wait was over was woken with it, and woke nobody. */
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, from_ns);
             i < lane->count && lane->end_ns[i] <= to_ns &&
             lane->start_ns[i] < wait.end_ns - LEAST_LAG_NS / 4;
             i++)
            if (is_closing(lane, i, search->window_ns))
                ARRAY_PUSH(*endings,
                           (struct ending){{true, true, false, lane->name[i], search->window_ns, false},
                                           {id, lane->end_ns[i], {at, i}},
                                           false});
    }
    for (size_t i = search_at_least(waits->start_ns, 0, waits->count, from_ns);
         i < waits->count && waits->start_ns[i] <= to_ns; i++)
        if (goes_idle(waits, i))
            ARRAY_PUSH(*endings, (struct ending){
                                     {true, false, false, name_of_wait(search->trace, waits, i),
                                      search->window_ns, false},
                                     {id, waits->start_ns[i], trace_range_of(search->trace, waits->event[i])},
                                     false});
}

static void list_on_track(const struct search *search, uint32_t id, struct span wait,
                          struct endings *endings) {
    const size_t before = endings->count;
    (search->of_signals ? list_signals : list_ends_of_work)(search, id, wait, endings);
    if (endings->count == before) return;
    const struct breakdown breakdown = waits_breakdown(&search->states->tracks[id], wait);
    const bool was_working =
        2 * (breakdown.ns[STATE_RUNNING] + breakdown.ns[STATE_PREEMPTED]) >= span_length(wait);
    size_t kept = before;
    for (size_t i = before; i < endings->count; i++) {
        endings->items[i].was_working = was_working;
        if (was_working || endings->items[i].waker.is_zone) endings->items[kept++] = endings->items[i];
    }
    endings->count = kept;
}

static void list_endings(const struct search *search, struct piece_of_time wait, struct endings *endings) {
    endings->count = 0;
    for (uint32_t id = 0; id < search->trace->tracks.count; id++) {
        const struct track *track = &search->trace->tracks.items[id];
        /* GPU work often ends with the zone that submitted it, whether or not that waits. */
        if (id != wait.track && !track->is_stream && !track->thread.is_profilers &&
            !track->thread.is_gpu_queue &&
            (!search->of_signals || track->process == search->trace->tracks.items[wait.track].process))
            list_on_track(search, id, wait.span, endings);
    }
}

struct candidate {
    struct waker waker;
    size_t hits, working, last_wait;
    int64_t lags_ns[WAITS_EXAMINED];
};

NAMED_ARRAY(candidates, struct candidate);

static struct candidates list_candidates(const struct search *search, const struct pieces *waits) {
    struct candidates candidates = {0};
    struct endings endings = {0};
    struct map places = {0};
    for (size_t i = 0; i < waits->count; i++) {
        list_endings(search, waits->items[i], &endings);
        for (const struct ending *ending = endings.items; endings.count && ending < ARRAY_END(endings);
             ending++) {
            const uint32_t place = map_find_or_add(
                &places, map_pair(ending->waker.is_zone, ending->waker.name), (uint32_t)candidates.count);
            if (place >= candidates.count) ARRAY_PUSH(candidates, (struct candidate){.waker = ending->waker});
            struct candidate *candidate = &candidates.items[place];
            const int64_t lag_ns = llabs(waits->items[i].span.end_ns - ending->waking.time_ns);
            if (candidate->last_wait != i + 1) {
                candidate->lags_ns[candidate->hits++] = lag_ns;
                candidate->working += ending->was_working;
            }
            candidate->last_wait = i + 1;
            candidate->lags_ns[candidate->hits - 1] = MIN(candidate->lags_ns[candidate->hits - 1], lag_ns);
        }
    }
    free(endings.items);
    map_free(&places);
    return candidates;
}

/* How often such an ending comes within a span, on any thread but the waiter's. */
static size_t count_endings(const struct search *search, struct waker waker, uint32_t waiter,
                            struct span span) {
    const struct trace *trace = search->trace;
    size_t count = 0;
    for (const struct lane *lane = trace->lanes.items;
         (waker.is_zone || waker.is_signal) && lane < ARRAY_END(trace->lanes); lane++) {
        if (lane->track == waiter || (waker.is_signal ? lane->kind != LANE_OS : !has_endings(lane))) continue;
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns);
             i < lane->count && lane->end_ns[i] <= span.end_ns; i++)
            count +=
                lane->name[i] == waker.name && (waker.is_signal || is_closing(lane, i, search->window_ns));
    }
    for (uint32_t id = 0; !waker.is_zone && !waker.is_signal && id < trace->tracks.count; id++) {
        const struct waits *waits = &search->states->tracks[id];
        for (size_t i = waits_first_after(waits, span.start_ns);
             id != waiter && i < waits->count && waits->start_ns[i] <= span.end_ns; i++)
            count += goes_idle(waits, i) && name_of_wait(trace, waits, i) == waker.name;
    }
    return count;
}

/* The logarithm of the chance that endings as frequent as these would come as close to as many waits. */
static double log_chance(const struct search *search, struct candidate *candidate,
                         const struct pieces *waits) {
    /* The rate is taken around each wait, since a thread may be busy only then. */
    enum { WINDOWS_AROUND = 300 };
    const int64_t reach_ns = WINDOWS_AROUND * search->window_ns / 2;
    const struct piece_of_time middle = waits->items[waits->count / 2];
    const struct span around =
        span_clip((struct span){middle.span.start_ns - reach_ns, middle.span.end_ns + reach_ns},
                  search->trace->events_span);
    const double rate =
        ratio((int64_t)MAX(count_endings(search, candidate->waker, middle.track, around), 1),
              search->states->recorded ? MAX(scope_length_ns(search->states->recorded, around), 1)
                                       : span_length(around));
    SORT_BY(candidate->lags_ns, candidate->hits, lag_ns, key_rising(*lag_ns));
    double best = 0;
    for (size_t hits = (size_t)ceil(CHIEF_SHARE * (double)waits->count); hits <= candidate->hits; hits++) {
        const double chance =
            MIN(rate * (double)(MAX(candidate->lags_ns[hits - 1], LEAST_LAG_NS) + TRAILING_NS), 1.0);
        double sum = (double)hits * log(chance);
        for (size_t k = 0; k < hits; k++) sum += log(ratio((int64_t)(waits->count - k), (int64_t)k + 1));
        best = MIN(best, sum);
    }
    return best;
}

static struct waker find_within(const struct search *search, const struct pieces *waits) {
    struct candidates candidates = list_candidates(search, waits);
    ARRAY_SORT(candidates, item, ~(uint64_t)item->hits);
    struct waker best = {0};
    double best_score = 0;
    const bool few = waits->count < FEW_WAITS;
    for (size_t i = 0; i < MIN(candidates.count, (size_t)CANDIDATES_WEIGHED); i++) {
        struct candidate *candidate = &candidates.items[i];
        if ((double)candidate->hits < CHIEF_SHARE * (double)waits->count ||
            (few && candidate->working < candidate->hits))
            continue;
        const double chance = log_chance(search, candidate, waits);
        if (chance > log(few ? CHANCE_ALLOWED_FOR_FEW : CHANCE_ALLOWED)) continue;
        /* Threads that wait for the same thing wake together, so one that worked during the wait is
         * preferred. */
        const double score = -chance * (1 + ratio((int64_t)candidate->working, (int64_t)candidate->hits)) *
                             (candidate->waker.is_zone ? 2 : 1);
        if (score > best_score) best = candidate->waker;
        best_score = MAX(best_score, score);
    }
    free(candidates.items);
    return best;
}

static struct waking recorded_ending(const struct trace *trace, const struct states *states,
                                     struct piece_of_time wait) {
    const struct waits *waits = &states->tracks[wait.track];
    const size_t at = waits_first_after(waits, wait.span.start_ns);
    const struct edge_list edges = at < waits->count && waits->start_ns[at] < wait.span.end_ns
                                       ? edges_to(&trace->edges[EDGE_RELEASE], waits->event[at])
                                       : (struct edge_list){0};
    if (!edges.count) return (struct waking){.track = NO_ID, .range = NO_RANGE};
    const struct range_ref hold = trace_range_of(trace, edges.items[0].from);
    return (struct waking){trace_lane(trace, hold.lane)->track, trace_span_of(trace, hold).end_ns, hold};
}

struct waker waker_find(const struct trace *trace, const struct states *states, const struct pieces *waits) {
    if (waits->count && recorded_ending(trace, states, waits->items[0]).track != NO_ID)
        return (struct waker){.found = true, .is_recorded = true};
    struct pieces sample = pieces_sample(waits, WAITS_EXAMINED);
    struct waker waker = {0};
    sample.count = MIN(sample.count, (size_t)WAITS_EXAMINED);
    for (size_t i = 0; sample.count && !waker.found && i < COUNT_OF(WINDOWS_NS); i++)
        waker = find_within(&(struct search){trace, states, WINDOWS_NS[i], false}, &sample);
    /* Signals come last, since Python sends one whenever it hands the GIL over. */
    if (sample.count && !waker.found &&
        waits_state_at(&states->tracks[sample.items->track], sample.items->span.start_ns) ==
            STATE_THREAD_WAIT)
        waker = find_within(&(struct search){trace, states, WINDOWS_NS[0], true}, &sample);
    free(sample.items);
    return waker;
}

struct waking waker_ending(const struct trace *trace, const struct states *states, struct waker waker,
                           struct piece_of_time wait) {
    if (waker.is_recorded) return recorded_ending(trace, states, wait);
    struct endings endings = {0};
    struct waking nearest = {.track = NO_ID, .range = NO_RANGE};
    if (waker.found)
        list_endings(&(struct search){trace, states, waker.window_ns, waker.is_signal}, wait, &endings);
    for (size_t i = 0; i < endings.count; i++) {
        const struct ending *ending = &endings.items[i];
        if (ending->waker.is_zone != waker.is_zone || ending->waker.name != waker.name) continue;
        if (nearest.track == NO_ID ||
            llabs(wait.span.end_ns - ending->waking.time_ns) < llabs(wait.span.end_ns - nearest.time_ns))
            nearest = ending->waking;
    }
    free(endings.items);
    return nearest;
}
