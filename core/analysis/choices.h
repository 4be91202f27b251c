/* Settles what a query means in each run: the process, the marker, the scope and the source of stacks. The
 * runs settle these together, so that they agree. */
#pragma once

#include "core/analysis/run.h"
#include "core/base/error.h"

struct new_runs {
    struct run *runs;
    size_t count;
    const struct query *query;
    struct task *task;
    struct error *error;
};

/* False if the query does not fit. `marked_before` (optional) are the same runs, whose markers still hold. */
bool choices_make(const struct new_runs *fresh, const struct run *marked_before);
