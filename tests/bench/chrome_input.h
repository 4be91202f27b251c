/* A trace as torch.profiler writes it with shapes, stacks and memory: the same keys, spacing and order. */
#pragma once

#include "core/base/base.h"

/* Writes about this many bytes, unless the file is there already. The caller frees the path. */
char *chrome_input_make(const char *folder, int64_t bytes);
/* Steps, of which two are slow, that each hold one nest of Python calls, of different functions and this
 * deep. `as_zones` writes them as ranges, as a hook does. The caller frees the path. */
char *chrome_input_make_deep(const char *folder, int depth, bool as_zones);
