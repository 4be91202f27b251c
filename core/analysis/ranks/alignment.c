#include "core/analysis/ranks/alignment.h"

#include <string.h>

/* Ends agree if they are within this part of the usual time from one collective of their kind to the next. */
static const double SLACK_SHARE = 0.15;
/* Clocks drift, so the skew follows each match by one part in so many. */
enum { DRIFT_ONE_IN = 16 };
/* Matching in another order than the first one tried must fit so many times better, on at least so many. */
enum { BETTER_BY = 2, FEWEST_TO_REORDER = 6, NEAR_SHIFTS = 2 };

/* The collectives of one name. */
struct kind_list {
    ARRAY(int64_t) end_ns;
    ARRAY(uint32_t) places;
};

static struct kind_list list_kind(const struct rank *rank, const char *name) {
    struct kind_list list = {0};
    size_t kind = 0;
    while (kind < rank->kinds.count && strcmp(rank->kinds.items[kind].name, name) != 0) kind++;
    for (uint32_t i = 0; i < rank->collectives.count; i++) {
        if (rank->collectives.items[i].kind != kind) continue;
        ARRAY_PUSH(list.end_ns, rank->collectives.items[i].end_ns);
        ARRAY_PUSH(list.places, i);
    }
    return list;
}

static void list_free(struct kind_list *list) {
    free(list->end_ns.items);
    free(list->places.items);
}

/* Collectives that come in a burst are told apart by their order, so it is the mean gap that counts; but not
 * beyond a usual step, which a stall would stretch. */
static int64_t slack_of(const struct rank *rank, const struct kind_list *list) {
    const size_t count = list->end_ns.count;
    const int64_t step_ns = rank->has_steps ? rank->loop.stats.lengths.p50_ns : rank_total(rank).length_ns;
    const int64_t gap_ns =
        count > 1 ? (ARRAY_LAST(list->end_ns) - list->end_ns.items[0]) / (int64_t)(count - 1) : step_ns;
    return (int64_t)(SLACK_SHARE * (double)MIN(gap_ns, step_ns));
}

struct yardstick yardstick_make(const struct rank *rank) {
    const struct yardstick yardstick = {rank, memory_zeroed(rank->collectives.count, sizeof(int64_t))};
    for (size_t kind = 0; kind < rank->kinds.count; kind++) {
        struct kind_list list = list_kind(rank, rank->kinds.items[kind].name);
        const int64_t slack_ns = slack_of(rank, &list);
        for (size_t i = 0; i < list.places.count; i++) yardstick.slack_ns[list.places.items[i]] = slack_ns;
        list_free(&list);
    }
    return yardstick;
}

void yardstick_free(struct yardstick *yardstick) {
    free(yardstick->slack_ns);
}

/* How well the ends agree if one list is shifted by some places against the other. */
struct fit {
    int64_t ahead_ns;
    double misfit_ns;
    size_t count;
};

/* The median of the half of the values that lie closest together: collectives of a smaller group, which need
 * not agree, may be the rest. */
static int64_t densest(int64_t *values, size_t count) {
    const size_t half = (count + 1) / 2;
    size_t best = 0;
    sort_by_leading_time(values, count, sizeof *values);
    for (size_t i = 1; i + half <= count; i++)
        if (values[i + half - 1] - values[i] < values[best + half - 1] - values[best]) best = i;
    return values[best + half / 2];
}

static struct fit fit_of(const struct kind_list *own, const struct kind_list *other, int64_t shift,
                         int64_t slack_ns) {
    const int64_t from = MAX(0, -shift),
                  to = MIN((int64_t)own->end_ns.count, (int64_t)other->end_ns.count - shift);
    struct fit fit = {.count = (size_t)MAX(to - from, 0)};
    if (!fit.count) return fit;
    int64_t *aheads = memory_alloc(fit.count, sizeof *aheads);
    for (int64_t i = from; i < to; i++)
        aheads[i - from] = other->end_ns.items[i + shift] - own->end_ns.items[i];
    fit.ahead_ns = densest(aheads, fit.count);
    for (size_t i = 0; i < fit.count; i++)
        fit.misfit_ns += (double)MIN(llabs(aheads[i] - fit.ahead_ns), slack_ns) / (double)fit.count;
    free(aheads);
    return fit;
}

static size_t nearest(const struct kind_list *list, size_t from, int64_t time_ns) {
    const int64_t *end_ns = list->end_ns.items;
    const size_t after = search_ahead(end_ns, from, list->end_ns.count - 1, time_ns);
    return after > from && time_ns - end_ns[after - 1] < end_ns[after] - time_ns ? after - 1 : after;
}

/* By order where the counts agree, else by the clock; and otherwise where that fits far better, as it does
 * when the recordings began at different steps. */
