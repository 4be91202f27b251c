/* What a script's text says of the outermost loop around most of the work. It only adds to the samples, which
 * are judged alone where the script is gone or has changed. */
#pragma once

#include "core/build/call_tree.h"
#include "core/build/script.h"

struct source_loop {
    uint32_t call;           /* NO_ID if nothing is known */
    size_t depth;            /* of that call, among the tree's busiest lines */
    struct line_range lines; /* the header and the body */
    uint32_t header_end;     /* the last line that may run before the first turn */
    struct line_range inner; /* the loop inside it that has the busiest line; else that line */
    /* The same in the deepest of the busiest calls that is made once in a turn. The samples cannot leave
     * these lines and come back within one turn. */
    struct line_range core;
    size_t core_depth;
    size_t turns;        /* if the text fixes them, and all were sampled; else 0 */
    bool has_inner_loop; /* around the busiest line, in this function or in one that it calls */
    bool has_branch;     /* on the way to the core, so that some lines may run in only some turns */
    bool is_flat;        /* it has neither, and none of the program's own calls is below the core */
    bool is_guarded;     /* by a `try`, so that an exception may have ended it without a trace */
    bool is_epochs;      /* by the words of its header */
};

/* `exit_ns` is that of ticks.h. */
struct source_loop source_loop_find(const struct call_tree *tree, const struct capture *capture,
                                    int64_t exit_ns);
