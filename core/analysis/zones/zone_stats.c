/* The statistics of every zone, in scope and between frames. */
#include "core/analysis/run.h"
#include "core/analysis/stats.h"

RUN_RESULT(struct span_sums, loop_sums, LOOP_SUMS)

static struct stats_request request_for(const struct run *run, const struct scope *scope) {
    return (struct stats_request){.trace = run->trace,
                                  .scope = scope,
                                  .row_count = run_zone_count(run),
                                  .lead_track = run_frames(run)->track};
}

static void *sum_loop(const struct run *run, struct task *task) {
    struct scope middle = {.tracks = run_tracks(run)};
    scope_add(&middle, frames_middle(run_frames(run)));
    const struct stats_request request = request_for(run, &middle);
    const struct span_sums sums = stats_sum_span(&request, task);
    scope_free(&middle);
    return memory_copy(&sums, 1, sizeof sums);
}

static void release_sums(void *sums) {
    span_sums_free(sums);
}

/* This part of the work is kept through changes of phase. */
const struct analysis loop_sums_analysis = {
    .needs = NEEDS(FRAMES) | NEEDS(TRACKS), .make = sum_loop, .release = release_sums};

static struct stats *zones_in(const struct run *run, const struct scope *scope, struct task *task) {
    const struct stats_request request = request_for(run, scope);
    const struct span middle = run_frames(run)->count ? frames_middle(run_frames(run)) : (struct span){0};
    struct stats *zones = span_length(middle) && scope_length_ns(scope, middle) == span_length(middle)
                              ? stats_collect_around(&request, run_loop_sums(run), task)
                              : stats_collect(&request, task);
    return zones ? zones : memory_zeroed(run_zone_count(run), sizeof *zones);
}

static void *add_up_zones(const struct run *run, struct task *task) {
    struct stats *zones = zones_in(run, run_scope(run), task);
    for (size_t zone = 0; zone < run->trace->totals.count; zone++) {
        const struct zone_totals *row = &run->trace->totals.items[zone];
        zones[zone] = (struct stats){.count = row->count,
                                     .total_ns = row->total_ns,
                                     .min_ns = row->min_ns,
                                     .max_ns = row->max_ns,
                                     .stddev_ns = row->stddev_ns};
    }
    return zones;
}

const struct analysis zones_analysis = {.stage = "Adding up zones",
                                        .needs = NEEDS(FRAMES) | NEEDS(EXTENT) | NEEDS(LOOP_SUMS),
                                        .make = add_up_zones};

static void *add_up_gaps(const struct run *run, struct task *task) {
    struct scope gaps = {.tracks = run_tracks(run)};
    if (run_frames(run)->count) frames_gap_scope(run_frames(run), run_frame_stats(run), &gaps);
    struct stats *zones = zones_in(run, &gaps, task);
    scope_free(&gaps);
    return zones;
}

const struct analysis gap_zones_analysis = {.stage = "Adding up zones",
                                            .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                     NEEDS(LOOP_SUMS),
                                            .make = add_up_gaps};
