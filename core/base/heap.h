/* Ids, of which the one that is due first is `items[0]`. A zeroed heap is empty. */
#pragma once

#include "core/base/memory.h"

struct heap_entry {
    int64_t due;
    uint32_t id;
};

NAMED_ARRAY(heap, struct heap_entry);

/* Both O(log n). */
void heap_push(struct heap *heap, int64_t due, uint32_t id);
uint32_t heap_pop(struct heap *heap);
