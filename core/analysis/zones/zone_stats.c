/* The statistics of every zone, in scope and between frames. */
#include "core/analysis/run.h"
#include "core/analysis/stats.h"

static struct stats *zones_in(const struct run *run, const struct scope *scope, struct task *task) {
    struct stats *zones = stats_collect(&(struct stats_request){.trace = run->trace,
                                                                .scope = scope,
                                                                .row_count = run_zone_count(run),
                                                                .lead_track = run_frames(run)->track},
                                        task);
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

const struct analysis zones_analysis = {
    .stage = "Adding up zones", .needs = NEEDS(FRAMES) | NEEDS(EXTENT), .make = add_up_zones};

static void *add_up_gaps(const struct run *run, struct task *task) {
    struct scope gaps = {.tracks = run_tracks(run)};
    if (run_frames(run)->count) frames_gap_scope(run_frames(run), run_frame_stats(run), &gaps);
    struct stats *zones = zones_in(run, &gaps, task);
    scope_free(&gaps);
    return zones;
}

const struct analysis gap_zones_analysis = {
    .stage = "Adding up zones", .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT), .make = add_up_gaps};
