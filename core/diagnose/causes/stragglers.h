/* Which ranks of a job keep the others waiting, and where their time goes. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/analysis/run.h"

/* Builds the job, judges its balance, and chooses the ranks to show. */
void job_diagnose(struct job *job, struct task *task);

/* A peer in a step of the job. */
struct peer_step {
    size_t peer, step;
};

/* Where the time of these went, against the other ranks' in the same steps. */
struct lag_place job_find_place(const struct job *job, const struct peer_step *late, size_t count);

RUN_RESULT(struct job, job, JOB) /* of those, if there are several */
