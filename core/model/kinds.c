#include "core/model/kinds.h"

#include "core/base/limits.h"

const struct kind KINDS[LANE_KIND_COUNT] = {
    [LANE_UNFINISHED] = {"unfinished", 10, KIND_ZONE | KIND_ANNOTATION | KIND_OPEN_ENDED,
                         .most_lanes = LIMIT_UNFINISHED_LANES},
    [LANE_NESTED] = {"push/pop", 20, .flags = KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED | KIND_NESTS,
                     .waits = COLLECTIVE_RANGES},
    [LANE_CROSSING] = {"crossing", 21, .flags = KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED},
    [LANE_FREE] = {"start/end", 30, .flags = KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED},
    [LANE_GIL] = {"GIL", 40, .flags = KIND_ZONE | KIND_MEASURED, .waits = GIL_WAITS},
    [LANE_MARKS] = {"marks", 50, .flags = KIND_ZONE | KIND_INSTANT},
    [LANE_PYTHON] = {"python", 60, .flags = KIND_SAMPLED},
    [LANE_TRACED] = {"Python call", 75, KIND_NESTS, .waits = PYTHON_WAITS},
    [LANE_CALLS] = {"CUDA", 70, KIND_API_CALL, .api = "cuda"},
    [LANE_OFF_CPU] = {"off CPU", 90, .flags = KIND_UNDRAWN},
    [LANE_GPU] = {"GPU", 80, .flags = KIND_GPU_WORK},
    [LANE_MPI] = {"MPI", 71, KIND_API_CALL, .api = "mpi", .waits = MPI_WAITS},
    [LANE_VULKAN] = {"Vulkan", 72, KIND_API_CALL, .api = "vulkan", .waits = VULKAN_WAITS},
    [LANE_OPENGL] = {"OpenGL", 73, KIND_API_CALL, .api = "opengl", .waits = OPENGL_WAITS},
    [LANE_OS] = {"OS", 74, KIND_API_CALL, .api = "os", .waits = OS_WAITS},
    [LANE_FRAMES] = {"marked frame", 5, .flags = 0},
    [LANE_LOCK_WAITS] = {"lock", 76, KIND_API_CALL, .api = "lock", .waits = LOCK_WAITS},
    [LANE_LOCK_HOLDS] = {"lock held", 77, .flags = 0},
};
