/* A main thread that starts its workers and then joins them does none of the work. The worker that it waits
 * for stands in for it, so that a program without a loop is explained and replayed by what that worker does.
 */
#pragma once

#include "core/model/trace.h"

/* Sets `stands_for_main` on at most one thread of each process. The lanes and samples must be in place. */
void joins_find_stand_ins(struct trace *trace);
