/* Checked allocation and growable arrays. Everything here is released with free().
 * No function returns NULL: they call memory_exhausted(), which the program supplies. */
#pragma once

#include <stdlib.h>

#include "core/base/base.h"

/* Defined by the program that links core: tell the user and stop. May be called on any thread. */
_Noreturn void memory_exhausted(void);

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *memory_alloc(size_t count, size_t size);
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *items, size_t count, size_t size);
NEVER_NULL void *memory_copy(const void *items, size_t count, size_t size);
NEVER_NULL char *memory_string(const char *text);
#define memory_string_or_null(text) ((text) ? memory_string(text) : NULL)
/* Takes the page faults of a block that is about to be filled all at once, which is cheaper. Huge pages are
 * not asked for: in a virtual machine they are often slower than small ones. */
void memory_prepare(void *block, size_t bytes);
#define MEMORY_PREPARE(items, from, to) memory_prepare((items) + (from), ((to) - (from)) * sizeof *(items))
/* Allocates and prepares. */
NEVER_NULL void *memory_alloc_bulk(size_t count, size_t size);
/* Hands the whole pages inside a block back to the system. Its contents are lost. */
void memory_discard(void *block, size_t bytes);
/* Makes room for `needed` items, at least doubling. */
NEVER_NULL void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* A zeroed ARRAY is empty. */
#define ARRAY(type) NAMED_ARRAY(, type)
/* The same as `struct name`, for arrays that are passed around. */
#define NAMED_ARRAY(name, type)                                                                              \
    struct name {                                                                                            \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }
/* By its type, since the linter takes the size of an item that is a pointer for a slip. */
#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array).items)[1])
#define ARRAY_RESERVE(array, needed)                                                                         \
    ((array).items = (array).items && (needed) <= (array).capacity                                           \
                         ? (array).items                                                                     \
                         : memory_grow((array).items, &(array).capacity, needed, ARRAY_ITEM_SIZE(array)))
#define ARRAY_PUSH(array, ...)                                                                               \
    (ARRAY_RESERVE(array, (array).count + 1), (array).items[(array).count] = (__VA_ARGS__), (array).count++)
/* Lengthens the array to at least `length` with zeroed items. */
#define ARRAY_EXTEND(array, length)                                                                          \
    ((array).items =                                                                                         \
         memory_extend((array).items, &(array).count, &(array).capacity, length, sizeof *(array).items))
/* C forbids adding even 0 to the NULL of an empty one. */
#define ARRAY_END(array) ((array).count ? (array).items + (array).count : (array).items)
#define ARRAY_LAST(array) ((array).items[(array).count - 1])
/* Keeps, in their order, the items of which `condition` holds, which is an expression in the pointer `item`.
 */
#define ARRAY_KEEP(array, item, condition)                                                                   \
    do {                                                                                                     \
        size_t kept_ = 0;                                                                                    \
        for (const __typeof__(*(array).items) *(item) = (array).items; (item) < ARRAY_END(array); (item)++)  \
            if (condition) (array).items[kept_++] = *(item);                                                 \
        (array).count = kept_;                                                                               \
    } while (0)
#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

NEVER_NULL void *memory_extend(void *items, size_t *count, size_t *capacity, size_t length, size_t size);
