/* gloo runs each collective on a thread of its own, and nsys does not trace it. The main thread's wait for
 * that thread is all that a capture shows of the collective, and it is known by who ends it. */
#pragma once

#include "core/model/trace.h"

NAMED_ARRAY(wake_times, int64_t);

bool trace_has_collective_threads(const struct trace *trace);
/* When such threads of the process wake another, in order. Empty unless the track is its main thread. */
struct wake_times collective_wakes_of(const struct trace *trace, const struct track *track);
/* Whether one of those wakes ended the wait. O(log wakes). */
bool collective_ends_wait(const struct wake_times *wakes, struct span wait);
