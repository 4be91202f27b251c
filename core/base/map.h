/* A hash map from 64-bit keys to 32-bit ids. A zeroed map is empty. */
#pragma once

#include "core/base/base.h"

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* NO_ID if absent. */
uint32_t map_find(const struct map *map, uint64_t key);
/* The key's id; if it has none it gets `fresh`, which must not be NO_ID. */
uint32_t map_find_or_add(struct map *map, uint64_t key, uint32_t fresh);
void map_free(struct map *map);

static inline uint64_t map_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}
