#include "core/analysis/skyline.h"

#include "core/analysis/scope.h"
#include "core/base/hash.h"
#include "core/base/map.h"
#include "core/base/sort.h"
#include "core/base/text.h"

enum { FAN_OUT = 16, RANK_SHIFT = 60 };

/* 0 for a hidden range. */
static uint64_t score(const struct lane *lane, const struct skyline_lane *own, size_t index) {
    const uint64_t rank = skyline_rank_in(own, lane, index);
    return rank ? rank << RANK_SHIFT | (uint64_t)span_length(lane_span(lane, index)) : 0;
}

struct contest {
    const struct lane *lane;
    const struct skyline_lane *own;
    uint64_t best_score;
    size_t best;
};

/* `entries` is a level of winners, or NULL for the ranges themselves. */
static void compete(struct contest *contest, const uint32_t *entries, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        const size_t index = entries ? entries[i] : i;
        const uint64_t own = score(contest->lane, contest->own, index);
        if (own < contest->best_score || (own == contest->best_score && index > contest->best)) continue;
        contest->best_score = own;
        contest->best = index;
    }
}

static void sum_lengths(struct skyline_lane *own, const struct lane *lane) {
    int64_t all_ns = 0;
    own->all_before_ns = memory_zeroed(lane->count / FAN_OUT + 1, sizeof *own->all_before_ns);
    own->shown_before_ns = memory_zeroed(lane->count / FAN_OUT + 1, sizeof *own->shown_before_ns);
    for (size_t i = 0; i < lane->count; i++) {
        const bool shown = skyline_rank_in(own, lane, i) != RANK_HIDDEN;
        all_ns += span_length(lane_span(lane, i));
        own->shown += shown;
        own->shown_ns += shown ? span_length(lane_span(lane, i)) : 0;
        if ((i + 1) % FAN_OUT) continue;
        own->all_before_ns[(i + 1) / FAN_OUT] = all_ns;
        own->shown_before_ns[(i + 1) / FAN_OUT] = own->shown_ns;
    }
    if (own->shown < lane->count) return;
    free(own->shown_before_ns);
    own->shown_before_ns = own->all_before_ns;
}

static void index_lane(void *context, size_t id, size_t worker) {
    (void)worker;
    const struct skyline *skyline = context;
    const struct lane *lane = &skyline->trace->lanes.items[id];
    struct skyline_lane own = {.ranks = lane_names_zones(lane) ? skyline->zone_ranks : skyline->symbol_ranks};
    if (lane->kind == LANE_GPU)
        own = (struct skyline_lane){.ranks = skyline->operation_ranks,
                                    .operations = skyline->trace->gpu.work.operation};
    sum_lengths(&own, lane);
    uint32_t *level = own.winners = memory_alloc(lane->count / (FAN_OUT - 1) + 1, sizeof *own.winners);
    const uint32_t *below = NULL;
    for (size_t count = lane->count / FAN_OUT; count; below = level, level += count, count /= FAN_OUT) {
        for (size_t block = 0; block < count; block++) {
            struct contest contest = {lane, &own, 0, lane->count};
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
        .operation_ranks = memory_alloc(trace->gpu.operations.count, 1),
        .lanes = memory_zeroed(trace->lanes.count, sizeof(struct skyline_lane)),
    };
    for (uint32_t id = 0; id < pool_count(&trace->zones); id++)
        skyline->zone_ranks[id] = hidden[id] ? RANK_HIDDEN : rank_of(trace_zone_name(trace, id), search);
    for (uint32_t id = 0; id < pool_count(&trace->symbols); id++)
        skyline->symbol_ranks[id] = rank_of(trace_symbol(trace, id), search);
    for (size_t id = 0; id < trace->gpu.operations.count; id++) {
        const struct gpu_operation *operation = &trace->gpu.operations.items[id];
        skyline->operation_ranks[id] =
            MAX(skyline->symbol_ranks[operation->variant], skyline->symbol_ranks[operation->full_name]);
    }
    task_stage(task, "Indexing the timeline", 0, 1);
    return task_run(task, trace->lanes.count, index_lane, skyline);
}

void skyline_free(struct skyline *skyline) {
    for (size_t id = 0; skyline->lanes && id < skyline->trace->lanes.count; id++) {
        const struct skyline_lane *own = &skyline->lanes[id];
        free(own->winners);
        if (own->shown_before_ns != own->all_before_ns) free(own->shown_before_ns);
        free(own->all_before_ns);
    }
    free(skyline->lanes);
    free(skyline->zone_ranks);
    free(skyline->symbol_ranks);
    free(skyline->operation_ranks);
    *skyline = (struct skyline){0};
}

static void *index_run(const struct run *run, struct task *task) {
    struct skyline skyline;
    skyline_build(&skyline, run->trace, run_hidden(run), NULL, task);
    return memory_copy(&skyline, 1, sizeof skyline);
}

static void release_skyline(void *skyline) {
    skyline_free(skyline);
}

const struct analysis skyline_analysis = {
    .needs = NEEDS(NOISE), .make = index_run, .release = release_skyline};

size_t skyline_best(const struct skyline *skyline, uint32_t id, size_t from, size_t to) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    struct contest contest = {lane, &skyline->lanes[id], 0, lane->count};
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

/* The ranges that reach into a span, and the instants in it. */
static void find_during(const struct lane *lane, struct span span, size_t *from, size_t *to) {
    *from = search_at_least(lane->start_ns, 0, lane->count, span.start_ns);
    *to = search_ahead(lane->start_ns, *from, lane->count, span.end_ns);
    *from -= *from && lane->end_ns[*from - 1] > span.start_ns;
}

size_t skyline_best_during(const struct skyline *skyline, uint32_t id, struct span span) {
    size_t from = 0, to = 0;
    find_during(trace_lane(skyline->trace, id), span, &from, &to);
    return skyline_best(skyline, id, from, to);
}

/* The time before a moment in the ranges that have at least this rank, which is below RANK_MATCH. */
static int64_t time_before_ns(const struct skyline *skyline, uint32_t id, int64_t time_ns,
                              enum standing least) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const struct skyline_lane *own = &skyline->lanes[id];
    const size_t ended = search_at_least(lane->end_ns, 0, lane->count, time_ns);
    const bool counts_all = least == RANK_HIDDEN || own->shown == lane->count;
    int64_t sum_ns = (counts_all ? own->all_before_ns : own->shown_before_ns)[ended / FAN_OUT];
    for (size_t i = ended - ended % FAN_OUT; i < MIN(ended + 1, lane->count); i++)
        if (counts_all || skyline_rank_in(own, lane, i) != RANK_HIDDEN)
            sum_ns += MAX(MIN(lane->end_ns[i], time_ns) - lane->start_ns[i], 0);
    return sum_ns;
}

