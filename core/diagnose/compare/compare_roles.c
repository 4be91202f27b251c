/* Explains a verdict by the role that changed most on the critical path, with the count that shows it. */
#include <math.h>
#include <stdio.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/base/units.h"
#include "core/diagnose/compare/compare.h"
#include "core/graph/path.h"

/* A count explains a change if the slower run has at least this many times the other's. */
static const double TELLING_COUNTS = 1.25;

/* Something in both runs, on the comparison's basis. */
struct both {
    double of[SIDES];
};

/* The GPU's side of both runs, whether or not it is on the path. */
struct gpu_totals {
    struct both kernels_ns, copies_ns, pageable_ns, copies, syncs, launches;
};

static struct gpu_totals totals_of(const struct comparison *comparison) {
    struct gpu_totals totals = {0};
    for (size_t side = 0; side < SIDES; side++) {
        const struct gpu_figures *gpu = run_gpu(&comparison->runs[side]);
        const double units = comparison_units(comparison, &comparison->runs[side]);
        totals.kernels_ns.of[side] = (double)gpu->kernels_ns / units;
        for (const struct work_figures *copy = gpu->copies.items; copy < ARRAY_END(gpu->copies); copy++) {
            totals.copies_ns.of[side] += (double)copy->stats.total_ns / units;
            totals.pageable_ns.of[side] += (double)copy->pageable_ns / units;
            totals.copies.of[side] += (double)copy->stats.count / units;
        }
        for (enum call_role role = CALL_SYNC; role < CALL_POLL; role++)
            totals.syncs.of[side] += (double)gpu->calls.counts[role] / units;
        for (const struct work_figures *kernel = gpu->kernels.items; kernel < ARRAY_END(gpu->kernels);
             kernel++)
            totals.launches.of[side] += (double)kernel->stats.count / units;
    }
    return totals;
}

static struct both on_path(const struct comparison *comparison, unsigned roles) {
    struct both sum = {0};
    for (size_t side = 0; side < SIDES; side++)
        for (enum path_role role = 0; role < PATH_ROLE_COUNT; role++)
            if (roles >> role & 1)
                sum.of[side] += (double)run_path(&comparison->runs[side])->role_ns[role] *
                                comparison_path_scale(comparison, side);
    return sum;
}

/* Above zero if it moved with the verdict. */
static double along(const struct comparison *comparison, struct both both) {
    return comparison_direction(comparison) * change_of(both.of);
}

static bool count_tells(const struct comparison *comparison, struct both counts) {
    return along(comparison, counts) >= 1 - 1 / TELLING_COUNTS &&
           MAX(counts.of[0], counts.of[1]) >= TELLING_COUNTS * MIN(counts.of[0], counts.of[1]);
}

static const char *each(const struct comparison *comparison) {
    return comparison->per_frame ? in_words(&comparison->runs[1], " a frame") : "";
}

static void add_counts(struct buffer *text, const struct comparison *comparison, const char *what,
                       struct both counts) {
    buffer_printf(text, "%s went from %s to %s%s", what, units_times(counts.of[0]).text,
                  units_times(counts.of[1]).text, each(comparison));
}

static void add_times(struct buffer *text, struct both ns) {
    buffer_printf(text, "from %s to %s", units_time(llround(ns.of[0])).text,
                  units_time(llround(ns.of[1])).text);
}

static const struct change_row *chief_work(const struct comparison *comparison, bool of_copies) {
    for (size_t i = 0; i < comparison->kernel_changes.count; i++) {
        const struct change_row *row = &comparison->kernels.items[comparison->kernel_changes.items[i]];
        const size_t side = row->ids[1] != NO_ID;
        const struct work_list *copies = &run_gpu(&comparison->runs[side])->copies;
        bool is_copy = false;
        for (size_t at = 0; at < copies->count; at++) is_copy |= copies->items[at].name == row->ids[side];
        if (is_copy == of_copies && along(comparison, (struct both){{row->time_ns[0], row->time_ns[1]}}) > 0)
            return row;
    }
    return NULL;
}

/* Each tells why a role's time on the path changed, or adds nothing if the totals do not show it. */
typedef void explainer(struct buffer *text, struct comparison *comparison, const struct gpu_totals *totals,
                       struct both path_ns);

static void explain_kernels(struct buffer *text, struct comparison *comparison,
                            const struct gpu_totals *totals, struct both path_ns) {
    const struct change_row *row = chief_work(comparison, false);
    if (!row || 2 * along(comparison, totals->kernels_ns) < along(comparison, path_ns)) return;
    const struct both ns = {{row->time_ns[0], row->time_ns[1]}}, counts = {{row->counts[0], row->counts[1]}};
    const bool is_alone =
        counts.of[0] > 0 && counts.of[1] > 0 &&
        fabs(along(comparison, ns) / along(comparison, totals->kernels_ns) - 1) <= 1 - CHIEF_SHARE;
    if (!is_alone) {
        buffer_add(text, "kernel time went ");
        add_times(text, totals->kernels_ns);
        buffer_printf(text, "%s; most of all, ", each(comparison));
    }
    buffer_printf(text, "kernel %s ", short_name(row->name).text);
    if (row->ids[0] == NO_ID || row->ids[1] == NO_ID) {
        buffer_printf(text, row->ids[1] == NO_ID ? "is gone, and took %s" : "is new, and takes %s",
                      units_time(llround(along(comparison, ns))).text);
    } else {
        buffer_add(text, "went ");
        add_times(text, ns);
    }
    if (is_alone) buffer_add(text, each(comparison));
    if (is_alone && count_tells(comparison, counts))
        buffer_printf(text, ", in %s launches where it had %s",
                      units_count((uint64_t)llround(counts.of[1])).text,
                      units_count((uint64_t)llround(counts.of[0])).text);
    comparison->cause_kernel = row;
}

