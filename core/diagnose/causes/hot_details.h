/* What Python's stacks add to a hot function: its lines, or the modules that are imported. */
#pragma once

#include "core/diagnose/causes/hot_functions.h"
#include "core/diagnose/causes/stack_tally.h"

/* Names the shortest stretch of the lines of `own` that holds most of its time, or of that in `called` unless
 * it is NO_ID, and makes the share theirs. Another trace's lines may have moved, so only its functions are
 * set against these. */
void hot_function_name_lines(struct hot_function *hot_function, const struct sample_contrast *sample_contrast,
                             uint32_t own, uint32_t called);
struct hot_function hot_function_of_imports(const struct sample_contrast *sample_contrast);
