/* Short names for kernels, and telling apart the kernels that share one. */
#pragma once

#include <stddef.h>

/* A kernel's function without its return type, namespaces, template arguments and parameters. */
const char *kernel_short_name(const char *name, size_t *length);

/* "add [vectorized]" for PyTorch's vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, …>, and
 * "deep_ep::dispatch". NULL for a kernel whose short name says enough. The caller frees it. */
char *kernel_wrapped_name(const char *short_name, const char *full_name);
