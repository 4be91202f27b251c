#include "core/model/occupancy.h"

/* The units in which NVIDIA's GPUs hand out an SM's resources, as in CUDA's own occupancy calculator. */
enum { WARP_THREADS = 32, REGISTER_UNIT = 256, WARP_UNIT = 4, SHARED_UNIT = 128 };
/* From compute capability 8.0 on, the driver keeps this much shared memory for each block. */
enum { DRIVERS_SHARED_BYTES = 1024, FIRST_MAJOR_WITH_DRIVERS_SHARE = 8 };

int64_t shape_size(const uint32_t shape[3]) {
    const double size = (double)shape[0] * MAX(shape[1], 1) * MAX(shape[2], 1);
    return (int64_t)MIN(size, (double)(INT64_C(1) << 53));
}

static int64_t units_of(int64_t amount, int64_t unit) {
    return (amount + unit - 1) / unit;
}

struct occupancy occupancy_of(const struct gpu_operation *kernel, const struct device_limits *limits) {
    const int64_t warps = units_of(shape_size(kernel->block), WARP_THREADS);
    if (!warps || !kernel->registers || !limits->warps || !limits->blocks || !limits->registers ||
        !limits->shared_bytes)
        return (struct occupancy){0};
    const int64_t warp_registers =
                      units_of((int64_t)kernel->registers * WARP_THREADS, REGISTER_UNIT) * REGISTER_UNIT,
                  shared_bytes = units_of(kernel->shared_bytes, SHARED_UNIT) * SHARED_UNIT +
                                 (limits->major >= FIRST_MAJOR_WITH_DRIVERS_SHARE ? DRIVERS_SHARED_BYTES : 0);
    const int64_t most_blocks[] = {[LIMITED_BY_NOTHING] = limits->warps / warps,
                                   [LIMITED_BY_BLOCK_SIZE] = limits->blocks,
                                   [LIMITED_BY_REGISTERS] =
                                       limits->registers / warp_registers / WARP_UNIT * WARP_UNIT / warps,
                                   [LIMITED_BY_SHARED_MEMORY] = limits->shared_bytes / MAX(shared_bytes, 1)};
    enum occupancy_limit limit = LIMITED_BY_NOTHING;
    for (enum occupancy_limit other = 0; other < COUNT_OF(most_blocks); other++)
        if (most_blocks[other] < most_blocks[limit]) limit = other;
    return (struct occupancy){ratio(most_blocks[limit] * warps, limits->warps), limit};
}

const char *occupancy_limit_name(enum occupancy_limit limit) {
    static const char *const names[] = {NULL, "block size", "registers", "shared memory"};
    return names[limit];
}
