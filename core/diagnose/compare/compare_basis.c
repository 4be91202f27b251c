/* What two runs are compared by: their steps where both have the same loop, else their working time. */
#include <math.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/reduced_run.h"

/* Counts that are further apart than this share tell of different work. */
static const double COUNT_SLACK = 0.05;

/* The processes that the user has not ruled out, led by the one in view. */
static struct job line_up(const struct run *run, const struct reduced_run *member) {
    const uint32_t track = run_lead_track(run),
                   shown = track == NO_ID ? NO_ID : run->trace->tracks.items[track].process->pid;
    struct job job = {0};
    reduced_run_add_peers(member, 0, &job);
    job_number(&job);
    for (size_t i = 0; i < job.peers.count; i++)
        if (job.peers.items[i].rank->pid == shown) job.lead = i;
    if (run->chosen_pid == NO_ID) return job;
    job.peers.items[0] = job.peers.items[job.lead];
    job.peers.count = 1;
    job.lead = 0;
    return job;
}

static void judge_processes(struct comparison *comparison, const struct criteria *criteria) {
    struct reduced_run members[SIDES] = {reduced_run_of(&comparison->runs[0]),
                                         reduced_run_of(&comparison->runs[1])};
    struct job jobs[SIDES] = {line_up(&comparison->runs[0], &members[0]),
                              line_up(&comparison->runs[1], &members[1])};
    comparison->judgement = judgement_make(&jobs[0], &jobs[1], criteria);
    const size_t worst = comparison->judgement.peers[1];
    comparison->other_pid =
        worst == jobs[1].lead || !comparison->per_frame ? NO_ID : jobs[1].peers.items[worst].rank->pid;
    for (size_t side = 0; side < SIDES; side++) {
        job_free(&jobs[side]);
        reduced_run_free(&members[side]);
    }
}

static bool share_loop(const struct run runs[SIDES]) {
    struct named_loop loops[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const struct run *run = &runs[side];
        if (!run_is_of_runtime(run) || !run_frame_stats(run)->runtime || !run_frames_in_scope(run))
            return false;
        loops[side] = (struct named_loop){run->marker.name, run->marker.source, run_frames(run)->count};
    }
    return loops_are_one(loops[0], loops[1]);
}

void comparison_measure(struct comparison *comparison) {
    const struct run *runs = comparison->runs;
    const struct criteria criteria = criteria_of(runs[0].query, comparison->threshold_percent);
    struct pace_change *change = &comparison->judgement.change;
    comparison->has_self = trace_has(runs[0].trace, HAS_EVENTS) && trace_has(runs[1].trace, HAS_EVENTS);
    comparison->per_frame = share_loop(runs);
    if (comparison->per_frame && comparison->has_self) comparison->statistic = criteria.statistic;
    judge_processes(comparison, &criteria);
    if (!comparison->per_frame) {
        *change = pace_compare_work(working_time_of(&runs[0], comparison->has_self),
                                    working_time_of(&runs[1], comparison->has_self), &criteria);
        change->measure = run_is_of_runtime(&runs[0]) ? MEASURE_SPAN : MEASURE_PHASE;
    }
    comparison->verdict = change->verdict;
    comparison->measure = change->measure;
    comparison->by_loading = change->by != BY_MEASURE;
    comparison->has_change = change->measured_ns[0] > 0;
    comparison->change_percent = change->change_percent;
    memcpy(comparison->measured_ns, change->measured_ns, sizeof change->measured_ns);
}

static bool has_counted_work(const struct run *run) {
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (run_zones(run)[zone].count) return true;
    return run_frames_in_scope(run) || run_gpu(run)->kernels.count || run_gpu(run)->copies.count;
}

static bool has_shared_row(const struct change_rows *rows) {
    for (const struct change_row *row = rows->items; row < ARRAY_END(*rows); row++)
        if (row->ids[0] != NO_ID && row->ids[1] != NO_ID) return true;
    return false;
}

/* A fix may rename every kernel, but hardly every zone as well. */
static bool are_other_programs(const struct comparison *comparison) {
    return !comparison->per_frame && comparison->zones.count && !comparison->renamed.count &&
           !has_shared_row(&comparison->zones) && !has_shared_row(&comparison->kernels) &&
           !has_shared_row(&comparison->functions);
}

char *comparison_refusal(const struct comparison *comparison) {
    const struct run *runs = comparison->runs;
    for (size_t side = 0; side < SIDES; side++)
        if (!has_counted_work(&runs[side]) && !working_time_of(&runs[side], comparison->has_self).work_ns)
            return string_printf("%s has nothing in scope",
                                 short_name(text_base_name(runs[side].trace->capture.file)).text);
    if (are_other_programs(comparison))
        return memory_string("they have no zone, kernel or function in common");
    if (comparison->other_pid != NO_ID && comparison->verdict == VERDICT_NOT_COMPARABLE)
        return string_printf("process %u does not have the first run's loop", comparison->other_pid);
    return comparison->has_change ? NULL : memory_string("the first took no time");
}

static double weigh_shared(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return row->ids[0] != NO_ID && row->ids[1] != NO_ID ? MAX(row->time_ns[0], row->time_ns[1]) : 0;
}

/* Only the counts of the largest zones, or kernels, can show that both runs did the same work. */
static struct doubt doubt_of_counts(const struct comparison *comparison) {
    enum { TOP = 10 };
    const struct change_rows *rows = comparison->zones.count ? &comparison->zones : &comparison->kernels;
    struct row_list top = {0};
    row_list_rank(&top, rows, weigh_shared, comparison);
    const size_t count = MIN(top.count, (size_t)TOP);
    const struct change_row *example = NULL;
    double ranges = 0, difference = 0;
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct change_row *row = &rows->items[top.items[i]];
        const double apart = fabs(change_of(row->counts));
        ranges += row->counts[0];
        difference += apart;
        if (apart > COUNT_SLACK * row->counts[0] && !differing++) example = row;
    }
    free(top.items);
    if (!count) return (struct doubt){rows->count ? DOUBT_OTHER_WORK : DOUBT_UNCOUNTED, 1, NO_ID, NO_ID, {0}};
    if (!example || (2 * differing < count && difference <= COUNT_SLACK * ranges)) return (struct doubt){0};
    return (struct doubt){
        DOUBT_OTHER_WORK, 1, NO_ID, NO_ID, {example->totals[0].count, example->totals[1].count}};
}

void comparison_doubt_work(struct comparison *comparison) {
    if (comparison->measure == MEASURE_SPAN)
        comparison->judgement.doubt = doubt_graver(comparison->judgement.doubt, doubt_of_counts(comparison));
}
