#include "core/build/sample_loop.h"

#include "core/base/sort.h"
#include "core/build/gates.h"
#include "core/build/turn_repair.h"
#include "core/knowledge/knowledge.h"

/* One loop fills another if it covers this share of it. Less will do in an epoch, which also evaluates. */
static const double FILLING_SHARE = 0.75, EPOCH_FILLING_SHARE = 0.4;
/* Two gates whose counts are within this factor see one loop, though one of them misses or splits some turns.
 */
static const double SAME_LOOP_FACTOR = 1.5;
/* Fewer turns than this, with this many of another loop in each, are epochs. */
enum { STEPS_PER_EPOCH = 10 };

static bool is_called_in(const struct call_tree *tree, uint32_t call, uint32_t outer, enum name_role role) {
    for (; call != NO_ID && call != outer; call = call_tree_caller(tree, call))
        if (known_name_find(role, call_tree_name(tree, call))) return true;
    return false;
}

static bool overlap(const struct gate *a, const struct gate *b) {
    const int64_t shared_ns = MIN(a->span.end_ns, b->span.end_ns) - MAX(a->span.start_ns, b->span.start_ns);
    return 2 * shared_ns >= MIN(span_length(a->span), span_length(b->span));
}

/* The loop with the fewest turns among those that cover about the most. */
static const struct gate *outermost_loop(const struct gates *gates) {
    int64_t most_ns = 0;
    for (size_t i = 0; i < gates->count; i++)
        if (gates->items[i].is_loop) most_ns = MAX(most_ns, gates->items[i].covered_ns);
    const struct gate *best = NULL;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
        if (gate->is_loop && ratio(gate->covered_ns, most_ns) >= FILLING_SHARE &&
            (!best || gate->entries < best->entries))
            best = gate;
    return best;
}

/* Whether an optimizer runs about once in each of a loop's turns, which are then steps of training whatever
 * repeats inside them. */
static bool updates_weights(const struct call_tree *tree, const struct gate *loop) {
    bool *is_inside = memory_alloc(tree->calls.count, sizeof *is_inside);
    is_inside[TREE_NOWHERE] = false;
    for (uint32_t call = TREE_NOWHERE + 1; call < tree->calls.count; call++) {
        const uint32_t caller = call_tree_caller(tree, call);
        is_inside[call] = !tree->calls.items[call].is_import &&
                          ((caller != NO_ID && is_inside[caller]) ||
                           known_name_find(OPTIMIZER_FILES, call_tree_file(tree, call)));
    }
    double updates = 0;
    for (size_t i = 1; i < tree->count; i++)
        updates += is_inside[tree->lines.items[tree->line_of[i]].call] &&
                   !is_inside[tree->lines.items[tree->line_of[i - 1]].call];
    free(is_inside);
    const double per_turn = updates / (double)loop->entries;
    return per_turn >= 1 / (2 * SAME_LOOP_FACTOR) && per_turn <= SAME_LOOP_FACTOR;
}

/* Whether the outer loop only gathers the inner one's turns, as epochs do. A model's layers are never steps.
 */
static bool has_steps(const struct call_tree *tree, const struct gate *outer, const struct gate *inner) {
    const double filled = ratio(inner->covered_ns, outer->covered_ns);
    if (!inner->is_loop || (double)inner->entries <= 2 * SAME_LOOP_FACTOR * (double)outer->entries ||
        filled < EPOCH_FILLING_SHARE || !overlap(outer, inner) ||
        is_called_in(tree, inner->call, NO_ID, MODEL_FUNCTIONS))
        return false;
    if (inner->entries >= STEPS_PER_EPOCH * outer->entries &&
        (outer->entries < STEPS_PER_EPOCH || is_called_in(tree, inner->call, outer->call, EPOCH_WORDS)))
        return true;
    return filled >= FILLING_SHARE &&
           (inner->call == outer->call || is_called_in(tree, inner->call, outer->call, TURN_WORDS) ||
            is_called_in(tree, inner->call, outer->call, TRAINING_FUNCTIONS));
}

