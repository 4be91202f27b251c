#include "core/build/call_tree.h"

/* A call holds nearly all of some samples from this share on. The rest are stacks that were cut short, or
 * something that is done now and then. */
static const double COMMON_CALL_SHARE = 0.97;
/* A line that has less of the work than this is not among the busiest. */
static const double BUSY_SHARE = 0.25;

struct growth {
    struct call_tree *tree;
    uint32_t *line_of_level;
    struct map call_ids;
    ARRAY(uint32_t) new_levels;
};

static uint32_t add_call(struct growth *growth, uint32_t from, uint32_t function) {
    struct call_tree *tree = growth->tree;
    const uint32_t id =
        map_find_or_add(&growth->call_ids, map_pair(from, function), (uint32_t)tree->calls.count);
    if (id < tree->calls.count) return id;
    const uint32_t caller = from == NO_ID ? TREE_NOWHERE : tree->lines.items[from].call;
    const struct tree_call above = tree->calls.items[caller];
    const unsigned traits = tree->stacks->functions.items[function].traits;
    ARRAY_PUSH(tree->calls,
               (struct tree_call){
                   .from = from,
                   .function = function,
                   .is_import = above.is_import ||
                                python_begins_import(traits, call_tree_traits(tree, caller), above.is_own),
                   .is_own = above.is_own || !(traits & CODE_LIBRARY)});
    return id;
}

static uint32_t add_stack(struct growth *growth, uint32_t stack) {
    struct call_tree *tree = growth->tree;
    for (; stack != NO_ID && !growth->line_of_level[stack]; stack = tree->stacks->levels.items[stack].caller)
        ARRAY_PUSH(growth->new_levels, stack);
    uint32_t line = stack == NO_ID ? NO_ID : growth->line_of_level[stack];
    while (growth->new_levels.count) {
        const uint32_t level = growth->new_levels.items[--growth->new_levels.count];
        const struct stack_site *site = stacks_site_of(tree->stacks, level);
        const uint32_t call = add_call(growth, line, site->function);
        line = growth->line_of_level[level] = (uint32_t)tree->lines.count;
        ARRAY_PUSH(tree->lines, (struct tree_line){.call = call, .number = site->line, .level = level});
    }
    return line == NO_ID ? TREE_NOWHERE : line;
}

static void add_up_weights(struct call_tree *tree) {
    tree->lines.items[TREE_NOWHERE].weight = 0;
    for (size_t id = tree->lines.count; --id > TREE_NOWHERE;) {
        struct tree_line *line = &tree->lines.items[id];
        struct tree_call *call = &tree->calls.items[line->call];
        if (call->is_import) line->weight = 0;
        call->weight += line->weight;
        *(call->from == NO_ID ? &tree->weight : &tree->lines.items[call->from].weight) += line->weight;
    }
}

static void find_busiest(struct call_tree *tree) {
    const struct tree_line *lines = tree->lines.items;
    uint32_t *busiest_below = memory_zeroed(tree->lines.count, sizeof *busiest_below);
    for (uint32_t id = TREE_NOWHERE + 1; id < tree->lines.count; id++) {
        const uint32_t from = tree->calls.items[lines[id].call].from;
        uint32_t *busiest = &busiest_below[from == NO_ID ? TREE_NOWHERE : from];
        if (lines[id].number && lines[id].weight > lines[*busiest].weight) *busiest = id;
    }
    for (uint32_t id = busiest_below[TREE_NOWHERE];
         id && (double)lines[id].weight >= BUSY_SHARE * (double)tree->weight &&
         tree->busiest_count < MOST_BUSIEST;
         id = busiest_below[id])
        tree->busiest[tree->busiest_count++] = id;
    free(busiest_below);
}

void call_tree_build(struct call_tree *tree, uint32_t *scratch) {
    struct growth growth = {.tree = tree, .line_of_level = scratch};
    ARRAY_PUSH(tree->calls, (struct tree_call){.from = NO_ID, .function = NO_ID});
    ARRAY_PUSH(tree->lines, (struct tree_line){.call = TREE_NOWHERE, .level = NO_ID});
    tree->line_of = memory_alloc_bulk(tree->count, sizeof *tree->line_of);
    for (size_t i = 0; i < tree->count; i++) {
        tree->line_of[i] = add_stack(&growth, tree->samples[i].stack);
        tree->lines.items[tree->line_of[i]].weight++;
    }
    add_up_weights(tree);
    find_busiest(tree);

    for (size_t id = TREE_NOWHERE + 1; id < tree->lines.count; id++) scratch[tree->lines.items[id].level] = 0;
    map_free(&growth.call_ids);
    free(growth.new_levels.items);
}

void call_tree_free(struct call_tree *tree) {
    free(tree->line_of);
    free(tree->calls.items);
    free(tree->lines.items);
}

uint32_t call_tree_holder(const struct call_tree *tree, size_t *counts) {
    size_t *by_call = memory_zeroed(tree->calls.count, sizeof *by_call), total = 0;
    for (size_t id = tree->lines.count; --id > TREE_NOWHERE;) {
        const uint32_t call = tree->lines.items[id].call, from = tree->calls.items[call].from;
        by_call[call] += counts[id];
        *(from == NO_ID ? &total : &counts[from]) += counts[id];
    }
    uint32_t holder = NO_ID;
    for (uint32_t call = TREE_NOWHERE + 1; total && call < tree->calls.count; call++)
        if ((double)by_call[call] >= COMMON_CALL_SHARE * (double)total &&
            !tree->calls.items[call].is_import && !(call_tree_traits(tree, call) & CODE_WRAPPER))
            holder = call;
    free(by_call);
    return holder;
}

uint32_t *call_tree_numbers(const struct call_tree *tree, uint32_t call) {
    uint32_t *numbers = memory_alloc(tree->lines.count, sizeof *numbers);
    for (size_t id = 0; id < tree->lines.count; id++) {
        const struct tree_line *line = &tree->lines.items[id];
        const uint32_t from = tree->calls.items[line->call].from;
        numbers[id] = line->call == call ? line->number : from == NO_ID ? NO_ID : numbers[from];
    }
    return numbers;
}

/* The sampler needs the GIL, so a call that holds it delays the sample, which then shows that call's line. A
 * long gap therefore belongs to the sample after it. */
int64_t call_tree_edge_ns(const struct call_tree *tree, size_t sample) {
    if (!sample) return tree->samples[0].time_ns;
    const int64_t before_ns = tree->samples[sample - 1].time_ns;
    return sample == tree->count
               ? before_ns + 1
               : before_ns + (MIN(tree->samples[sample].time_ns - before_ns, tree->interval_ns) + 1) / 2;
}
