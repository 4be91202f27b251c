/* Blocks of memory that are freed together. A zeroed arena is empty. */
#pragma once

#include "core/base/memory.h"

NAMED_ARRAY(arena, void *);

/* Takes ownership of the block, which may be NULL, and returns it. */
static inline void *arena_keep(struct arena *arena, void *block) {
    ARRAY_PUSH(*arena, block);
    return block;
}

static inline void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
    return arena_keep(arena, memory_zeroed(count, size));
}

static inline void arena_free(struct arena *arena) {
    for (size_t i = 0; i < arena->count; i++) free(arena->items[i]);
    ARRAY_FREE(*arena);
}
