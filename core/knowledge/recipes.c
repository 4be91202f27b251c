#include "core/knowledge/recipes.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

const struct recording_recipe RECIPES[] = {
    {"CUDA calls and GPU work", RECORD_CUDA, .nsys = "--trace=cuda", .torch = TORCH_CUDA},
    {"NVTX ranges", RECORD_NVTX, .nsys = "--trace=nvtx", .torch = TORCH_CPU},
    {"Vulkan calls", RECORD_VULKAN, .nsys = "--trace=vulkan"},
    {"OpenGL calls", RECORD_OPENGL, .nsys = "--trace=opengl"},
    {"OS calls", RECORD_OS_CALLS, .nsys = NSYS_OS_CALLS, .is_linux_only = true},
    {"MPI calls", RECORD_MPI, .nsys = NSYS_MPI, .is_linux_only = true},
    {"The GIL", RECORD_GIL, .nsys = "--trace=python-gil"},
    {"Python stacks", RECORD_PYTHON_SAMPLES, .nsys = NSYS_PYTHON_SAMPLES, .torch = TORCH_STACKS},
    {"Forked workers", RECORD_FORKS, .nsys = NSYS_FORKS, .is_linux_only = true},
    {"The stack of each CUDA call", RECORD_CUDA_BACKTRACES,
     .nsys = "--cudabacktrace=all:1000 --python-backtrace=cuda", .torch = TORCH_STACKS,
     .is_linux_only = true},
    {"Native samples", RECORD_NATIVE_SAMPLES, .nsys = NSYS_NATIVE_SAMPLES},
    {"Stacks without frame pointers", RECORD_DWARF_STACKS, .nsys = "--backtrace=dwarf",
     .is_linux_only = true},
    {"A stack with every native sample", RECORD_EVERY_STACK, .nsys = "--samples-per-backtrace=1",
     .is_linux_only = true},
    {"Context switches", RECORD_SWITCHES, .nsys = "--cpuctxsw=process-tree"},
    {"The kernels in CUDA graphs", RECORD_GRAPH_KERNELS, .nsys = NSYS_GRAPH_KERNELS},
    {"The last kernels of a killed program", RECORD_LAST_KERNELS, .nsys = NSYS_LAST_KERNELS},
    {"GPU metrics", RECORD_GPU_METRICS, .nsys = "--gpu-metrics-devices=all"},
    {"GPU memory", RECORD_GPU_MEMORY, .nsys = "--cuda-memory-usage=true", .torch = "profile_memory=True"},
    {"PyTorch's operators and their shapes", RECORD_OPERATORS, .nsys = "--pytorch=autograd-shapes-nvtx",
     .torch = "record_shapes=True"},
    {"PyTorch's modules", RECORD_MODULES, .nsys = "--pytorch=functions-trace", .torch = TORCH_STACKS},
    {"Kit's zones", RECORD_KIT_ZONES, .nsys = "--trace=nvtx",
     .program =
         "--/app/profilerBackend=nvtx --/app/profileFromStart=true --/profiler/enabled=true "
         "--/profiler/gpu=true --/app/profilerMask=1 "
         "--/plugins/carb.profiler-tracy.plugin/fibersAsThreads=false "
         "--/profiler/channels/carb.events/enabled=false --/profiler/channels/carb.tasking/enabled=false"},
    {0},
};

static void append(struct nsys_words *words, const char *separator, const char *text) {
    const size_t length = strlen(words->text);
    if (snprintf(words->text + length, sizeof words->text - length, "%s%s", length ? separator : "", text) >=
        (int)(sizeof words->text - length))
        words->text[length] = '\0';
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

const char *nsys_long_flag(char letter) {
    static const char letters[] = "tsbdyofc";
    static const char *const names[] = {NSYS_TRACE, "--sample", "--backtrace",       "--duration",
                                        "--delay",  "--output", "--force-overwrite", NSYS_CAPTURE_RANGE};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : NULL;
}
