/* The peaks that GPUs' makers publish. */
#pragma once

struct device_peak {
    const char *devices; /* a glob of their names */
    double half_tflops;  /* of dense matrix products in FP16 or BF16 */
    double gb_per_s;     /* of its memory */
};

/* NULL for a device that is not listed, or has no name. */
const struct device_peak *device_peak_of(const char *name);
