/* The call tree of the zones in scope. Keys are zones, and weights are nanoseconds. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/tree.h"

/* A range that is hidden or out of scope is left out, and its children move up. O(ranges).
 * False if the task was cancelled; the tree is to be freed in any case. */
bool zone_tree_build(struct tree *tree, const struct run *run, struct task *task);
