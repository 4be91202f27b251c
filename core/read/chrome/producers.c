#include "core/read/chrome/producers.h"

#include "core/knowledge/recipes.h"

#define CHROME_FORMAT(title_, profiler_)                                                                     \
    .key = "chrome-trace", .title = (title_), .file = "Chrome trace", .profiler = (profiler_),               \
    .exporter = (profiler_)
#define CALLS_AND_THREADS (HAS_EVENTS | HAS_MAIN_THREAD | HAS_STACKS)

const struct format PRODUCER_FORMATS[PRODUCER_COUNT] = {
    [BY_UNKNOWN] = {CHROME_FORMAT("Chrome trace", "an unknown tracer"), .contents = CALLS_AND_THREADS,
                    .why_empty =
                        "The trace has no ranges, so no frames or zones. Record complete (X) or begin "
                        "and end (B, E) events.",
                    .stacks = {"Its events name no Python function in a form that is known here. viztracer "
                               "records every call:",
                               "viztracer app.py"},
                    .gpu = {"Of Chrome traces, only PyTorch's tie kernels to what launched them:",
                            TORCH_CUDA_CALL}},
    [BY_KIT] = {CHROME_FORMAT("Kit trace", "Kit's CPU profiler"), .contents = CALLS_AND_THREADS,
                .why_empty = "The trace has no zones. Start Kit with --/app/profileFromStart=1.",
                .stacks = {"Kit records Python calls, at a high cost, when it is started with:",
                           "CARB_PROFILING_PYTHON=1"},
                .gpu = {"Kit's CPU profiler records no GPU work.", NULL}},
    [BY_JAX] = {CHROME_FORMAT("JAX trace", "JAX's profiler"), .contents = CALLS_AND_THREADS,
                .why_empty = "The trace has no ranges. Wrap each step in jax.profiler.StepTraceAnnotation.",
                .stacks = {"JAX records Python calls unless its tracer is turned off:",
                           "options.python_tracer_level = 1"},
                .gpu = {"What JAX ran on a device is among the zones, on a thread for each stream.", NULL}},
    [BY_VIZTRACER] = {CHROME_FORMAT("viztracer trace", "viztracer"), .contents = CALLS_AND_THREADS,
                      .why_empty = "The trace has no calls. Check viztracer's filters.",
                      .stacks = {"Its filters left no Python call. Record without them:", "viztracer app.py"},
                      .gpu = {"viztracer's own events are all the CPU's. PyTorch's profiler records kernels:",
                              TORCH_CUDA_CALL}},
    [BY_ONNX] = {CHROME_FORMAT("ONNX Runtime trace", "ONNX Runtime's profiler"),
                 .contents = CALLS_AND_THREADS | HAS_GPU_WORK,
                 .why_empty = "The trace has no nodes. Run the session before end_profiling().",
                 .stacks = {"ONNX Runtime's profiler records no Python calls.", NULL},
                 .gpu = {"ONNX Runtime records kernels only if it was built with:",
                         "--enable_cuda_profiling"}},
    [BY_PYTORCH] = {CHROME_FORMAT("PyTorch trace", "PyTorch's profiler"),
                    .contents = CALLS_AND_THREADS | HAS_GPU_WORK,
                    .function_advice = "Record with " TORCH_STACKS " to see the function.",
                    .why_empty = "The trace has no operators, so no steps or zones. Add " TORCH_CPU " to "
                                 "the profiler's activities.",
                    .stacks = {"PyTorch's profiler records Python calls when it is asked to:",
                               "torch.profiler.profile(" TORCH_STACKS ")"},
                    .gpu = {"PyTorch's profiler records them when the program uses a GPU, with:",
                            TORCH_CUDA_CALL}},
};
