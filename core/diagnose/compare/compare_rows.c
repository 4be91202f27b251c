/* Pairs the two runs' zones, kernels and functions by name, and ranks them. */
#include <math.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/function_pairs.h"

#define NEGLIGIBLE_TOTAL_NS (NS_PER_MS / 10)

struct row_index {
    struct change_rows *rows;
    struct pool keys;
};

static struct change_row *row_for(struct row_index *row_index, const char *name) {
    const uint32_t id = pool_add_text(&row_index->keys, name);
    if (id >= row_index->rows->count)
        ARRAY_PUSH(*row_index->rows, (struct change_row){.name = name, .ids = {NO_ID, NO_ID}});
    return &row_index->rows->items[id];
}

static void add_stats(struct change_row *row, size_t side, uint32_t id, const struct stats *stats,
                      double units) {
    row->ids[side] = id;
    row->totals[side].count += stats->count;
    row->totals[side].total_ns += stats->total_ns;
    row->totals[side].self_ns += stats->self_ns;
    row->time_ns[side] += (double)stats->total_ns / units;
    row->self_ns[side] += (double)stats->self_ns / units;
    row->counts[side] += (double)stats->count / units;
    row->gpu_ns[side] += (double)stats->gpu_ns / units;
    row->lead_self_change_ns += (double)(side ? stats->lead_self_ns : -stats->lead_self_ns) / units;
}

/* The function that fills a sampled loop has its lines for parts. Where it no longer fills the loop, it is
 * one part. */
static bool is_regrouped(const struct run *run, uint32_t zone, const struct run *other) {
    if (!trace_inferred(run->trace, zone) || other->marker.source != MARKER_SAMPLES || !run->marker.name ||
        !strcmp(run->marker.name, other->marker.name))
        return false;
    const char *name = run_zone_name(run, zone), *parentheses = strstr(name, "()");
    if (!parentheses) return true;
    char *as_loop = string_printf(INFERRED_LOOP_PREFIX "%.*s", (int)(parentheses - name), name);
    const bool fills_other = !strcmp(as_loop, other->marker.name);
    free(as_loop);
    return fills_other;
}

static void pair_zones(struct row_index *row_index, const struct comparison *comparison,
                       const struct run *run, size_t side, double units) {
    /* The runtime scope leaves out the gaps, but a verdict on the period must be explained by them too. */
    const bool with_gaps = comparison->measure == MEASURE_PERIOD && run->frame_model == FRAME_MODEL_KIT &&
                           (run->phase == PHASE_RUNTIME || run->limit.kind == LIMIT_FRAMES);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const struct stats *in_gaps =
            with_gaps && run_gap_zones(run)[zone].count ? &run_gap_zones(run)[zone] : NULL;
        if (run_hidden(run)[zone] || (!run_zones(run)[zone].count && !in_gaps)) continue;
        struct change_row *row = row_for(row_index, run_zone_name(run, zone));
        add_stats(row, side, zone, &run_zones(run)[zone], units);
        row->is_inferred |= !trace_counts_calls(run->trace, zone);
        row->is_regrouped = row->ids[!side] == NO_ID && is_regrouped(run, zone, &comparison->runs[!side]);
        if (in_gaps) add_stats(row, side, zone, in_gaps, (double)MAX(run_frame_stats(run)->periods, 1));
        row->between_frames |= in_gaps && in_gaps->total_ns > run_zones(run)[zone].total_ns;
    }
}

static void pair_kernels(struct row_index *row_index, const struct run *run, size_t side, double units) {
    for (size_t i = 0; i < run_gpu(run)->kernels.count + run_gpu(run)->copies.count; i++) {
        const struct work_figures *work = i < run_gpu(run)->kernels.count
                                              ? &run_gpu(run)->kernels.items[i]
                                              : &run_gpu(run)->copies.items[i - run_gpu(run)->kernels.count];
        add_stats(row_for(row_index, trace_symbol(run->trace, work->name)), side, work->name, &work->stats,
                  units);
    }
}

/* Samples become time at the run's own sampling interval. */
static void pair_functions(struct comparison *comparison, const struct run runs[SIDES]) {
    struct profile profiles[SIDES];
    struct profile_rows tables[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        profile_build(&profiles[side], &runs[side],
                      &(struct profile_filter){STACKS_PYTHON, run_scope(&runs[side]), NO_ID, NO_ID});
        tables[side] = profile_rows_make(&profiles[side], &(struct profile_view){.focus = NO_ID}, false);
    }
    struct function_pairs pairs;
    function_pairs_build(&pairs, profiles, tables);
    for (const struct function_pair *pair = pairs.all.items; pair < ARRAY_END(pairs.all); pair++)
        ARRAY_PUSH(comparison->functions, (struct change_row){.name = pair->name,
                                                              .file = function_pairs_file_name(pair->file),
                                                              .ids = {NO_ID, NO_ID}});
    for (size_t side = 0; side < SIDES; side++) {
        const int64_t interval_ns = runs[side].trace->stacks.python_interval_ns;
        for (const struct profile_row *row = tables[side].items; row < ARRAY_END(tables[side]); row++) {
            const struct stats stats = {.count = row->total,
                                        .total_ns = row->total * interval_ns,
                                        .self_ns = row->self * interval_ns};
            add_stats(&comparison->functions.items[function_pairs_find(&pairs, side, row->key)], side,
                      row->key, &stats, comparison_units(comparison, &runs[side]));
        }
        free(tables[side].items);
        profile_free(&profiles[side]);
    }
    function_pairs_free(&pairs);
}

