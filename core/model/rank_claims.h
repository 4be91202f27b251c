/* What a capture says of the ranks in it. */
#pragma once

#include "core/base/memory.h"

/* In order of trust. */
enum rank_evidence {
    RANK_RECORDED,     /* by the profiler, from MPI or torch.distributed */
    RANK_COMMUNICATOR, /* in MPI's table of communicators */
    RANK_VARIABLE,     /* torchrun's RANK */
    RANK_MPI_VARIABLE, /* in one of the variables that MPI's launchers set */
    RANK_SLURM_VARIABLE,
    RANK_THREAD_NAME,
    RANK_FILE_NAME,
    RANK_ORDER, /* nothing tells, so the ranks are counted off */
    RANK_EVIDENCE_COUNT
};

/* Far above any job, and low enough that sums of ranks cannot overflow. */
enum { HIGHEST_RANK = 1 << 24 };

struct rank_claim {
    enum rank_evidence evidence;
    uint32_t pid; /* NO_ID: of the whole file */
    uint32_t rank;
};

NAMED_ARRAY(rank_claims, struct rank_claim);
