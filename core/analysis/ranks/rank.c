#include "core/analysis/ranks/rank.h"

#include <string.h>

#include "core/analysis/stats.h"

#define ARRAY_DETACH(array)                                                                                  \
    ((array).items = memory_copy((array).items, (array).count, sizeof *(array).items),                       \
     (array).capacity = (array).count)

static void detach(struct rank *rank) {
    if (rank->loop.marker) rank->loop.marker = memory_string(rank->loop.marker);
    if (rank->thread) rank->thread = memory_string(rank->thread);
    ARRAY_DETACH(rank->steps);
    ARRAY_DETACH(rank->collectives);
    ARRAY_DETACH(rank->kinds);
    ARRAY_DETACH(rank->costs);
    for (size_t i = 0; i < rank->kinds.count; i++)
        rank->kinds.items[i].name = memory_string(rank->kinds.items[i].name);
    for (struct step_cost *cost = rank->costs.items; cost < ARRAY_END(rank->costs); cost++) {
        cost->name = memory_string(cost->name);
        cost->us = memory_copy(cost->us, rank->steps.count, sizeof *cost->us);
    }
}

struct ranks ranks_copy(const struct ranks *ranks) {
    struct ranks copy = *ranks;
    ARRAY_DETACH(copy);
    for (size_t i = 0; i < copy.count; i++) detach(&copy.items[i]);
    return copy;
}

void ranks_free(struct ranks *ranks) {
    for (size_t at = 0; at < ranks->count; at++) {
        struct rank *rank = &ranks->items[at];
        for (size_t i = 0; i < rank->kinds.count; i++) free(rank->kinds.items[i].name);
        for (size_t i = 0; i < rank->costs.count; i++) {
            free(rank->costs.items[i].name);
            free(rank->costs.items[i].us);
        }
        free(rank->loop.marker);
        free(rank->thread);
        free(rank->steps.items);
        free(rank->collectives.items);
        free(rank->kinds.items);
        free(rank->costs.items);
    }
    ARRAY_FREE(*ranks);
}

const struct step_cost *rank_find_cost(const struct rank *rank, enum cost_kind kind, const char *name) {
    for (size_t i = 0; i < rank->costs.count; i++)
        if (rank->costs.items[i].kind == kind && !strcmp(rank->costs.items[i].name, name))
            return &rank->costs.items[i];
    return NULL;
}

struct step rank_total(const struct rank *rank) {
    struct step total = {0};
    for (size_t i = 0; i < rank->steps.count; i++) {
        total.length_ns += rank->steps.items[i].length_ns;
        total.waited_ns += rank->steps.items[i].waited_ns;
        total.queued_ns += rank->steps.items[i].queued_ns;
    }
    return total;
}

uint32_t rank_step_at(const struct rank *rank, size_t *cursor, int64_t time_ns) {
    const struct step *steps = rank->steps.items;
    if (!rank->steps.count) return NO_ID;
    while (*cursor && steps[*cursor].start_ns > time_ns) --*cursor;
    while (*cursor + 1 < rank->steps.count && steps[*cursor + 1].start_ns <= time_ns) ++*cursor;
    return time_ns >= steps[*cursor].start_ns && time_ns - steps[*cursor].start_ns < steps[*cursor].length_ns
               ? (uint32_t)*cursor
               : NO_ID;
}

void rank_average_costs(struct rank *rank) {
    for (size_t at = 0; at < rank->costs.count; at++) {
        struct step_cost *cost = &rank->costs.items[at];
        int64_t total_us = 0;
        for (size_t i = 0; i < rank->steps.count; i++) total_us += cost->us[i];
        cost->mean_ns = mean_of(total_us * NS_PER_US, (int64_t)rank->steps.count);
    }
}
