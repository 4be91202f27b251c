#include "core/base/sort.h"

#include <string.h>

#include "core/base/memory.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(struct keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct keyed item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sizes_to_starts(size_t sizes[DIGITS]) {
    for (size_t digit = 0, sum = 0; digit < DIGITS; digit++) {
        const size_t size = sizes[digit];
        sizes[digit] = sum;
        sum += size;
    }
}

static void distribute(const struct keyed *from, struct keyed *to, size_t count, int shift) {
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) next[from[i].key >> shift & (DIGITS - 1)]++;
    sizes_to_starts(next);
    for (size_t i = 0; i < count; i++) to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count) {
    if (count < FEW) {
        insertion_sort(items, count);
        return;
    }
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted) return;
    struct keyed *spare = memory_alloc_bulk(count, sizeof *spare), *from = items, *to = spare;
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        distribute(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        struct keyed *emptied = from;
        from = to;
        to = emptied;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
    free(spare);
}

static void distribute_numbers(const int64_t *from, int64_t *to, size_t count, int shift) {
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) next[key_rising(from[i]) >> shift & (DIGITS - 1)]++;
    sizes_to_starts(next);
    for (size_t i = 0; i < count; i++) to[next[key_rising(from[i]) >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_numbers(int64_t *numbers, size_t count) {
    if (count < FEW) {
        sort_by_leading_time(numbers, count, sizeof *numbers);
        return;
    }
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++) varying |= (uint64_t)(numbers[i] ^ numbers[0]);
    int64_t *spare = memory_alloc_bulk(count, sizeof *spare), *from = numbers, *to = spare;
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        distribute_numbers(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        int64_t *emptied = from;
        from = to;
        to = emptied;
    }
    if (from != numbers) memcpy(numbers, from, count * sizeof *numbers);
    free(spare);
}

void sort_with(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
               const void *context) {
    if (count > 1) qsort_r(items, count, size, compare, (void *)context);
}

void sort_into_order(void *items, size_t count, size_t size, struct keyed *keys) {
    sort_keyed(keys, count);
    char *old = memcpy(memory_alloc_bulk(count, size), items, count * size);
    for (size_t i = 0; i < count; i++) memcpy((char *)items + i * size, old + keys[i].value * size, size);
    free(old);
    free(keys);
}

static uint64_t leading_time(const char *item) {
    int64_t time = 0;
    memcpy(&time, item, sizeof time);
    return key_rising(time);
}

void sort_by_leading_time(void *items, size_t count, size_t size) {
    const char *bytes = items;
    size_t sorted = 1;
    while (sorted < count && leading_time(bytes + (sorted - 1) * size) <= leading_time(bytes + sorted * size))
        sorted++;
    if (sorted >= count) return;
    struct keyed *keys = memory_alloc_bulk(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = (struct keyed){leading_time(bytes + i * size), i};
    sort_into_order(items, count, size, keys);
}

/* Each round counts the values into equal buckets and keeps the one that holds the rank. Unlike
 * quickselect this has no branch to mispredict and no bad input. */
int64_t select_rank(int64_t *values, size_t count, size_t rank, int64_t low, int64_t high) {
    while (count >= FEW && low < high) {
        const int bits = count > 4096 ? DIGIT_BITS : 7;
        const int shift = MAX(0, 64 - __builtin_clzll((uint64_t)high - (uint64_t)low) - bits);
        size_t sizes[DIGITS];
        memset(sizes, 0, sizeof *sizes << bits);
        for (size_t i = 0; i < count; i++) sizes[((uint64_t)values[i] - (uint64_t)low) >> shift]++;
        size_t bucket = 0, kept = 0;
        for (; rank >= sizes[bucket]; bucket++) rank -= sizes[bucket];
        for (size_t i = 0; i < count; i++) {
            const int64_t value = values[i];
            values[kept] = value;
            kept += ((uint64_t)value - (uint64_t)low) >> shift == bucket;
        }
        count = kept;
        low += (int64_t)(bucket << shift);
        high = MIN(high, low + ((INT64_C(1) << shift) - 1));
    }
    if (low == high) return low;
    struct keyed few[FEW] = {0};
    for (size_t i = 0; i < count; i++) few[i] = (struct keyed){key_rising(values[i]), i};
    insertion_sort(few, count);
    return values[few[rank].value];
}

int64_t select_median(int64_t *values, size_t count) {
    if (!count) return 0;
    int64_t low = values[0], high = values[0];
    for (size_t i = 1; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    return select_rank(values, count, count / 2, low, high);
}
