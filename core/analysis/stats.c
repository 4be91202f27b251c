/* The lanes are cut into equal parts. One pass counts and sums self time; a second, knowing the counts, lays
 * each row's lengths side by side; the rest comes from those. Where the lengths are many, the second pass is
 * made twice, for half the rows each time. */
#include "core/analysis/stats.h"

#include "core/analysis/lengths.h"

enum { RANGES_PER_PART = 16384, PARTS_PER_WORKER = 4, RANGES_PER_ROW_OF_A_PART = 12, ROW_TASKS = 512 };
enum { MOST_LENGTHS_AT_ONCE = 1 << 23, MOST_ROWS_KEPT = 1 << 14 };

struct row_sums {
    int64_t count; /* after the first pass: where the part's next length goes */
    int64_t self_ns, lead_self_ns, gpu_ns, self_gpu_ns, launches;
    uint64_t lanes;
};

struct collection {
    const struct stats_request *request;
    ARRAY(uint32_t) lanes;
    ARRAY(int64_t) lane_ends; /* running total of their ranges */
    size_t part_count;
    struct row_sums *tallies; /* by part, then row */
    struct stats *rows;
    struct lengths lengths;
    atomic_bool *has_long; /* by row */
    const bool *recurs;
    const struct scope *uncounted; /* the part of the scope that the first pass visits */
    atomic_bool *looks_outside;    /* set if a sum would differ in a scope that began earlier */
    size_t *row_starts;
    size_t first_row, end_row; /* those whose lengths are being gathered */
};

typedef void lane_pass(const struct collection *collection, struct row_sums *tallies, const struct lane *lane,
                       struct scope_walk *walk);

/* `launch` and `child` are places at or before the parent's first. */
static int64_t launched_by_children_ns(const struct launched *launched, size_t launch,
                                       const struct lane *children, size_t child, struct span parent) {
    int64_t gpu_ns = 0;
    for (child = search_ahead(children->start_ns, child, children->count, parent.start_ns);
         child < children->count && children->start_ns[child] < parent.end_ns; child++)
        gpu_ns += launched_ahead_ns(launched, &launch, span_clip(lane_span(children, child), parent));
    return gpu_ns;
}

/* Whether the range lies in another of its zone that is in scope, and that so counts its launches already.
 * `cursors` holds a place in each lane above, for ranges that come in order. */
static bool is_within_itself(const struct collection *collection, const struct lane *lane, size_t index,
                             size_t *cursors) {
    for (uint32_t up = 1; lane->kind == LANE_NESTED && up <= lane->depth; up++) {
        const struct lane *outer = lane - up;
        const size_t at = cursors[up - 1] =
            search_ahead(outer->end_ns, cursors[up - 1], outer->count, lane->start_ns[index] + 1);
        if (at == outer->count || outer->name[at] != lane->name[index]) continue;
        if (scope_holds(collection->request->scope, outer->start_ns[at])) return true;
        if (collection->looks_outside) *collection->looks_outside = true;
    }
    return false;
}

static bool *find_recurring(const struct trace *trace) {
    bool *recurs = memory_zeroed(pool_count(&trace->zones), sizeof *recurs);
    uint32_t *lane_after = memory_zeroed(pool_count(&trace->zones), sizeof *lane_after);
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane lane = *trace_lane(trace, id);
        const struct track *track = trace_track_of(trace, &lane);
        for (size_t i = 0; lane.kind == LANE_NESTED && track->launched.count && i < lane.count; i++) {
            if (lane_after[lane.name[i]] > id) continue;
            recurs[lane.name[i]] |= lane_after[lane.name[i]] > track->first_lane;
            lane_after[lane.name[i]] = id + 1;
        }
    }
    free(lane_after);
    return recurs;
}

