/* How much of a GPU one launch shape can fill. This is a calculation, and no measurement. */
#pragma once

#include "core/model/entities.h"
#include "core/model/gpu.h"

enum occupancy_limit {
    LIMITED_BY_NOTHING,
    LIMITED_BY_BLOCK_SIZE,
    LIMITED_BY_REGISTERS,
    LIMITED_BY_SHARED_MEMORY
};

struct occupancy {
    double share; /* of an SM's warps that its blocks can hold; 0 if the file does not say enough */
    enum occupancy_limit limit;
};

/* The product of a grid's or a block's sides; 0 if it was not recorded. */
int64_t shape_size(const uint32_t shape[3]);
struct occupancy occupancy_of(const struct gpu_operation *kernel, const struct device_limits *limits);
/* "registers", "shared memory" or "block size"; NULL for nothing. */
const char *occupancy_limit_name(enum occupancy_limit limit);
