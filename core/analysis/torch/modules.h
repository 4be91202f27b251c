/* The calls of PyTorch's nn.Modules in scope, as a tree. A module's times include those of the modules in it.
 */
#pragma once

#include "core/analysis/run.h"

struct module_figures {
    const char *name;
    const char *class_name; /* NULL where only its path was recorded */
    const char *source;     /* its forward(); NULL if not recorded */
    uint32_t parent;        /* an earlier row, or NO_ID */
    uint32_t depth;
    int64_t count, cpu_ns, gpu_ns;
    int64_t backward_cpu_ns, backward_gpu_ns; /* of the backward nodes that its operators made */
    struct range_ref slowest;                 /* NO_RANGE in a summary */
};

NAMED_ARRAY(module_rows, struct module_figures);

/* Its strings are in `texts`, or belong to the trace. */
struct module_tree {
    struct module_rows rows; /* depth first, and in the order of their first calls */
    struct pool texts;
};

RUN_RESULT(struct module_tree, modules, MODULES)

/* One row a class, named for it, with the most time first. An instance inside another of its class adds only
 * to the count. The caller frees the items. */
struct module_rows modules_by_class(const struct module_tree *modules, bool on_gpu);

/* The least module_time_ns() of at most so many of the heaviest. A parent outweighs its children, so those
 * make a tree. */
int64_t modules_least_listed_ns(const struct module_rows *modules, bool on_gpu, size_t most);

/* Forward and backward: on the GPU, or on the CPU in a run without GPU work. */
static inline int64_t module_time_ns(const struct module_figures *row, bool on_gpu) {
    return on_gpu ? row->gpu_ns + row->backward_gpu_ns : row->cpu_ns + row->backward_cpu_ns;
}
