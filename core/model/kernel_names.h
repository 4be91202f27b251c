/* Telling apart the kernels that share a wrapper's short name. */
#pragma once

/* "add [vectorized]" for PyTorch's vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, …>. NULL for a
 * kernel that wraps nothing that has a name. The caller frees it. */
char *kernel_wrapped_name(const char *short_name, const char *full_name);
