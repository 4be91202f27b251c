#include "core/build/turn_repair.h"

#include <math.h>

#include "core/base/sort.h"

enum { MOST_MERGED = 3, NEIGHBOURS = 4 };
/* A merged turn is within this share of a whole number of usual ones, and has at most this share of unusual
 * lines. */
static const double WITHIN = 0.2;

struct line_use {
    size_t turns, last_turn;
};

struct turns {
    const struct call_tree *tree;
    const uint32_t *numbers;
    const size_t *edges;
    size_t count;
    struct map use_ids; /* by line number */
    ARRAY(struct line_use) uses;
};

static uint32_t number_at(const struct turns *turns, size_t sample) {
    return turns->numbers[turns->tree->line_of[sample]];
}

static int64_t length_ns(const struct turns *turns, size_t turn) {
    return call_tree_edge_ns(turns->tree, turns->edges[turn + 1]) -
           call_tree_edge_ns(turns->tree, turns->edges[turn]);
}

static void count_uses(struct turns *turns) {
    for (size_t turn = 0; turn < turns->count; turn++)
        for (size_t i = turns->edges[turn]; i < turns->edges[turn + 1]; i++) {
            if (i > turns->edges[turn] && number_at(turns, i) == number_at(turns, i - 1)) continue;
            const uint32_t id =
                map_find_or_add(&turns->use_ids, number_at(turns, i), (uint32_t)turns->uses.count);
            if (id >= turns->uses.count) ARRAY_PUSH(turns->uses, (struct line_use){0});
            turns->uses.items[id].turns += turns->uses.items[id].last_turn != turn + 1;
            turns->uses.items[id].last_turn = turn + 1;
        }
}

static bool has_usual_lines(const struct turns *turns, size_t turn) {
    size_t unusual = 0;
    for (size_t i = turns->edges[turn]; i < turns->edges[turn + 1]; i++) {
        const uint32_t id = map_find(&turns->use_ids, number_at(turns, i));
        unusual += id >= turns->uses.count || 2 * turns->uses.items[id].turns < turns->count;
    }
    return (double)unusual <= WITHIN * (double)(turns->edges[turn + 1] - turns->edges[turn]);
}

/* A turn's length, in those of its neighbours. */
static double relative_length(const struct turns *turns, size_t turn) {
    int64_t around_ns[2 * NEIGHBOURS + 1];
    size_t count = 0;
    for (size_t i = turn - MIN(turn, (size_t)NEIGHBOURS); i < MIN(turn + NEIGHBOURS + 1, turns->count); i++)
        around_ns[count++] = length_ns(turns, i);
    return ratio(length_ns(turns, turn), select_median(around_ns, count));
}

static bool continues_last(const struct turns *turns, size_t turn) {
    return turn && fabs(relative_length(turns, turn - 1) + relative_length(turns, turn) - 1) <= WITHIN;
}

/* How many turns this one is. The first may be slow by itself. */
static size_t count_merged(const struct turns *turns, size_t turn) {
    const double times = relative_length(turns, turn), whole = round(times);
    return turn && whole >= 2 && whole <= MOST_MERGED && fabs(times - whole) <= WITHIN * whole &&
                   has_usual_lines(turns, turn)
               ? (size_t)whole
               : 1;
}

/* Whether a turn may be more merged ones than can be counted. */
static bool is_uncountable(const struct turns *turns, size_t turn) {
    return turn && relative_length(turns, turn) > MOST_MERGED * (1 + WITHIN) && has_usual_lines(turns, turn);
}

bool turns_repair(const struct call_tree *tree, const uint32_t *numbers, struct sample_indexes *edges) {
    struct turns turns = {.tree = tree, .numbers = numbers, .edges = edges->items, .count = edges->count - 1};
    struct sample_indexes split = {0};
    size_t uncounted = 0;
    count_uses(&turns);

    for (size_t turn = 0; turn < turns.count; turn++) {
        const size_t first = turns.edges[turn], samples = turns.edges[turn + 1] - first,
                     parts = continues_last(&turns, turn) ? 0 : MIN(count_merged(&turns, turn), samples);
        for (size_t part = 0; part < parts; part++) ARRAY_PUSH(split, first + samples * part / parts);
        if (is_uncountable(&turns, turn)) uncounted += samples;
    }
    ARRAY_PUSH(split, ARRAY_LAST(*edges));
    map_free(&turns.use_ids);
    free(turns.uses.items);
    free(edges->items);
    *edges = split;
    return (double)uncounted <= WITHIN * (double)(ARRAY_LAST(split) - split.items[0]);
}
