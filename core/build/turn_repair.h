/* Where the samples miss the short lines of a loop, two or three turns look like one, which would pass for a
 * hitch. A rare hit on such a line can also cut one turn in two. */
#pragma once

#include "core/build/sample_loop.h"

/* Splits each turn that is two or three times as long as those around it, and goes through only the usual
 * lines. Joins two that together are as long as one. `numbers` is by line of the tree: the line that the
 * loop's function is at, or NO_ID. Returns false if over a fifth of the time is in longer runs of usual
 * lines, whose turns cannot be counted. O(samples). */
bool turns_repair(const struct call_tree *tree, const uint32_t *numbers, struct sample_indexes *edges);
