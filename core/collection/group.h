/* Captures that belong together, as the ranks of a job or the runs of a series, and what was found on them. A
 * group owns all of it, and needs no capture to stay in memory. */
#pragma once

#include "core/collection/trace_cache.h"
#include "core/diagnose/compare/trend.h"

/* Zeroed: empty. */
struct group {
    char *name; /* its folder, or what its files' paths have in common */
    struct reduced_runs members;
    struct reduced_runs fellows; /* in a series of jobs, the files that are not their job's lead */
    bool is_unordered;           /* only modification times put the series in order */
    struct omissions omissions;
    struct job job;     /* of a job; a peer's source is its member */
    struct trend trend; /* of a series */
    struct findings findings, notices;
    struct pool strings; /* that those point to */
};

/* A study of a few members, for as long as they are being looked into. */
struct member_study {
    struct trace_cache *trace_cache;
    const struct query *query;
    struct study study;
    struct held_traces held_traces;
};

/* Sets the members side by side. */
void group_make_job(struct group *group, struct task *task);
/* Both fill the findings and notices, and leave the members that matter most open in `member_study`. */
bool group_diagnose_job(struct group *group, struct member_study *member_study, struct error *error);
bool group_diagnose_series(struct group *group, struct member_study *member_study, struct error *error);
void group_free(struct group *group);

static inline const struct reduced_run *group_member_of(const struct group *group, size_t peer) {
    return &group->members.items[group->job.peers.items[peer].source];
}
