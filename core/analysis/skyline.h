/* What a lane looks like at any zoom: for each column, the longest range in it. An index of one winner per
 * 16 ranges, per 256, and so on makes a row cost O(columns * log ranges), whatever it covers. */
#pragma once

#include "core/analysis/run.h"

/* A match beats any range that is only shown, so that it stays visible from afar. */
enum standing { RANK_HIDDEN = 0, RANK_SHOWN = 1, RANK_MATCH = 2 };

struct skyline_lane {
    const uint8_t *ranks;       /* by name; for GPU work, by operation */
    const uint32_t *operations; /* of GPU work, by row; NULL in other lanes */
    uint32_t *winners;          /* all levels, finest first */
    size_t shown;               /* ranges that are not hidden */
    int64_t shown_ns;
    /* The length of the ranges before each finest block: of all, and of those that are not hidden. The two
     * are one array where nothing is hidden. */
    int64_t *all_before_ns, *shown_before_ns;
};

/* A zeroed skyline is empty. */
struct skyline {
    const struct trace *trace;
    uint8_t *zone_ranks, *symbol_ranks, *operation_ranks;
    struct skyline_lane *lanes;
};

struct skyline_hit {
    size_t range; /* the lane's count if the column is empty */
    bool merged;  /* the range is narrower than the column, and shares it */
};

struct skyline_part {
    int64_t ns;
    uint32_t name;
    size_t example; /* one of the ranges */
};

/* What fills a stretch of a lane, without what is hidden. */
struct skyline_mix {
    ARRAY(struct skyline_part) parts; /* one for each name, the largest first */
    int64_t ns;
    size_t ranges; /* 0 if the parts are estimates */
};

/* `hidden` is by zone; `search` (optional) is a part of a name, or a glob; a kernel's full name counts too.
 * O(ranges). False if the task was cancelled; the skyline is to be freed in any case. */
bool skyline_build(struct skyline *skyline, const struct trace *trace, const bool *hidden, const char *search,
                   struct task *task);
void skyline_free(struct skyline *skyline);
/* The one without a search. It is incomplete if the task was cancelled. */
RUN_RESULT(struct skyline, skyline, SKYLINE)

static inline enum standing skyline_rank_in(const struct skyline_lane *own, const struct lane *lane,
                                            size_t index) {
    return (enum standing)own->ranks[own->operations ? own->operations[lane->row[index]] : lane->name[index]];
}

/* From here on, `id` is a lane's. */
static inline enum standing skyline_rank(const struct skyline *skyline, uint32_t id, size_t index) {
    return skyline_rank_in(&skyline->lanes[id], trace_lane(skyline->trace, id), index);
}

/* The best range in [from, to) that is not hidden: by rank, then length, then the earliest. Else the lane's
 * count. */
size_t skyline_best(const struct skyline *skyline, uint32_t id, size_t from, size_t to);
/* Column c covers [start + c * step, start + (c + 1) * step). A range as wide as a column gets only the
 * columns whose middle it covers, so that children line up under their parents. */
void skyline_draw(const struct skyline *skyline, uint32_t id, int64_t start_ns, int64_t step_ns,
                  size_t columns, struct skyline_hit *hits);
/* The best range that reaches into the span. Else the lane's count. */
size_t skyline_best_during(const struct skyline *skyline, uint32_t id, struct span span);
/* For how much of the span a range is open that is not hidden. O(log ranges). */
int64_t skyline_busy_ns(const struct skyline *skyline, uint32_t id, struct span span);
/* The same as trace_self_ns(), in O(log ranges). */
int64_t skyline_self_ns(const struct skyline *skyline, struct range_ref range);
/* Of more than `most_read` ranges, `samples` moments of their time are looked at. The caller frees the parts.
 */
struct skyline_mix skyline_mix(const struct skyline *skyline, uint32_t id, struct span span, size_t most_read,
                               size_t samples);
/* The first range from `from` on, or the last before it, that has at least this rank. Else the lane's count.
 */
size_t skyline_next(const struct skyline *skyline, uint32_t id, size_t from, enum standing least);
size_t skyline_previous(const struct skyline *skyline, uint32_t id, size_t before, enum standing least);
/* The range that is not hidden and is open at this time or nearest to it. Else the lane's count. */
size_t skyline_nearest(const struct skyline *skyline, uint32_t id, int64_t time_ns);
