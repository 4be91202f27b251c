#include "core/model/kinds.h"

#include "core/base/limits.h"

const struct kind KINDS[LANE_KIND_COUNT] = {
    [LANE_UNFINISHED] = {"unfinished", 10, KIND_ZONE | KIND_ANNOTATION | KIND_OPEN_ENDED,
                         LIMIT_UNFINISHED_LANES},
    [LANE_NESTED] = {"push/pop", 20, KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED | KIND_NESTS, 0},
    [LANE_CROSSING] = {"crossing", 21, KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED, 0},
    [LANE_FREE] = {"start/end", 30, KIND_ZONE | KIND_ANNOTATION | KIND_MEASURED, 0},
    [LANE_GIL] = {"GIL", 40, KIND_ZONE | KIND_MEASURED, 0},
    [LANE_MARKS] = {"marks", 50, KIND_ZONE | KIND_INSTANT, 0},
    [LANE_PYTHON] = {"python", 60, KIND_SAMPLED, 0},
    [LANE_CALLS] = {"CUDA", 70, KIND_API_CALL, 0},
    [LANE_GPU] = {"GPU", 80, KIND_GPU_WORK, 0},
};
