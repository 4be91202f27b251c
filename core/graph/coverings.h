/* When a thread was in some zones or functions. The caller frees each result. */
#pragma once

#include "core/analysis/gpu/gpu_activity.h"

/* `chosen` is by zone. */
struct coverage covering_of_zones(const struct trace *trace, uint32_t track, const bool *chosen,
                                  struct span span);
/* `chosen` is by stack. A sample stands for the time up to halfway to its neighbours. Where some have their
 * callers, only those count. */
struct coverage covering_of_stacks(const struct trace *trace, uint32_t track, enum stack_source source,
                                   const bool *chosen, struct span span);
