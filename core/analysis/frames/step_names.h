/* What the names of the steps' ranges, and of those around them, say of each step. */
#pragma once

#include "core/analysis/frames/frames.h"

/* The program's own numbers, by frame: a number in the ranges' names that rises all the way. NULL if there is
 * none, or it only counts from 1. The caller frees them. */
int64_t *step_numbers_find(const struct frames *frames, const struct trace *trace);
/* By frame, an enum step_kind; NULL where nothing tells steps apart. The caller frees them. */
uint8_t *step_kinds_find(const struct frames *frames, const struct trace *trace);
