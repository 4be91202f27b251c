/* Interned byte strings with dense ids, in order of arrival. A zeroed pool is empty.
 * The pool owns its strings. They end in a NUL and never move. */
#pragma once

#include "core/base/memory.h"

struct pool_entry {
    const char *text;
    uint32_t length, hash;
};

struct pool {
    ARRAY(struct pool_entry) entries;
    ARRAY(void *) blocks;
    uint32_t *slots;
    size_t slot_count, block_used, block_size;
};

uint32_t pool_add(struct pool *pool, const void *bytes, size_t length);
uint32_t pool_add_text(struct pool *pool, const char *text);
/* The pool's own copy of the text; NULL for NULL. */
const char *pool_keep(struct pool *pool, const char *text);
void pool_add_all(struct pool *pool, const struct pool *more);
/* NO_ID if absent. */
uint32_t pool_find(const struct pool *pool, const void *bytes, size_t length);
uint32_t pool_find_text(const struct pool *pool, const char *text);
/* Gives the string with id i the id new_ids[i], which must be a permutation. */
void pool_renumber(struct pool *pool, const uint32_t *new_ids);
void pool_free(struct pool *pool);

static inline const char *pool_text(const struct pool *pool, uint32_t id) {
    return pool->entries.items[id].text;
}

static inline uint32_t pool_count(const struct pool *pool) {
    return (uint32_t)pool->entries.count;
}
