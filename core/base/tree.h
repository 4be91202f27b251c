/* A tree of weights: a call tree of zones or of functions. Node 0 is the root and has no key. A zeroed tree
 * is empty. */
#pragma once

#include "core/base/map.h"
#include "core/base/memory.h"
#include "core/base/task.h"

struct tree_node {
    uint32_t key, parent, depth;        /* the root's children have depth 1 */
    uint32_t first_child, next_sibling; /* 0 for none; heaviest first, after tree_finish() */
    int64_t total, self, count, gpu_ns;
};

struct tree {
    ARRAY(struct tree_node) nodes;
    struct map ids;
};

/* Finds or makes the child of `parent` that has this key. */
uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t key);
/* Makes a child without looking for it, for a caller that knows that it is new. tree_child() won't find it.
 */
uint32_t tree_new_child(struct tree *tree, uint32_t parent, uint32_t key);
/* Links the nodes and gives the root the total of its children. `compare_keys` (optional) orders equals. */
void tree_finish(struct tree *tree, int (*compare_keys)(const void *context, uint32_t a, uint32_t b),
                 const void *context);
/* The same for nodes that have only their own `self` and `count`, which it adds up, in the task's present
 * stage. False if that was cancelled; the tree can then only be freed. */
bool tree_add_up_and_finish(struct tree *tree,
                            int (*compare_keys)(const void *context, uint32_t a, uint32_t b),
                            const void *context, struct task *task);
/* The next node in depth-first order, not entering `node` unless `descend`; 0 after the last. */
uint32_t tree_next(const struct tree *tree, uint32_t node, bool descend);
/* Follows the heaviest child for as long as it outweighs the node's self. */
uint32_t tree_hot_end(const struct tree *tree, uint32_t node);
void tree_free(struct tree *tree);
