/* How much memory each device has in use within the scope, who holds it at its peak, and whether it grows. */
#pragma once

#include "core/analysis/run.h"

enum { MEMORY_CURVE_POINTS = 160 };

/* The blocks that one operator or zone allocated, from one line. */
struct memory_owner {
    const char *name;
    const char *source; /* NULL if no stack says */
    int64_t bytes, blocks;
    uint32_t track; /* that allocated its first block, or NO_ID */
    int64_t time_ns;
};

NAMED_ARRAY(memory_owners, struct memory_owner); /* the most bytes first */

struct memory_use {
    uint32_t device; /* its id, or NO_ID for the CPU */
    bool is_drivers;
    int64_t peak_bytes, peak_ns;
    struct memory_owners owners; /* at the peak; they add up to it, unless the file's totals are off */
    bool has_growth;             /* there are enough steps to tell */
    int64_t growth_bytes;        /* a step */
    bool grows_steadily;
    struct memory_owners keepers; /* if so: of what the later steps allocate and never free */
    struct span span;
    int64_t *curve_bytes; /* the most in each of MEMORY_CURVE_POINTS slices of the span */
};

/* Its strings are in `texts`, or belong to the trace. */
struct memory_uses {
    ARRAY(struct memory_use) pools; /* the GPUs', and then the CPU's */
    struct pool texts;
};

RUN_RESULT(struct memory_uses, memory, MEMORY)

/* "GPU 0" or "CPU". */
struct figure memory_device_name(const struct memory_use *use);
