#include "core/build/sample_loop.h"

#include "core/base/sort.h"
#include "core/build/gates.h"
#include "core/build/sparse_loop.h"
#include "core/knowledge/knowledge.h"

/* One loop fills another if it covers this share of it. Less will do in an epoch, which also evaluates. */
static const double FILLING_SHARE = 0.75, EPOCH_FILLING_SHARE = 0.4;
/* Two gates whose counts are within this factor see one loop, though one of them misses or splits some turns.
 */
static const double SAME_LOOP_FACTOR = 1.5;
/* A count within this factor of the script's, or of a fitted one, needs no replacing. */
static const double STATED_FACTOR = 1.1;
/* Fewer turns than this, with this many of another loop in each, are epochs. */
enum { STEPS_PER_EPOCH = 10 };
/* A loop of this many turns is the program's, even if the script shows another inside it. */
enum { MANY_TURNS = 20 };
enum { FEWEST_EDGES = 4 };

static bool is_called_in(const struct call_tree *tree, uint32_t call, uint32_t outer, enum name_role role) {
    for (; call != NO_ID && call != outer; call = call_tree_caller(tree, call))
        if (known_name_find(role, call_tree_name(tree, call))) return true;
    return false;
}

static bool overlap(const struct gate *a, const struct gate *b) {
    const int64_t shared_ns = MIN(a->span.end_ns, b->span.end_ns) - MAX(a->span.start_ns, b->span.start_ns);
    return 2 * shared_ns >= MIN(span_length(a->span), span_length(b->span));
}

static bool is_stated(const struct source_loop *source, size_t turns) {
    return (double)MAX(turns, source->turns) <= STATED_FACTOR * (double)MIN(turns, source->turns);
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
static bool has_steps(const struct call_tree *tree, const struct source_loop *source,
                      const struct gate *outer, const struct gate *inner) {
    const double filled = ratio(inner->covered_ns, outer->covered_ns);
    if (!inner->is_loop || (double)inner->entries <= 2 * SAME_LOOP_FACTOR * (double)outer->entries ||
        filled < EPOCH_FILLING_SHARE || !overlap(outer, inner) ||
        is_called_in(tree, inner->call, NO_ID, MODEL_FUNCTIONS))
        return false;
    if (inner->entries >= STEPS_PER_EPOCH * outer->entries &&
        (outer->entries < STEPS_PER_EPOCH || is_called_in(tree, inner->call, outer->call, EPOCH_WORDS)))
        return true;
    if (source->has_inner_loop && !source->is_epochs && outer->entries >= MANY_TURNS &&
        (!source->turns || is_stated(source, outer->entries)))
        return updates_weights(tree, inner);
    return filled >= FILLING_SHARE &&
           (inner->call == outer->call || is_called_in(tree, inner->call, outer->call, TURN_WORDS) ||
            is_called_in(tree, inner->call, outer->call, TRAINING_FUNCTIONS));
}

static const struct gate *steps_of(const struct gates *gates, const struct source_loop *source,
                                   const struct gate *outer) {
    const struct gate *best = NULL;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
        if ((!best || gate->entries < best->entries) && has_steps(gates->tree, source, outer, gate))
            best = gate;
    return best && !updates_weights(gates->tree, outer) ? best : NULL;
}

static bool is_within(const struct call_tree *tree, uint32_t call, uint32_t outer) {
    while (call != NO_ID && call != outer) call = call_tree_caller(tree, call);
    return call == outer;
}

/* A gate deep in the loop's body can miss any number of turns, but those that it sees are of the right
 * length. */
static bool sees_same_loop(const struct call_tree *tree, const struct gate *gate, const struct gate *loop) {
    return (double)gate->entries <= SAME_LOOP_FACTOR * (double)loop->entries ||
           ((double)loop->quickest_ns <= SAME_LOOP_FACTOR * (double)gate->quickest_ns &&
            is_within(tree, loop->call, gate->call));
}

/* Of the gates that see the same loop, the one that misses and splits the fewest turns. */
static const struct gate *clearest_view(const struct gates *gates, const struct gate *loop) {
    const struct gate *best = loop;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++)
        if (gate->is_loop && gate->entries >= loop->entries && overlap(gate, loop) &&
            gate->evenness > best->evenness && sees_same_loop(gates->tree, gate, loop))
            best = gate;
    return best;
}

