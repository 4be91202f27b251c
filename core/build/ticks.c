#include "core/build/ticks.h"

#include <math.h>

#include "core/base/sort.h"
#include "core/base/units.h"
#include "core/knowledge/knowledge.h"

enum { FEWEST_TURNS = 6, SHORTEST_TURN_SAMPLES = 6, MOST_CALLS_A_TURN = 2048, TRIED_SIGHTINGS = 64 };
/* A sighting is beside a call within this many sampling intervals. */
static const double BESIDE = 0.75;
/* This share of the sightings must be where a turn ends, and of the turns must be like the one before: within
 * this factor of its length. */
static const double AGREEING_SHARE = 0.8, ALIKE_FACTOR = 2;
/* The odds against chance that are needed of one call in each turn, and of some number of them; more of
 * that where the script shows no inner loop to make them. */
static const double ODDS_OF_ONE = 10, ODDS_OF_SOME = 100, ODDS_OF_SOME_IF_FLAT = 1e4;

void ticks_add(struct tick_lists *lists, const struct piece *piece, const struct pool *symbols) {
    static const uint32_t PASSED_OVER = NO_ID - 1, EXIT_CALL = NO_ID - 2;
    for (size_t i = 0; group_kind(piece->group) == LANE_OS && i < piece->count; i++) {
        const struct record *call = &piece->records[i];
        uint32_t id = map_find(&lists->kinds, call->name);
        if (id == NO_ID) {
            const char *name = pool_text(symbols, call->name);
            const struct known_name *known = known_name_find(OS_WAITS, name);
            const bool is_tick = known && (known->state == STATE_IO || known->state == STATE_SLEEP);
            id = map_find_or_add(&lists->kinds, call->name,
                                 known_name_find(EXIT_CALLS, name) ? EXIT_CALL
                                 : is_tick                         ? (uint32_t)lists->starts.count
                                                                   : PASSED_OVER);
            if (is_tick) ARRAY_PUSH(lists->starts, (struct times){0});
        }
        if (id == EXIT_CALL) lists->exit_ns = MAX(lists->exit_ns, call->start_ns);
        if (id >= lists->starts.count) continue;
        ARRAY_PUSH(lists->starts.items[id], call->start_ns);
        ARRAY_PUSH(lists->ends, call->end_ns);
    }
}

void ticks_sort(const struct tick_lists *lists) {
    sort_by_leading_time(lists->ends.items, lists->ends.count, sizeof(int64_t));
    for (size_t i = 0; i < lists->starts.count; i++)
        sort_by_leading_time(lists->starts.items[i].items, lists->starts.items[i].count, sizeof(int64_t));
}

void ticks_free(struct tick_lists *lists) {
    for (size_t i = 0; i < lists->starts.count; i++) free(lists->starts.items[i].items);
    free(lists->starts.items);
    free(lists->ends.items);
    map_free(&lists->kinds);
}

/* One kind of call, during the loop. */
struct ticks {
    const struct tick_question *question;
    const int64_t *at_ns;
    size_t count;
};

/* Every `stride`th call from the one at `first` on, but for those so near an end of the loop that they are
 * that end. */
static struct times every(const struct ticks *ticks, size_t first, size_t stride) {
    const struct span span = ticks->question->span;
    const int64_t margin_ns = span_length(span) / (int64_t)(ticks->count / stride + 1) / 3;
    struct times edges = {0};
    for (size_t i = first; i < ticks->count; i += stride)
        if (span.start_ns + margin_ns < ticks->at_ns[i] && ticks->at_ns[i] < span.end_ns - margin_ns)
            ARRAY_PUSH(edges, ticks->at_ns[i]);
    return edges;
}

/* The same of the turn's first call, or of its last if the calls come late in their part of the work. */
static struct times every_turn(const struct ticks *ticks, size_t first, size_t stride) {
    const struct span span = ticks->question->span;
    const bool come_late = *ticks->at_ns - span.start_ns > span.end_ns - ticks->at_ns[ticks->count - 1];
    return every(ticks, (first + stride - come_late) % stride, stride);
}

