#include "core/analysis/frames/sequence.h"

#include "core/base/hash.h"
#include "core/base/map.h"

/* An anchor is a symbol that comes once a turn: the stretches between its occurrences are then mostly equal.
 */

/* Chance repeats a short stretch a few times, so a few turns must all be alike, and many must mostly be. */
enum { FEWEST_TURNS = 4, MANY_TURNS = 10, LIKE_IN_TEN = 7 };
/* Where every symbol comes several times a turn, runs of this many stand in for symbols. */
enum { RUN_SYMBOLS = 8 };
/* A longer period is preferred to the shorter ones inside it, as a step is to its layers, if it explains this
 * share of what the best does. */
static const double RIVAL_SHARE = 0.75;

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

struct search {
    const struct sequence *sequence;
    uint64_t *hashes, *powers; /* of each prefix, and of the base */
    size_t *first_of, *places; /* the places of each anchor symbol, side by side */
};

struct anchor {
    uint32_t symbol;
    size_t length, regular, first_regular, last_regular;
};

static uint64_t hash_of(const struct search *search, size_t from, size_t to) {
    return search->hashes[to] - search->hashes[from] * search->powers[to - from];
}

static void list_places(struct search *search, const uint32_t *symbols, size_t symbol_count) {
    const size_t count = search->sequence->count;
    free(search->first_of);
    search->first_of = memory_zeroed(symbol_count + 2, sizeof *search->first_of);
    for (size_t i = 0; i < count; i++) search->first_of[symbols[i] + 2]++;
    for (size_t symbol = 2; symbol < symbol_count + 2; symbol++)
        search->first_of[symbol] += search->first_of[symbol - 1];
    for (size_t i = 0; i < count; i++) search->places[search->first_of[symbols[i] + 1]++] = i;
}

/* `regular` stays 0 unless the symbol is an anchor. */
static struct anchor try_anchor(const struct search *search, uint32_t symbol) {
    const size_t *places = search->places + search->first_of[symbol],
                 found = search->first_of[symbol + 1] - search->first_of[symbol];
    struct anchor anchor = {.symbol = symbol};
    if (found < FEWEST_TURNS) return anchor;
    uint64_t usual = 0;
    for (size_t i = 1, lead = 0; i < found; i++) {
        const uint64_t hash = hash_of(search, places[i - 1], places[i]);
        if (!lead) usual = hash;
        lead = hash == usual ? lead + 1 : lead - 1;
    }
    size_t regular = 0;
    for (size_t i = found - 1; i > 0; i--) {
        if (hash_of(search, places[i - 1], places[i]) != usual) continue;
        if (!regular++) anchor.last_regular = places[i - 1];
        anchor.first_regular = places[i - 1];
        anchor.length = places[i] - places[i - 1];
    }
    /* The first turn often differs, being the one that sets things up. */
    const bool alike = found < MANY_TURNS ? regular >= MAX(found - 2, (size_t)FEWEST_TURNS - 1)
                                          : regular * 10 >= (found - 1) * LIKE_IN_TEN;
    if (alike && (double)((regular + 1) * anchor.length) >=
                     search->sequence->least_share * (double)search->sequence->count)
        anchor.regular = regular;
    return anchor;
}

static size_t explained_by(struct anchor anchor) {
    return anchor.regular ? (anchor.regular + 1) * anchor.length : 0;
}

static bool is_whole_turn(const struct sequence *sequence, struct anchor anchor) {
    for (size_t i = 0; sequence->ends_turns && i < anchor.length; i++)
        if (sequence->ends_turns[sequence->symbols[anchor.first_regular + i]]) return true;
    return !sequence->ends_turns;
}

static struct anchor best_anchor(const struct search *search, size_t symbol_count) {
    struct anchor *anchors = memory_alloc(symbol_count, sizeof *anchors), best = {0};
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++) {
        anchors[symbol] = try_anchor(search, symbol);
        if (explained_by(anchors[symbol]) > explained_by(best)) best = anchors[symbol];
    }
    const double enough = RIVAL_SHARE * (double)explained_by(best);
    struct anchor shortest = best, longest = best;
    for (uint32_t symbol = 0; best.regular && symbol < symbol_count; symbol++) {
        if ((double)explained_by(anchors[symbol]) < enough) continue;
        if (anchors[symbol].length < shortest.length) shortest = anchors[symbol];
        if (anchors[symbol].length > longest.length) longest = anchors[symbol];
    }
    free(anchors);
    return is_whole_turn(search->sequence, shortest) ? shortest : longest;
}

/* An anchor of runs if it explains much more than `single` does; else `single`. Leaves the places of
 * whichever it returns. */
