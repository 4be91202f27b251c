/* Gives a thread the ranges that it did not record, from its Python samples: the steps of its loop, and their
 * parts. Where it recorded a range for each step and nothing inside, it gets only the parts. A thread with
 * more ranges than that gets none. Recorded ranges keep their times. */
#pragma once

#include "core/build/draft.h"

/* Between sampling_add_lanes() and builder_finish(). O(samples), and sorts. */
void inferring_add_ranges(struct draft *draft, struct task *task);
