/* Sampled call stacks, kept once each in a trie: a stack is the id of its innermost level.
 * Ids depend on the order in which threads parsed the samples, so break ties by name, never by id. */
#pragma once

#include "core/base/map.h"
#include "core/base/pool.h"

enum stack_source {
    STACKS_PYTHON,
    STACKS_CUDA,
    STACKS_NATIVE,
    STACKS_WAITS, /* the call chains of OS calls, which are in lanes and not among a track's samples */
    STACK_SOURCE_COUNT
};

/* The numbers are those of the profiler's payloads. */
enum sample_state { SAMPLE_UNKNOWN = 0, SAMPLE_RUNNING = 1, SAMPLE_BLOCKED = 2, SAMPLE_UNINTERRUPTIBLE = 3 };

/* The name of all the functions of one library that has no symbols. */
#define NO_SYMBOL "[no symbol]"

/* The file of a traced function that is not written in Python. */
#define BUILT_IN_FILE "<built-in>"

struct stack_function {
    uint32_t name, file; /* strings; a native function's file is its library */
    unsigned traits;     /* enum code_trait */
};

/* A line of a function. */
struct stack_site {
    uint32_t function;
    uint32_t line; /* 0 if unknown */
};

struct stack_level {
    uint32_t caller; /* NO_ID at the root; always a lower id */
    uint32_t site;
    uint32_t first_callee; /* or NO_ID; only the later ones are in level_ids */
};

struct stacks {
    struct pool strings;
    ARRAY(struct stack_function) functions;
    ARRAY(struct stack_site) sites;
    ARRAY(struct stack_level) levels;
    struct map function_ids, site_ids, level_ids;
    size_t sample_counts[STACK_SOURCE_COUNT];
    /* Native samples whose callers were not recorded; they are among sample_counts. 0 if the profiler took a
     * backtrace with every sample, in which case a stack of one function is as whole as it gets. */
    size_t leaf_only_samples;
    /* What system-wide sampling saw of other programs, which is nowhere else in the trace. */
    size_t other_samples, other_processes;
    int64_t python_interval_ns; /* the usual time between periodic samples */
    /* Every call was recorded. The lanes' stacks then give exact times, and the samples were taken from them.
     */
    bool python_is_traced;
};

struct sample {
    uint32_t stack; /* NO_ID: the thread was in no function */
    uint32_t call;  /* the CUDA call around a backtrace on CUDA, else NO_ID */
    enum sample_state state;
};

/* One thread's samples from one source, in time order. */
struct samples {
    int64_t *time_ns;
    struct sample *items;
    size_t count;
};

uint32_t stacks_add_function(struct stacks *stacks, const char *name, const char *file);
/* The stack that results when `caller` calls `function` and is at `line` in it. */
uint32_t stacks_add_level(struct stacks *stacks, uint32_t caller, uint32_t function, uint32_t line);

static inline const struct stack_site *stacks_site_of(const struct stacks *stacks, uint32_t stack) {
    return &stacks->sites.items[stacks->levels.items[stack].site];
}

/* Whether a sample with this stack says nothing of its callers. */
static inline bool stacks_is_leaf_only(const struct stacks *stacks, enum stack_source source,
                                       uint32_t stack) {
    return source == STACKS_NATIVE && stacks->leaf_only_samples &&
           (stack == NO_ID || stacks->levels.items[stack].caller == NO_ID);
}

static inline const char *stacks_function_name(const struct stacks *stacks, uint32_t function) {
    return pool_text(&stacks->strings, stacks->functions.items[function].name);
}

static inline const char *stacks_function_file(const struct stacks *stacks, uint32_t function) {
    return pool_text(&stacks->strings, stacks->functions.items[function].file);
}

/* "python", "cuda", "native" or "waits". */
const char *stack_source_name(enum stack_source source);
const char *sample_state_name(enum sample_state state);
void samples_free(struct samples *samples);
void stacks_free(struct stacks *stacks);

/* The standard library, installed packages and the system's shared objects. */
bool file_is_library(const char *file);
