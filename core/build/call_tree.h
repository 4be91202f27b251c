/* One thread's Python samples as a tree of calls and their lines. Ids are in order of first appearance, so
 * callers come first, and nothing depends on the order in which the file was parsed. */
#pragma once

#include "core/build/sampling.h"
#include "core/model/python_code.h"

/* A function, as called from one line of one caller. */
struct tree_call {
    uint32_t from; /* that line; NO_ID at the root */
    uint32_t function;
    size_t weight;  /* the samples in it and below it, without those in imports */
    bool is_import; /* it, or a caller, imports a module */
    bool is_own;    /* it, or a caller, is no library's */
};

struct tree_line {
    uint32_t call;
    uint32_t number;
    size_t weight;
    uint32_t level; /* among the trace's stacks */
};

enum { MOST_BUSIEST = 48 };

struct call_tree {
    const struct stacks *stacks;

    const struct sample_record *samples;
    size_t count;
    int64_t interval_ns;
    uint32_t *line_of; /* by sample: its innermost line */
    ARRAY(struct tree_call) calls;
    ARRAY(struct tree_line) lines;
    size_t weight;
    /* The busiest line at the root, then the busiest that it calls, and so on while they have a fair part of
     * the work. */
    uint32_t busiest[MOST_BUSIEST];
    size_t busiest_count;
};

/* Line 0, of call 0, stands for being in no function. */
enum { TREE_NOWHERE = 0 };

/* Set the first four members. `scratch` has a 0 for each level of the stacks, and is left so.
 * O(samples + their levels). */
void call_tree_build(struct call_tree *tree, uint32_t *scratch);
void call_tree_free(struct call_tree *tree);

/* The call that made this one, or NO_ID. */
static inline uint32_t call_tree_caller(const struct call_tree *tree, uint32_t call) {
    const uint32_t from = tree->calls.items[call].from;
    return from == NO_ID ? NO_ID : tree->lines.items[from].call;
}

static inline unsigned call_tree_traits(const struct call_tree *tree, uint32_t call) {
    return call == NO_ID || call == TREE_NOWHERE
               ? 0
               : tree->stacks->functions.items[tree->calls.items[call].function].traits;
}

static inline const char *call_tree_name(const struct call_tree *tree, uint32_t call) {
    return stacks_function_name(tree->stacks, tree->calls.items[call].function);
}

static inline const char *call_tree_file(const struct call_tree *tree, uint32_t call) {
    return stacks_function_file(tree->stacks, tree->calls.items[call].function);
}

/* The innermost call that holds nearly all of some samples, or NO_ID. `counts` is by innermost line, and is
 * overwritten. */
uint32_t call_tree_holder(const struct call_tree *tree, size_t *counts);
/* By line of the tree: the number of the line that this call is at, or NO_ID outside it. The caller frees
 * them. */
uint32_t *call_tree_numbers(const struct call_tree *tree, uint32_t call);
/* When the time that a sample stands for begins; with `count`, when that of the last one ends. */
int64_t call_tree_edge_ns(const struct call_tree *tree, size_t sample);