/* As one call in each turn. Calls that follow each other at once count as one. */
static struct times one_a_turn(const struct ticks *all) {
    const struct tick_question *question = all->question;
    const int64_t beside_ns = (int64_t)(BESIDE * (double)question->interval_ns);
    struct times bursts = {0};
    double beside_any_ns = 0;
    for (size_t i = 0; i < all->count; i++) {
        const int64_t after_ns = i ? all->at_ns[i] - all->at_ns[i - 1] : INT64_MAX;
        if (after_ns > 2 * beside_ns) ARRAY_PUSH(bursts, all->at_ns[i]);
        beside_any_ns += (double)MIN(after_ns, 2 * beside_ns + question->interval_ns);
    }
    size_t agreeing = 0;
    for (size_t i = 0; i < question->sighting_count; i++) {
        const struct span sighting = question->sightings[i];
        const size_t next = search_at_least(all->at_ns, 0, all->count, sighting.start_ns - beside_ns);
        agreeing += next < all->count && all->at_ns[next] <= sighting.end_ns + beside_ns;
    }
    const double odds = pow((double)span_length(question->span) / beside_any_ns, (double)agreeing);
    const bool agrees =
        question->turns
            ? bursts.count + 1 >= question->turns && bursts.count <= question->turns + 1
            : (double)agreeing >= AGREEING_SHARE * (double)question->sighting_count && odds >= ODDS_OF_ONE;
    const struct times edges =
        agrees ? every(&(struct ticks){question, bursts.items, bursts.count}, 0, 1) : (struct times){0};
    free(bursts.items);
    return edges;
}

/* The share of the loop's time that is just before every `stride`th call. */
static double share_before(const struct ticks *ticks, size_t first, size_t stride) {
    int64_t before_ns = 0;
    for (size_t i = first ? first : stride; i < ticks->count; i += stride)
        before_ns += ticks->at_ns[i] - ticks->at_ns[i - 1];
    return MAX(ratio(before_ns, span_length(ticks->question->span)), 1 / (double)stride);
}

/* As the greatest number of calls in each turn that the sightings agree with. */
static struct times some_a_turn(const struct ticks *ticks) {
    const struct tick_question *question = ticks->question;
    const size_t tried = MIN(question->sighting_count, (size_t)TRIED_SIGHTINGS);
    size_t calls_before[TRIED_SIGHTINGS] = {0};
    for (size_t i = 0; i < tried; i++) {
        const struct span sighting = question->sightings[i];
        calls_before[i] =
            search_at_least(ticks->at_ns, 0, ticks->count, sighting.start_ns + span_length(sighting) / 2);
    }
    for (size_t stride = MIN(ticks->count / FEWEST_TURNS, (size_t)MOST_CALLS_A_TURN); stride > 1; stride--) {
        /* The loop's start and its end are as good as sightings, unless a call or so falls outside. */
        const bool is_whole = ticks->count % stride == 0;
        const size_t first = is_whole ? 0 : calls_before[tried / 2] % stride;
        size_t agreeing = 0;
        for (size_t i = 0; i < tried; i++) agreeing += calls_before[i] % stride == first;
        if ((double)agreeing >= AGREEING_SHARE * (double)tried &&
            pow(share_before(ticks, first, stride),
                is_whole ? -(double)agreeing - 1 : 1 - (double)agreeing) >=
                (question->is_flat ? ODDS_OF_SOME_IF_FLAT : ODDS_OF_SOME))
            return every_turn(ticks, first, stride);
    }
    return (struct times){0};
}

