#include "core/base/pool.h"

#include "core/base/hash.h"

enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 1 << 20 };

/* Slots hold id + 1, and 0 when empty. */
static uint32_t *probe(const struct pool *pool, const void *bytes, size_t length, uint32_t hash) {
    for (size_t at = hash & (pool->slot_count - 1);; at = (at + 1) & (pool->slot_count - 1)) {
        if (!pool->slots[at]) return &pool->slots[at];
        const struct pool_entry *entry = &pool->entries.items[pool->slots[at] - 1];
        if (entry->hash == hash && entry->length == length && !memcmp(entry->text, bytes, length))
            return &pool->slots[at];
    }
}

static void grow_slots(struct pool *pool) {
    free(pool->slots);
    pool->slot_count = pool->slot_count ? pool->slot_count * 2 : 64;
    pool->slots = memory_zeroed(pool->slot_count, sizeof *pool->slots);
    for (uint32_t id = 0; id < pool_count(pool); id++) {
        size_t at = pool->entries.items[id].hash & (pool->slot_count - 1);
        while (pool->slots[at]) at = (at + 1) & (pool->slot_count - 1);
        pool->slots[at] = id + 1;
    }
}

static const char *store(struct pool *pool, const void *bytes, size_t length) {
    if (!pool->blocks.count || pool->block_used + length + 1 > pool->block_size) {
        pool->block_size =
            CLAMP(pool->block_size * 2, (size_t)FIRST_BLOCK_BYTES, (size_t)LARGEST_BLOCK_BYTES);
        pool->block_size = MAX(pool->block_size, length + 1);
        pool->block_used = 0;
        ARRAY_PUSH(pool->blocks, memory_alloc(pool->block_size, 1));
    }
    char *text = (char *)ARRAY_LAST(pool->blocks) + pool->block_used;
    memcpy(text, bytes, length);
    text[length] = '\0';
    pool->block_used += length + 1;
    return text;
}

uint32_t pool_add(struct pool *pool, const void *bytes, size_t length) {
    if (pool->entries.count * 2 >= pool->slot_count) grow_slots(pool);
    const uint32_t hash = (uint32_t)hash_bytes(bytes, length);
    uint32_t *slot = probe(pool, bytes, length, hash);
    if (!*slot) {
        ARRAY_PUSH(pool->entries, (struct pool_entry){store(pool, bytes, length), (uint32_t)length, hash});
        *slot = pool_count(pool);
    }
    return *slot - 1;
}

uint32_t pool_add_text(struct pool *pool, const char *text) {
    return pool_add(pool, text, strlen(text));
}

uint32_t pool_find(const struct pool *pool, const void *bytes, size_t length) {
    return pool->slot_count ? *probe(pool, bytes, length, (uint32_t)hash_bytes(bytes, length)) - 1 : NO_ID;
}

const char *pool_keep(struct pool *pool, const char *text) {
    return text ? pool_text(pool, pool_add_text(pool, text)) : NULL;
}

void pool_add_all(struct pool *pool, const struct pool *more) {
    for (uint32_t id = 0; id < pool_count(more); id++) pool_add_text(pool, pool_text(more, id));
}

uint32_t pool_find_text(const struct pool *pool, const char *text) {
    return pool_find(pool, text, strlen(text));
}

void pool_renumber(struct pool *pool, const uint32_t *new_ids) {
    struct pool_entry *old = memory_copy(pool->entries.items, pool->entries.count, sizeof *old);
    for (size_t id = 0; id < pool->entries.count; id++) pool->entries.items[new_ids[id]] = old[id];
    for (size_t at = 0; at < pool->slot_count; at++)
        if (pool->slots[at]) pool->slots[at] = new_ids[pool->slots[at] - 1] + 1;
    free(old);
}

void pool_free(struct pool *pool) {
    for (size_t i = 0; i < pool->blocks.count; i++) free(pool->blocks.items[i]);
    free(pool->blocks.items);
    free(pool->entries.items);
    free(pool->slots);
    *pool = (struct pool){0};
}
