/* Finds a loop in one thread's Python samples.
 *
 * A function runs its lines in order, so once in each turn of a loop the samples come back to the lines above
 * some point in it. Those lines are a gate, and each entry into them begins a turn. Many gates are tried. One
 * is believed if its turns are of a steady length, or if each is long and visits the same lines. */
#pragma once

#include "core/build/call_tree.h"

NAMED_ARRAY(sample_indexes, size_t);

struct sample_loop {
    struct sample_indexes edges; /* the sample with which each turn begins, and the one after the last turn */
    uint32_t call;               /* whose lines are the loop's; there is a loop only if there are edges */
    uint32_t first_line;         /* the number of the first of those */
    uint32_t too_quick;          /* without a loop: a call whose lines change too often to follow, or NO_ID */
};

/* The caller frees the edges. O(samples), and a sort of the lines. */
struct sample_loop sample_loop_find(const struct call_tree *tree);
