/* The loop whose steps were inferred from Python samples. */
#pragma once

#include "core/analysis/frames/marker.h"

/* A zeroed marker if no thread that does the program's work has such steps. */
struct marker loop_of_samples(const struct marker_request *request);
