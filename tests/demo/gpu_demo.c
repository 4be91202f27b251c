/* Writes a made-up training run with GPU work, for the picture of the GPU pane: the project's recordings were
 * all made without a GPU. usage: gpu_demo FILE */
#include <stdio.h>

#include "tests/support/basics.h"
#include "tests/support/export_file.h"

#define US INT64_C(1000)

struct task_progress {
    struct export_file file;
    uint64_t seed;
    int64_t cpu_ns, gpu_ns, correlation;
};

static void launch(struct task_progress *task, const char *kernel, int64_t length_ns) {
    export_call(&task->file, "cudaLaunchKernel_v7000", ++task->correlation, task->cpu_ns + 30 * US,
                task->cpu_ns + 42 * US);
    task->cpu_ns += 150 * US;
    const int64_t start_ns = MAX(task->gpu_ns, task->cpu_ns - 100 * US) + 2 * US;
    task->gpu_ns = start_ns + length_ns + random_below(&task->seed, length_ns / 8);
    export_kernel(&task->file, kernel, task->correlation, 0, start_ns, task->gpu_ns);
}

static void layers(struct task_progress *task, const char *zone, const char *attention, const char *product) {
    const int64_t start_ns = task->cpu_ns;
    for (int layer = 0; layer < 12; layer++) {
        launch(task, "layer_norm_kernel", 60 * US);
        launch(task, attention, 520 * US);
        launch(task, product, 410 * US);
        launch(task, "vectorized_elementwise_kernel", 45 * US);
    }
    export_range(&task->file, zone, start_ns, task->cpu_ns);
}

static void train_step(struct task_progress *task) {
    const int64_t start_ns = task->cpu_ns;
    task->cpu_ns += 14 * MS + random_below(&task->seed, 4 * MS);
    export_range(&task->file, "load batch", start_ns + US, task->cpu_ns);
    layers(task, "forward", "flash_fwd_kernel", "gemm_128x128_tn");
    layers(task, "backward", "flash_bwd_kernel", "gemm_128x64_nt");
    const int64_t optimizer_ns = task->cpu_ns;
    launch(task, "ncclDevKernel_AllReduce", 2200 * US);
    launch(task, "multi_tensor_adam_kernel", 1500 * US);
    export_call(&task->file, "cudaStreamSynchronize_v3020", ++task->correlation, task->cpu_ns,
                task->gpu_ns + 10 * US);
    task->cpu_ns = task->gpu_ns + 200 * US;
    export_range(&task->file, "optimizer", optimizer_ns, task->cpu_ns - 20 * US);
    export_range(&task->file, "train_step", start_ns, task->cpu_ns - 10 * US);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    struct task_progress task = {.file = export_create(argv[1]), .cpu_ns = 900 * MS};
    for (int step = 0; step < 12; step++) train_step(&task);
    export_sql(&task.file, "UPDATE ANALYSIS_DETAILS SET duration = %lld",
               (long long)(task.cpu_ns + 100 * MS));
    export_finish(&task.file);
    return 0;
}