void row_list_rank(struct row_list *list, const struct change_rows *rows,
                   double (*weigh)(const struct comparison *, const struct change_row *),
                   const struct comparison *comparison) {
    for (size_t i = 0; i < rows->count; i++) {
        const struct change_row *row = &rows->items[i];
        if (row->totals[0].total_ns <= NEGLIGIBLE_TOTAL_NS && row->totals[1].total_ns <= NEGLIGIBLE_TOTAL_NS)
            continue;
        if (llround(weigh(comparison, row)) > 0) ARRAY_PUSH(*list, i);
    }
    ARRAY_SORT(*list, row, key_falling(llround(weigh(comparison, &rows->items[*row]))));
}

static bool in_both(const struct change_row *row) {
    return row->ids[0] != NO_ID && row->ids[1] != NO_ID;
}

static double weigh_regression(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return in_both(row) ? change_of(row->time_ns) : 0;
}

static double weigh_improvement(const struct comparison *comparison, const struct change_row *row) {
    /* Work that runs by the clock is called less often in quicker frames, and may be slower for all that. */
    const bool is_slower_per_call =
        row->time_ns[1] * row->counts[0] >
        row->time_ns[0] * row->counts[1] * (1 + comparison->threshold_percent / 100);
    return is_slower_per_call ? 0 : -weigh_regression(comparison, row);
}

static double weigh_added(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return row->ids[0] == NO_ID ? MAX(row->time_ns[1], 1) : 0;
}

static double weigh_removed(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return row->ids[1] == NO_ID ? MAX(row->time_ns[0], 1) : 0;
}

static double weigh_any_change(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return fabs(change_of(row->time_ns));
}

static double weigh_growth(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return samples_show_change(row->time_ns, row->totals[0].count + row->totals[1].count)
               ? change_of(row->time_ns)
               : 0;
}

static double weigh_shrinkage(const struct comparison *comparison, const struct change_row *row) {
    return -weigh_growth(comparison, row);
}

void comparison_list_changes(struct comparison *comparison, const struct run runs[SIDES]) {
    struct row_index zones = {.rows = &comparison->zones}, kernels = {.rows = &comparison->kernels};
    for (size_t side = 0; side < SIDES; side++) {
        const double units = comparison_units(comparison, &runs[side]);
        pair_zones(&zones, comparison, &runs[side], side, units);
        if (run_has_gpu_work(&runs[0]) && run_has_gpu_work(&runs[1]))
            pair_kernels(&kernels, &runs[side], side, units);
    }
    if (runs[0].trace->stacks.sample_counts[STACKS_PYTHON] &&
        runs[1].trace->stacks.sample_counts[STACKS_PYTHON])
        pair_functions(comparison, runs);
    pool_free(&zones.keys);
    pool_free(&kernels.keys);
    row_list_rank(&comparison->regressions, &comparison->zones, weigh_regression, comparison);
    row_list_rank(&comparison->improvements, &comparison->zones, weigh_improvement, comparison);
    row_list_rank(&comparison->added, &comparison->zones, weigh_added, comparison);
    row_list_rank(&comparison->removed, &comparison->zones, weigh_removed, comparison);
    row_list_rank(&comparison->kernel_changes, &comparison->kernels, weigh_any_change, comparison);
    row_list_rank(&comparison->grown_functions, &comparison->functions, weigh_growth, comparison);
    row_list_rank(&comparison->shrunk_functions, &comparison->functions, weigh_shrinkage, comparison);
}

static double weigh_child(const struct comparison *comparison, const struct change_row *row) {
    return 1 + weigh_any_change(comparison, row);
}

void comparison_list_children(const struct comparison *comparison, const struct run runs[SIDES],
                              const struct change_row *parent, struct change_rows *children,
                              struct row_list *order) {
    struct row_index row_index = {.rows = children};
    for (size_t side = 0; side < SIDES; side++) {
        if (parent->ids[side] == NO_ID) continue;
        struct zone_relatives relatives;
        zone_relatives_build(&relatives, &runs[side], parent->ids[side]);
        for (size_t i = 0; i < relatives.callees.count; i++) {
            const struct tally *share = &relatives.callees.items[i];
            add_stats(row_for(&row_index, run_zone_name(&runs[side], share->id)), side, share->id,
                      &(struct stats){.count = share->count, .total_ns = share->total_ns},
                      comparison_units(comparison, &runs[side]));
        }
        zone_relatives_free(&relatives);
    }
    pool_free(&row_index.keys);
    row_list_rank(order, children, weigh_child, comparison);
}

const struct change_row *comparison_find_zone(const struct comparison *comparison, const char *name) {
    for (size_t i = 0; i < comparison->zones.count; i++)
        if (!strcmp(comparison->zones.items[i].name, name)) return &comparison->zones.items[i];
    return NULL;
}
