/* Finds a loop nearly all of whose time is in one call or one inner loop: its core. The samples land on its
 * other lines in only some turns. Those sightings are matched with the thread's calls of the OS (ticks.h), or
 * else a period is fitted to them (turn_fit.h), and the turns between two of them are taken to be of one
 * length. */
#pragma once

#include "core/build/sample_loop.h"
#include "core/build/source_loop.h"

/* Without edges if the evidence cannot tell. `inner` is the edges of a loop that is known and is not the one
 * sought, and may be empty. A count of the script's that the samples contradict is set to 0. O(samples) for
 * each of a few cores. */
struct sample_loop sparse_loop_find(const struct loop_evidence *evidence, struct source_loop *source,
                                    const struct sample_indexes *inner);
/* Adds the turns that a gate missed, or takes the edges away if those cannot be counted. O(samples). */
void sparse_loop_repair(const struct call_tree *tree, struct sample_loop *loop, size_t most_missed);
