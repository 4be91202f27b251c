/* The benchmark's inputs: exports shaped like real ones, in the exporter's schema and row order. */
#pragma once

#include "core/base/base.h"

enum shape {
    SHAPE_KIT,        /* a Kit app: frames of about 500 ranges, nearly all on the main thread */
    SHAPE_SUFFIX,     /* the same, and every name has a PyTorch suffix of its own */
    SHAPE_FRAMES,     /* frames of two ranges */
    SHAPE_THREADS,    /* a thread for every 1,000 ranges, interleaved */
    SHAPE_NAMES,      /* every range has a name of its own */
    SHAPE_GPU,        /* two kernels, and their launches, for every five ranges */
    SHAPE_SAMPLES,    /* Python samples, 30 frames deep, of 5,000 different stacks */
    SHAPE_OVERLAPS,   /* start/end ranges that are all open at once, and ten launches for each */
    SHAPE_NATIVE,     /* native samples, 12 frames deep, each of a stack of its own */
    SHAPE_LONG_ZONES, /* zones nested in one another, each of which fills the run with a few repeats */
    SHAPE_OUTPUT,     /* processes that each print 3.8 MB */
    SHAPE_WAITS, /* two OS calls and four context switches for every five ranges, on a loop and its worker */
    SHAPE_SIBLINGS,     /* steps of five ranges with no range around them */
    SHAPE_LAUNCHES,     /* steps of 40 launches and a wait, with no ranges at all */
    SHAPE_METRICS,      /* samples of 20 GPU metrics */
    SHAPE_SAMPLED_LOOP, /* those Python samples, in steps of 20 that go through five lines */
};

/* Writes about `count` ranges, calls, samples, zones or processes, unless the file is there already. The
 * caller frees the path. */
char *input_make(const char *folder, enum shape shape, int64_t count);
