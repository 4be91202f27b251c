#include "core/analysis/skyline.h"

#include "core/analysis/scope.h"
#include "core/base/sort.h"
#include "core/base/text.h"

enum { FAN_OUT = 16, RANK_SHIFT = 60 };

/* 0 for a hidden range. */
static uint64_t score(const struct lane *lane, const uint8_t *ranks, size_t index) {
    const uint64_t rank = ranks[lane->name[index]];
    return rank ? rank << RANK_SHIFT | (uint64_t)span_length(lane_span(lane, index)) : 0;
}

struct contest {
    const struct lane *lane;
    const uint8_t *ranks;
    uint64_t best_score;
    size_t best;
};

/* `entries` is a level of winners, or NULL for the ranges themselves. */
static void compete(struct contest *contest, const uint32_t *entries, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        const size_t index = entries ? entries[i] : i;
        const uint64_t own = score(contest->lane, contest->ranks, index);
        if (own < contest->best_score || (own == contest->best_score && index > contest->best)) continue;
        contest->best_score = own;
        contest->best = index;
    }
}

static void index_lane(void *context, size_t id, size_t worker) {
    (void)worker;
    const struct skyline *skyline = context;
    const struct lane *lane = &skyline->trace->lanes.items[id];
    struct skyline_lane own = {.ranks = lane_names_zones(lane) ? skyline->zone_ranks : skyline->symbol_ranks};
    int64_t all_ns = 0;
    own.before_ns = memory_zeroed(lane->count / FAN_OUT + 1, sizeof *own.before_ns);
    for (size_t i = 0; i < lane->count; i++) {
        all_ns += span_length(lane_span(lane, i));
        if ((i + 1) % FAN_OUT == 0) own.before_ns[(i + 1) / FAN_OUT] = all_ns;
        const bool shown = own.ranks[lane->name[i]] != RANK_HIDDEN;
        own.shown += shown;
        own.shown_ns += shown ? span_length(lane_span(lane, i)) : 0;
    }
    uint32_t *level = own.winners = memory_alloc(lane->count / (FAN_OUT - 1) + 1, sizeof *own.winners);
    const uint32_t *below = NULL;
    for (size_t count = lane->count / FAN_OUT; count; below = level, level += count, count /= FAN_OUT) {
        for (size_t block = 0; block < count; block++) {
            struct contest contest = {lane, own.ranks, 0, lane->count};
            compete(&contest, below, block * FAN_OUT, (block + 1) * FAN_OUT);
            level[block] = (uint32_t)contest.best;
        }
    }
    skyline->lanes[id] = own;
}

static uint8_t rank_of(const char *name, const char *search) {
    return search && *search && filter_accepts(search, name) ? RANK_MATCH : RANK_SHOWN;
}

bool skyline_build(struct skyline *skyline, const struct trace *trace, const bool *hidden, const char *search,
                   struct task *task) {
    *skyline = (struct skyline){
        .trace = trace,
        .zone_ranks = memory_alloc(pool_count(&trace->zones), 1),
        .symbol_ranks = memory_alloc(pool_count(&trace->symbols), 1),
        .lanes = memory_zeroed(trace->lanes.count, sizeof(struct skyline_lane)),
    };
    for (uint32_t id = 0; id < pool_count(&trace->zones); id++)
        skyline->zone_ranks[id] = hidden[id] ? RANK_HIDDEN : rank_of(trace_zone_name(trace, id), search);
    for (uint32_t id = 0; id < pool_count(&trace->symbols); id++)
        skyline->symbol_ranks[id] = rank_of(trace_symbol(trace, id), search);
    task_stage(task, "Indexing the timeline", 0, 1);
    return task_run(task, trace->lanes.count, index_lane, skyline);
}

void skyline_free(struct skyline *skyline) {
    for (size_t id = 0; skyline->lanes && id < skyline->trace->lanes.count; id++) {
        free(skyline->lanes[id].winners);
        free(skyline->lanes[id].before_ns);
    }
    free(skyline->lanes);
    free(skyline->zone_ranks);
    free(skyline->symbol_ranks);
    *skyline = (struct skyline){0};
}

