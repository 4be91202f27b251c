#include "core/analysis/torch/operators.h"

#include <string.h>

#include "core/analysis/stacks/source_site.h"
#include "core/analysis/stats.h"
#include "core/analysis/torch/own_launches.h"
#include "core/base/sort.h"
#include "core/base/text.h"

enum zone_sort { ZONE_UNSEEN, ZONE_PLAIN, ZONE_OPERATOR };

struct listing {
    const struct run *run;
    struct operators *operators;
    uint8_t *zone_sorts;   /* by zone */
    ARRAY(bool) is_closed; /* by row: it has a formula */
    struct pool keys;      /* by row */
    struct map rows;       /* by the range's row in its file, which many may share */
    struct buffer key;
    struct launched launched; /* of the thread in hand */
    size_t next_launch;       /* in the lane in hand */
};

static const char *keep(struct pool *texts, const char *text, size_t length) {
    const uint32_t id = pool_add(texts, text, length);
    return pool_text(texts, id);
}

/* "[[2, 3], [], [3, 4]]" is "2x3, 3x4". Returns the type of the first tensor. */
static const char *add_shapes(struct buffer *out, struct pool *texts, const struct range_detail *detail) {
    const char *first_type = NULL;
    for (struct list_walk size = {.at = detail->input_sizes}, type = {.at = detail->input_types};
         list_walk_next(&size);) {
        const bool has_type = list_walk_next(&type), is_list = size.length > 1 && size.item[1] == '[';
        if (size.length <= (int)strlen("[]")) continue;
        const size_t skipped = has_type && text_starts_with(type.item, "c10::") ? strlen("c10::") : 0;
        if (has_type && !out->length && !is_list)
            first_type = keep(texts, type.item + skipped, (size_t)type.length - skipped);
        if (out->length) buffer_add(out, ", ");
        size_t count = 0;
        for (struct list_walk side = {.at = size.item}; list_walk_next(&side); count++)
            if (!is_list) buffer_printf(out, "%s%.*s", count ? "x" : "", side.length, side.item);
        if (is_list) buffer_add(out, units_counted(count, "tensor").text);
    }
    return first_type;
}

/* Calls with the same tensors stay apart if their settings make them do different work. */
static uint32_t add_row(struct listing *listing, const char *name, const struct range_detail *detail) {
    struct operators *operators = listing->operators;
    const struct known_name *known = known_name_find(OPERATOR_FORMULAS, name);
    struct operator_figures row = {.name = name,
                                   .each = known ? workload_of(known->formula, detail) : (struct workload){0},
                                   .slowest_ns = -1};
    struct buffer *key = &listing->key;
    buffer_clear(key);
    row.type = add_shapes(key, &operators->texts, detail);
    row.shapes = keep(&operators->texts, buffer_text(key), key->length);
    buffer_printf(key, "\n%s\n%s\n%.0f %.0f", name, row.type ? row.type : "", row.each.flop, row.each.bytes);
    const uint32_t id = pool_add(&listing->keys, key->text, key->length);
    if (id < operators->rows.count) return id;
    ARRAY_PUSH(listing->is_closed, known != NULL);
    return (uint32_t)ARRAY_PUSH(operators->rows, row);
}

/* NO_ID if the range is no operator: the program's own ranges have no inputs, or none that is a tensor. */
static uint32_t row_of(struct listing *listing, struct range_ref range) {
    const struct trace *trace = listing->run->trace;
    const struct lane *lane = trace_lane(trace, range.lane);
    const uint32_t zone = lane->name[range.index];

    uint32_t row = map_find(&listing->rows, lane->row[range.index]);
    if (row != NO_ID) return row;
    struct range_detail detail;
    trace_fetch_detail(trace, range, &detail);
    const bool is_operator =
        detail.input_sizes && (strpbrk(detail.input_sizes, "0123456789") ||
                               known_name_find(OPERATOR_ZONES, trace_zone_name(trace, zone)));
    if (is_operator)
        row = map_find_or_add(&listing->rows, lane->row[range.index],
                              add_row(listing, trace_zone_name(trace, zone), &detail));
    if (listing->zone_sorts[zone] == ZONE_UNSEEN)
        listing->zone_sorts[zone] = is_operator ? ZONE_OPERATOR : ZONE_PLAIN;
    range_detail_free(&detail);
    return row;
}

