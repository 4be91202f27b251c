/* How far the GPU falls behind a host that runs ahead of it. A step is done when the work that it launched
 * is. */
#pragma once

#include "core/analysis/frames/frames.h"

/* Sets frames->queued_ns and frames->drain_ns from the launches of the frames' process. O(GPU work). */
void backlog_find(struct frames *frames, const struct trace *trace);
