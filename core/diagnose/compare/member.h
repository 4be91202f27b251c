/* One of many captures, reduced as it loads. A member owns all that it points to. */
#pragma once

#include "core/analysis/ranks/world.h"
#include "core/analysis/run.h"
#include "core/analysis/zones/zone_budgets.h"

struct member {
    char *file;
    char *host;         /* NULL if not recorded */
    int64_t started_ns; /* since 1970; 0 if not recorded */
    int64_t duration_ns, modified_ns;
    int64_t work_ns;     /* what a verdict judges, if it has no steps */
    unsigned flaws;      /* a bit for each enum flaw */
    uint32_t world_size; /* 0 if not recorded */
    size_t folder;       /* the argument that it came from */
    bool has_events;
    struct ranks ranks;           /* never empty */
    struct budget_checks budgets; /* filled by whoever has budgets to check */
};

NAMED_ARRAY(members, struct member);

/* A file that was given, or found in a folder, and is not among the members. It owns its strings. */
struct omission {
    enum { OMITTED_UNREADABLE, OMITTED_OTHER_JOB, OMITTED_REPEATED, OMITTED_EXPORT } why;
    char *file;
    size_t folder;
    char *detail; /* the error, or the file that it repeats; else NULL */
};

NAMED_ARRAY(omissions, struct omission);

/* A bit for each enum flaw. */
unsigned run_flaws(const struct run *run);
struct member member_of(const struct run *run);
void member_free(struct member *member);
/* Adds its ranks to a world's peers, which borrow from it. */
void member_add_peers(const struct member *member, size_t source, struct world *world);
/* A hash that is the same for members that are one. */
uint64_t member_recording(const struct member *member);
/* Two files, or a capture and its summary, of one recording. */
bool members_are_one(const struct member *a, const struct member *b);

/* Which members are the ranks of one job, by member, for the caller to free: those recorded at one time, and
 * any whose clock seems to be off. NULL if most are not, so that they are a series. */
bool *members_find_job(const struct members *members);