/* By call: the rank of the pause before it, from 0 to 1. The caller frees them. */
static double *rank_pauses(const struct ticks *ticks, const struct times *ends) {
    struct keyed *pauses = memory_alloc(ticks->count, sizeof *pauses);
    for (size_t i = 0, next = 0; i < ticks->count; i++) {
        next = search_ahead(ends->items, next, ends->count, ticks->at_ns[i] + 1);
        pauses[i] = (struct keyed){key_rising(next ? ticks->at_ns[i] - ends->items[next - 1] : 0), i};
    }
    sort_keyed(pauses, ticks->count);
    double *ranks = memory_alloc(ticks->count, sizeof *ranks);
    for (size_t i = 0; i < ticks->count; i++) ranks[pauses[i].value] = (double)i / (double)(ticks->count - 1);
    free(pauses);
    return ranks;
}

/* As the number of calls after which there is most surely a longer pause, by a rank-sum test. */
static struct times paused_a_turn(const struct ticks *ticks, const struct times *ends) {
    static const double MEAN_RANK = 0.5, RANK_VARIANCE = 1.0 / 12, CLEAR_ERRORS = 4.5;
    double *ranks = rank_pauses(ticks, ends), most_errors = CLEAR_ERRORS;
    size_t best = 0;
    for (size_t stride = 2; stride <= MIN(ticks->count / FEWEST_TURNS, (size_t)MOST_CALLS_A_TURN); stride++) {
        if (ticks->count % stride) continue;
        double excess = 0, pauses = 0;
        for (size_t i = stride; i < ticks->count; i += stride, pauses++) excess += ranks[i] - MEAN_RANK;
        const double errors = excess / sqrt(pauses * RANK_VARIANCE);
        if (errors <= most_errors) continue;
        most_errors = errors;
        best = stride;
    }
    free(ranks);
    return best ? every_turn(ticks, 0, best) : (struct times){0};
}

static struct times known_a_turn(const struct ticks *ticks) {
    const size_t turns = ticks->question->turns, stride = (ticks->count + 1) / turns;
    return stride > 1 && ticks->count <= stride * turns + 1 ? every_turn(ticks, 0, stride)
                                                            : (struct times){0};
}

static bool are_turns(const struct times *edges, const struct tick_question *question) {
    if (edges->count + 1 < FEWEST_TURNS ||
        span_length(question->span) / (int64_t)edges->count < SHORTEST_TURN_SAMPLES * question->interval_ns)
        return false;
    size_t alike = 0;
    for (size_t i = 2; i < edges->count; i++) {
        const double factor =
            ratio(edges->items[i] - edges->items[i - 1], edges->items[i - 1] - edges->items[i - 2]);
        alike += 1 / ALIKE_FACTOR <= factor && factor <= ALIKE_FACTOR;
    }
    const int64_t filled_ns = ARRAY_LAST(*edges) - *edges->items;
    return (double)alike >= AGREEING_SHARE * (double)(edges->count - 2) &&
           ratio(filled_ns, span_length(question->span)) >=
               AGREEING_SHARE * (double)(edges->count - 1) / (double)(edges->count + 1);
}

/* Takes the edges. Of several loops the outermost is kept. */
static void offer(struct times *best, struct times edges, const struct tick_question *question) {
    const bool is_better = are_turns(&edges, question) && (!best->count || edges.count + 1 < best->count);
    free(is_better ? best->items : edges.items);
    if (is_better) *best = edges;
}

struct times ticks_find_turns(const struct tick_lists *lists, const struct tick_question *question) {
    struct times best = {0};
    for (const struct times *list = lists->starts.items; list < ARRAY_END(lists->starts); list++) {
        const size_t from = search_at_least(list->items, 0, list->count, question->span.start_ns),
                     to = search_at_least(list->items, from, list->count, question->span.end_ns);
        const struct ticks ticks = {question, list->items + from, to - from};
        if (ticks.count < FEWEST_TURNS) continue;
        offer(&best, one_a_turn(&ticks), question);
        offer(&best,
              question->turns            ? known_a_turn(&ticks)
              : question->sighting_count ? some_a_turn(&ticks)
                                         : paused_a_turn(&ticks, &lists->ends),
              question);
    }
    return best;
}