static void count_lane(const struct collection *collection, struct row_sums *tallies, const struct lane *lane,
                       struct scope_walk *walk) {
    const struct stats_request *request = collection->request;
    const struct lane *child_lane = trace_child_lane(request->trace, lane),
                      children = child_lane ? *child_lane : (struct lane){0};
    /* Copies, which the compiler need not read again after each store to a tally. */
    const struct lane own = *lane;
    const struct launched launched = trace_track_of(request->trace, lane)->launched;
    const uint32_t *row_of = request->row_of;
    const bool leads = lane->track == request->lead_track;
    const uint64_t bit = lane_bit((uint32_t)(lane - request->trace->lanes.items));
    size_t child = 0, launch = 0, *outer = launched.count ? memory_zeroed(lane->depth, sizeof *outer) : NULL;
    while (scope_walk_next(walk)) {
        for (size_t i = walk->from, end = walk->to; i < end; i++) {
            const struct span range = lane_span(&own, i);
            const size_t child_before = child, launch_before = launch;
            const int64_t self_ns = span_length(range) - children_length_ns(&children, &child, range);
            struct row_sums *tally = &tallies[row_of ? row_of[own.row[i]] : own.name[i]];
            tally->count++;
            tally->lanes |= bit;
            tally->self_ns += self_ns;
            tally->lead_self_ns += leads ? self_ns : 0;
            if (!launched.count) continue;
            const struct launch_total launches = launched_ahead(&launched, &launch, range);
            if (!launches.count) continue;
            const int64_t childrens_ns =
                launched_by_children_ns(&launched, launch_before, &children, child_before, range);
            tally->self_gpu_ns = MIN(tally->self_gpu_ns + launches.gpu_ns - childrens_ns, LIMIT_TOTAL_NS);
            if (collection->recurs[own.name[i]] && is_within_itself(collection, lane, i, outer)) continue;
            tally->launches += launches.count;
            tally->gpu_ns = MIN(tally->gpu_ns + launches.gpu_ns, LIMIT_TOTAL_NS);
        }
    }
    free(outer);
}

static void gather_lane(const struct collection *collection, struct row_sums *tallies,
                        const struct lane *lane, struct scope_walk *walk) {
    const uint32_t *row_of = collection->request->row_of;
    const struct lengths lengths = collection->lengths;
    const size_t first_row = collection->first_row, rows = collection->end_row - first_row,
                 skipped = collection->row_starts[first_row];
    while (scope_walk_next(walk)) {
        for (size_t i = walk->from, end = walk->to; i < end; i++) {
            const uint32_t row = row_of ? row_of[lane->row[i]] : lane->name[i];
            if (row - first_row < rows &&
                lengths_set(lengths, (size_t)tallies[row].count++ - skipped, span_length(lane_span(lane, i))))
                collection->has_long[row] = true;
        }
    }
}

static void pass_over_part(const struct collection *collection, size_t part, const struct scope *scope,
                           lane_pass *pass) {
    const size_t total = (size_t)ARRAY_LAST(collection->lane_ends);
    const size_t from = total * part / collection->part_count,
                 to = total * (part + 1) / collection->part_count;
    for (size_t i =
             search_at_least(collection->lane_ends.items, 0, collection->lanes.count, (int64_t)from + 1);
         i < collection->lanes.count; i++) {
        const struct lane *lane = trace_lane(collection->request->trace, collection->lanes.items[i]);
        const size_t first = (size_t)collection->lane_ends.items[i] - lane->count;
        if (first >= to) break;
        struct scope_walk walk = {.scope = scope,
                                  .times_ns = lane->start_ns,
                                  .to = MAX(from, first) - first,
                                  .end = MIN(to - first, lane->count)};
        pass(collection, collection->tallies + part * collection->request->row_count, lane, &walk);
    }
}

static void count_part(void *collection, size_t part, size_t worker) {
    (void)worker;
    pass_over_part(collection, part, ((struct collection *)collection)->uncounted, count_lane);
}

