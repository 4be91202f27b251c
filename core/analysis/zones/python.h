/* Python calls traced as ranges named module.function, and time spent on the GIL. */
#pragma once

#include "core/analysis/run.h"

/* The length of the module in a name of the form module.function; 0 for any other name. */
size_t python_module_length(const char *name);

/* The zones that are traced Python calls. PyTorch's ranges for layers have dots too, and are left out. */
struct traced_python {
    bool *is_traced; /* by zone */
    size_t zone_count;
    bool certain; /* some name could only have come from a tracing hook */
};

void traced_python_find(struct traced_python *traced, const struct trace *trace);

struct module_stats {
    char *name;
    uint32_t first_zone;
    size_t functions;
    int64_t count, self_ns;
};

NAMED_ARRAY(modules, struct module_stats);

/* The zones that are shown, by module, with the most self time first. Other zones make one last row. */
void modules_build(struct modules *modules, const struct run *run);
void modules_free(struct modules *modules);

#define NOT_A_MODULE "(other zones)"

struct gil_use {
    int64_t holding_ns, waiting_ns;
};

RUN_RESULT(struct gil_use, gil_use, GIL_USE) /* by track, in scope; zero without GIL ranges */
