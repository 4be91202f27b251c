/* The capture keeps the output itself. As an analysis, reading it shows progress and can be given up. */
#include "core/analysis/run.h"

static void *read_output(const struct run *run, struct task *task) {
    return memory_copy(capture_output(&run->trace->capture, task), 1, sizeof(struct output));
}

const struct analysis output_analysis = {.stage = "Reading the output", .make = read_output};
