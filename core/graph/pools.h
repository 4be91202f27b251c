/* What a wait for an executor's threads depends on, from the Python samples of one of them. */
#pragma once

#include "core/analysis/run.h"

/* The share of the wait that would go with some stacks. It is 0 only if the worker is never in them. `chosen`
 * is by stack. O(samples * depth). */
float pool_share_in(const struct run *run, uint32_t track, const bool *chosen, struct span span);
