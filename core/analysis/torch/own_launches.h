/* The GPU time that a thread launches itself. A track's `launched` has other threads' launches too. */
#pragma once

#include "core/model/trace.h"

/* Free it with launched_free(). O(calls of the track). */
struct launched own_launches_of(const struct trace *trace, const struct track *track);
/* Of the work that was launched within the span. O(log launches). */
int64_t launched_within_ns(const struct launched *launched, struct span span);