static const struct gate *choose_gate(const struct gates *gates, const struct source_loop *source) {
    const struct gate *loop = outermost_loop(gates);
    /* What is done in every so many turns looks like a loop around them. */
    for (const struct gate *gate = gates->items; loop && gate < gates->items + gates->count; gate++)
        if (gate->is_loop && is_stated(source, gate->entries) && overlap(gate, loop) &&
            !is_stated(source, loop->entries))
            loop = gate;
    for (const struct gate *inner = loop; inner; inner = steps_of(gates, source, loop))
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
    body->numbers = call_tree_numbers(body->tree, call);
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

/* How many turns a gate can have missed. One side of it then has a single sample in many turns, and in most
 * if many are missed. */
static size_t most_missed(const struct visits *visits) {
    enum { FEW_ONE_IN = 10 };
    size_t thin = 0;
    for (const struct visit *visit = visits->items; visit + 1 < ARRAY_END(*visits); visit++)
        thin += visit->exit == visit->entry + 1 || visit[1].entry == visit->exit + 1;
    return 2 * thin >= visits->count   ? SIZE_MAX
           : 3 * thin >= visits->count ? visits->count / FEW_ONE_IN + 1
                                       : 0;
}

static struct sample_loop trace_turns(const struct call_tree *tree, const struct visits *visits) {
    struct body body = {.tree = tree, .visits = visits, .usual_samples = median_samples(visits)};
    struct sample_loop loop = {.call = find_call(&body)};
    if (loop.call == NO_ID || only_dispatches(tree, loop.call)) return loop;
    find_lines(&body, loop.call);
    loop.edges = find_edges(&body);
    free(body.numbers);
    return loop;
}

/* A sparse loop, as a gate would have seen it. */
static struct gate gate_of(const struct call_tree *tree, const struct sample_loop *loop) {
    const struct span span = {call_tree_edge_ns(tree, loop->edges.items[0]),
                              call_tree_edge_ns(tree, ARRAY_LAST(loop->edges))};
    return (struct gate){.call = loop->call,
                         .entries = loop->edges.count - 1,
                         .is_loop = true,
                         .span = span,
                         .covered_ns = span_length(span)};
}

/* Whether a sparse loop is a truer count of the gate's, or is the loop around it. */
static bool is_better(const struct call_tree *tree, const struct source_loop *source,
                      const struct gate *sparse, const struct gate *gate, bool may_miss) {
    if (!overlap(sparse, gate) || ratio(sparse->covered_ns, gate->covered_ns) < FILLING_SHARE) return false;
    if (SAME_LOOP_FACTOR * (double)sparse->entries >= (double)gate->entries)
        return source->turns ? may_miss || !is_stated(source, gate->entries)
                             : may_miss && (double)sparse->entries > STATED_FACTOR * (double)gate->entries;
    return !has_steps(tree, source, sparse, gate) || updates_weights(tree, sparse);
}

static struct sample_loop choose_loop(const struct loop_evidence *evidence, struct source_loop *source,
                                      const struct gates *gates, const struct gate *gate) {
    struct visits visits = {0};
    if (gate) gates_list_visits(gates, gate, &visits);
    struct sample_loop loop = gate ? trace_turns(gates->tree, &visits) : (struct sample_loop){0};
    const size_t missed = gate ? most_missed(&visits) : 0;
    const bool may_miss = missed == SIZE_MAX;
    free(visits.items);
    if (gate && (!loop.edges.count || (!missed && is_stated(source, gate->entries)))) return loop;
    const struct sample_loop sparse =
        evidence->is_minor
            ? (struct sample_loop){0}
            : sparse_loop_find(evidence, source,
                               may_miss || loop.edges.count <= source->turns ? &(struct sample_indexes){0}
                                                                             : &loop.edges);
    const struct gate seen = sparse.edges.count ? gate_of(gates->tree, &sparse) : (struct gate){0};
    const bool takes_sparse =
        seen.is_loop && (!gate || is_better(gates->tree, source, &seen, gate, may_miss));
    free(takes_sparse ? loop.edges.items : sparse.edges.items);
    if (!takes_sparse && missed) sparse_loop_repair(gates->tree, &loop, missed);
    return takes_sparse ? sparse : loop;
}

static uint32_t first_line_of(const struct call_tree *tree, const struct sample_loop *loop) {
    uint32_t *numbers = call_tree_numbers(tree, loop->call), first = NO_ID;
    for (size_t i = loop->edges.items[1]; i < loop->edges.items[loop->edges.count - 2]; i++)
        if (numbers[tree->line_of[i]]) first = MIN(first, numbers[tree->line_of[i]]);
    free(numbers);
    return first;
}

/* Some old reports put the samples of all threads on one, where lines change quickly whatever the program
 * does. */
static bool has_one_root(const struct call_tree *tree) {
    for (const struct tree_call *call = tree->calls.items; call < ARRAY_END(tree->calls); call++)
        if (call->from == NO_ID && (double)call->weight >= FILLING_SHARE * (double)tree->weight) return true;
    return false;
}

struct sample_loop sample_loop_find(const struct loop_evidence *evidence) {
    const struct call_tree *tree = evidence->tree;
    const struct source_loop unknown = {.call = NO_ID};
    struct source_loop source =
        evidence->is_minor ? unknown : source_loop_find(tree, evidence->capture, evidence->ticks->exit_ns);
    /* So few turns are trials or epochs, and the steps are inside them. */
    if (source.turns && source.turns < STEPS_PER_EPOCH) source = unknown;
    struct gates gates;
    gates_find(&gates, tree);
    const struct gate *chosen = choose_gate(&gates, &source);
    struct sample_loop loop = choose_loop(evidence, &source, &gates, chosen);
    if (loop.edges.count < FEWEST_EDGES) loop.edges.count = 0;
    if (loop.edges.count) loop.first_line = first_line_of(tree, &loop);
    loop.too_quick = NO_ID;
    for (size_t i = 0; !chosen && !loop.edges.count && loop.too_quick == NO_ID && i < gates.count; i++)
        if (gate_flickers(&gates, &gates.items[i]) && has_one_root(tree))
            loop.too_quick = gates.items[i].call;
    gates_free(&gates);
    return loop;
}
