#include "core/build/gates.h"

#include "core/base/limits.h"
#include "core/base/sort.h"

/* Gates are tried in each call that holds this share of the work, at intervals of this share of the call's
 * samples. */
static const double GATE_SPACING = 0.05;
/* With less of a call than this on one side of a gate, samples would miss that side in most turns. */
static const double THINNEST_SIDE = 0.01;
/* A loop fills this share of the work outside imports, and this of the whole thread. */
static const double OF_WORK = 0.25, OF_THREAD = 0.05;
/* Whole turns, between a first that may hold the set-up and a last with no end. Fewer than FEW_TURNS may be
 * steady by chance. */
enum { FEWEST_TURNS = 4, FEW_TURNS = 16 };
/* In samples. Lines that are hit at random give turns of four samples or so, and two in three of those pass
 * for steady. So a short turn needs more proof, and a shorter one cannot be told from chance. */
static const double SHORTEST_TURN = 3.3, SHORT_TURN = 6;
static const double STEADY_SHARE = 0.65, FEW_STEADY_SHARE = 0.8, SURE_SHARE = 0.85;
/* A loop that is quicker than the sampling aliases into a slower one, which looks steady too. But one side of
 * its gate then never gets two samples in a row, as it does in this share of a real short loop's turns. */
static const double UNALIASED_SHARE = 0.15;
/* A steady turn differs from the median of its block by less than this share, or by a sample and its jitter.
 * Where there are too few turns for a block, chance would allow that, so the share is halved. */
static const double STEADY_WITHIN = 0.3, SAMPLE_SLACK = 1.25;
/* A loop may drift, so turns are judged in blocks. Of a long loop, only so many blocks are. */
enum { BLOCK_TURNS = 9, MOST_BLOCKS = 64 };
/* What a turn takes beyond this many medians is something else, such as an evaluation. */
enum { INTERRUPTED_FACTOR = 4 };

struct ranked_line {
    size_t call_weight;
    uint32_t call, number, id;
};

static int compare_lines(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct ranked_line *a = left, *b = right;
    return a->call_weight != b->call_weight ? ORDER(b->call_weight, a->call_weight)
           : a->call != b->call             ? ORDER(a->call, b->call)
                                            : ORDER(a->number, b->number);
}

/* Whether the lines of a call that hold this weight make a gate that is not nearly some other one. */
static bool is_worth_trying(const struct call_tree *tree, uint32_t call, size_t weight, size_t last_gate) {
    const double whole = (double)tree->calls.items[call].weight;
    if ((double)(weight - last_gate) < GATE_SPACING * whole) return false;
    if (weight < tree->calls.items[call].weight) return whole - (double)weight >= THINNEST_SIDE * whole;
    const uint32_t caller = call_tree_caller(tree, call);
    return caller != NO_ID && whole < (1 - THINNEST_SIDE) * (double)tree->calls.items[caller].weight;
}

/* Returns the gates that each line is inside. The heaviest calls, which are the outermost, get theirs first.
 */
static uint64_t *choose_gates(struct gates *gates) {
    const struct call_tree *tree = gates->tree;
    ARRAY(struct ranked_line) ranked = {0};
    for (uint32_t id = 0; id < tree->lines.count; id++) {
        const struct tree_line *line = &tree->lines.items[id];
        const size_t call_weight = tree->calls.items[line->call].weight;
        if (line->weight && (double)call_weight >= GATE_SPACING * (double)tree->weight)
            ARRAY_PUSH(ranked, (struct ranked_line){call_weight, line->call, line->number, id});
    }
    sort_with(ranked.items, ranked.count, sizeof *ranked.items, compare_lines, NULL);
    uint64_t *inside = memory_zeroed(tree->lines.count, sizeof *inside);
    for (size_t i = 0, first = 0, weight = 0, last_gate = 0; i < ranked.count && gates->count < MOST_GATES;
         i++) {
        const uint32_t call = ranked.items[i].call;
        if (call != ranked.items[first].call) {
            first = i;
            weight = last_gate = 0;
        }
        weight += tree->lines.items[ranked.items[i].id].weight;
        if (!is_worth_trying(tree, call, weight, last_gate)) continue;
        for (size_t at = first; at <= i; at++) inside[ranked.items[at].id] |= UINT64_C(1) << gates->count;
        gates->items[gates->count++] = (struct gate){.call = call};
        last_gate = weight;
    }
    for (size_t id = 0; id < tree->lines.count; id++) {
        const uint32_t from = tree->calls.items[tree->lines.items[id].call].from;
        if (from != NO_ID) inside[id] |= inside[from];
    }
    free(ranked.items);
    return inside;
}

