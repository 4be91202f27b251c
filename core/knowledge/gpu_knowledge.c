#include "core/knowledge/gpu_knowledge.h"

#include <fnmatch.h>
#include <stddef.h>

#include "core/knowledge/team.h"

/* clang-format off */
#define PATTERNS(...) (const char *const[]){__VA_ARGS__, NULL}

const struct family_knowledge BUILT_IN_FAMILIES[FAMILY_OF_TEAM] = {
    [FAMILY_COMMUNICATION] = {"communication", PATTERNS("nccl*", "rccl*", "nvshmem*", "msccl*", "oneccl*",
                                                        "*cross_device_reduce*", "*all_reduce*", "*allreduce*",
                                                        "*all_gather*", "*allgather*", "*reduce_scatter*",
                                                        "*reducescatter*", "*all_to_all*", "*alltoall*",
                                                        "deep_ep::*dispatch", "deep_ep::*combine",
                                                        "deep_ep::*notify*", "deep_ep::barrier")},
    [FAMILY_ATTENTION]     = {"attention", PATTERNS("*attention*", "*attn*", "*fmha*", "*flash_fwd*", "*flash_bwd*",
                                                    "*sdpa*")},
    [FAMILY_CONVOLUTION]   = {"convolution", PATTERNS("*conv[0-9_]*", "*_conv", "*convol*", "*fprop*", "*dgrad*",
                                                      "*wgrad*", "*[sh]cudnn*", "*winograd*", "*implicit_gemm*",
                                                      "igemm_[fbw]??_*", "miopen*conv*")},
    [FAMILY_MATMUL]        = {"matmul", PATTERNS("*gemm*", "*gemv*", "*matmul*", "nvjet_*", "splitKreduce*",
                                                 "triton_tem_*mm*", "Cijk_*", "wvSplitK*")},
    [FAMILY_NORMALISATION] = {"normalisation", PATTERNS("*layer_norm*", "*layernorm*", "*batch_norm*", "*batchnorm*",
                                                        "bn_[fb]w*", "*group_norm*", "*groupnorm*", "*rms_norm*",
                                                        "*rmsnorm*", "*instance_norm*", "*softmax*")},
    [FAMILY_REDUCTION]     = {"reduction", PATTERNS("*reduce*", "*reduction*", "triton_red_*", "triton_per_*")},
    [FAMILY_ELEMENTWISE]   = {"elementwise", PATTERNS("*elementwise*", "*pointwise*", "multi_tensor_apply*",
                                                      "triton_poi_*", "fused_dropout*")},
    [FAMILY_OTHER]         = {"other", PATTERNS("*")},
};

/* Inductor names a kernel for every operator that it fused, also for a collective whose result it only reads. */
static const char *const NEVER_COMMUNICATION[] = {"triton_*_fused*", NULL};

const char *const KEPT_NAMESPACES[] = {"deep_ep::", NULL};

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

const char *const KERNEL_LAUNCH_CALLS[] = {"cu*Launch*Kernel*", "hip*Launch*Kernel*", "urEnqueueKernelLaunch*", NULL};
const char *const SYNC_CALLS[] = {"*Synchronize*", "urQueueFinish", "urEventWait", NULL};
const char *const QUERY_CALLS[] = {"*EventQuery*", "*StreamQuery*", NULL};
const char *const COPY_CALLS[] = {"cuMemcpy*", "cudaMemcpy*", "hipMemcpy*", NULL};
const char *const ASYNC_CALLS[] = {"*Async*", NULL};
const char *const ALLOCATION_CALLS[] = {
    "cudaMalloc*", "cudaFree*", "cudaHostAlloc*", "cudaHost*Register*", "cuMemAlloc*", "cuMemFree*", "cuMemHostAlloc*",
    "hipMalloc*", "hipFree*", "hipExtMalloc*", "hipHostMalloc*", "hipHostAlloc*", "hipHostFree*", "hipHost*Register*",
    "cuMemHost*Register*", "*MemCreate", "*MemRelease", "*MemMap", "*MemUnmap", "*MemSetAccess",
    "*MemAddressReserve", "*MemAddressFree", "urUSM*Alloc", "urUSMFree", NULL,
};
const char *const GRAPH_BEGIN_CALLS[] = {"*StreamBeginCapture*", NULL};
const char *const GRAPH_END_CALLS[] = {"*StreamEndCapture*", NULL};

const struct gpu_maker GPU_MAKERS[] = {
    {PATTERNS("hip*"), PATTERNS("AMD*", "*Radeon*", "*Instinct*"),
     "ROCm Compute Profiler is the next tool: profile that kernel with rocprof-compute.",
     "Radeon GPU Profiler is the next tool."},
    {PATTERNS("ur*", "ze*"), PATTERNS("Intel*"),
     "VTune Profiler is the next tool: profile that kernel with its gpu-hotspots analysis.",
     "Intel's Graphics Performance Analyzers are the next tool."},
    {PATTERNS("cu*"), PATTERNS("NVIDIA*", "Tesla*", "*GeForce*", "Quadro*"),
     "Nsight Compute is the next tool: profile that kernel with ncu.", "Nsight Graphics is the next tool."},
    {NULL, NULL, "Profile that kernel with the kernel profiler of the device's maker.",
     "The frame profiler of the device's maker is the next tool."},
};

const char *const LINUX_ONLY_FLAGS[] = {
    "*osrt*", "*--trace=mpi*", "*--trace-fork-before-exec*", "*backtrace=*", NULL,
};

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
    enum kernel_family family = patterns_match(NEVER_COMMUNICATION, name) ? FAMILY_COMMUNICATION + 1 : 0;
    while (family < FAMILY_OTHER && !patterns_match(BUILT_IN_FAMILIES[family].patterns, name)) family++;
    return family;
}
