/* What lies around the work in each column of a timeline, from the outside in: the ranges in which a stream's
 * work was launched, or the Python stack of a thread. It is made for one view, at a cost that follows the
 * columns and not the trace. */
#pragma once

#include "core/analysis/skyline.h"

/* Deeper levels are left out. */
enum { ANCESTRY_LEVELS = 40 };

struct ancestry_column {
    bool is_idle; /* the stream does no work in it */
    uint32_t depth;
    uint32_t keys[ANCESTRY_LEVELS];
};

/* Free `columns`. */
struct ancestry {
    struct ancestry_column *columns;
    size_t count;
    int64_t start_ns, step_ns; /* of the first column, and of each */
};

/* These fill an ancestry that has its count and its times. */

/* The keys are events. A range reaches from the first work that it launched to the last. The work of a helper
 * thread is also in the ranges of the main thread that it counts for. */
void ancestry_launchers(struct ancestry *ancestry, const struct skyline *skyline, uint32_t lane);
/* The keys are functions, without those that only pass a call on. A column of many samples has the part of
 * the stack on which most of three agree. `lane` is the thread's LANE_PYTHON. */
void ancestry_stacks(struct ancestry *ancestry, const struct trace *trace, uint32_t lane);

/* The column after the last of the block that a level has at column x. O(its width * level). */
size_t ancestry_block_end(const struct ancestry *ancestry, size_t x, uint32_t level);
