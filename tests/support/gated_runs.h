/* Writes seeded runs, jobs and series for the gate, in which one part of a step can be made slower. */
#pragma once

#include "core/command/gate.h"
#include "tests/support/program.h"

enum slowed_part {
    SLOWS_NOTHING,
    SLOWS_LOAD,
    SLOWS_COMPUTE,
    SLOWS_GAP,
    SLOWS_KERNEL,
    SLOWS_FEW_STEPS,
    SLOWED_PART_COUNT
};

/* A step takes 10 ms: on the host, or under `runs_ahead` on the GPU. */
struct gated_run {
    uint64_t seed;      /* of the jitter */
    int steps, ranks;   /* 0 ranks: one */
    int jitter_percent; /* the most that a part moves either way */
    bool is_kit, runs_ahead, ranks_meet, in_one_file;
    int64_t checkpoint_ns; /* in the middle step */
    int slow_start;        /* so many first steps take `start_ns` longer */
    int64_t start_ns;
    int64_t after_loop_ns; /* a range that follows the last step */
    int64_t hang_ns;       /* a further step that never ends */
    enum slowed_part slowed;
    int slowed_rank;
    int64_t extra_ns;            /* in each step, or under SLOWS_FEW_STEPS ten times that in every tenth */
    int short_rank, short_steps; /* a rank that stops early, if that is not 0 steps */
    int night;                   /* when it was recorded; 0 if the file does not say */
};

/* Returns the path of a file, or of a folder with a file for each rank, in the scratch folder. */
const char *gated_run_write(const struct gated_run *run, const char *name);
/* The exit status. Ends the program. */
enum status gate_status(struct program *program);
