/* How many items a Python expression has, where the script's text leaves no doubt. Names are followed to
 * their one assignment, parameters to their call, and options to the recorded command line. */
#pragma once

#include "core/build/script.h"

/* What the capture knows of the run. */
struct script_run {
    const struct script *script;
    const char *arguments; /* what follows the script in the command; NULL if that does not name it */
    const struct statement *const *callers; /* the sampled statements that led to the loop */
    size_t caller_count;
};

/* The turns of a `for` or a `while`, or of a statement's one comprehension; 0 if they are not certain. */
size_t script_count_turns(const struct script_run *run, const struct statement *loop);
