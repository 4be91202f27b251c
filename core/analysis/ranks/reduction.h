/* What the files that reduce a process to a rank share. */
#pragma once

#include "core/analysis/gpu/gpu_activity.h"
#include "core/analysis/ranks/rank.h"
#include "core/analysis/run.h"

struct reduction {
    const struct run *run;
    const struct process *process; /* NULL where the whole capture is one rank */
    uint32_t track;                /* that its steps are on, or NO_ID */
    struct rank *rank;
    struct coverage on_cpu; /* when any of its threads was in communication */
    struct coverage on_gpu; /* and any of its streams */
};

/* Some files do not say whose the streams are. */
static inline bool reduction_has_track(const struct reduction *reduction, const struct track *track) {
    return !reduction->process || track->process == reduction->process ||
           (track->is_stream && !track->process->pid);
}

/* Far cheaper than reducing them. */
bool run_has_several_ranks(const struct run *run);

/* collectives.c. Fills the collectives, their kinds, and the steps' waits. */
void reduction_add_communication(struct reduction *reduction);
/* Whether any thread of the process communicates. */
bool process_communicates(const struct run *run, const struct process *process);

/* overhang.c. Fills the steps' queued time, and the time after the loop. */
void reduction_add_overhang(const struct reduction *reduction, const struct frames *frames);

/* step_costs.c. After that. */
void reduction_add_costs(const struct reduction *reduction);
