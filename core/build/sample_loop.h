/* Finds a loop in one thread's Python samples.
 *
 * A function runs its lines in order, so once in each turn of a loop the samples come back to the lines above
 * some point in it. Those lines are a gate, and each entry into them begins a turn. Many gates are tried. One
 * is believed if its turns are of a steady length, or if each is long and visits the same lines. Where the
 * samples can miss one side of the gate, the turns are counted as sparse_loop.h says. */
#pragma once

#include "core/build/call_tree.h"
#include "core/build/ticks.h"

NAMED_ARRAY(sample_indexes, size_t);

struct sample_loop {
    struct sample_indexes edges; /* the sample with which each turn begins, and the one after the last turn */
    size_t estimated;    /* how many turns have an edge that was not seen, but put between two that were */
    uint32_t call;       /* whose lines are the loop's; there is a loop only if there are edges */
    uint32_t first_line; /* the number of the first of those */
    uint32_t too_quick;  /* without a loop: a call whose lines change too often to follow, or NO_ID */
};

struct loop_evidence {
    const struct call_tree *tree;
    const struct tick_lists *ticks; /* of the same thread */
    const struct capture *capture;
    bool is_minor; /* one of a crowd of threads, which get only the gates */
};

/* The caller frees the edges. O(samples), and a sort of the lines. */
struct sample_loop sample_loop_find(const struct loop_evidence *evidence);