static struct anchor better_anchor_of_runs(struct search *search, struct anchor single) {
    const struct sequence *sequence = search->sequence;
    uint32_t *runs = memory_alloc(sequence->count, sizeof *runs);
    struct map ids = {0};
    for (size_t i = 0; i < sequence->count; i++)
        runs[i] = map_find_or_add(&ids, hash_of(search, i, MIN(i + RUN_SYMBOLS, sequence->count)),
                                  (uint32_t)ids.count);
    list_places(search, runs, ids.count);
    const struct anchor anchor = best_anchor(search, ids.count);
    map_free(&ids);
    free(runs);
    if (RIVAL_SHARE * (double)explained_by(anchor) >= (double)explained_by(single)) return anchor;
    list_places(search, sequence->symbols, sequence->symbol_count);
    return single;
}

/* How many symbols of regular turns follow an anchor at `from`, passing over up to `strangers` others. */
static size_t follow_forward(const struct sequence *sequence, struct anchor anchor, size_t from,
                             size_t strangers) {
    const uint32_t *turn = sequence->symbols + anchor.first_regular;
    size_t count = 0;
    for (size_t at = from; at < sequence->count; at++) {
        if (sequence->symbols[at] == turn[count % anchor.length])
            count++;
        else if (!strangers--)
            break;
    }
    return count;
}

/* The same backwards from the first regular turn. */
static size_t follow_back(const struct sequence *sequence, struct anchor anchor, size_t strangers) {
    const uint32_t *turn = sequence->symbols + anchor.first_regular;
    size_t count = 0;
    for (size_t at = anchor.first_regular; at > 0; at--) {
        if (sequence->symbols[at - 1] == turn[anchor.length - 1 - count % anchor.length])
            count++;
        else if (!strangers--)
            break;
    }
    return count;
}

/* The anchor may be anywhere in a turn. The turn begins as far back as the first regular one can be followed;
 * and through an odd first turn too, if the loop ends at the place to which that leads. */
static size_t symbols_before_anchor(const struct sequence *sequence, struct anchor anchor) {
    const size_t through_odd = follow_back(sequence, anchor, anchor.length) % anchor.length;
    return (through_odd + follow_forward(sequence, anchor, anchor.last_regular, anchor.length)) %
                   anchor.length
               ? follow_back(sequence, anchor, 0) % anchor.length
               : through_odd;
}

/* An odd turn may have more symbols before its anchor than a regular one. */
static size_t start_of_turn(const struct sequence *sequence, const struct period *period, size_t usual,
                            size_t floor) {
    for (size_t back = 0; back <= MIN(usual - floor, period->length); back++)
        if (sequence->symbols[usual - back] == sequence->symbols[period->example]) return usual - back;
    return usual;
}

static struct period cut_into_turns(const struct search *search, struct anchor anchor) {
    const struct sequence *sequence = search->sequence;
    const size_t first = anchor.first_regular, lead = symbols_before_anchor(sequence, anchor);
    struct period period = {.length = anchor.length,
                            .regular = anchor.regular + 1,
                            .example = lead ? first + anchor.length - lead : first};
    for (size_t at = search->first_of[anchor.symbol], floor = 0; at < search->first_of[anchor.symbol + 1];
         at++) {
        const size_t place = search->places[at];
        /* One use of the anchor at start-up, long before the loop, is no turn. */
        if (place + 2 * anchor.length < first && at + 1 < search->first_of[anchor.symbol + 1] &&
            search->places[at + 1] - place > 2 * anchor.length)
            continue;
        const size_t start = start_of_turn(sequence, &period, MAX(place, floor + lead) - lead, floor);
        ARRAY_PUSH(period.starts, start);
        period.end = floor = place + 1;
    }
    const size_t last = period.end - 1, alike = follow_forward(sequence, anchor, last, 0);
    period.end = last + CLAMP(alike, 1, anchor.length - lead);
    return period;
}

struct period sequence_find_period(const struct sequence *sequence) {
    const size_t count = sequence->count;
    struct search search = {.sequence = sequence,
                            .hashes = memory_zeroed(count + 1, sizeof(uint64_t)),
                            .powers = memory_alloc(count + 1, sizeof(uint64_t)),
                            .places = memory_alloc(count, sizeof(size_t))};
    search.powers[0] = 1;
    for (size_t i = 0; i < count; i++) {
        search.hashes[i + 1] = search.hashes[i] * HASH_BASE + hash_integer(sequence->symbols[i]);
        search.powers[i + 1] = search.powers[i] * HASH_BASE;
    }
    list_places(&search, sequence->symbols, sequence->symbol_count);
    struct anchor anchor = best_anchor(&search, sequence->symbol_count);
    if (2 * explained_by(anchor) < count) anchor = better_anchor_of_runs(&search, anchor);
    const struct period period = anchor.regular ? cut_into_turns(&search, anchor) : (struct period){0};
    free(search.hashes);
    free(search.powers);
    free(search.first_of);
    free(search.places);
    return period;
}

size_t period_last_of_turn(const struct period *period, size_t turn) {
    const size_t next = turn + 1 < period->starts.count ? period->starts.items[turn + 1] : period->end;
    return MIN(next, period->starts.items[turn] + period->length) - 1;
}
