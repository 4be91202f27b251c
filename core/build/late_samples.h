/* Python stops for its sampler only at a call or at the end of a loop's body. The time of `x in a_list` is
 * therefore seen on some later line, which may be in another function. Where the native samples show such a
 * scan, and the script has only one `in` test that it can be, the Python samples are moved there. */
#pragma once

#include "core/build/sampling.h"

/* The samples are sorted. O(samples). */
void late_samples_move(struct sample_list *list, struct trace *trace);
