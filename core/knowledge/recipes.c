#include "core/knowledge/recipes.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

const struct recording_recipe RECIPES[] = {
    {RECORD_CUDA, "CUDA calls and GPU work", .nsys = "--trace=cuda", .torch = TORCH_CUDA},
    {RECORD_NVTX, "NVTX ranges", .nsys = "--trace=nvtx", .torch = TORCH_CPU},
    {RECORD_VULKAN, "Vulkan calls", .nsys = "--trace=vulkan"},
    {RECORD_OPENGL, "OpenGL calls", .nsys = "--trace=opengl"},
    {RECORD_OS_CALLS, "OS calls", .nsys = NSYS_OS_CALLS, .is_linux_only = true},
    {RECORD_MPI, "MPI calls", .nsys = NSYS_MPI, .is_linux_only = true},
    {RECORD_GIL, "The GIL", .nsys = "--trace=python-gil"},
    {RECORD_PYTHON_SAMPLES, "Python stacks", .nsys = NSYS_PYTHON_SAMPLES, .torch = TORCH_STACKS},
    {RECORD_FORKS, "Forked workers", .nsys = NSYS_FORKS, .is_linux_only = true},
    {RECORD_CUDA_BACKTRACES, "The stack of each CUDA call",
     .nsys = "--cudabacktrace=all:1000 --python-backtrace=cuda", .torch = TORCH_STACKS,
     .is_linux_only = true},
    {RECORD_NATIVE_SAMPLES, "Native samples", .nsys = NSYS_NATIVE_SAMPLES},
    {RECORD_DWARF_STACKS, "Stacks without frame pointers", .nsys = "--backtrace=dwarf",
     .is_linux_only = true},
    {RECORD_EVERY_STACK, "A stack with every native sample", .nsys = "--samples-per-backtrace=1",
     .is_linux_only = true},
    {RECORD_SWITCHES, "Context switches", .nsys = "--cpuctxsw=process-tree"},
    {RECORD_GRAPH_KERNELS, "The kernels in CUDA graphs", .nsys = NSYS_GRAPH_KERNELS},
    {RECORD_LAST_KERNELS, "The last kernels of a killed program", .nsys = NSYS_LAST_KERNELS},
    {RECORD_GPU_METRICS, "GPU metrics", .nsys = "--gpu-metrics-devices=all"},
    {RECORD_GPU_MEMORY, "GPU memory", .nsys = "--cuda-memory-usage=true", .torch = "profile_memory=True"},
    {RECORD_OPERATORS, "PyTorch's operators and their shapes", .nsys = "--pytorch=autograd-shapes-nvtx",
     .torch = "record_shapes=True"},
    {RECORD_KIT_ZONES, "Kit's zones", .nsys = "--trace=nvtx",
     .program = "--/app/profilerBackend=nvtx --/app/profileFromStart=true --/profiler/enabled=true"},
    {0},
};

static void append(struct nsys_words *words, const char *separator, const char *text) {
    const size_t length = strlen(words->text);
    snprintf(words->text + length, sizeof words->text - length, "%s%s", length ? separator : "", text);
}

/* nsys heeds only one --trace, so all that is traced goes in one list. */
struct nsys_words nsys_flags(unsigned things) {
    static const char trace[] = "--trace=";
    struct nsys_words traced = {""}, others = {""};
    for (const struct recording_recipe *recipe = RECIPES; recipe->name; recipe++) {
        if (!(things & recipe->thing)) continue;
        if (!text_starts_with(recipe->nsys, trace))
            append(&others, " ", recipe->nsys);
        else if (!strstr(traced.text, recipe->nsys + strlen(trace)))
            append(&traced, ",", recipe->nsys + (*traced.text ? strlen(trace) : 0));
    }
    if (*others.text) append(&traced, " ", others.text);
    return traced;
}

struct nsys_words nsys_command(unsigned things, const char *program) {
    struct nsys_words command = {"nsys profile"};
    append(&command, " ", nsys_flags(things).text);
    append(&command, " ", program);
    for (const struct recording_recipe *recipe = RECIPES; recipe->name; recipe++)
        if ((things & recipe->thing) && recipe->program) append(&command, " ", recipe->program);
    return command;
}
