/* Sorting, selecting and searching integers. */
#pragma once

#include "core/base/memory.h"

struct keyed {
    uint64_t key, value;
};

/* Keys that sort signed numbers upwards and downwards. */
static inline uint64_t key_rising(int64_t number) {
    return (uint64_t)number ^ UINT64_C(1) << 63;
}

static inline uint64_t key_falling(int64_t number) {
    return ~key_rising(number);
}

/* Stable, by key. O(n). */
void sort_keyed(struct keyed *items, size_t count);

/* Rising. O(n), with room for one copy. */
void sort_numbers(int64_t *numbers, size_t count);

/* qsort_r that accepts an empty array. */
void sort_with(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
               const void *context);

/* Stable, by the int64_t that each item starts with. O(n). */
void sort_by_leading_time(void *items, size_t count, size_t size);

/* Puts the items in the order of their keys, whose values are the items' places. Frees the keys. */
void sort_into_order(void *items, size_t count, size_t size, struct keyed *keys);
/* Stable, by a uint64_t key, which is an expression in the pointer `item`. O(n), and without memory if they
 * are in order already. */
#define SORT_BY(items, count, item, key)                                                                     \
    do {                                                                                                     \
        const __typeof__(*(items)) *const first_ = (items), *(item) = first_;                                \
        size_t at_ = 0;                                                                                      \
        for (uint64_t last_ = 0, key_; at_ < (count) && (key_ = (key)) >= last_; last_ = key_)               \
            (item) = first_ + ++at_;                                                                         \
        if (at_ == (count)) break;                                                                           \
        struct keyed *keys_ = memory_alloc_bulk(count, sizeof *keys_);                                       \
        for (at_ = 0, (item) = first_; at_ < (count); at_++, (item)++)                                       \
            keys_[at_] = (struct keyed){key, at_};                                                           \
        sort_into_order(items, count, sizeof *first_, keys_);                                                \
    } while (0)
#define ARRAY_SORT(array, item, key) SORT_BY((array).items, (array).count, item, key)

/* The value that would be at `rank` after sorting; all lie in [low, high]. Overwrites `values`. O(n). */
int64_t select_rank(int64_t *values, size_t count, size_t rank, int64_t low, int64_t high);

/* The same, for callers that don't know the bounds. */
int64_t select_median(int64_t *values, size_t count);

/* Moves `index` up to the first place before `end` at which `is_past` holds, else to `end`. That is an
 * expression in `index`, which holds at all later places too. O(log n). */
#define SEARCH_FIRST(index, end, is_past)                                                                    \
    do {                                                                                                     \
        size_t from_ = (index), to_ = (end);                                                                 \
        while (((index) = (__typeof__(index))(from_ + (to_ - from_) / 2)) < to_)                             \
            if (is_past)                                                                                     \
                to_ = (index);                                                                               \
            else                                                                                             \
                from_ = (index) + 1;                                                                         \
    } while (0)

/* The first index in [from, to) whose value is at least `value`, else `to`. O(log n). */
static inline size_t search_at_least(const int64_t *sorted, size_t from, size_t to, int64_t value) {
    while (from < to) {
        const size_t middle = from + (to - from) / 2;
        if (sorted[middle] < value)
            from = middle + 1;
        else
            to = middle;
    }
    return from;
}

/* The same answer in O(log distance), for sweeps whose next answer is near `from`. */
static inline size_t search_ahead(const int64_t *sorted, size_t from, size_t to, int64_t value) {
    enum { TRIED_IN_TURN = 3 };
    for (const size_t near = MIN(from + TRIED_IN_TURN, to); from < near; from++)
        if (sorted[from] >= value) return from;
    for (size_t step = 2; from < to; step *= 2) {
        const size_t probe = MIN(from + step, to) - 1;
        if (sorted[probe] >= value) return search_at_least(sorted, from, probe, value);
        from = probe + 1;
    }
    return to;
}
