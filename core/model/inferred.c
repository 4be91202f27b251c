#include "core/model/inferred.h"

const struct inferred_zone *inferred_find(const struct inferred *inferred, const char *name) {
    const uint32_t id = inferred->zones.count ? pool_find_text(&inferred->names, name) : NO_ID;
    return id == NO_ID ? NULL : &inferred->zones.items[id];
}

void inferred_add(struct inferred *inferred, const char *name, struct inferred_zone zone) {
    if (pool_add_text(&inferred->names, name) == inferred->zones.count)
        ARRAY_PUSH(inferred->zones, zone);
    else
        free(zone.file);
}

void inferred_free(struct inferred *inferred) {
    for (size_t i = 0; i < inferred->zones.count; i++) free(inferred->zones.items[i].file);
    pool_free(&inferred->names);
    free(inferred->zones.items);
    free(inferred->too_quick);
    *inferred = (struct inferred){0};
}
