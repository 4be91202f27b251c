/* Which ranks of a job keep the others waiting, and where their time goes. */
#pragma once

#include "core/analysis/ranks/world.h"
#include "core/analysis/run.h"

/* Builds the world, judges its balance, and chooses the ranks to show. */
void world_diagnose(struct world *world, struct job *job);

/* A peer in a step of the job. */
struct peer_step {
    size_t peer, step;
};

/* Where the time of these went, against the other ranks' in the same steps. */
struct lag_place world_find_place(const struct world *world, const struct peer_step *late, size_t count);

RUN_RESULT(struct world, world, WORLD) /* of those, if there are several */
