#include "core/model/gpu.h"

#include <stdio.h>

const char *work_kind_name(enum work_kind kind, const char *name) {
    static const char *const names[] = {[WORK_KERNEL] = "kernel",
                                        [WORK_GRAPH] = "graph",
                                        [WORK_COPY] = "copy",
                                        [WORK_MEMSET] = "memset",
                                        [WORK_GRAPHICS] = "graphics"};
    return family_of(name) == FAMILY_COMMUNICATION ? "communication" : names[kind];
}

struct figure gpu_shape_text(const uint32_t shape[3]) {
    struct figure out = {""};
    if (shape[0])
        snprintf(out.text, sizeof out.text,
                 shape[2] > 1   ? "%u×%u×%u"
                 : shape[1] > 1 ? "%u×%u"
                                : "%u",
                 shape[0], shape[1], shape[2]);
    return out;
}

void launched_free(struct launched *launched) {
    free(launched->time_ns);
    free(launched->sum_ns);
    free(launched->call);
    *launched = (struct launched){0};
}

void gpu_free(struct gpu *gpu) {
    for (size_t i = 0; i < gpu->counters.count; i++) counter_free(&gpu->counters.items[i]);
    free(gpu->counters.items);
    free(gpu->operations.items);
    free(gpu->work.operation);
    free(gpu->work.bytes);
    free(gpu->calls.items);
    free(gpu->effects);
    *gpu = (struct gpu){0};
}

bool gpu_communicates(const struct gpu *gpu) {
    for (size_t i = 0; i < gpu->operations.count; i++)
        if (gpu->operations.items[i].family == FAMILY_COMMUNICATION) return true;
    return false;
}
