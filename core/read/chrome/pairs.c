#include "core/read/chrome/pairs.h"

#include "core/base/sort.h"

size_t pairs_join(struct half_ranges *halves,
                  void (*take)(void *context, const struct half_range *begin, const struct half_range *end),
                  void *context) {
    sort_by_leading_time(halves->items, halves->count, sizeof *halves->items);
    ARRAY_SORT(*halves, item, item->series);
    size_t *end_of = memory_zeroed(halves->count, sizeof *end_of); /* 0: none, since no end comes first */
    ARRAY(size_t) open = {0};
    size_t stray_ends = 0;
    for (size_t i = 0; i < halves->count; i++) {
        if (i && halves->items[i].series != halves->items[i - 1].series) open.count = 0;
        if (halves->items[i].name != NO_ID)
            ARRAY_PUSH(open, i);
        else if (open.count)
            end_of[open.items[--open.count]] = i;
        else
            stray_ends++;
    }
    /* In order of beginning, so that of two ranges with equal times the outer stays the parent. */
    for (size_t i = 0; i < halves->count; i++)
        if (halves->items[i].name != NO_ID)
            take(context, &halves->items[i], end_of[i] ? &halves->items[end_of[i]] : NULL);
    free(open.items);
    free(end_of);
    return stray_ends;
}
