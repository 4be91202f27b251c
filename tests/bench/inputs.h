/* The benchmark's inputs: exports shaped like real ones, in the exporter's schema and row order. */
#pragma once

#include "core/base/base.h"

enum shape {
    SHAPE_KIT,     /* a Kit app: frames of about 500 ranges, nearly all on the main thread */
    SHAPE_SUFFIX,  /* the same, and every name has a PyTorch suffix of its own */
    SHAPE_FRAMES,  /* frames of two ranges */
    SHAPE_THREADS, /* a thread for every 1,000 ranges, interleaved */
    SHAPE_NAMES,   /* every range has a name of its own */
    SHAPE_GPU,     /* two kernels, and their launches, for every five ranges */
    SHAPE_SAMPLES, /* Python samples, 30 frames deep, of 5,000 different stacks */
};

/* Writes about `count` ranges or samples, unless the file is there already. The caller frees the path. */
char *input_make(const char *folder, enum shape shape, int64_t count);