/* Returns the row that has the range's time, which is `around` unless it is an operator of its own. */
static uint32_t count_range(struct listing *listing, struct range_ref range, uint32_t around) {
    const struct span span = trace_span_of(listing->run->trace, range);
    if (around < listing->is_closed.count && listing->is_closed.items[around]) return around;
    if (listing->zone_sorts[trace_name_of(listing->run->trace, range)] == ZONE_PLAIN) return around;
    const int64_t gpu_ns = launched_ahead_ns(&listing->launched, &listing->next_launch, span);
    if ((!gpu_ns && run_has_gpu_work(listing->run)) ||
        (around == NO_ID && !scope_holds(run_scope(listing->run), span.start_ns)))
        return around;
    const uint32_t id = row_of(listing, range);
    if (id == NO_ID) return around;
    struct operator_figures *rows = listing->operators->rows.items, *row = &rows[id];
    row->count++;
    row->cpu_ns += span_length(span);
    row->gpu_ns += gpu_ns;
    if ((gpu_ns ? gpu_ns : span_length(span)) > row->slowest_ns) {
        row->slowest_ns = gpu_ns ? gpu_ns : span_length(span);
        row->slowest = range;
    }
    if (around == NO_ID) return id;
    rows[around].cpu_ns -= span_length(span);
    rows[around].gpu_ns -= gpu_ns;
    return id;
}

static void count_track(struct listing *listing, const struct track *track, struct task *task) {
    const struct trace *trace = listing->run->trace;
    uint32_t *outer_rows = NULL;
    listing->launched = own_launches_of(trace, track);
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind != LANE_NESTED) continue;
        uint32_t *rows = memory_alloc(lane->count, sizeof *rows);
        listing->next_launch = 0;
        for (size_t i = 0, parent = 0; i < lane->count && !task->cancelled; i++) {
            if (i % TASK_SLICE_ITEMS == 0) task_advance(task, (double)id / (double)trace->lanes.count);
            if (outer_rows) parent = search_ahead(lane[-1].end_ns, parent, lane[-1].count, lane->end_ns[i]);
            rows[i] =
                count_range(listing, (struct range_ref){id, i}, outer_rows ? outer_rows[parent] : NO_ID);
        }
        free(outer_rows);
        outer_rows = rows;
    }
    free(outer_rows);
    launched_free(&listing->launched);
}

static void *make_operators(const struct run *run, struct task *task) {
    const struct trace *trace = run->trace;
    struct operators *operators = memory_zeroed(1, sizeof *operators);
    if (!known_name_in(OPERATOR_ZONES, &trace->zones)) return operators;
    struct listing listing = {.run = run,
                              .operators = operators,
                              .zone_sorts = memory_zeroed(run_zone_count(run), sizeof(uint8_t))};

    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (run_tracks(run)[id]) count_track(&listing, &trace->tracks.items[id], task);
    size_t kept = 0;
    for (struct operator_figures *row = operators->rows.items; row < ARRAY_END(operators->rows); row++) {
        if (!row->gpu_ns && run_has_gpu_work(run)) continue;
        row->source = source_site_text(&operators->texts, trace,
                                       source_site_of(trace, trace_lane(trace, row->slowest.lane)->track,
                                                      trace_span_of(trace, row->slowest)));
        operators->rows.items[kept++] = *row;
    }
    operators->rows.count = kept;
    ARRAY_SORT(operators->rows, item, key_falling(operator_time_ns(item)));
    free(listing.zone_sorts);
    free(listing.is_closed.items);
    free(listing.key.text);
    pool_free(&listing.keys);
    map_free(&listing.rows);
    return operators;
}

static void release_operators(void *operators) {
    free(((struct operators *)operators)->rows.items);
    pool_free(&((struct operators *)operators)->texts);
}

const struct analysis operators_analysis = {.stage = "Listing operators",
                                            .needs = NEEDS(TRACKS) | NEEDS(EXTENT),
                                            .make = make_operators,
                                            .release = release_operators};