static struct fit best_fit(const struct kind_list *own, const struct kind_list *other, int64_t clock_ahead_ns,
                           int64_t slack_ns) {
    const size_t count = own->end_ns.count;
    /* The shorter recording may not reach the middle of the longer. */
    const size_t middle = other->end_ns.count < count
                              ? nearest(own, 0, other->end_ns.items[other->end_ns.count / 2] - clock_ahead_ns)
                              : count / 2;
    const int64_t surplus = (int64_t)other->end_ns.count - (int64_t)count,
                  by_clock = (int64_t)nearest(other, 0, own->end_ns.items[middle] + clock_ahead_ns) -
                             (int64_t)middle;
    const struct fit first = fit_of(own, other, surplus ? by_clock : 0, slack_ns);
    struct fit best = first;
    if (!surplus && !by_clock) return best;
    for (int64_t i = -NEAR_SHIFTS - 2; i <= NEAR_SHIFTS; i++) {
        const int64_t shift = i >= -NEAR_SHIFTS ? by_clock + i : i == -NEAR_SHIFTS - 1 ? surplus : 0;
        const struct fit fit = fit_of(own, other, shift, slack_ns);
        if (fit.count >= FEWEST_TO_REORDER && 2 * fit.count >= first.count &&
            BETTER_BY * fit.misfit_ns < first.misfit_ns && fit.misfit_ns < best.misfit_ns)
            best = fit;
    }
    return best;
}

/* Returns how many it matched. */
static size_t match_kind(struct alignment *alignment, const struct yardstick *yardstick,
                         const struct kind_list *own, const struct kind_list *other) {
    int64_t ahead_ns = alignment->ahead_ns;
    size_t matched = 0;
    for (size_t i = 0, from = 0; i < own->places.count && from < other->places.count; i++) {
        const uint32_t place = own->places.items[i];
        const size_t at = nearest(other, from, own->end_ns.items[i] + ahead_ns);
        const int64_t off_ns = other->end_ns.items[at] - own->end_ns.items[i] - ahead_ns;
        const bool next_is_nearer =
            i + 1 < own->places.count &&
            llabs(other->end_ns.items[at] - own->end_ns.items[i + 1] - ahead_ns) < llabs(off_ns);
        if (llabs(off_ns) > yardstick->slack_ns[place] || next_is_nearer) continue;
        alignment->places[place] = other->places.items[at];
        matched++;
        ahead_ns += off_ns / DRIFT_ONE_IN;
        from = at + 1;
    }
    return matched;
}

/* The kind that took longest among those that both have; a call that only queues a collective is short. */
static const char *chief_kind(const struct rank *own, const struct rank *other) {
    const char *chief = NULL;
    int64_t most_ns = -1;
    for (size_t kind = 0; kind < own->kinds.count; kind++) {
        if (own->kinds.items[kind].total_ns <= most_ns) continue;
        const char *name = own->kinds.items[kind].name;
        struct kind_list lists[] = {list_kind(own, name), list_kind(other, name)};
        if (lists[0].places.count && lists[1].places.count) {
            chief = name;
            most_ns = own->kinds.items[kind].total_ns;
        }
        list_free(&lists[0]);
        list_free(&lists[1]);
    }
    return chief;
}

/* Of the chief kind, those that lie within the other rank's recording. */
static size_t count_tried(const struct alignment *alignment, const struct kind_list *own,
                          const struct kind_list *other, int64_t slack_ns) {
    const int64_t *end_ns = own->end_ns.items;
    const size_t count = own->end_ns.count;
    return search_at_least(end_ns, 0, count, ARRAY_LAST(other->end_ns) - alignment->ahead_ns + slack_ns + 1) -
           search_at_least(end_ns, 0, count, other->end_ns.items[0] - alignment->ahead_ns - slack_ns);
}

static void align_chief(struct alignment *alignment, const struct yardstick *yardstick,
                        const struct kind_list *own, const struct kind_list *other) {
    if (!own->places.count || !other->places.count) return;
    const int64_t slack_ns = yardstick->slack_ns[own->places.items[0]];
    const struct fit fit = best_fit(own, other, alignment->ahead_ns, slack_ns);
    alignment->ahead_ns = fit.ahead_ns;
    alignment->misfit = fit.misfit_ns / (double)MAX(slack_ns, 1);
    alignment->matched = match_kind(alignment, yardstick, own, other);
    alignment->tried = MAX(count_tried(alignment, own, other, slack_ns), alignment->matched);
}

struct alignment alignment_find(const struct yardstick *yardstick, const struct rank *other,
                                int64_t clock_ahead_ns) {
    const struct rank *rank = yardstick->rank;
    struct alignment alignment = {.places = memory_alloc(rank->collectives.count, sizeof(uint32_t)),
                                  .ahead_ns = clock_ahead_ns};
    memset(alignment.places, 0xff, rank->collectives.count * sizeof(uint32_t));
    const char *chief = chief_kind(rank, other);
    for (size_t kind = 0; chief && kind <= rank->kinds.count; kind++) {
        const char *name = kind ? rank->kinds.items[kind - 1].name : chief;
        struct kind_list own = list_kind(rank, name), others = list_kind(other, name);
        if (!kind)
            align_chief(&alignment, yardstick, &own, &others);
        else if (name != chief)
            match_kind(&alignment, yardstick, &own, &others);
        list_free(&own);
        list_free(&others);
    }

    return alignment;
}