int64_t skyline_busy_ns(const struct skyline *skyline, uint32_t id, struct span span) {
    return time_before_ns(skyline, id, span.end_ns, RANK_SHOWN) -
           time_before_ns(skyline, id, span.start_ns, RANK_SHOWN);
}

int64_t skyline_self_ns(const struct skyline *skyline, struct range_ref range) {
    const struct span span = trace_span_of(skyline->trace, range);
    if (!trace_child_lane(skyline->trace, trace_lane(skyline->trace, range.lane))) return span_length(span);
    return span_length(span) - time_before_ns(skyline, range.lane + 1, span.end_ns, RANK_HIDDEN) +
           time_before_ns(skyline, range.lane + 1, span.start_ns, RANK_HIDDEN);
}

/* The range in which the lane's shown time passes this total, which must be less than all of it. */
static size_t range_at_total(const struct skyline *skyline, uint32_t id, int64_t total_ns) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const struct skyline_lane *own = &skyline->lanes[id];
    const size_t block =
        search_at_least(own->shown_before_ns, 0, lane->count / FAN_OUT + 1, total_ns + 1) - 1;
    total_ns -= own->shown_before_ns[block];
    for (size_t index = block * FAN_OUT;; index++) {
        if (skyline_rank_in(own, lane, index) != RANK_HIDDEN) total_ns -= span_length(lane_span(lane, index));
        if (total_ns < 0) return index;
    }
}

static void add_part(struct skyline_mix *mix, struct map *places, struct skyline_part part) {
    const uint32_t place = map_find_or_add(places, part.name, (uint32_t)mix->parts.count);
    if (place >= mix->parts.count)
        ARRAY_PUSH(mix->parts, part);
    else
        mix->parts.items[place].ns += part.ns;
}

static int compare_parts(const void *a, const void *b, void *context) {
    (void)context;
    const struct skyline_part *one = a, *other = b;
    return one->ns != other->ns ? (one->ns < other->ns ? 1 : -1) : (one->example > other->example ? 1 : -1);
}

struct skyline_mix skyline_mix(const struct skyline *skyline, uint32_t id, struct span span, size_t most_read,
                               size_t samples) {
    const struct lane *lane = trace_lane(skyline->trace, id);
    const int64_t before_ns = time_before_ns(skyline, id, span.start_ns, RANK_SHOWN);
    struct skyline_mix mix = {.ns = time_before_ns(skyline, id, span.end_ns, RANK_SHOWN) - before_ns};
    struct map places = {0};
    size_t from = 0, to = 0;
    find_during(lane, span, &from, &to);
    for (size_t i = from; to - from <= most_read && i < to; i++) {
        if (skyline_rank(skyline, id, i) == RANK_HIDDEN) continue;
        add_part(&mix, &places,
                 (struct skyline_part){span_length(span_clip(lane_span(lane, i), span)), lane->name[i], i});
        mix.ranges++;
    }
    /* One moment of each equal slice, at random within it so as not to fall in step with a loop. */
    for (size_t i = 0; to - from > most_read && i < samples; i++) {
        const struct span slice =
            span_slice((struct span){before_ns, before_ns + mix.ns}, (int)i, (int)samples);
        if (!span_length(slice)) continue;
        const uint64_t offset_ns = hash_bytes(&slice, sizeof slice) % (uint64_t)span_length(slice);
        const size_t index = range_at_total(skyline, id, slice.start_ns + (int64_t)offset_ns);
        add_part(&mix, &places, (struct skyline_part){span_length(slice), lane->name[index], index});
    }
    map_free(&places);
    sort_with(mix.parts.items, mix.parts.count, sizeof *mix.parts.items, compare_parts, NULL);
    return mix;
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
