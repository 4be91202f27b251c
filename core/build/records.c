#include "core/build/records.h"

#include <string.h>

#include "core/base/memory.h"

enum { SHORTEST_RUN = 16 };

bool records_sorted(const struct record *records, size_t count) {
    bool sorted = true;
    for (size_t i = 1; i < count; i++) sorted &= !record_precedes(&records[i], &records[i - 1]);
    return sorted;
}

/* The end of the run that starts at `from`, lengthened by insertion if it is short. */
static size_t find_run(struct record *records, size_t from, size_t count) {
    size_t end = from + 1;
    for (; end < count; end++) {
        if (!record_precedes(&records[end], &records[end - 1])) continue;
        if (end - from >= SHORTEST_RUN) break;
        const struct record moved = records[end];
        size_t at = end;
        for (; at > from && record_precedes(&moved, &records[at - 1]); at--) records[at] = records[at - 1];
        records[at] = moved;
    }
    return end;
}

/* Copies only the shorter side out, and merges away from it. */
static void merge(struct record *records, size_t left, size_t right, struct record *spare) {
    if (left <= right) {
        memcpy(spare, records, left * sizeof *spare);
        const struct record *a = spare, *b = records + left, *end = b + right;
        for (struct record *to = records; a < spare + left; to++)
            *to = b < end && record_precedes(b, a) ? *b++ : *a++;
    } else {
        memcpy(spare, records + left, right * sizeof *spare);
        const struct record *a = records + left, *b = spare + right;
        for (struct record *to = records + left + right; b > spare;)
            *--to = a > records && record_precedes(b - 1, a - 1) ? *--a : *--b;
    }
}

void records_sort(struct record *records, size_t count) {
    ARRAY(size_t) ends = {0};
    for (size_t at = 0; at < count; at = ARRAY_LAST(ends)) ARRAY_PUSH(ends, find_run(records, at, count));
    struct record *spare = memory_alloc(ends.count > 1 ? count / 2 + 1 : 0, sizeof *spare);
    while (ends.count > 1) {
        size_t kept = 0, from = 0;
        for (size_t i = 0; i < ends.count; i += 2) {
            const size_t middle = ends.items[i], end = ends.items[MIN(i + 1, ends.count - 1)];
            if (end > middle) merge(records + from, middle - from, end - middle, spare);
            from = ends.items[kept++] = end;
        }
        ends.count = kept;
    }
    free(spare);
    free(ends.items);
}
