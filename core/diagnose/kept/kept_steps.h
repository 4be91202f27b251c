/* Span sets among a run's kept steps, which are the same whether or not its trace has lanes. They belong to a
 * run of their own, `span_set.run`, which has the same ids of zones and tracks but other lanes: give that run
 * to whatever puts their cause in words. It lasts until the query changes. */
#pragma once

#include "core/diagnose/causes/span_set.h"

/* The kept steps among these frames, which rise. There may be none. */
struct span_set span_set_of_kept_steps(const struct run *run, const size_t *frames, size_t count);
/* The same among the runtime frames in scope with lengths in this range. */
struct span_set span_set_of_kept_step_lengths(const struct run *run, struct span lengths_ns);
/* The run to which they belong. A capture whose frames are all too heavy to keep is searched whole. */
const struct run *run_of_kept_steps(const struct run *run);