static void add_run(struct gates *gates, struct gate_run run, uint64_t was_inside) {
    for (uint64_t crossed = run.inside ^ was_inside; crossed; crossed &= crossed - 1)
        ARRAY_PUSH(gates->items[__builtin_ctzll(crossed)].crossings, (uint32_t)gates->runs.count);
    ARRAY_PUSH(gates->runs, run);
}

/* Also counts the entries. A sample in no function says nothing, and continues the run before it. */
static void find_runs(struct gates *gates, const uint64_t *inside) {
    const struct call_tree *tree = gates->tree;
    uint64_t last = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const uint64_t now = inside[tree->line_of[i]];
        if (now == last || tree->line_of[i] == TREE_NOWHERE) continue;
        add_run(gates, (struct gate_run){now, i}, last);
        last = now;
    }
    add_run(gates, (struct gate_run){0, tree->count}, last);
    for (size_t i = 0; i < gates->count; i++) gates->items[i].entries = gates->items[i].crossings.count / 2;
}

static struct visit visit_of(const struct gates *gates, const struct gate *gate, size_t index) {
    const uint32_t *crossings = gate->crossings.items + 2 * index;
    return (struct visit){gates->runs.items[crossings[0]].first, gates->runs.items[crossings[1]].first,
                          crossings[0]};
}

void gates_list_visits(const struct gates *gates, const struct gate *gate, struct visits *visits) {
    ARRAY_RESERVE(*visits, gate->entries);
    for (visits->count = 0; visits->count < gate->entries; visits->count++)
        visits->items[visits->count] = visit_of(gates, gate, visits->count);
}

/* Of the turns that were looked at. */
struct turn_tally {
    size_t turns, steady, short_ones;
    size_t
        dwelling; /* with two samples or more on each side of the gate, so that neither side can be missed */
    int64_t covered_ns, total_ns, quickest_ns;
};

static void tally_block(const struct call_tree *tree, const struct visit *visits, size_t count,
                        struct turn_tally *tally) {
    int64_t lengths_ns[2 * BLOCK_TURNS], copy_ns[2 * BLOCK_TURNS];
    for (size_t i = 0; i < count; i++)
        copy_ns[i] = lengths_ns[i] =
            call_tree_edge_ns(tree, visits[i + 1].entry) - call_tree_edge_ns(tree, visits[i].entry);
    const int64_t median_ns = select_median(copy_ns, count);
    const double within = count < BLOCK_TURNS - 1 ? STEADY_WITHIN / 2 : STEADY_WITHIN;
    const double slack_ns = MAX(within * (double)median_ns, SAMPLE_SLACK * (double)tree->interval_ns);
    for (size_t i = 0; i < count; i++) {
        tally->steady += (double)llabs(lengths_ns[i] - median_ns) <= slack_ns;
        tally->dwelling += visits[i].exit > visits[i].entry + 1 && visits[i + 1].entry > visits[i].exit + 1;
        tally->covered_ns += lengths_ns[i] / INTERRUPTED_FACTOR > median_ns ? median_ns : lengths_ns[i];
        tally->total_ns += lengths_ns[i];
    }
    tally->quickest_ns = tally->turns ? MIN(tally->quickest_ns, median_ns) : median_ns;
    tally->turns += count;
    tally->short_ones += (double)median_ns < SHORT_TURN * (double)tree->interval_ns ? count : 0;
}

/* The whole turns begin with the second visit. */
static struct turn_tally tally_turns(const struct gates *gates, const struct gate *gate, size_t turns) {
    const size_t blocks = MAX(turns / BLOCK_TURNS, 1);
    struct turn_tally tally = {0};
    for (size_t block = 0; block < blocks; block += blocks / MOST_BLOCKS + 1) {
        const size_t first = block * BLOCK_TURNS, count = block + 1 < blocks ? BLOCK_TURNS : turns - first;
        struct visit visits[2 * BLOCK_TURNS];
        for (size_t i = 0; i <= count; i++) visits[i] = visit_of(gates, gate, 1 + first + i);
        tally_block(gates->tree, visits, count, &tally);
    }
    return tally;
}

/* The gates of a call and of its callers, which together divide their lines into bands. */
static uint64_t gates_down_to(const struct gates *gates, uint32_t call) {
    uint64_t bits = 0;
    for (; call != NO_ID; call = call_tree_caller(gates->tree, call))
        for (size_t i = 0; i < gates->count; i++) bits |= (uint64_t)(gates->items[i].call == call) << i;
    return bits;
}