static const struct gate *steps_of(const struct gates *gates, const struct gate *outer) {
    const struct gate *best = NULL;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
        if ((!best || gate->entries < best->entries) && has_steps(gates->tree, outer, gate)) best = gate;
    return best && !updates_weights(gates->tree, outer) ? best : NULL;
}

/* Of the gates that see the same loop, the one that misses and splits the fewest turns. */
static const struct gate *clearest_view(const struct gates *gates, const struct gate *loop) {
    const struct gate *best = loop;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
        if (gate->is_loop && gate->entries >= loop->entries && overlap(gate, loop) &&
            (double)gate->entries <= SAME_LOOP_FACTOR * (double)loop->entries &&
            gate->evenness > best->evenness)
            best = gate;
    return best;
}

static const struct gate *choose_gate(const struct gates *gates) {
    const struct gate *loop = outermost_loop(gates);
    for (const struct gate *inner = loop; inner; inner = steps_of(gates, loop))
        loop = clearest_view(gates, inner);
    return loop;
}

/* The lines that the turns go through. */
struct body {
    const struct call_tree *tree;
    const struct visits *visits;
    size_t usual_samples; /* in a turn */
    uint32_t *numbers;    /* by line of the tree: the line that the loop's call is at, or NO_ID outside it */
    uint32_t first, last;
};

static size_t turn_samples(const struct visits *visits, size_t turn) {
    return visits->items[turn + 1].entry - visits->items[turn].entry;
}

static size_t median_samples(const struct visits *visits) {
    int64_t *counts = memory_alloc(visits->count - 1, sizeof *counts);
    for (size_t turn = 0; turn + 1 < visits->count; turn++)
        counts[turn] = (int64_t)turn_samples(visits, turn);
    const int64_t median = select_median(counts, visits->count - 1);
    free(counts);
    return (size_t)median;
}

/* The call that holds the ordinary turns. Longer ones may leave it, to evaluate or to begin an epoch. */
static uint32_t find_call(const struct body *body) {
    size_t *counts = memory_zeroed(body->tree->lines.count, sizeof *counts);
    for (size_t turn = 1; turn + 1 < body->visits->count; turn++) {
        const struct visit *visit = &body->visits->items[turn];
        if (turn_samples(body->visits, turn) > 2 * body->usual_samples) continue;
        for (size_t i = visit->entry; i < visit[1].entry; i++) counts[body->tree->line_of[i]]++;
    }
    const uint32_t call = call_tree_holder(body->tree, counts);
    free(counts);
    return call;
}

static uint32_t number_at(const struct body *body, size_t sample) {
    return body->numbers[body->tree->line_of[sample]];
}

static void find_lines(struct body *body, uint32_t call) {
    const struct call_tree *tree = body->tree;
    body->numbers = memory_alloc(tree->lines.count, sizeof *body->numbers);
    for (size_t id = 0; id < tree->lines.count; id++) {
        const struct tree_line *line = &tree->lines.items[id];
        const uint32_t from = tree->calls.items[line->call].from;
        body->numbers[id] = line->call == call ? line->number : from == NO_ID ? NO_ID : body->numbers[from];
    }
    body->first = NO_ID;
    for (size_t i = body->visits->items[1].entry; i < ARRAY_LAST(*body->visits).entry; i++) {
        if (number_at(body, i) == NO_ID) continue;
        body->first = MIN(body->first, number_at(body, i));
        body->last = MAX(body->last, number_at(body, i));
    }
}

static bool is_in_body(const struct body *body, size_t sample) {
    return body->first <= number_at(body, sample) && number_at(body, sample) <= body->last;
}

/* A gate can be in the middle of the loop's body. The turn begins with the longest jump back before it. */
static size_t start_of_turn(const struct body *body, size_t turn) {
    const struct visit *visit = &body->visits->items[turn];
    size_t start = visit->entry;
    uint32_t longest = 0;
    for (size_t i = visit[-1].exit; i <= visit->entry; i++) {
        const uint32_t from = number_at(body, i - 1), to = number_at(body, i);
        if (to >= from || from - to < longest) continue;
        longest = from - to;
        start = i;
    }
    return start;
}