static void gather_part(void *collection, size_t part, size_t worker) {
    (void)worker;
    pass_over_part(collection, part, ((struct collection *)collection)->request->scope, gather_lane);
}

static void add_up_parts(struct collection *collection) {
    const size_t row_count = collection->request->row_count;
    size_t at = 0;
    for (size_t id = 0; id < row_count; id++) {
        struct stats *row = &collection->rows[id];
        collection->row_starts[id] = at;
        for (size_t part = 0; part < collection->part_count; part++) {
            struct row_sums *tally = &collection->tallies[part * row_count + id];
            const int64_t count = tally->count;
            tally->count = (int64_t)at + row->count;
            row->count += count;
            row->lanes |= tally->lanes;
            row->self_ns += tally->self_ns;
            row->lead_self_ns += tally->lead_self_ns;
            row->launches += tally->launches;
            row->gpu_ns = MIN(row->gpu_ns + tally->gpu_ns, LIMIT_TOTAL_NS);
            row->self_gpu_ns = MIN(row->self_gpu_ns + tally->self_gpu_ns, LIMIT_TOTAL_NS);
        }
        at += (size_t)row->count;
    }
    collection->row_starts[row_count] = at;
}

static void describe(const struct collection *collection, size_t id) {
    struct stats *row = &collection->rows[id];
    const struct length_figures figures = lengths_describe(lengths_slice(
        collection->lengths, collection->row_starts[id] - collection->row_starts[collection->first_row],
        (size_t)row->count, collection->has_long[id]));
    row->total_ns = figures.total_ns;
    row->min_ns = figures.min_ns;
    row->max_ns = figures.max_ns;
    row->stddev_ns = figures.stddev_ns;
    row->median_ns = figures.median_ns;
}

/* Taking the page faults in bulk is cheaper than one at a time as the lengths are scattered. */
static void prepare_lengths(void *collection, size_t from, size_t to) {
    MEMORY_PREPARE(((const struct collection *)collection)->lengths.low, from, to);
}

static void describe_rows(void *context, size_t task, size_t worker) {
    (void)worker;
    const struct collection *collection = context;
    const size_t first = collection->first_row, rows = collection->end_row - first;
    for (size_t id = first + rows * task / ROW_TASKS; id < first + rows * (task + 1) / ROW_TASKS; id++)
        if (collection->rows[id].count) describe(collection, id);
}

static bool describe_lengths(struct collection *collection, size_t first_row, size_t end_row,
                             struct task *task) {
    const size_t count = collection->row_starts[end_row] - collection->row_starts[first_row];
    if (!count) return true;
    collection->first_row = first_row;
    collection->end_row = end_row;
    collection->lengths = lengths_make(count);
    const bool done = task_run_slices(task, count, prepare_lengths, collection) &&
                      task_run(task, collection->part_count, gather_part, collection) &&
                      task_run(task, ROW_TASKS, describe_rows, collection);
    lengths_free(&collection->lengths);
    return done;
}

static void list_lanes(struct collection *collection) {
    const struct stats_request *request = collection->request;
    int64_t total = 0;
    for (uint32_t id = 0; id < request->trace->lanes.count; id++) {
        const struct lane *lane = &request->trace->lanes.items[id];
        if (!request->scope->tracks[lane->track] ||
            !(request->of_gpu_work ? lane->kind == LANE_GPU : lane_is_measured(lane)))
            continue;
        total += (int64_t)lane->count;
        ARRAY_PUSH(collection->lanes, id);
        ARRAY_PUSH(collection->lane_ends, total);
    }
}

static bool has_ranges(const struct collection *collection) {
    return collection->lanes.count && ARRAY_LAST(collection->lane_ends) && collection->request->row_count;
}

