/* Writes a made-up training run with GPU work, for the picture of the GPU pane: the project's recordings were
 * all made without a GPU. usage: gpu_demo FILE */
#include <stdio.h>

#include "tests/support/basics.h"
#include "tests/support/export_file.h"

#define US INT64_C(1000)

struct job_state {
    struct export_file file;
    uint64_t seed;
    int64_t cpu_ns, gpu_ns, correlation;
};

static void launch(struct job_state *job, const char *kernel, int64_t length_ns) {
    export_call(&job->file, "cudaLaunchKernel_v7000", ++job->correlation, job->cpu_ns + 30 * US,
                job->cpu_ns + 42 * US);
    job->cpu_ns += 150 * US;
    const int64_t start_ns = MAX(job->gpu_ns, job->cpu_ns - 100 * US) + 2 * US;
    job->gpu_ns = start_ns + length_ns + random_below(&job->seed, length_ns / 8);
    export_kernel(&job->file, kernel, job->correlation, 0, start_ns, job->gpu_ns);
}

static void layers(struct job_state *job, const char *zone, const char *attention, const char *product) {
    const int64_t start_ns = job->cpu_ns;
    for (int layer = 0; layer < 12; layer++) {
        launch(job, "layer_norm_kernel", 60 * US);
        launch(job, attention, 520 * US);
        launch(job, product, 410 * US);
        launch(job, "vectorized_elementwise_kernel", 45 * US);
    }
    export_range(&job->file, zone, start_ns, job->cpu_ns);
}

static void train_step(struct job_state *job) {
    const int64_t start_ns = job->cpu_ns;
    job->cpu_ns += 14 * MS + random_below(&job->seed, 4 * MS);
    export_range(&job->file, "load batch", start_ns + US, job->cpu_ns);
    layers(job, "forward", "flash_fwd_kernel", "gemm_128x128_tn");
    layers(job, "backward", "flash_bwd_kernel", "gemm_128x64_nt");
    const int64_t optimizer_ns = job->cpu_ns;
    launch(job, "ncclDevKernel_AllReduce", 2200 * US);
    launch(job, "multi_tensor_adam_kernel", 1500 * US);
    export_call(&job->file, "cudaStreamSynchronize_v3020", ++job->correlation, job->cpu_ns,
                job->gpu_ns + 10 * US);
    job->cpu_ns = job->gpu_ns + 200 * US;
    export_range(&job->file, "optimizer", optimizer_ns, job->cpu_ns - 20 * US);
    export_range(&job->file, "train_step", start_ns, job->cpu_ns - 10 * US);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    struct job_state job = {.file = export_create(argv[1]), .cpu_ns = 900 * MS};
    for (int step = 0; step < 12; step++) train_step(&job);
    export_sql(&job.file, "UPDATE ANALYSIS_DETAILS SET duration = %lld", (long long)(job.cpu_ns + 100 * MS));
    export_finish(&job.file);
    return 0;
}
