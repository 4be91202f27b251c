/* The one definition of what a GPU runtime's call does to its thread, and of whether it blocks: by its name
 * where that settles it, and otherwise by the work that ended just before the call did. */
#pragma once

#include "core/model/trace.h"

/* After correlation_match(): fills gpu.effects. O(calls + work), and a search for each long call. */
void blocking_classify(struct trace *trace);
