/* How to record each thing that a capture can hold. No other file spells a flag of nsys profile. */
#pragma once

#include <stdbool.h>

/* These are or-ed together into a set of things to record. */
enum recordable {
    RECORD_CUDA = 1 << 0,
    RECORD_NVTX = 1 << 1,
    RECORD_VULKAN = 1 << 2,
    RECORD_OPENGL = 1 << 3,
    RECORD_OS_CALLS = 1 << 4,
    RECORD_MPI = 1 << 5,
    RECORD_GIL = 1 << 6,
    RECORD_PYTHON_SAMPLES = 1 << 7,
    RECORD_FORKS = 1 << 8,
    RECORD_CUDA_BACKTRACES = 1 << 9,
    RECORD_NATIVE_SAMPLES = 1 << 10,
    RECORD_DWARF_STACKS = 1 << 11,
    RECORD_EVERY_STACK = 1 << 12,
    RECORD_SWITCHES = 1 << 13,
    RECORD_GRAPH_KERNELS = 1 << 14,
    RECORD_LAST_KERNELS = 1 << 15,
    RECORD_GPU_METRICS = 1 << 16,
    RECORD_GPU_MEMORY = 1 << 17,
    RECORD_OPERATORS = 1 << 18,
    RECORD_KIT_ZONES = 1 << 19,
    RECORD_MODULES = 1 << 20,
};

struct recording_recipe {
    const char *name;
    enum recordable thing;
    bool is_linux_only;
    const char *nsys;    /* flags of nsys profile */
    const char *torch;   /* optional: what torch.profiler.profile() takes for the same */
    const char *program; /* optional: flags that the recorded program needs */
};

/* In the order of their flags in a command. A row without a name ends them. */
extern const struct recording_recipe RECIPES[];

/* The cells of that table that constant sentences quote. */
#define NSYS_OS_CALLS "--trace=osrt"
#define NSYS_MPI "--trace=mpi"
#define NSYS_PYTHON_SAMPLES "--python-sampling=true"
#define NSYS_NATIVE_SAMPLES "--sample=process-tree"
#define NSYS_FORKS "--trace-fork-before-exec=true"
#define NSYS_GRAPH_KERNELS "--cuda-graph-trace=node"
#define NSYS_LAST_KERNELS "--cuda-flush-interval=1000"
#define TORCH_CPU "ProfilerActivity.CPU"
#define TORCH_CUDA "ProfilerActivity.CUDA"
#define TORCH_STACKS "with_stack=True"

#define NSYS_SAMPLING_RATE "--python-sampling-frequency"
#define NSYS_TRACE "--trace"
#define NSYS_NO_SAMPLES "--sample=none --cpuctxsw=none"
#define NSYS_CAPTURE_RANGE "--capture-range"
#define NSYS_FOR_MPICH "--mpi-impl=mpich"
/* The variable that tells our own hook which Python modules to trace. */
#define HOOK_MODULES "NVTOP_REPORT_TRACE_PYTHON"
#define NSYS_CUDA_COMMAND "nsys profile --trace=cuda,nvtx PROGRAM"
#define TORCH_CUDA_CALL "torch.profiler.profile(activities=[" TORCH_CPU ", " TORCH_CUDA "])"

/* There is room for every recipe at once. */
struct nsys_words {
    char text[1024];
};

/* "--trace=nvtx,osrt --python-sampling=true" */
struct nsys_words nsys_flags(unsigned things);
/* A whole command, in which `program` is a short stand-in such as "python app.py". */
struct nsys_words nsys_command(unsigned things, const char *program);

/* The long name of a flag such as -t, or NULL. */
const char *nsys_long_flag(char letter);
