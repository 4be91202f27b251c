#include "tests/support/planted_job.h"

#include <inttypes.h>

#include "core/base/hash.h"
#include "tests/support/basics.h"

enum { FIRST_PID = 1000, TURN_STEPS = 3, CHECKPOINT_STEPS = 5 };

static int host_of(const struct planted_job *job, int rank) {
    return job->ranks_a_host ? rank / job->ranks_a_host : 0;
}

static bool is_late(const struct planted_job *job, int rank, int step) {
    if (step < job->first_step || (job->end_step && step >= job->end_step)) return false;
    switch (job->fault) {
    case NO_FAULT: break;
    case SLOW_RANK: return rank == job->cause;
    case SLOW_NODE: return host_of(job, rank) == job->cause;
    case TAKING_TURNS: return step % TURN_STEPS == 0 && rank == step / TURN_STEPS % job->ranks;
    case TWO_LATE: return rank == job->cause || rank == job->cause + 1;
    }
    return false;
}

static int64_t compute_ns(const struct planted_job *job, int rank, int step) {
    const uint64_t chance = hash_integer(hash_integer(job->seed + (uint64_t)rank) + (uint64_t)step);
    return JOB_COMPUTE_NS + (int64_t)(chance % (uint64_t)(job->jitter_ns + 1)) +
           (is_late(job, rank, step) ? job->late_ns : 0);
}

static void add_facts(const struct planted_job *job, int rank, struct export_file *file,
                      int64_t head_start_ns, int64_t end_ns) {
    const bool is_skewed = host_of(job, rank) == host_of(job, job->ranks - 1);
    export_sql(file,
               "CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);"
               "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node%d');"
               "CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs, utcTime);"
               "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (%" PRId64 ", '2023-11-14T22:13:20');"
               "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64 ", stopTime = startTime + %" PRId64,
               host_of(job, rank),
               JOB_EPOCH_NS + job->later_ns - head_start_ns + (is_skewed ? job->skew_ns : 0), end_ns, end_ns);
    if (job->numbering == IN_TABLE)
        export_sql(file,
                   "CREATE TABLE MPI_RANKS (globalTid, rank); INSERT INTO MPI_RANKS VALUES (%" PRId64 ", %d)",
                   file->thread, rank);
    if (job->numbering == IN_VARIABLE)
        export_sql(file,
                   "CREATE TABLE META_DATA_CAPTURE (name, value); INSERT INTO META_DATA_CAPTURE VALUES "
                   "('PROCESS_0:ENVIRONMENT_VARIABLE', 'SLURM_PROCID=0'), ('PROCESS_0:ENVIRONMENT_VARIABLE', "
                   "'RANK=%d')",
                   rank);
}

/* Returns when it ends. */
static int64_t add_step(const struct planted_job *job, int rank, int step, struct export_file *file,
                        int64_t start_ns) {
    const int64_t pause_ns = step % CHECKPOINT_STEPS == CHECKPOINT_STEPS - 1 ? job->checkpoint_ns : 0,
                  load_ns = JOB_LOAD_NS + job->extra_load_ns,
                  loaded_ns = start_ns + (rank ? 0 : pause_ns) + load_ns,
                  own_ns = compute_ns(job, rank, step);
    int64_t last_ns = loaded_ns + own_ns;
    for (int other = 0; !job->never_meets && other < job->ranks; other++)
        last_ns = MAX(last_ns, start_ns + (other ? 0 : pause_ns) + load_ns + compute_ns(job, other, step));
    const int64_t end_ns = last_ns + job->transfer_ns;
    if (!rank && pause_ns) export_range(file, "checkpoint", start_ns, start_ns + pause_ns);
    export_range(file, "load", loaded_ns - load_ns, loaded_ns);
    for (int part = 0; part < job->parts; part++)
        export_range(file, "layer", loaded_ns + own_ns * part / job->parts + 1,
                     loaded_ns + own_ns * (part + 1) / job->parts - 1);
    export_range(file, "compute", loaded_ns, loaded_ns + own_ns);
    if (!job->never_meets) export_range(file, "all_reduce", loaded_ns + own_ns, end_ns);
    export_range(file, "step", start_ns, end_ns);
    return end_ns;
}

void planted_rank_write(const struct planted_job *job, int rank, const char *path) {
    /* No two recordings begin at once. */
    const int64_t head_start_ns = MS + rank % 7 * 3 * MS + rank;
    struct export_file file = export_create(path);
    int64_t now_ns = head_start_ns;
    export_on_thread(&file, FIRST_PID + rank, FIRST_PID + rank);
    for (int step = 0; step < job->steps; step++) now_ns = add_step(job, rank, step, &file, now_ns);
    add_facts(job, rank, &file, head_start_ns, now_ns + MS);
    export_finish(&file);
}

const char *planted_job_write(const struct planted_job *job, const char *folder) {
    const char *path = scratch_folder(folder);
    for (int rank = 0; rank < job->ranks; rank++) {
        /* The letters run against the ranks. */
        char *name = job->numbering == IN_NAME ? string_printf("%s/rank%d.sqlite", folder, rank)
                     : job->numbering == IN_BARE_NAME
                         ? string_printf("%s/%c-4711.%d.sqlite", folder, 'z' - rank, rank)
                         : string_printf("%s/%c%c.sqlite", folder, 'z' - rank / 26, 'z' - rank % 26);
        planted_rank_write(job, rank, scratch_path(name));
        free(name);
    }
    return path;
}

const char *planted_series_write(const int64_t *extra_load_ns, size_t count, const char *folder) {
    const char *path = scratch_folder(folder);
    for (size_t night = 0; night < count; night++) {
        const struct planted_job job = {.ranks = 1,
                                        .steps = 30,
                                        .numbering = NOWHERE,
                                        .never_meets = true,
                                        .extra_load_ns = extra_load_ns[night],
                                        .later_ns = (int64_t)night * A_DAY_NS};
        char *name = string_printf("%s/%c.sqlite", folder, 'z' - (int)night);
        planted_rank_write(&job, 0, scratch_path(name));
        free(name);
    }
    return path;
}
