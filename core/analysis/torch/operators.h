/* PyTorch's operators in scope, by the shapes and types of their inputs. Each moment counts once: an operator
 * with a formula has all that is inside it, and any other only what no operator inside it has. Where a run
 * has GPU work, only those that launch some are listed. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/torch/formulas.h"

struct operator_figures {
    const char *name, *shapes;
    const char *type;   /* of its first tensor; NULL if not recorded */
    const char *source; /* of its slowest call; NULL if no stack says */
    int64_t count, cpu_ns, gpu_ns;
    struct workload each;
    struct range_ref slowest; /* NO_RANGE in a summary */
    int64_t slowest_ns;
};

/* Its strings are in `texts`, or belong to the trace. */
struct operators {
    ARRAY(struct operator_figures) rows; /* the most time first */
    struct pool texts;
};

RUN_RESULT(struct operators, operators, OPERATORS)

/* On the GPU, or on the CPU for one that launches nothing. */
static inline int64_t operator_time_ns(const struct operator_figures *row) {
    return row->gpu_ns ? row->gpu_ns : row->cpu_ns;
}
