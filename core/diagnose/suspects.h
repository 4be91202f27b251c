/* The Python function that the samples hold responsible. Each of these adds ", in f (file:line)" to the text
 * and returns the function's name; or does nothing, and returns NULL. */
#pragma once

#include "core/analysis/run.h"

/* What sets some frames apart from the ordinary ones. The frames are keys, and get sorted. */
const char *suspect_of_frames(struct buffer *text, const struct run *run, struct keyed *frames, size_t count);
/* What the frames' thread mostly does during these stretches. */
const char *suspect_of_stretches(struct buffer *text, const struct run *run, const struct scope *stretches);
