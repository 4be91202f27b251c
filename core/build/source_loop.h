/* What a script's text says of the outermost loop around most of the work. It only adds to the samples, which
 * are judged alone where the script is gone or has changed. */
#pragma once

#include "core/build/call_tree.h"
#include "core/model/capture.h"

struct line_range {
    uint32_t first, last;
};

struct source_loop {
    uint32_t call;           /* NO_ID if nothing is known */
    size_t depth;            /* of that call, among the tree's busiest lines */
    struct line_range lines; /* the header and the body */
    struct line_range inner; /* the loop inside it that has the busiest line; else that line */
    size_t turns;            /* if the text fixes them, and all were sampled; else 0 */
    bool has_inner_loop;     /* around the busiest line, in this function or in one that it calls */
    bool calls_once;         /* the busiest line is run once in a turn, and has no comprehension */
    bool is_epochs;          /* by the words of its header */
};

struct source_loop source_loop_find(const struct call_tree *tree, const struct capture *capture);
