#include "core/base/heap.h"

void heap_push(struct heap *heap, int64_t due, uint32_t id) {
    const struct heap_entry entry = {due, id};
    size_t at = heap->count;
    ARRAY_PUSH(*heap, entry);
    struct heap_entry *entries = heap->items;
    for (; at && entries[(at - 1) / 2].due > due; at = (at - 1) / 2) entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

uint32_t heap_pop(struct heap *heap) {
    struct heap_entry *entries = heap->items;
    const size_t count = --heap->count;
    const uint32_t id = entries[0].id;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && entries[child + 1].due < entries[child].due;
        if (entries[child].due >= entries[count].due) break;
        entries[at] = entries[child];
    }
    entries[at] = entries[count];
    return id;
}
