/* The exact time in each Python stack, where every call was traced. For profile.c. */
#pragma once

#include "core/analysis/stacks/profile.h"

/* Adds the time in scope of one thread's calls to `profile->traced_ns`. O(lanes × spans × log n + calls). */
void profile_time_calls(struct profile *profile, uint32_t track, const struct scope *scope, bool skips_waits);
/* Once the samples are weighed: makes those times the leaves' call time, and frees them. */
void profile_take_times(struct profile *profile);

/* Whether a thread waits while this is its innermost traced function. */
bool traced_function_waits(const struct stacks *stacks, uint32_t function);
