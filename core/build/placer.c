#include "core/build/placer.h"

static void heap_push(struct lane_heap *heap, int64_t due, uint32_t lane) {
    const struct lane_due entry = {due, lane};
    size_t at = heap->count;
    ARRAY_PUSH(*heap, entry);
    struct lane_due *entries = heap->items;
    for (; at && entries[(at - 1) / 2].due > due; at = (at - 1) / 2) entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static uint32_t heap_pop(struct lane_heap *heap) {
    struct lane_due *entries = heap->items;
    const size_t count = --heap->count;
    const uint32_t lane = entries[0].lane;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && entries[child + 1].due < entries[child].due;
        if (entries[child].due >= entries[count].due) break;
        entries[at] = entries[child];
    }
    entries[at] = entries[count];
    return lane;
}

uint32_t placer_pack(struct placer *placer, struct span range) {
    while (placer->busy.count && placer->busy.items[0].due <= range.start_ns) {
        const uint32_t freed = heap_pop(&placer->busy);
        heap_push(&placer->vacant, freed, freed);
    }
    const uint32_t lane = placer->vacant.count ? heap_pop(&placer->vacant) : (uint32_t)placer->busy.count;
    heap_push(&placer->busy, range.end_ns, lane);
    return lane;
}

void placer_free(struct placer *placer) {
    ARRAY_FREE(placer->open_ends_ns);
    ARRAY_FREE(placer->busy);
    ARRAY_FREE(placer->vacant);
}
