/* Kernels whose recorded length cannot be true. A stream runs its work in order, so a kernel cannot outlast
 * what was launched after it. Dependent launches overlap only the tail of a kernel, and the nodes of a graph
 * share a launch, so both are left alone. */
#pragma once

#include "core/build/correlation.h"

/* Between builder_finish() and builder_measure(): shortens such kernels, in their lanes and in `work`, and
 * counts them among the losses. */
void overlong_cut(struct trace *trace, const struct work_records *work);
