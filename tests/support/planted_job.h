/* Writes the exports of a distributed job whose fault is known. Each step is load, compute and all_reduce. */
#pragma once

#include "tests/support/export_file.h"

enum job_fault { NO_FAULT, SLOW_RANK, SLOW_NODE, TAKING_TURNS, TWO_LATE };
/* Where a file says which rank it is. Its name says so only under IN_NAME and IN_BARE_NAME. */
enum job_numbering { IN_TABLE, IN_VARIABLE, IN_NAME, IN_BARE_NAME, NOWHERE };

#define JOB_LOAD_NS (2 * MS)
#define JOB_COMPUTE_NS (8 * MS)
#define JOB_EPOCH_NS INT64_C(1700000000000000000)
#define A_DAY_NS (86400000 * MS)

struct planted_job {
    int ranks, steps;
    int ranks_a_host; /* 0: one host has all */
    enum job_numbering numbering;
    enum job_fault fault;
    int cause;                /* the rank, or under SLOW_NODE the host */
    int first_step, end_step; /* of the fault, from 0; an end of 0 is the job's */
    int64_t late_ns;          /* in compute */
    int64_t extra_load_ns;    /* on all ranks */
    int64_t checkpoint_ns;    /* on rank 0, before every fifth step's load */
    int64_t transfer_ns;      /* the shortest all_reduce */
    int64_t skew_ns;          /* by which the last host's clock is ahead */
    int64_t later_ns;         /* than JOB_EPOCH_NS, when it starts */
    int64_t jitter_ns;        /* the most that is added to each compute */
    int parts;                /* ranges within each compute */
    bool never_meets;         /* it has no all_reduce, and no rank waits */
    uint64_t seed;
};

/* Steps of 11 ms, with no fault. */
#define PLAIN_JOB .ranks = 4, .steps = 30, .transfer_ns = MS

void planted_rank_write(const struct planted_job *job, int rank, const char *path);
/* All its ranks, alone in a scratch folder of this name. Returns its path. */
const char *planted_job_write(const struct planted_job *job, const char *folder);
/* The same for a run a day, of one process, whose loads take so much longer. The files' names run against
 * their times. */
const char *planted_series_write(const int64_t *extra_load_ns, size_t count, const char *folder);
#define SERIES_OF(...)                                                                                       \
    planted_series_write((const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})), "nights")
