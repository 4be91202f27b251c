/* What we know of the names of kernels, CUDA calls and GPU metrics. It is all data, in gpu_knowledge.c. A
 * pattern is a shell glob that ignores case, and a list of them ends in NULL. */
#pragma once

#include <stdbool.h>

/* A kernel belongs to the first that claims it. */
enum kernel_family {
    FAMILY_COMMUNICATION,
    FAMILY_ATTENTION,
    FAMILY_CONVOLUTION,
    FAMILY_MATMUL,
    FAMILY_NORMALISATION,
    FAMILY_REDUCTION,
    FAMILY_ELEMENTWISE,
    FAMILY_OTHER,
    FAMILY_OF_TEAM, /* the first of a team's own */
    FAMILY_COUNT = FAMILY_OF_TEAM + 32
};

struct family_knowledge {
    const char *name;
    const char *const *patterns;
};

/* family_name() in team.h also knows the team's. */
extern const struct family_knowledge BUILT_IN_FAMILIES[FAMILY_OF_TEAM];

/* A kernel that only runs what its template arguments name. */
struct wrapper {
    const char *pattern; /* of its short name; NULL ends the list */
    const char *tag;     /* follows the wrapped name; NULL where that says it all */
};

extern const struct wrapper WRAPPERS[];
/* Template arguments that say nothing of what a wrapper runs. */
extern const char *const WRAPPER_PLUMBING[];
/* Plain text, not patterns: what is cut from either end of a wrapped name. */
extern const char *const WRAPPED_PREFIXES[], *const WRAPPED_SUFFIXES[];

/* Plain text too: the namespaces without which a kernel's short name says too little. */
extern const char *const KEPT_NAMESPACES[];

/* Calls of CUDA, HIP or oneAPI that must start a kernel; that only wait; and that ask whether work is done.
 */
extern const char *const KERNEL_LAUNCH_CALLS[], *const SYNC_CALLS[], *const QUERY_CALLS[];
/* Those that copy; that return before their work is done; and that get or free memory. */
extern const char *const COPY_CALLS[], *const ASYNC_CALLS[], *const ALLOCATION_CALLS[];
/* Those that begin and end the recording of a graph, in which launches start nothing. */
extern const char *const GRAPH_BEGIN_CALLS[], *const GRAPH_END_CALLS[];

/* The names of a maker's calls and devices, and its tools for a slow kernel and for slow drawing. */
struct gpu_maker {
    const char *const *calls, *const *devices;
    const char *kernel_advice, *graphics_advice;
};

/* The last has no patterns, and stands for any other maker. */
extern const struct gpu_maker GPU_MAKERS[];
/* The flags of nsys profile that it lacks on Windows. */
extern const char *const LINUX_ONLY_FLAGS[];

/* Zones that fetch a step's input, and OS calls in which a thread waits for some. */
extern const char *const INPUT_ZONES[], *const INPUT_CALLS[];
/* Zones that update a model's weights. */
extern const char *const OPTIMIZER_ZONES[];
/* The GPU metrics that say the most, in the order in which they are shown. */
extern const char *const KEY_METRICS[];
/* Threads that only a Kit app has. */
extern const char *const KIT_THREADS[];

#define KIT_PROFILER_FLAGS "--/app/profilerBackend=nvtx --/app/profileFromStart=true --/profiler/enabled=true"

/* The place in the list of the first pattern that matches, or -1. */
int patterns_find(const char *const *patterns, const char *name);

static inline bool patterns_match(const char *const *patterns, const char *name) {
    return patterns_find(patterns, name) >= 0;
}

/* NULL if the kernel is no known wrapper. */
const struct wrapper *wrapper_find(const char *short_name);
enum kernel_family family_of(const char *name);
