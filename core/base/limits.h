/* What input may ask of us. Each limit is far above any real capture; docs/limits.md lists them. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_NAME_BYTES = 16384,          /* longer names are cut, and counted */
    LIMIT_LANES = 100000,              /* nesting depth, and ranges open at once, on one thread: refused */
    LIMIT_UNFINISHED_LANES = 64,       /* further unfinished ranges of a thread are counted, not drawn */
    LIMIT_STACK_DEPTH = 2048,          /* a deeper sample is left out, and counted */
    LIMIT_CSV_LINE_BYTES = 1 << 20,    /* refused */
    LIMIT_OUTPUT_BYTES = 4 << 20,      /* of each output stream; the end is kept */
    LIMIT_JSON_DEPTH = 256,            /* of arrays and objects in a Chrome trace: refused */
    LIMIT_JSON_VALUE_BYTES = 16 << 20, /* of one string, number or stretch of spaces: refused */
    LIMIT_GZIP_RATIO = 250, /* real traces expand up to 40 times, and endless repeats over 290: refused */
    LIMIT_GZIP_FREE_BYTES = 32 << 20, /* any ratio is allowed up to this much text */
    LIMIT_TRACY_RATIO = 250,          /* the same two for a .tracy file */
    LIMIT_TRACY_FREE_BYTES = 32 << 20,
    LIMIT_TRACY_THREADS = 100000,   /* with fibers: refused */
    LIMIT_TRACY_FRAME_SETS = 256,   /* a file with more goes to csvexport */
    LIMIT_FILES = 20000,            /* opened together: refused */
    LIMIT_SUMMARY_BYTES = 64 << 20, /* of a summary file: refused, and not written */
    /* Reading a summary may take this much memory: so many times its size, on top of the free amount. Past
       that it is refused, and not written. Real ones take up to 12 times their size. */
    LIMIT_SUMMARY_GROWTH = 16,
    LIMIT_SUMMARY_FREE_MEMORY = 32 << 20,
    LIMIT_COUNTERS = 4096,            /* of a Chrome trace or Tracy; events of further ones are counted */
    LIMIT_SETTINGS_BYTES = 256 << 10, /* of a settings file: refused */
};

/* Times beyond this (2.3 years) are damage. Sums and differences of a few of them cannot overflow. */
#define LIMIT_TIME_NS (INT64_C(1) << 56)
/* The lengths of all ranges together stay below this, so no total can overflow. */
#define LIMIT_TOTAL_NS (INT64_C(1) << 61)
