/* Ties GPU work whose launching call is not in the trace to the operator that the trace names for it. Such an
 * operator gets a call of one nanosecond at its start, which stands for the launch. */
#pragma once

#include "core/build/draft.h"

struct origin {
    int64_t start_ns;
    uint64_t thread;
    uint32_t id;
};

/* Zeroed, it is empty. An id is PyTorch's External id, or any that is unique in its process; 0 is none. */
struct origins {
    ARRAY(struct origin) operators;
    ARRAY(uint32_t) of_work; /* by the draft's work */
};

/* The correlation id that stands for an operator's id. CUPTI counts its own from 1. */
static inline uint32_t origin_correlation(uint32_t id) {
    return id ? id | UINT32_C(1) << 31 : 0;
}

/* The draft's work must have its processes. Its times count from `zero_ns`, and the operators' do not. */
void origins_tie(const struct origins *origins, struct draft *draft, int64_t zero_ns);
void origins_free(struct origins *origins);
