#include "core/diagnose/causes/step_table.h"

#include <math.h>

#include "core/base/hash.h"

/* Counts that differ by less than this factor vary by chance. */
static const double MORE_OFTEN = 1.3;

static uint64_t key_of(const struct place *place) {
    const char *name = place->name ? place->name : "";
    return hash_integer(hash_bytes(name, strlen(name)) + place->state) + place->id;
}

size_t step_table_row(struct step_table *table, struct place place) {
    const uint32_t row = map_find_or_add(&table->places, key_of(&place), (uint32_t)table->rows.count);
    return row < table->rows.count ? row : ARRAY_PUSH(table->rows, (struct place_row){.place = place});
}

void step_table_add(struct step_table *table, size_t row, struct step_time time) {
    struct place_row *times = &table->rows.items[row];
    if (!times->steps.count || ARRAY_LAST(times->steps).step != time.step)
        ARRAY_PUSH(times->steps, (struct step_time){.step = time.step});
    ARRAY_LAST(times->steps).ns += time.ns;
    ARRAY_LAST(times->steps).times += time.times;
}

int64_t *step_table_times(const struct step_table *table, size_t row, size_t steps) {
    const struct place_row *times = &table->rows.items[row];
    int64_t *ns = memory_zeroed(steps, sizeof *ns);
    for (size_t i = 0; i < times->steps.count; i++)
        if (times->steps.items[i].step < steps) ns[times->steps.items[i].step] += times->steps.items[i].ns;
    return ns;
}

void step_table_free(struct step_table *table) {
    for (size_t i = 0; i < table->rows.count; i++) free(table->rows.items[i].steps.items);
    ARRAY_FREE(table->rows);
    map_free(&table->places);
}

struct step_time step_set_usual(struct step_set set, size_t row) {
    const struct place_row *times = &set.table->rows.items[row];
    const size_t steps = set.end - set.first;
    const double count = set.count > 0 ? set.count : (double)steps;
    struct step_time sum = {0};
    for (size_t i = 0; i < times->steps.count; i++) {
        if (times->steps.items[i].step < set.first || times->steps.items[i].step >= set.end) continue;
        sum.ns += times->steps.items[i].ns;
        sum.times += times->steps.items[i].times / count;
    }
    if (set.by_median && 2 * times->steps.count >= steps) {
        int64_t *ns = step_table_times(set.table, row, set.end);
        sum.ns = select_median(ns + set.first, steps);
        free(ns);
    } else {
        sum.ns = set.by_median ? 0 : llround((double)sum.ns / count);
    }
    return sum;
}

struct contrast contrast_make(struct step_set these, struct step_set usual) {
    struct contrast contrast = {0};
    for (size_t row = 0; these.end > these.first && row < these.table->rows.count; row++) {
        struct place place = these.table->rows.items[row].place;
        const uint32_t other =
            usual.end > usual.first ? map_find(&usual.table->places, key_of(&place)) : NO_ID;
        const struct step_time own = step_set_usual(these, row),
                               others = other == NO_ID ? (struct step_time){0} : step_set_usual(usual, other);
        place.ns = own.ns;
        place.times = own.times;
        place.usual_ns = others.ns;
        place.usual_times = others.times;
        ARRAY_PUSH(contrast, place);
    }
    ARRAY_SORT(contrast, item, key_falling(place_extra_ns(item)));
    return contrast;
}

void step_table_add_pair(struct step_table *table, struct place place, int64_t ns, int64_t usual_ns) {
    const size_t row = step_table_row(table, place);
    step_table_add(table, row, (struct step_time){.step = 0, .ns = ns});
    step_table_add(table, row, (struct step_time){.step = 1, .ns = usual_ns});
}

struct contrast contrast_of_pairs(struct step_table *table) {
    const struct contrast contrast =
        contrast_make((struct step_set){table, .end = 1}, (struct step_set){table, .first = 1, .end = 2});
    step_table_free(table);
    return contrast;
}

/* Several places can grow by the same time. A zone grows with the one inside it, but is the larger; and
 * another thread that waits for a slow step grows as much as the step does. */
const struct place *contrast_chief(const struct contrast *contrast, enum place_times times, double least_ns) {
    const struct place *best = NULL;
    for (size_t i = 0; i < contrast->count; i++) {
        const struct place *place = &contrast->items[i];
        const double extra_ns = (double)place_extra_ns(place);
        if (extra_ns <= 0 || extra_ns < least_ns) break;
        const double of_most = extra_ns / (double)place_extra_ns(contrast->items);
        if (!best || (times == NESTED_TIMES
                          ? of_most >= CHIEF_SHARE && place->ns < best->ns
                          : of_most >= TELLING_SHARE && best->is_background && !place->is_background))
            best = place;
    }
    return best;
}

bool place_ran_more_often(const struct place *place) {
    return place->state == STATE_RUNNING && place->usual_times > 0 &&
           place->times >= MORE_OFTEN * place->usual_times && place->times >= 2 &&
           (place->times / place->usual_times - 1) * (double)place->usual_ns >=
               CHIEF_SHARE * (double)place_extra_ns(place);
}
