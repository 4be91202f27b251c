/* The stacks of two runs as one top-down tree, with a weight for each run on the comparison's basis. */
#pragma once

#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/function_pairs.h"

struct stack_weights {
    int64_t total[SIDES], self[SIDES];
};

struct stack_diff {
    enum stack_source source;
    /* Weights are nanoseconds, for each frame or in all. Samples that stand for no known time stay counts,
     * and those of the earlier run are scaled to the later run's number of frames. */
    bool is_time;
    bool is_sampled;                   /* so small changes may be chance */
    struct function_pairs functions;   /* the tree's keys are their indexes */
    ARRAY(struct stack_weights) nodes; /* by node of the tree; the root has the runs' totals */
};

/* Fills an empty tree, whose own weights and counts are those of both runs together. False if the task was
 * cancelled. Free both in any case. */
bool stack_diff_build(struct stack_diff *diff, struct tree *tree, const struct comparison *comparison,
                      enum stack_source source, bool fold_library, struct task *task);
/* The change in a node's total as a part of the larger side, from -1 (gone) to 1 (new); 0 within chance. */
double stack_diff_strength(const struct stack_diff *diff, const struct tree *tree, uint32_t node);
void stack_diff_free(struct stack_diff *diff);
