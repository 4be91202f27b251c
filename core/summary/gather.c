/* Asks a run for the results that its summary holds. Two are not stored as they are: the GPU's activity is
 * made coarse, and the notices gain the summary's own. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/diagnose/findings.h"
#include "core/summary/format.h"

static void gather_choices(struct fixed_choices *choices, const struct run *run) {
    *choices = (struct fixed_choices){.asked = query_copy(run->query),
                                      .marker = marker_copy(&run->marker),
                                      .pid = run->chosen_pid,
                                      .frame_model = run->frame_model,
                                      .phase = run->phase,
                                      .source = run->source};
    query_limit_all(&choices->asked, query_limit(run->query, 0));
}

/* The edges of every frame, and of every point of the chart. */
static struct scope coarse_stretches(const struct run *run, const struct device_activity *device) {
    const struct span hull = scope_hull(run_scope(run), run_extent(run)->gpu_bounds);
    ARRAY(int64_t) edges_ns = {0};
    for (int i = 0; i <= BUSY_CHART_POINTS; i++)
        ARRAY_PUSH(edges_ns, span_slice(hull, i, BUSY_CHART_POINTS).start_ns);
    for (size_t i = 0; i < run_frames(run)->count; i++) {
        ARRAY_PUSH(edges_ns, run_frames(run)->start_ns[i]);
        ARRAY_PUSH(edges_ns, run_frames(run)->end_ns[i]);
    }
    sort_by_leading_time(edges_ns.items, edges_ns.count, sizeof *edges_ns.items);
    struct scope stretches = {0};
    for (size_t i = 0, cursor = 0; i + 1 < edges_ns.count; i++) {
        const struct span between = {edges_ns.items[i], edges_ns.items[i + 1]};
        scope_add(&stretches,
                  (struct span){between.start_ns,
                                between.start_ns + coverage_ahead_ns(&device->busy, &cursor, between)});
    }
    free(edges_ns.items);
    return stretches;
}

/* Between two edges, a device's work becomes one stretch of the same length. */
static void gather_activity(struct summary *summary, const struct run *run) {
    struct gpu_activity *coarse = arena_zeroed(&summary->arena, 1, sizeof *coarse);
    for (size_t i = 0; i < run_activity(run)->devices.count; i++) {
        const struct device_activity *device = &run_activity(run)->devices.items[i];
        const struct scope stretches = coarse_stretches(run, device);
        arena_keep(&summary->arena, stretches.start_ns.items);
        arena_keep(&summary->arena, stretches.end_ns.items);
        ARRAY_PUSH(coarse->devices, (struct device_activity){.device = device->device,
                                                             .pid = device->pid,
                                                             .busy.stretches = stretches});
    }
    arena_keep(&summary->arena, coarse->devices.items);
    summary->lender.results[ANALYSIS_ACTIVITY] = coarse;
}

static void add_notice(struct summary *summary, struct findings *notices, const char *code, enum tone tone,
                       char *text) {
    ARRAY_PUSH(*notices, (struct finding){.code = code,
                                          .about = ABOUT_CAPTURE,
                                          .tone = tone,
                                          .link.kind = LINK_CAPTURE,
                                          .text = arena_keep(&summary->arena, text)});
}

/* The capture's notices, and the summary's own. */
static void gather_notices(struct summary *summary, const struct run *run) {
    const size_t functions_left_out = run_profile_tables(run)->left_out;
    struct findings *notices = arena_zeroed(&summary->arena, 1, sizeof *notices);
    for (size_t i = 0; i < run_notices(run)->count; i++) ARRAY_PUSH(*notices, run_notices(run)->items[i]);
    add_notice(summary, notices, "summary", TONE_QUIET,
               string_printf("This is a summary of %s. It has that capture's figures, but not its events.",
                             run->trace->capture.file));
    if (run_zone_count(run) > SUMMARY_MOST_ZONES)
        add_notice(summary, notices, "summary-zones", TONE_PLAIN,
                   string_printf("The summary keeps the %s with the most time, of %s.",
                                 units_counted(SUMMARY_MOST_ZONES, "zone").text,
                                 units_count(run_zone_count(run)).text));
    if (functions_left_out)
        add_notice(summary, notices, "summary-functions", TONE_QUIET,
                   string_printf("The summary keeps the %s with the most samples, of %s.",
                                 units_counted(MOST_TABLED_FUNCTIONS, "function").text,
                                 units_count(MOST_TABLED_FUNCTIONS + functions_left_out).text));
    arena_keep(&summary->arena, notices->items);
    summary->lender.results[ANALYSIS_NOTICES] = notices;
}

void summary_gather(struct summary *summary, const struct run *run) {
    summary->format = *run->trace->capture.format;
    gather_choices(&summary->lender.choices, run);
    for (const struct stored_result *stored = STORED_RESULTS; stored->analysis; stored++)
        summary->lender.results[stored->id] = (void *)run_result(run, stored->id, stored->analysis);
    gather_activity(summary, run);
    gather_notices(summary, run);
}