static bool count_all(struct collection *collection, struct task *task) {
    const size_t total = (size_t)ARRAY_LAST(collection->lane_ends),
                 row_count = collection->request->row_count;
    /* Each part has a tally for every row, so a million names leave room for few parts. */
    const size_t affordable = MAX(total / (row_count * RANGES_PER_ROW_OF_A_PART), 2);
    const size_t wanted = MIN(task_workers(task) * PARTS_PER_WORKER, total / RANGES_PER_PART + 1);
    collection->part_count = MIN(wanted, affordable);
    collection->tallies = memory_zeroed(collection->part_count * row_count, sizeof *collection->tallies);
    collection->uncounted = collection->request->scope;
    return task_run(task, collection->part_count, count_part, collection);
}

static bool count_around(struct collection *collection, const struct span_sums *known, struct task *task) {
    const struct scope *scope = collection->request->scope;
    struct scope rest = {0};
    for (size_t i = 0; i < scope_count(scope); i++) {
        scope_add(&rest, span_clip(scope_span(scope, i), (struct span){INT64_MIN, known->span.start_ns}));
        scope_add(&rest, span_clip(scope_span(scope, i), (struct span){known->span.end_ns, INT64_MAX}));
    }
    collection->part_count = known->part_count;
    collection->tallies = memory_copy(known->tallies, known->part_count * collection->request->row_count,
                                      sizeof *known->tallies);
    collection->uncounted = &rest;
    const bool done = task_run(task, collection->part_count, count_part, collection);
    collection->uncounted = NULL;
    scope_free(&rest);
    return done;
}

static bool describe_all(struct collection *collection, struct task *task) {
    const size_t row_count = collection->request->row_count;
    collection->row_starts = memory_alloc(row_count + 1, sizeof *collection->row_starts);
    collection->has_long = memory_zeroed(row_count, sizeof *collection->has_long);
    add_up_parts(collection);
    const size_t *starts = collection->row_starts, count = starts[row_count];
    size_t middle = 0;
    while (count > MOST_LENGTHS_AT_ONCE && starts[middle] + starts[middle + 1] < count) middle++;
    return describe_lengths(collection, 0, middle, task) &&
           describe_lengths(collection, middle, row_count, task);
}

static void collection_release(struct collection *collection) {
    free(collection->lanes.items);
    free(collection->lane_ends.items);
    free(collection->tallies);
    free(collection->has_long);
    free(collection->row_starts);
}

struct span_sums stats_sum_span(const struct stats_request *request, struct task *task) {
    struct span_sums sums = {.span = scope_span(request->scope, 0), .recurs = find_recurring(request->trace)};
    atomic_bool looks_outside = false;
    struct collection collection = {
        .request = request, .recurs = sums.recurs, .looks_outside = &looks_outside};
    list_lanes(&collection);
    if (has_ranges(&collection) && request->row_count <= MOST_ROWS_KEPT && count_all(&collection, task) &&
        !looks_outside) {
        sums.part_count = collection.part_count;
        sums.tallies = collection.tallies;
        collection.tallies = NULL;
    }
    collection_release(&collection);
    return sums;
}

void span_sums_free(struct span_sums *sums) {
    free(sums->tallies);
    free(sums->recurs);
}

struct stats *stats_collect_around(const struct stats_request *request, const struct span_sums *known,
                                   struct task *task) {
    struct collection collection = {.request = request,
                                    .recurs = known->recurs,
                                    .rows = memory_zeroed(request->row_count, sizeof(struct stats))};
    list_lanes(&collection);
    const bool done =
        !has_ranges(&collection) ||
        ((known->tallies ? count_around(&collection, known, task) : count_all(&collection, task)) &&
         describe_all(&collection, task));
    collection_release(&collection);
    if (done) return collection.rows;
    free(collection.rows);
    return NULL;
}

struct stats *stats_collect(const struct stats_request *request, struct task *task) {
    struct span_sums none = {.recurs = request->of_gpu_work ? NULL : find_recurring(request->trace)};
    struct stats *rows = stats_collect_around(request, &none, task);
    span_sums_free(&none);
    return rows;
}