/* Whether most of the time goes to bands of lines that nearly every turn visits. Tasks that are taken in no
 * order visit some in one turn and others in the next. */
static bool visits_same_lines(const struct gates *gates, const struct gate *gate, size_t turns) {
    struct band {
        size_t samples, turns, last_turn;
    };
    ARRAY(struct band) bands = {0};
    struct map band_ids = {0};
    const uint64_t bits = gates_down_to(gates, gate->call);
    size_t tried = 0, samples = 0, in_usual_bands = 0;
    for (size_t turn = 0; turn < turns; turn += turns / MOST_BLOCKS / BLOCK_TURNS + 1) {
        tried++;
        for (size_t at = visit_of(gates, gate, turn + 1).run; at < visit_of(gates, gate, turn + 2).run;
             at++) {
            const struct gate_run *run = &gates->runs.items[at];
            const uint32_t id = map_find_or_add(&band_ids, run->inside & bits, (uint32_t)bands.count);
            if (id >= bands.count) ARRAY_PUSH(bands, (struct band){0});
            bands.items[id].samples += run[1].first - run->first;
            bands.items[id].turns += bands.items[id].last_turn != tried;
            bands.items[id].last_turn = tried;
        }
    }
    for (size_t id = 0; id < bands.count; id++) {
        samples += bands.items[id].samples;
        if ((double)bands.items[id].turns > SURE_SHARE * (double)tried)
            in_usual_bands += bands.items[id].samples;
    }
    free(bands.items);
    map_free(&band_ids);
    return (double)in_usual_bands >= STEADY_SHARE * (double)samples;
}

static bool is_believable(const struct gates *gates, const struct gate *gate, size_t turns,
                          const struct turn_tally *tally) {
    const double steady = (double)tally->steady / (double)tally->turns;
    const bool dwells = (double)tally->dwelling >= SURE_SHARE * (double)tally->turns;
    if (2 * tally->short_ones > tally->turns)
        return turns >= 2 * (size_t)FEW_TURNS && steady >= SURE_SHARE &&
               (double)tally->dwelling >= UNALIASED_SHARE * (double)tally->turns;
    if (turns < FEW_TURNS)
        return steady >= FEW_STEADY_SHARE && tally->steady >= FEWEST_TURNS && dwells &&
               visits_same_lines(gates, gate, turns);
    return steady >= SURE_SHARE ||
           ((steady >= STEADY_SHARE || dwells) && visits_same_lines(gates, gate, turns));
}

static void judge(struct gates *gates, struct gate *gate) {
    const struct call_tree *tree = gates->tree;
    const size_t last_entry = visit_of(gates, gate, gate->entries - 1).entry;
    const size_t turns = gate->entries - 2, samples = last_entry - visit_of(gates, gate, 1).entry;
    if ((double)samples < SHORTEST_TURN * (double)turns) return;
    const struct turn_tally tally = tally_turns(gates, gate, turns);
    const double scale = (double)gate->entries / (double)tally.turns,
                 covered = ratio(tally.covered_ns, tally.total_ns) * (double)samples * (double)gate->entries /
                           (double)turns;
    gate->span = (struct span){tree->samples[visit_of(gates, gate, 0).entry].time_ns,
                               tree->samples[last_entry].time_ns};
    gate->covered_ns = (int64_t)MIN(scale * (double)tally.covered_ns, (double)LIMIT_TIME_NS);
    gate->quickest_ns = tally.quickest_ns;
    gate->evenness = scale * (2 * (double)tally.steady - (double)tally.turns);
    gate->is_loop = covered >= OF_WORK * (double)tree->weight && covered >= OF_THREAD * (double)tree->count &&
                    is_believable(gates, gate, turns, &tally);
}

bool gate_flickers(const struct gates *gates, const struct gate *gate) {
    const double samples = (double)gate->entries * SHORT_TURN;
    return gate->entries >= 2 * (size_t)FEW_TURNS && samples >= STEADY_SHARE * (double)gates->tree->weight;
}

void gates_find(struct gates *gates, const struct call_tree *tree) {
    *gates = (struct gates){.tree = tree};
    uint64_t *inside = choose_gates(gates);
    find_runs(gates, inside);
    free(inside);
    for (size_t i = 0; i < gates->count; i++)
        if (gates->items[i].entries >= FEWEST_TURNS + 2) judge(gates, &gates->items[i]);
}

void gates_free(struct gates *gates) {
    for (size_t i = 0; i < gates->count; i++) ARRAY_FREE(gates->items[i].crossings);
    ARRAY_FREE(gates->runs);
}
