/* The communication kernels in scope, by kind and size. */
#pragma once

#include "core/analysis/run.h"

struct collective_figures {
    const char *name; /* the kind, such as "all-reduce"; else the kernel's name */
    struct collective_size size;
    int64_t count, min_ns, total_ns;
    int64_t hidden_ns;        /* of that, while the device also computes */
    struct range_ref slowest; /* NO_RANGE in a summary */
};

NAMED_ARRAY(collective_list, struct collective_figures); /* the most time first */

RUN_RESULT(struct collective_list, collective_list, COLLECTIVES)

/* As nccl-tests defines it, in bytes a second. A kernel's time includes waiting for other ranks, so this is
 * of the shortest. 0 if the file does not say enough. */
double collective_bus_bandwidth(const struct collective_figures *row);
