#include "core/model/gpu.h"

#include <stdio.h>
#include <strings.h>

#include "core/settings/knowledge.h"

bool gpu_is_communication(const char *kernel_name) {
    return known_name_find(COMMUNICATION_KERNELS, kernel_name) != NULL;
}

const char *work_kind_name(enum work_kind kind, const char *name) {
    static const char *const names[] = {
        [WORK_KERNEL] = "kernel", [WORK_GRAPH] = "graph", [WORK_COPY] = "copy", [WORK_MEMSET] = "memset"};
    return gpu_is_communication(name) ? "communication" : names[kind];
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

    free(gpu->operations.items);
    free(gpu->work.operation);
    free(gpu->work.bytes);
    free(gpu->calls.items);
    *gpu = (struct gpu){0};
}
