#include "core/build/placer.h"

uint32_t placer_pack(struct placer *placer, struct span range) {
    struct heap_entry *first = placer->busy.items;
    /* Most events just follow the one before. */
    if (placer->busy.count == 1 && !first->id && first->due <= range.start_ns) {
        first->due = range.end_ns;
        return 0;
    }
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
