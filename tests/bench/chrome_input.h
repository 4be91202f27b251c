/* A trace as torch.profiler writes it with shapes, stacks and memory: the same keys, spacing and order. */
#pragma once

#include "core/base/base.h"

/* Writes about this many bytes, unless the file is there already. The caller frees the path. */
char *chrome_input_make(const char *folder, int64_t bytes);