size_t skyline_best(const struct skyline *skyline, uint32_t id, size_t from, size_t to) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    struct contest contest = {lane, skyline->lanes[id].ranks, 0, lane->count};
    const uint32_t *entries = NULL, *level = skyline->lanes[id].winners;
    /* The partial blocks at both ends are searched at this level, and the whole blocks between them at the
     * next. */
    for (size_t count = lane->count / FAN_OUT; from < to; entries = level, level += count, count /= FAN_OUT) {
        const size_t first_block = (from + FAN_OUT - 1) / FAN_OUT, end_block = to / FAN_OUT;
        if (first_block >= end_block) {
            compete(&contest, entries, from, to);
            break;
        }
        compete(&contest, entries, from, first_block * FAN_OUT);
        compete(&contest, entries, end_block * FAN_OUT, to);
        from = first_block;
        to = end_block;
    }
    return contest.best_score ? contest.best : lane->count;
}

void skyline_draw(const struct skyline *skyline, uint32_t id, int64_t start_ns, int64_t step_ns,
                  size_t columns, struct skyline_hit *hits) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    size_t next = search_at_least(lane->start_ns, 0, lane->count, start_ns);
    for (size_t column = 0; column < columns; column++, start_ns += step_ns) {
        /* Those that start in the column, and the one before if it reaches in. */
        size_t from = next - (next && lane->end_ns[next - 1] > start_ns);
        size_t to = next = search_ahead(lane->start_ns, next, lane->count, start_ns + step_ns);
        const int64_t middle_ns = start_ns + step_ns / 2;
        if (from < to && span_length(lane_span(lane, from)) >= step_ns && lane->end_ns[from] <= middle_ns)
            from++;
        if (from < to && span_length(lane_span(lane, to - 1)) >= step_ns &&
            lane->start_ns[to - 1] > middle_ns)
            to--;
        const size_t best = skyline_best(skyline, id, from, to);
        hits[column] = (struct skyline_hit){best, best < lane->count && to - from > 1 &&
                                                      span_length(lane_span(lane, best)) < step_ns};
    }
}

static int64_t busy_before_ns(const struct skyline *skyline, uint32_t id, int64_t time_ns) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const size_t ended = search_at_least(lane->end_ns, 0, lane->count, time_ns);
    int64_t busy_ns = skyline->lanes[id].before_ns[ended / FAN_OUT];
    for (size_t i = ended - ended % FAN_OUT; i < ended; i++) busy_ns += span_length(lane_span(lane, i));
    return busy_ns + (ended < lane->count ? MAX(time_ns - lane->start_ns[ended], 0) : 0);
}

int64_t skyline_busy_ns(const struct skyline *skyline, uint32_t id, struct span span) {
    return busy_before_ns(skyline, id, span.end_ns) - busy_before_ns(skyline, id, span.start_ns);
}

static bool holds(const struct skyline *skyline, uint32_t id, size_t from, size_t to, enum standing least) {
    const size_t best = skyline_best(skyline, id, from, to);
    return best < trace_lane(skyline->trace, id)->count && skyline_rank(skyline, id, best) >= least;
}

/* The index tells whether a stretch holds such a range, so both of these bisect: O(log^2 ranges). */
size_t skyline_next(const struct skyline *skyline, uint32_t id, size_t from, enum standing least) {
    size_t to = trace_lane(skyline->trace, id)->count;
    if (!holds(skyline, id, from, to, least)) return to;
    while (skyline_rank(skyline, id, from) < least) {
        const size_t middle = from + (to - from) / 2;
        *(holds(skyline, id, from, middle, least) ? &to : &from) = middle;
    }
    return from;
}

size_t skyline_previous(const struct skyline *skyline, uint32_t id, size_t before, enum standing least) {
    size_t from = 0;
    if (!holds(skyline, id, from, before, least)) return trace_lane(skyline->trace, id)->count;
    while (skyline_rank(skyline, id, before - 1) < least) {
        const size_t middle = from + (before - from) / 2;
        *(holds(skyline, id, middle, before, least) ? &from : &before) = middle;
    }
    return before - 1;
}

size_t skyline_nearest(const struct skyline *skyline, uint32_t id, int64_t time_ns) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const size_t split = search_at_least(lane->start_ns, 0, lane->count, time_ns + 1);
    const size_t before = skyline_previous(skyline, id, split, RANK_SHOWN),
                 after = skyline_next(skyline, id, split, RANK_SHOWN);
    if (before == lane->count || after == lane->count) return MIN(before, after);
    return time_ns - lane->end_ns[before] < lane->start_ns[after] - time_ns ? before : after;
}
