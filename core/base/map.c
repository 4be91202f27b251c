#include "core/base/map.h"

#include "core/base/hash.h"
#include "core/base/memory.h"

struct map_slot {
    uint64_t key;
    uint32_t id_plus_one; /* 0: empty */
};

static struct map_slot *probe(const struct map *map, uint64_t key) {
    size_t at = hash_integer(key) & (map->capacity - 1);
    while (map->slots[at].id_plus_one && map->slots[at].key != key) at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(struct map *map) {
    const struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 64;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one) *probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t map_find(const struct map *map, uint64_t key) {
    return map->count ? probe(map, key)->id_plus_one - 1 : NO_ID;
}

uint32_t map_find_or_add(struct map *map, uint64_t key, uint32_t fresh) {
    if (map->count * 2 >= map->capacity) grow(map);
    struct map_slot *slot = probe(map, key);
    if (!slot->id_plus_one) {
        *slot = (struct map_slot){key, fresh + 1};
        map->count++;
    }
    return slot->id_plus_one - 1;
}

void map_free(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}
