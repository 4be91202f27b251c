/* Occasions among a run's kept step frames, which are the same for a capture and for its summary. They belong
 * to a run of their own, `occasions.run`, which has the same ids of zones and tracks but other lanes: give
 * that run to whatever puts their cause in words. It lasts until the query changes. */
#pragma once

#include "core/diagnose/causes/span_set.h"

/* The kept steps among these frames, which rise. There may be none. */
struct span_set span_set_of_kept_steps(const struct run *run, const size_t *frames, size_t count);
/* The same among the runtime frames in scope with lengths in this range. */
struct span_set span_set_of_kept_step_lengths(const struct run *run, struct span lengths_ns);
/* The run to which they belong. A capture whose frames are all too heavy for an excerpt is searched whole. */
const struct run *run_of_kept_steps(const struct run *run);