static void explain_copies(struct buffer *text, struct comparison *comparison,
                           const struct gpu_totals *totals, struct both path_ns) {
    if (2 * along(comparison, totals->copies_ns) < along(comparison, path_ns)) return;
    const size_t slower = comparison->verdict == VERDICT_SLOWER;
    if (count_tells(comparison, totals->copies)) {
        add_counts(text, comparison, "copies", totals->copies);
        buffer_add(text, ", and their time ");
        add_times(text, totals->copies_ns);
    } else {
        buffer_add(text, "the time of copies went ");
        add_times(text, totals->copies_ns);
        buffer_add(text, each(comparison));
        if (2 * totals->pageable_ns.of[slower] > totals->copies_ns.of[slower] &&
            2 * totals->pageable_ns.of[!slower] < totals->copies_ns.of[!slower])
            buffer_printf(text, ", as their memory is %s pinned", slower ? "no longer" : "now");
    }
    comparison->cause_kernel = chief_work(comparison, true);
}

static void explain_calls(struct buffer *text, struct comparison *comparison, const struct gpu_totals *totals,
                          struct both path_ns) {
    const bool of_syncs = count_tells(comparison, totals->syncs);
    if (!of_syncs && !count_tells(comparison, totals->launches)) return;
    add_counts(text, comparison, of_syncs ? "syncs" : "kernel launches",
               of_syncs ? totals->syncs : totals->launches);
    buffer_add(text, ", and the time in which the GPU waits for the host's calls ");
    add_times(text, path_ns);
}

static void explain_input(struct buffer *text, struct comparison *comparison, const struct gpu_totals *totals,
                          struct both path_ns) {
    (void)totals;
    buffer_add(text, "the wait for input went ");
    add_times(text, path_ns);
    buffer_add(text, each(comparison));
}

static void explain_overlap(struct buffer *text, struct comparison *comparison,
                            const struct gpu_totals *totals, struct both path_ns) {
    const struct both work_ns = {{totals->kernels_ns.of[0] + totals->copies_ns.of[0],
                                  totals->kernels_ns.of[1] + totals->copies_ns.of[1]}};
    if (2 * along(comparison, work_ns) >= along(comparison, path_ns)) {
        buffer_add(text, "the time of copies and kernels went ");
        add_times(text, work_ns);
        buffer_add(text, each(comparison));
        return;
    }
    buffer_printf(text, "%s overlap %s: their time went ",
                  along(comparison, on_path(comparison, 1U << PATH_COPIES)) > 0 ? "copies and kernels"
                                                                                : "kernels",
                  comparison->verdict == VERDICT_FASTER ? "more" : "less");
    add_times(text, work_ns);
    buffer_printf(text, "%s, but the wait for them ", each(comparison));
    add_times(text, path_ns);
}

struct buffer comparison_explain_by_role(struct comparison *comparison, enum path_role *chief) {
    static const struct {
        enum path_role role;
        unsigned others;
        explainer *explain;
    } WAYS[] = {{PATH_KERNELS, 0, explain_kernels},
                {PATH_COPIES, 0, explain_copies},
                {PATH_CALLS, 1U << PATH_PAUSES, explain_calls},
                {PATH_INPUT, 0, explain_input},
                {PATH_PAUSES, 1U << PATH_KERNELS | 1U << PATH_COPIES, explain_overlap}};
    struct buffer best = {0};
    if (!comparison->has_self) return best;
    const struct gpu_totals totals = totals_of(comparison);
    double most_ns = TELLING_SHARE * fabs(comparison_shared_change_ns(comparison));
    most_ns = MAX(most_ns, along(comparison,
                                 on_path(comparison, 1U << PATH_PROGRAM |
                                                         (unsigned)comparison->judgement.change.counts_startup
                                                             << PATH_SETUP)));
    for (size_t i = 0; i < COUNT_OF(WAYS) && !(best.text && WAYS[i].role == PATH_PAUSES); i++) {
        const struct both path_ns = on_path(comparison, 1U << WAYS[i].role | WAYS[i].others);
        const struct change_row *kernel = comparison->cause_kernel;
        struct buffer text = {0};
        if (along(comparison, path_ns) < most_ns) continue;
        comparison->cause_kernel = NULL;
        WAYS[i].explain(&text, comparison, &totals, path_ns);
        if (!text.text) comparison->cause_kernel = kernel;
        if (!text.text) continue;
        free(best.text);
        best = text;
        most_ns = along(comparison, path_ns);
        *chief = WAYS[i].role;
    }
    return best;
}
