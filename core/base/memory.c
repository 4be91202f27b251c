#include "core/base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t bytes_for(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) memory_exhausted();
    return bytes ? bytes : 1;
}

static void *checked(void *block) {
    if (!block) memory_exhausted();
    return block;
}

void *memory_alloc(size_t count, size_t size) {
    return checked(malloc(bytes_for(count, size)));
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(1, bytes_for(count, size)));
}

void *memory_resize(void *items, size_t count, size_t size) {
    return checked(realloc(items, bytes_for(count, size)));
}

void *memory_copy(const void *items, size_t count, size_t size) {
    void *copy = memory_alloc(count, size);
    if (count) memcpy(copy, items, count * size);
    return copy;
}

char *memory_string(const char *text) {
    return memory_copy(text, strlen(text) + 1, 1);
}

/* Advice is only ever about speed, so it does not matter if the system refuses it. */
static void advise_whole_pages(void *block, size_t bytes, int advice) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t lead = (page - (uintptr_t)block % page) % page;
    if (bytes >= lead + page) madvise((char *)block + lead, (bytes - lead) / page * page, advice);
}

void memory_prepare(void *block, size_t bytes) {
    /* Linux 5.14's MADV_POPULATE_WRITE, which older headers lack. */
    enum { POPULATE_WRITE = 23, FEWEST_BYTES = 1 << 15 };
    if (bytes >= FEWEST_BYTES) advise_whole_pages(block, bytes, POPULATE_WRITE);
}

void *memory_alloc_bulk(size_t count, size_t size) {
    void *block = memory_alloc(count, size);
    memory_prepare(block, count * size);
    return block;
}

void memory_discard(void *block, size_t bytes) {
    advise_whole_pages(block, bytes, MADV_DONTNEED);
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    *capacity = MAX(MAX(needed, *capacity * 2), 8);
    return memory_resize(items, *capacity, size);
}

void *memory_extend(void *items, size_t *count, size_t *capacity, size_t length, size_t size) {
    if (!items || length > *capacity) items = memory_grow(items, capacity, length, size);
    if (length > *count) {
        memset((char *)items + *count * size, 0, (length - *count) * size);
        *count = length;
    }
    return items;
}
