/* One of many captures, reduced as it loads. A member owns all that it points to. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/analysis/zones/zone_budgets.h"
#include "core/diagnose/compare/working_time.h"

struct reduced_run {
    char *file;
    char *host;         /* NULL if not recorded */
    int64_t started_ns; /* since 1970; 0 if not recorded */
    int64_t duration_ns, modified_ns;
    struct working_time time; /* if it has no steps */
    int64_t capped_ns;        /* as in a peer */
    unsigned flaws;           /* a bit for each enum flaw */
    uint32_t world_size;      /* 0 if not recorded */
    size_t folder;            /* the argument that it came from */
    bool has_events;
    struct ranks ranks;           /* never empty */
    struct budget_checks budgets; /* filled by whoever has budgets to check */
};

NAMED_ARRAY(reduced_runs, struct reduced_run);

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
struct reduced_run reduced_run_of(const struct run *run);
void reduced_run_free(struct reduced_run *member);
/* Adds its ranks to a job's peers, which borrow from it. */
void reduced_run_add_peers(const struct reduced_run *member, size_t source, struct job *job);
/* A hash that is the same for members that are one. */
uint64_t reduced_run_recording(const struct reduced_run *member);
/* Two files, or a capture and its summary, of one recording. */
bool reduced_runs_are_one(const struct reduced_run *a, const struct reduced_run *b);

/* Which members are the ranks of one job, by member, for the caller to free: those recorded at one time, and
 * any whose clock seems to be off. NULL if most are not, so that they are a series. */
bool *reduced_runs_find_job(const struct reduced_runs *members);
