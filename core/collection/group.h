/* Captures that belong together, as the ranks of a job or the runs of a series, and what was found on them. A
 * group owns all of it, and needs no capture to stay whole. */
#pragma once

#include "core/collection/shelf.h"
#include "core/diagnose/compare/trend.h"

/* Zeroed: empty. */
struct group {
    char *name; /* its folder, or what its files' paths have in common */
    struct members members;
    struct members fellows; /* in a series of jobs, the files that are not their job's lead */
    bool is_unordered;      /* only modification times put the series in order */
    struct omissions omissions;
    struct world world; /* of a job; a peer's source is its member */
    struct trend trend; /* of a series */
    struct findings findings, notices;
    struct pool strings; /* that those point to */
};

/* A study of a few members, for as long as they are being looked into. */
struct bench {
    struct shelf *shelf;
    const struct query *query;
    struct study study;
    struct loan loan;
};

/* Sets the members side by side. */
void group_make_world(struct group *group, struct job *job);
/* Both fill the findings and notices, and leave on the bench the members that tell most. */
bool group_diagnose_job(struct group *group, struct bench *bench, struct error *error);
bool group_diagnose_series(struct group *group, struct bench *bench, struct error *error);
void group_free(struct group *group);

static inline const struct member *group_member_of(const struct group *group, size_t peer) {
    return &group->members.items[group->world.peers.items[peer].source];
}
