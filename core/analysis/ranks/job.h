/* The ranks of one job side by side: their numbers, their common clock and steps, and who kept whom waiting.
 * A meeting is a collective that all ranks take part in. The rank that waits least between two meetings came
 * last, which needs no clock. */
#pragma once

#include "core/analysis/ranks/rank.h"

/* What can be wrong with a capture as a whole. */
enum flaw { FLAW_STALE, FLAW_LEFT_OPEN, FLAW_DAMAGED, FLAW_LOST_KERNELS, FLAW_COUNT };

/* The ranks of a job keep step. One with less than this share of the others' steps stopped early. */
static const double SHORTEST_RANK = 0.9;

/* A rank in its place. Whoever makes a job sets the first group of members, and keeps what they point to.
 */
struct peer {
    const struct rank *rank;
    const char *file;
    const char *host;           /* NULL if not recorded */
    size_t source;              /* which of the captures it is in */
    int64_t started_ns;         /* that capture's start since 1970; 0 if not recorded */
    uint32_t world_size;        /* 0 if not recorded */
    unsigned flaws;             /* that capture's: a bit for each enum flaw */
    int64_t work_ns, around_ns; /* its working time and the rest, if it has no steps */
    int64_t capped_ns;          /* for which a step sleeps to keep to a set rate */

    struct step total; /* of all its own steps */
    uint32_t number;
    bool is_apart;      /* its collectives match none of the others', so it is in no figure of the job */
    int64_t skew_ns;    /* by which its clock was found to be ahead */
    int64_t offset_ns;  /* from its own times to the common clock */
    int64_t step_shift; /* from a step of the job to its own */
    float
        *late_ns; /* by step of the job: how long a usual rank waited for it; NULL where nothing is judged */
    size_t late_steps, last_steps;
    int64_t late_total_ns; /* in its late steps */
};

enum matching {
    MATCHED,
    MATCHED_BY_STEP, /* there are few collectives or none, but the ranks exchange messages in every step */
    UNMATCHED,       /* the collectives' ends do not agree */
    NOTHING_TO_MATCH,
};

enum balance {
    BALANCE_UNKNOWN,
    BALANCED,
    SLOW_RANKS,
    SLOW_HOST,
    MOVING_STRAGGLER,
    TOO_FEW_STEPS /* to tell which of several late ranks is to blame */
};

/* What a rank did, while it was late, that the others did not. Zeroed: nothing accounts for it. */
struct lag_place {
    const struct step_cost *cost;   /* a zone, or the GPU */
    const struct step_cost *kernel; /* on that GPU, or NULL */
    int64_t ns, usual_ns;           /* in a late step */
};

/* A rank that is late for a reason of its own. */
struct also_late {
    size_t peer;
    struct lag_place place;
};

enum { MOST_ALSO_LATE = 3 };

struct job {
    ARRAY(struct peer) peers; /* by number */
    enum rank_evidence evidence;
    size_t host_count;
    size_t reference;              /* the peer whose steps the job's are */
    size_t first_step, step_count; /* those of its steps that all have */
    int64_t step_ns;               /* their mean */
    enum matching matching;
    size_t meeting_count, collective_count; /* matched on all ranks, and all the reference's */
    const char *meeting_name;               /* the communication in which most time goes, or NULL */

    int64_t late_above_ns; /* less is noise */
    float *lost_ns;        /* by step: to the last rank */
    size_t lost_steps;     /* in which that was late, and the time lost in them */
    int64_t lost_total_ns;
    /* A step's communication that even the last rank spends, with no work beside it; and the part of that
     * inside matched collectives, which cannot be waiting. */
    int64_t least_wait_ns, transfer_ns;
    enum balance balance;
    ARRAY(size_t) stragglers; /* peers, the worst first; under MOVING_STRAGGLER, all that were ever late */
    struct lag_place place;
    struct also_late also_late[MOST_ALSO_LATE]; /* these are not among the stragglers */
    size_t also_late_count;
    size_t lead;  /* the peer that tells most: the worst straggler, or else the one that waits least */
    size_t usual; /* one to set it against */
};

/* Takes `peers`, which it reorders, and measures how late each is. O(ranks × (collectives + steps)). */
void job_build(struct job *job, struct task *task);
void job_free(struct job *job);

/* A step of the job among the peer's own, and as the frame of its capture. */
static inline size_t peer_step(const struct job *job, const struct peer *peer, size_t step) {
    return (size_t)((int64_t)(job->first_step + step) + peer->step_shift);
}

static inline size_t peer_frame(const struct job *job, const struct peer *peer, size_t step) {
    return peer->rank->first_frame + peer_step(job, peer, step);
}

/* What the reference's program calls the step, as frames_number() would say. */
static inline size_t job_step_number(const struct job *job, size_t step) {
    const struct peer *peer = &job->peers.items[job->reference];
    const size_t own = peer_step(job, peer, step);
    return peer_frame(job, peer, step) + 1 +
           (own < peer->rank->steps.count ? (size_t)peer->rank->steps.items[own].renumbered : 0);
}

static inline bool job_has_steps(const struct job *job) {
    return job->peers.items[job->reference].rank->has_steps;
}

static inline bool job_is_matched(const struct job *job) {
    return job->step_ns > 0 && (job->matching == MATCHED || job->matching == MATCHED_BY_STEP);
}

static inline bool job_is_judged(const struct job *job) {
    return job->balance != BALANCE_UNKNOWN;
}

static inline bool peer_is_late(const struct job *job, const struct peer *peer, size_t step) {
    return peer->late_ns && peer->late_ns[step] > (float)job->late_above_ns;
}

/* The first with this number; the lead if none has it. */
size_t job_find_peer(const struct job *job, uint32_t number);
/* As recorded, or else by the highest rank. */
uint32_t job_size(const struct job *job);
/* Whether one's steps take clearly longer than another's, which they can only where nothing keeps them in
 * step. */
bool job_find_laggard(const struct job *job, const struct peer **slowest, const struct peer **fastest);
/* The peer that stops soonest, if it stops well before most of them do; else NULL. Sets the usual count of
 * steps. */
const struct peer *job_find_stopped(const struct job *job, size_t *usual_steps);
/* The number that follows "rank" or "worker" in a path, or NO_ID. */
uint32_t rank_in_name(const char *path);

/* The steps of job_build(), each in a file of its own. */

/* Which collective of each peer belongs to each meeting. */
struct meetings {
    uint32_t *places; /* by meeting, then by peer */
    size_t count;
};

/* Numbers the peers by the best evidence, and sorts them by it. */
void job_number(struct job *job);
/* Sets the matching, the clocks and the steps. The caller frees the places. */
struct meetings job_meet(struct job *job, struct task *task);
void job_measure_lateness(struct job *job, const struct meetings *meetings);
/* Replaces that by how much less than a usual rank each waited in a whole step. */
void job_measure_waits(struct job *job);
