#include "core/settings/gpu_knowledge.h"

#include <fnmatch.h>
#include <stddef.h>

#include "core/settings/team.h"

/* clang-format off */
#define PATTERNS(...) (const char *const[]){__VA_ARGS__, NULL}

const struct family_knowledge BUILT_IN_FAMILIES[FAMILY_OF_TEAM] = {
    [FAMILY_COMMUNICATION] = {"communication", PATTERNS("nccl*", "rccl*", "nvshmem*")},
    [FAMILY_ATTENTION]     = {"attention", PATTERNS("*attention*", "*attn*", "*fmha*", "*flash_fwd*", "*flash_bwd*",
                                                    "*sdpa*")},
    [FAMILY_CONVOLUTION]   = {"convolution", PATTERNS("*conv[0-9_]*", "*_conv", "*convol*", "*fprop*", "*dgrad*",
                                                      "*wgrad*", "*[sh]cudnn*", "*winograd*", "*implicit_gemm*")},
    [FAMILY_MATMUL]        = {"matmul", PATTERNS("*gemm*", "*gemv*", "*matmul*", "nvjet_*", "splitKreduce*",
                                                 "triton_tem_*mm*")},
    [FAMILY_NORMALISATION] = {"normalisation", PATTERNS("*layer_norm*", "*layernorm*", "*batch_norm*", "*batchnorm*",
                                                        "bn_[fb]w*", "*group_norm*", "*groupnorm*", "*rms_norm*",
                                                        "*rmsnorm*", "*instance_norm*", "*softmax*")},
    [FAMILY_REDUCTION]     = {"reduction", PATTERNS("*reduce*", "*reduction*", "triton_red_*", "triton_per_*")},
    [FAMILY_ELEMENTWISE]   = {"elementwise", PATTERNS("*elementwise*", "*pointwise*", "multi_tensor_apply*",
                                                      "triton_poi_*", "fused_dropout*")},
    [FAMILY_OTHER]         = {"other", PATTERNS("*")},
};

const struct wrapper WRAPPERS[] = {
    /* PyTorch */
    {"vectorized_elementwise_kernel", "vectorized"}, {"unrolled_elementwise_kernel", "unrolled"},
    {"elementwise_kernel", "strided"}, {"elementwise_kernel_with_index", "with index"},
    {"index_elementwise_kernel", "indexed"}, {"_scatter_gather_elementwise_kernel", "scattered"},
    {"distribution_elementwise_grid_stride_kernel", "random"}, {"reduce_kernel", "reduce"},
    {"multi_tensor_apply_kernel", "foreach"},
    /* CUTLASS */
    {"Kernel", NULL}, {"Kernel2", NULL}, {"device_kernel", NULL},
    /* Thrust, CUB and Kokkos */
    {"_kernel_agent", "Thrust"}, {"static_kernel", "CUB"}, {"transform_kernel", "CUB transform"},
    {"cuda_parallel_launch_*", "Kokkos"},
    {0},
};

const char *const WRAPPER_PLUMBING[] = {
    "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const", "true", "false",
    "unnamed", "anonymous", "namespace", "lambda", "instance", "operator", "T[0-9]", "T[0-9][0-9]",
    "Half", "__half", "BFloat16", "__nv_bfloat16", "complex", "array", "tuple", "OpaqueType",
    "gpu_kernel_impl*", "gpu_index_kernel", "BinaryFunctor", "[AB]UnaryFunctor", "ReduceOp", "func_wrapper_t",
    "TensorList*Metadata", "FusedOptimizerTensorListMetadata", "enable_sm*",
    "ParallelForAgent", "functor", "for_each_f", "*_transform_f", "wrapped_function", "op_wrapper*", "policy*",
    "*_iterator", "device_ptr", "pointer", "use_default", "no_stencil_tag", "always_true_predicate",
    "ParallelFor", "ParallelReduce", "ParallelScan*", "CombinedFunctorReducer", "__nv_*_wrapper_t", "__nv_dl_tag",
    NULL,
};

const char *const WRAPPED_PREFIXES[] = {"CUDAFunctorOnSelf_", "CUDAFunctorOnOther_", "CUDAFunctor_", "_cuda_", NULL};
const char *const WRAPPED_SUFFIXES[] = {"_impl", "_out", "_cuda", "_kernel", "_cuda", "_functor", "Functor", "Ops",
                                        NULL};

const char *const KERNEL_LAUNCH_CALLS[] = {"cu*Launch*Kernel*", NULL};
const char *const SYNC_CALLS[] = {"*Synchronize*", NULL};
const char *const COPY_CALLS[] = {"cuMemcpy*", "cudaMemcpy*", "hipMemcpy*", NULL};
const char *const ASYNC_CALLS[] = {"*Async*", NULL};
const char *const ALLOCATION_CALLS[] = {
    "cudaMalloc*", "cudaFree*", "cudaHostAlloc*", "cudaHost*Register*", "cuMemAlloc*", "cuMemFree*", "cuMemHostAlloc*",
    "hipMalloc*", "hipFree*", NULL,
};
const char *const GRAPH_BEGIN_CALLS[] = {"*StreamBeginCapture*", NULL};
const char *const GRAPH_END_CALLS[] = {"*StreamEndCapture*", NULL};

const char *const INPUT_ZONES[] = {
    "data", "*dataload*", "*data[ _-]load*", "load[ _-]data*", "load[ _-]batch*", "next[ _-]batch*", "get[ _-]batch*",
    "fetch[ _-]batch*", "IteratorGetNext*", NULL,
};
const char *const INPUT_CALLS[] = {
    "read*", "pread*", "fread*", "fgets", "getline", "recv*", "*poll*", "*select", "sem_*wait", "pthread_cond_*wait",
    "mq_*receive", NULL,
};



const char *const OPTIMIZER_ZONES[] = {"*optimi[sz]er*", "optim[ ._]step*", NULL};

const char *const KEY_METRICS[] = {
    "SM* Active", "SM Issue", "Tensor Active*", "DRAM Read *", "DRAM Write *", "PCIe RX *", "PCIe TX *", NULL,
};

const char *const KIT_THREADS[] = {"carb.tasking*", "Omniverse Kit*", NULL};
/* clang-format on */

int patterns_find(const char *const *patterns, const char *name) {
    for (int i = 0; patterns[i]; i++)
        if (!fnmatch(patterns[i], name, FNM_CASEFOLD)) return i;
    return -1;
}

const struct wrapper *wrapper_find(const char *short_name) {
    for (const struct wrapper *wrapper = WRAPPERS; wrapper->pattern; wrapper++)
        if (!fnmatch(wrapper->pattern, short_name, 0)) return wrapper;
    return NULL;
}

enum kernel_family family_of(const char *name) {
    const enum kernel_family teams = team_family_of(name);
    if (teams != FAMILY_COUNT) return teams;
    enum kernel_family family = 0;
    while (family < FAMILY_OTHER && !patterns_match(BUILT_IN_FAMILIES[family].patterns, name)) family++;
    return family;
}
