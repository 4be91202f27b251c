#include "core/knowledge/peaks.h"

#include "core/base/text.h"

/* From each device's data sheet, without sparsity. A part of a GPU (MIG) matches no row. */
static const struct device_peak PEAKS[] = {
    {"*V100-SXM2-??GB", 125, 900},  {"*V100-PCIE-??GB", 112, 900},  {"Tesla T4", 65, 320},
    {"*A100-SXM4-40GB", 312, 1555}, {"*A100-PCIE-40GB", 312, 1555}, {"*A100-SXM4-80GB", 312, 2039},
    {"*A100 80GB PCIe", 312, 1935}, {"NVIDIA L4", 121, 300},        {"NVIDIA L40S", 362, 864},
    {"*H100 80GB HBM3", 989, 3350}, {"*H100 PCIe", 756, 2000},      {"NVIDIA H200", 989, 4800},
    {"*MI300X", 1307, 5300},
};

const struct device_peak *device_peak_of(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(PEAKS); i++)
        if (text_matches(name, PEAKS[i].devices)) return &PEAKS[i];
    return NULL;
}
