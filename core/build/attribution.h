/* Ties CUDA calls to the ranges that they count for. */
#pragma once

#include "core/base/task.h"
#include "core/model/trace.h"

/* After correlation_match(): fills each thread's launches. False if the task was cancelled. O(n log n). */
bool attribution_build(struct trace *trace, struct task *task);
/* Sets each call's zone, unless the task is cancelled. O(n log n). */
void attribution_name_zones(struct trace *trace, struct task *task);
