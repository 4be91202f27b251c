/* What a finding rests on, as figures and places. A rule fills the members that it has, and the words of its
 * code read them. They point into the run's analyses, and last as long as those do. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/diagnose/causes/cost.h"
#include "core/diagnose/causes/patterns.h"
#include "core/diagnose/compare/trend.h"

/* What wastes the GPU's time. */
enum waste {
    WASTE_NONE,
    WASTE_INPUT,
    WASTE_DEFAULT_STREAM,
    WASTE_SYNCS,
    WASTE_PAGEABLE_COPIES,
    WASTE_SYNCHRONOUS_COPIES,
    WASTE_OTHER_COPIES,
    WASTE_MIGRATIONS,
    WASTE_COMMUNICATION,
    WASTE_ALLOCATIONS,
    WASTE_DISPATCH,
    WASTE_RANKS, /* the thread waits for other ranks */
    WASTE_HOST,  /* it does other work */
    WASTE_COUNT
};

/* What the file shows to be wrong with a kernel. Of several, the first counts. */
enum kernel_fault {
    FAULT_NONE,
    FAULT_LAYOUT,
    FAULT_UNFUSED_ATTENTION,
    FAULT_FULL_PRECISION,
    FAULT_SMALL_GRID,
    FAULT_LOW_OCCUPANCY,
    FAULT_COUNT
};

/* The steps in which a job waited for its late ranks. */
struct delay {
    size_t count, first, last; /* steps of the job */
    size_t worst;              /* for the rank that is named */
    struct rhythm rhythm;
    int64_t each_ns;
    struct lag_place place;
    bool is_alone; /* that rank is late for a reason of its own, beside the job's stragglers */
};

struct grounds {
    const struct pattern *pattern; /* when it happens; NULL if all the time */
    const struct cause *cause;     /* the place and the chain behind it, or NULL; it may be `found` */
    struct cause found;            /* owned */
    const struct run *kept_run;    /* of a late rank's cause, which may be in the run's kept steps */
    enum waste waste;
    enum kernel_fault fault;
    const struct gpu_operation *kernel; /* the heaviest with that fault; of a verdict, that bounds the GPU */
    const struct memory_use *memory;
    struct cost cost; /* of the finding's change */
    struct delay delay;
    const struct trend_point *point; /* of a series, with its runs in `indices` */
    int64_t ns, usual_ns;            /* what something takes, and what that is set against */
    int64_t copies_ns;               /* before the first kernel and after the last */
    double share;
    double in_flight[2]; /* as slow requests begin, and as usual ones do */
    size_t count;
    size_t indices[2]; /* of frames, ranks, devices or runs: the one that is named, and another */
    uint32_t zone;
    uint32_t call; /* in gpu.calls */
    struct span span;
    const struct hot_function *imports; /* of a run without a loop */
    const char *library;                /* without symbols, in place of a function */
    const struct known_name *known;     /* the row of the zone's remedy */
    bool is_profilers;                  /* the cost is the profiler's own */
};
