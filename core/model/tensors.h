/* What PyTorch records beside its ranges: the inputs of operators, the sizes of collectives, allocations, and
 * which backward node belongs to which forward operator. */
#pragma once

#include "core/base/memory.h"

/* The file that stands for all calls of an nn.Module among the traced Python functions. They have no line. */
#define MODULE_CALL_FILE "torch/nn/modules/module.py"

struct collective_size {
    int64_t bytes;  /* of the whole array: the larger of the input and the output. 0 if not recorded. */
    uint32_t ranks; /* 0 if not recorded */
};

/* A block of memory is taken, or with negative bytes given back. */
struct allocation {
    int64_t time_ns, bytes;
    int64_t total_bytes; /* in use afterwards */
    uint64_t address;
    uint64_t track; /* or NO_ID; a track key until draft_finish() */
};

/* No real amount of memory is larger, and no sum of two overflows. */
static inline int64_t memory_bounded(int64_t bytes) {
    const int64_t most = INT64_C(1) << 53;
    return CLAMP(bytes, -most, most);
}

/* One allocator's events on one device. */
struct memory_pool {
    uint32_t device;                 /* its id, or NO_ID for the CPU */
    bool is_drivers;                 /* as the driver sees it: a framework's cache, and not its tensors */
    ARRAY(struct allocation) events; /* in time order */
};

/* A forward operator and the backward node that it made have one number, which counts up in each thread. */
struct autograd_mark {
    struct span span;
    uint64_t track; /* as in an allocation */
    uint32_t number;
    bool is_backward;
};

NAMED_ARRAY(memory_pools, struct memory_pool);
NAMED_ARRAY(autograd_marks, struct autograd_mark);

/* Walks a list that is written as "[[1,2],[],x]". Start with `at` on its bracket. */
struct list_walk {
    const char *at;
    const char *item; /* not ended by a NUL */
    int length;
};

bool list_walk_next(struct list_walk *walk);
/* The size of one element of a type such as "c10::Half", "Half" or "float"; 0 for any other text. */
int tensor_element_bytes(const char *type, size_t length);
