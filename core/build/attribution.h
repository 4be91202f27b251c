/* Ties CUDA calls to the ranges that they count for. */
#pragma once

#include "core/base/job.h"
#include "core/model/trace.h"

/* After correlation_match(): fills each thread's launches. False if the job was cancelled. O(n log n). */
bool attribution_build(struct trace *trace, struct job *job);
/* Sets each call's zone, unless the job is cancelled. O(n log n). */
void attribution_name_zones(struct trace *trace, struct job *job);