/* Without the set-up, which may be inside the gate too. */
static size_t start_of_loop(const struct body *body, size_t second_turn) {
    size_t start = body->visits->items[0].entry;
    while (start < second_turn && !is_in_body(body, start)) start++;
    while (start && is_in_body(body, start - 1)) start--;
    return start;
}

static size_t end_of_loop(const struct body *body) {
    size_t end = ARRAY_LAST(*body->visits).entry;
    for (size_t i = end; i < body->tree->count && i <= end + body->usual_samples; i++)
        if (is_in_body(body, i)) end = i + 1;
    return end;
}

/* A first or last turn that is far too short was cut off, or is a stray sample. */
static struct sample_indexes find_edges(const struct body *body) {
    struct sample_indexes edges = {0};
    const size_t second = start_of_turn(body, 1), start = start_of_loop(body, second),
                 end = end_of_loop(body);
    const size_t last = body->visits->count - 1;
    if (2 * (second - start) >= MIN(body->usual_samples, turn_samples(body->visits, 1)))
        ARRAY_PUSH(edges, start);
    ARRAY_PUSH(edges, second);
    for (size_t turn = 2; turn <= last; turn++) ARRAY_PUSH(edges, start_of_turn(body, turn));
    if (2 * (end - ARRAY_LAST(edges)) >= MIN(body->usual_samples, turn_samples(body->visits, last - 1)))
        ARRAY_PUSH(edges, end);
    return edges;
}

/* An event loop turns whenever something arrives or a timeout passes, which is no step of the program. */
static bool only_dispatches(const struct call_tree *tree, uint32_t call) {
    const unsigned traits = call_tree_traits(tree, call);
    return traits & CODE_WAITS ||
           (traits & CODE_LIBRARY && known_name_find(EVENT_LOOPS, call_tree_name(tree, call)));
}

/* Whether many turns have a single sample on one side of the gate, so that some will have none. */
static bool can_be_missed(const struct visits *visits) {
    size_t thin = 0;
    for (const struct visit *visit = visits->items; visit + 1 < ARRAY_END(*visits); visit++)
        thin += visit->exit == visit->entry + 1 || visit[1].entry == visit->exit + 1;
    return 3 * thin >= visits->count;
}

static void trace_turns(const struct gates *gates, const struct gate *gate, struct sample_loop *loop) {
    struct visits visits = {0};
    gates_list_visits(gates, gate, &visits);
    struct body body = {.tree = gates->tree, .visits = &visits, .usual_samples = median_samples(&visits)};
    loop->call = find_call(&body);
    if (loop->call != NO_ID && only_dispatches(gates->tree, loop->call)) loop->call = NO_ID;
    if (loop->call != NO_ID) {
        find_lines(&body, loop->call);
        loop->edges = find_edges(&body);
        if (can_be_missed(&visits) && !turns_repair(gates->tree, body.numbers, &loop->edges))
            loop->edges.count = 0;

        loop->first_line = body.first;
    }
    free(body.numbers);
    free(visits.items);
}

/* Some old reports put the samples of all threads on one, where lines change quickly whatever the program
 * does. */
static bool has_one_root(const struct call_tree *tree) {
    for (const struct tree_call *call = tree->calls.items; call < ARRAY_END(tree->calls); call++)
        if (call->from == NO_ID && (double)call->weight >= FILLING_SHARE * (double)tree->weight) return true;
    return false;
}

struct sample_loop sample_loop_find(const struct call_tree *tree) {
    struct sample_loop loop = {.call = NO_ID, .too_quick = NO_ID};
    struct gates gates;
    gates_find(&gates, tree);
    const struct gate *chosen = choose_gate(&gates);
    if (chosen) trace_turns(&gates, chosen, &loop);
    for (size_t i = 0; !chosen && loop.too_quick == NO_ID && i < gates.count; i++)
        if (gate_flickers(&gates, &gates.items[i]) && has_one_root(tree))
            loop.too_quick = gates.items[i].call;
    gates_free(&gates);
    return loop;
}
