/* The JSON reports of a job and of a series. Keys may be added here, but never removed or changed. */
#include "core/report/writers/json_values.h"

static void add_loop(cJSON *object, const struct rank *rank) {
    cJSON *frames = json_object_if(object, "frames", rank->loop.marker != NULL);
    if (!frames) return;
    JSON_ROW(frames, KEYED("marker", AS_NAME(rank->loop.marker)),
             KEYED("rules", AS_NAME(frame_model_name(rank->loop.frame_model))),
             KEYED("source", AS_NAME(marker_source_name(rank->loop.source))));
    json_row(frames, frame_stats_row(&rank->loop.stats, rank->loop.frame_model, rank->loop.has_single_frames,
                                     rank->loop.are_estimated));
    JSON_ROW(frames, KEYED("hitch_count",
                           known_if(rank->loop.has_single_frames, AS_COUNT(rank->loop.stats.hitch_count))));
}

void json_add_ranks(cJSON *root, const struct run *run, const struct job *job) {
    cJSON *array = json_array_if(root, "ranks", job->peers.count > 0);
    for (size_t i = 0; i < job->peers.count; i++) {
        const struct rank *rank = job->peers.items[i].rank;
        cJSON *item = json_row(json_item(array), peer_row(run, job, i));
        add_loop(item, rank);
        json_add_breakdown(item, rank->thread, &rank->breakdown, rank->breakdown_frames);
    }
}

static void add_spreads(cJSON *root, const char *key, struct spreads spreads) {
    JSON_ROWS(root, key, i, spreads.count, spread_row(&spreads.items[i], NULL));
    free(spreads.items);
}

void json_add_job(cJSON *root, const struct run *run, const struct group *group) {
    JSON_ROW(root, KEYED("format", AS_COUNT(1)));
    json_add_ranks(root, run, &group->job);
    add_loop(root, group->job.peers.items[group->job.reference].rank);
    add_spreads(root, "zones", spreads_of_costs(&group->job));
    add_spreads(root, "collectives", spreads_of_collectives(&group->job));
    json_findings(root, "findings", &group->findings);
    json_findings(root, "notices", &group->notices);
}

void json_add_series(cJSON *root, const struct group *group) {
    const struct trend *trend = &group->trend;
    JSON_ROW(root, KEYED("format", AS_COUNT(1)));
    cJSON *array = cJSON_AddArrayToObject(root, "series");
    for (size_t i = 0; i < trend->points.count; i++) {
        const struct trend_point *point = &trend->points.items[i];
        cJSON *item = json_row(json_item(array), trend_row(trend, i));
        json_add_cause(item, point->cause, point->zone, point->kernel, point->function);
        add_loop(item, point->member->ranks.items);
    }
    JSON_ROW(root,
             KEYED("first_slower", AS_NAME(trend->first_slower == SIZE_MAX
                                               ? NULL
                                               : trend->points.items[trend->first_slower].member->file)));
    json_findings(root, "findings", &group->findings);
    json_findings(root, "notices", &group->notices);
}
