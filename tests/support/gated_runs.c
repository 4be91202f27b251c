#include "tests/support/gated_runs.h"

#include <inttypes.h>

#include "core/base/hash.h"
#include "tests/support/basics.h"
#include "tests/support/planted_job.h"

enum { FIRST_PID = 500, FEW_ONE_IN = 10 };

static int64_t part_ns(const struct gated_run *run, int rank, int step, enum slowed_part part,
                       int64_t usual_ns) {
    uint64_t seed = hash_integer(hash_integer(hash_integer(run->seed) + (uint64_t)rank) +
                                 (uint64_t)step * SLOWED_PART_COUNT + part);
    const int64_t reach_ns = usual_ns * run->jitter_percent / 100;
    const int64_t extra_ns =
        rank != run->slowed_rank ? 0
        : run->slowed == part    ? run->extra_ns
        : run->slowed == SLOWS_FEW_STEPS && part == SLOWS_COMPUTE && step % FEW_ONE_IN == 3
            ? FEW_ONE_IN * run->extra_ns
            : 0;
    return usual_ns + random_below(&seed, 2 * reach_ns + 1) - reach_ns + extra_ns;
}

static int64_t load_ns(const struct gated_run *run, int rank, int step) {
    return part_ns(run, rank, step, SLOWS_LOAD, run->runs_ahead ? MS / 5 : 2 * MS);
}

static int64_t work_ns(const struct gated_run *run, int rank, int step) {
    return load_ns(run, rank, step) + part_ns(run, rank, step, SLOWS_COMPUTE, run->runs_ahead ? MS : 8 * MS) +
           (step == run->steps / 2 ? run->checkpoint_ns : 0) + (step < run->slow_start ? run->start_ns : 0);
}

static int64_t add_step(const struct gated_run *run, int rank, int step, struct export_file *file,
                        int64_t start_ns, int64_t *gpu_ns) {
    const int64_t loaded_ns = start_ns + load_ns(run, rank, step),
                  computed_ns = start_ns + work_ns(run, rank, step);
    int64_t end_ns = computed_ns + 1000;
    for (int other = 0; run->ranks_meet && other < run->ranks; other++)
        end_ns = MAX(end_ns, start_ns + work_ns(run, other, step) + 1000);
    export_range(file, run->is_kit ? "App Update" : "step", start_ns, end_ns);
    export_range(file, "load", start_ns, loaded_ns);
    export_range(file, "compute", loaded_ns, computed_ns);
    if (run->ranks_meet) export_range(file, "all_reduce", computed_ns, end_ns);
    if (run->runs_ahead) {
        const int64_t begins_ns = MAX(*gpu_ns, loaded_ns + 5000);
        *gpu_ns = begins_ns + part_ns(run, rank, step, SLOWS_KERNEL, 10 * MS);
        export_call(file, "cudaLaunchKernel", step + 1, loaded_ns + 1000, loaded_ns + 4000);
        export_kernel(file, "gemm", step + 1, rank, begins_ns, *gpu_ns);
    }
    return end_ns + part_ns(run, run->ranks_meet ? run->slowed_rank : rank, step, SLOWS_GAP, 1000);
}

/* Returns when it ends. */
static int64_t add_rank(const struct gated_run *run, int rank, struct export_file *file) {
    const int steps = run->short_steps && rank == run->short_rank ? run->short_steps : run->steps;
    int64_t now_ns = MS, gpu_ns = 0;
    export_on_thread(file, FIRST_PID + rank, FIRST_PID + rank);
    for (int step = 0; step < steps; step++) now_ns = add_step(run, rank, step, file, now_ns, &gpu_ns);
    if (run->after_loop_ns)
        export_range(file, "evaluate", now_ns + MS / 2, now_ns + MS / 2 + run->after_loop_ns);
    if (run->hang_ns) export_range(file, "step", now_ns, now_ns + run->hang_ns);
    return MAX(now_ns, gpu_ns) + run->after_loop_ns + (run->hang_ns ? run->hang_ns : MS);
}

static const char *write_file(const struct gated_run *run, const char *name, int first_rank, int end_rank) {
    struct export_file file = export_create(scratch_path(name));
    int64_t end_ns = 0;
    for (int rank = first_rank; rank < end_rank; rank++) {
        const int64_t own_ns = add_rank(run, rank, &file);
        end_ns = MAX(end_ns, own_ns);
    }
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64 ", stopTime = startTime + %" PRId64,
               end_ns, end_ns);
    if (run->night)
        export_sql(&file,
                   "CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs, utcTime);"
                   "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (%" PRId64 ", '2023-11-14T22:13:20')",
                   JOB_EPOCH_NS + run->night * A_DAY_NS + first_rank);
    return export_finish(&file);
}

const char *gated_run_write(const struct gated_run *run, const char *name) {
    if (run->ranks < 2 || run->in_one_file) return write_file(run, name, 0, MAX(run->ranks, 1));
    const char *folder = scratch_folder(name);
    for (int rank = 0; rank < run->ranks; rank++) {
        char *file = string_printf("%s/rank%d.sqlite", name, rank);
        write_file(run, file, rank, rank + 1);
        free(file);
    }
    return folder;
}

enum status gate_status(struct program *program) {
    struct gate gate =
        program->loaded ? gate_judge(&program->options) : (struct gate){.status = STATUS_ERROR};
    const enum status status = gate.status;
    gate_free(&gate);
    program_end(program);
    return status;
}
