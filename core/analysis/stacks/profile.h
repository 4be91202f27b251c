/* The stack samples of one source that are in scope, and the tables and trees made of them. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/scope.h"
#include "core/base/buffer.h"
#include "core/base/tree.h"
#include "core/model/trace.h"

struct profile_filter {
    enum stack_source source;
    const struct scope *scope;
    uint32_t zone;  /* only inside this zone's ranges, or NO_ID */
    uint32_t track; /* only on this thread, or NO_ID */
};

struct sample_ref {
    int64_t time_ns;
    uint32_t track, index;
};

/* Periodic samples are only counted. Backtraces on CUDA calls, and waits, can be weighed. */
enum weight { WEIGHT_COUNT, WEIGHT_CALL_TIME, WEIGHT_GPU_TIME, WEIGHT_KINDS };

/* The samples that share a stack and a kind of call. */
struct profile_leaf {
    uint32_t stack;
    uint32_t call_name; /* among the symbols, or NO_ID */
    int64_t seen;       /* how many they are */
    /* What they stand for. A thread's leaf-only samples hand their count to its whole stacks, if it has any.
     */
    int64_t weights[WEIGHT_KINDS];
};

/* An OS call, as a sample. */
struct profile_wait {
    struct sample sample;
    uint32_t event;
    int64_t in_scope_ns;
};

struct profile {
    const struct trace *trace;
    enum stack_source source;
    ARRAY(struct sample_ref) samples; /* in time order */
    ARRAY(struct profile_wait) waits; /* of STACKS_WAITS: what the samples' indexes refer to */
    ARRAY(struct profile_leaf) leaves;
    int64_t totals[WEIGHT_KINDS];
    int64_t *traced_ns; /* by stack, while a profile of traced calls is being built */
    size_t idle_hidden;
    bool hides_wrappers;               /* it has PyTorch's call wrappers, which its views leave out */
    size_t leaf_only;                  /* of the samples */
    const struct profile_table *table; /* where the reader lent one, in place of the samples */
};

/* An empty profile results for STACK_SOURCE_COUNT. */
void profile_build(struct profile *profile, const struct run *run, const struct profile_filter *filter);
/* The same, in the task's present stage. False if that was cancelled, which leaves the profile empty. */
bool profile_try_build(struct profile *profile, const struct run *run, const struct profile_filter *filter,
                       struct task *task);
/* The part of the run's profile in which the thread was running. */
void profile_build_running(struct profile *profile, const struct run *run);
void profile_free(struct profile *profile);

static inline const struct sample *profile_sample(const struct profile *profile, size_t index) {
    const struct sample_ref *ref = &profile->samples.items[index];
    if (profile->source == STACKS_WAITS) return &profile->waits.items[ref->index].sample;
    return &profile->trace->tracks.items[ref->track].samples[profile->source].items[ref->index];
}

static inline bool profile_is_traced(const struct profile *profile) {
    return profile->source == STACKS_PYTHON && profile->trace->stacks.python_is_traced;
}

/* The CUDA or OS call that a sample belongs to. */
struct profile_call {
    uint32_t name; /* among the symbols; NO_ID if there is none */
    int64_t call_ns, gpu_ns;
};

struct profile_call profile_call_of(const struct profile *profile, size_t index);
/* That call on the timeline, or NO_RANGE. */
struct range_ref profile_range_of_call(const struct profile *profile, size_t index);

/* The profiler calls a thread running while it sleeps; its recorded calls and switches know better. */
enum sample_state profile_state_of(const struct run *run, uint32_t track, const struct samples *samples,
                                   size_t index);
/* Call time for backtraces on CUDA, waits and traced calls, else the count. */
enum weight profile_natural_weight(const struct profile *profile);
/* What the samples of a source are called: "Python sample". */
const char *profile_noun(enum stack_source source);
/* "1,200 Python samples", or for traced calls "1.20 s of Python calls". */
struct figure profile_size_text(const struct profile *profile);
/* Empty if nsys cannot record such stacks on the system of this trace, as it always can Python's. */
struct nsys_words profile_recording_command(const struct trace *trace, enum stack_source source);

/* How stacks become paths of keys. A key is a function, or with `by_line` a site; calls follow those. */
struct profile_view {
    enum weight weight;
    bool by_line;
    bool with_calls;   /* end each path in its CUDA or OS call */
    bool fold_library; /* keep only the first library function below the user's own */
    bool bottom_up;
    uint32_t focus; /* only stacks through this function, cut at it; or NO_ID */
};

/* For a short list of what one thread does. */
static inline struct profile_view profile_view_of_thread(const struct profile *profile) {
    return (struct profile_view){.weight = profile_natural_weight(profile),
                                 .fold_library = profile->source == STACKS_PYTHON,
                                 .focus = NO_ID};
}

struct profile_row {
    uint32_t key;
    uint32_t depth; /* the least at which it occurs */
    int64_t self, total;
    int64_t self_count, total_count;
};

NAMED_ARRAY(profile_rows, struct profile_row);

/* One row a key, by total and then self, or by self and then total. The caller frees the array.
 * Self counts leaf-only samples too, so a total is raised to its self where the whole stacks make it less. */
struct profile_rows profile_rows_make(const struct profile *profile, const struct profile_view *view,
                                      bool by_self);
/* The same, in the task's present stage. False if that was cancelled, which leaves no rows. */
bool profile_try_rows(struct profile_rows *rows, const struct profile *profile,
                      const struct profile_view *view, bool by_self, struct task *task);
/* Fills an empty tree, by the leaves' weights. False if the task was cancelled; free the tree in any case. */
bool profile_tree_build(struct tree *tree, const struct profile *profile, const struct profile_view *view,
                        struct task *task);

/* What a key stands for. A call has no function and no file. */
struct profile_label {
    uint32_t function; /* or NO_ID */
    const char *name, *file;
    uint32_t line;
};

struct profile_label profile_label_of(const struct profile *profile, const struct profile_view *view,
                                      uint32_t key);
/* As much of the end of a path as tells a library's files apart. */
const char *profile_short_file(const char *file);
/* Adds that and the line: "json/encoder.py:406". */
void profile_add_place(struct buffer *out, const char *file, uint32_t line);
/* The same alone, for the caller to free. */
char *profile_place_text(const char *file, uint32_t line);
/* Whether it is one of PyTorch's that only pass a call on. */
bool profile_is_wrapper(const struct stacks *stacks, uint32_t function);
/* The innermost level of a stack that is in no library; the stack itself if all are. */
uint32_t profile_own_level(const struct stacks *stacks, uint32_t stack);

RUN_RESULT(struct profile, profile, PROFILE)
