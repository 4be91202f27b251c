/* Ranges as a reader finds them, before they have lanes. */
#pragma once

#include "core/base/base.h"

struct record {
    int64_t start_ns, end_ns;
    uint32_t name, row;
};

/* Lane order: by start, and a parent before its children. */
static inline bool record_precedes(const struct record *a, const struct record *b) {
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->end_ns > b->end_ns;
}

bool records_sorted(const struct record *records, size_t count);
/* Stable. O(n log runs): an export lists each NVTX domain in order, so there are few runs. Needs at most
 * half as much memory again. */
void records_sort(struct record *records, size_t count);
