/* The loop whose steps were inferred from Python samples. */
#pragma once

#include "core/analysis/frames/marker.h"

/* A zeroed marker if no thread that does the program's work has such steps. */
struct marker loop_of_samples(const struct marker_request *request);
/* How many of a marker's steps have a length that was not seen, but is the mean of some. */
size_t marker_estimated_steps(const struct trace *trace, const struct marker *marker);
