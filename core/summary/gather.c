/* Asks a run for everything that its summary holds. */
#include "core/analysis/zones/zone_place.h"

#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/findings.h"
#include "core/report/tables/tables.h"
#include "core/summary/format.h"
#include <string.h>

enum { MOST_HITCHES = 100, SLOWEST_FRAMES = 10, MOST_FUNCTIONS = 2000, MOST_THREAD_FUNCTIONS = 20 };

static void gather_choices(struct summary_choices *choices, const struct run *run) {
    *choices = (struct summary_choices){.asked = query_copy(run->query),
                                        .marker = marker_copy(&run->marker),
                                        .pid = run->chosen_pid,
                                        .frame_model = run->frame_model,
                                        .phase = run->phase,
                                        .source = run->source};
    query_limit_all(&choices->asked, query_limit(run->query, 0));
}

/* By zone, in one pass; of equals, the one that zone_slowest_range() finds. The caller frees the array. */
static struct range_ref *find_slowest_ranges(const struct run *run) {
    struct range_ref *slowest = memory_alloc(run_zone_count(run), sizeof *slowest);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) slowest[zone] = NO_RANGE;
    const struct stats *zones = run_zones(run);
    for (uint32_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(run->trace, id);
        if (!lane_is_measured(lane) || !run_tracks(run)[lane->track]) continue;
        for (struct scope_walk walk = {.scope = run_scope(run),
                                      .times_ns = lane->start_ns,
                                      .end = lane->count};
             scope_walk_next(&walk);)
            for (size_t i = walk.from; i < walk.to; i++)
                if (span_length(lane_span(lane, i)) == zones[lane->name[i]].max_ns &&
                    slowest[lane->name[i]].lane == NO_ID)
                    slowest[lane->name[i]] = (struct range_ref){id, i};
    }
    return slowest;
}

static void gather_zones(struct summary *summary, const struct run *run) {
    struct range_ref *slowest = find_slowest_ranges(run);
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const struct zone_place place = zone_place_of_range(run->trace, slowest[zone]);
        ARRAY_PUSH(
            summary->zones,
            (struct summary_zone){.name = run_zone_name(run, zone),
                                  .stats = run_zones(run)[zone],
                                  .in_gaps = run_gap_zones(run)[zone],
                                  .waiting = run_zone_waiting(run)[zone],
                                  .track = place.track,
                                  .depth = place.depth,
                                  .around = arena_keep(&summary->arena, memory_copy(place.around, place.depth,
                                                                                    sizeof *place.around))});
    }
    arena_keep(&summary->arena, summary->zones.items);
    free(slowest);
}

static void gather_threads(struct summary *summary, const struct run *run) {
    for (uint32_t id = 0; id < run->trace->tracks.count; id++)
        ARRAY_PUSH(summary->threads, (struct summary_thread){thread_use_of(run, id), gil_use_of(run, id)});
    arena_keep(&summary->arena, summary->threads.items);
}

static void gather_frame_waits(struct summary *summary, const struct run *run) {
    const struct frames *frames = run_frames(run);
    for (size_t frame = 0; frame < frames->count; frame++) {
        const struct breakdown breakdown =
            waits_breakdown(&run_states(run)->tracks[frames->track], frames_span(frames, frame));
        for (enum thread_state part = STATE_RUNNING + 1; part < STATE_COUNT; part++) {
            if (!breakdown.ns[part]) continue;
            if (!summary->frame_waits_ns[part])
                summary->frame_waits_ns[part] = arena_zeroed(&summary->arena, frames->count, sizeof(int64_t));
            summary->frame_waits_ns[part][frame] = breakdown.ns[part];
        }
    }
}

static void gather_slow_frame(struct summary *summary, const struct run *run, size_t frame) {
    struct frame_causes causes;
    causes_among_zones(run, frame, NULL, &causes);
    struct summary_slow_frame slow = {.frame = frame};
    for (size_t i = 0; i < causes.count; i++) ARRAY_PUSH(slow.causes, causes.items[i]);
    arena_keep(&summary->arena, slow.causes.items);
    ARRAY_PUSH(summary->slow_frames, slow);
}

/* The worst hitches, and the slowest few of the runtime frames and of the loading frames. */
static void gather_slow_frames(struct summary *summary, const struct run *run) {
    const struct frames *frames = run_frames(run);
    size_t runtime = 0, loading = 0;
    for (size_t i = frames->count; i-- > 0;) {
        const size_t frame = frames->by_length[i].value;
        if (frame < run_frame_stats(run)->first || frame >= run_frame_stats(run)->end) continue;
        size_t *taken = frames_is_loading(frames, frame) ? &loading : &runtime;
        if ((*taken)++ < (frames_is_hitch(frames, frame) ? MOST_HITCHES : SLOWEST_FRAMES))
            gather_slow_frame(summary, run, frame);
    }
    arena_keep(&summary->arena, summary->slow_frames.items);
}

/* Takes the rows. Returns how many are left out. */
static size_t gather_functions(struct summary *summary, const struct profile *profile,
                               const struct profile_view *view, struct profile_rows rows) {
    struct summary_profile *stored = &ARRAY_LAST(summary->profiles);
    const size_t kept =
        MIN(rows.count, stored->track == NO_ID ? (size_t)MOST_FUNCTIONS : MOST_THREAD_FUNCTIONS);
    for (size_t i = 0; i < kept; i++) {
        const struct profile_label label = profile_label_of(profile, view, rows.items[i].key);
        ARRAY_PUSH(stored->functions[view->weight],
                   (struct summary_function){label.name, label.file, rows.items[i]});
    }
    arena_keep(&summary->arena, stored->functions[view->weight].items);
    free(rows.items);
    return rows.count - kept;
}

static void begin_profile(struct summary *summary, const struct profile *profile, uint32_t track) {
    struct summary_profile stored = {track,
                                     {.source = profile->source,
                                      .samples.count = profile->samples.count,
                                      .idle_hidden = profile->idle_hidden,
                                      .leaf_only = profile->leaf_only},
                                     {{0}}};
    memcpy(stored.profile.totals, profile->totals, sizeof profile->totals);
    ARRAY_PUSH(summary->profiles, stored);
}

/* What a comparison pairs: Python's functions, by their count of samples. */
static void gather_python(struct summary *summary, const struct run *run) {
    const struct profile_view view = {.focus = NO_ID};
    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){STACKS_PYTHON, run_scope(run), NO_ID, NO_ID});
    if (run->source != STACKS_PYTHON) begin_profile(summary, &profile, NO_ID);
    gather_functions(summary, &profile, &view, profile_rows_make(&profile, &view, false));
    profile_free(&profile);
}

/* What stands in for zones where a program marked none. */
static void gather_lead_functions(struct summary *summary, const struct run *run, uint32_t track) {
    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){run->source, run_scope(run), NO_ID, track});
    const struct profile_view view = profile_view_of_thread(&profile);
    begin_profile(summary, &profile, track);
    gather_functions(summary, &profile, &view, profile_rows_make(&profile, &view, true));
    profile_free(&profile);
}

/* Returns how many functions of the report's table are left out. */
static size_t gather_profiles(struct summary *summary, const struct run *run) {
    if (run->source == STACK_SOURCE_COUNT) return 0;
    const struct function_list list = function_list_make(run);
    begin_profile(summary, run_profile(run), NO_ID);
    const size_t left_out = gather_functions(summary, run_profile(run), &list.view, list.rows);
    if (run->trace->stacks.sample_counts[STACKS_PYTHON] &&
        (run->source != STACKS_PYTHON || list.view.weight != WEIGHT_COUNT))
        gather_python(summary, run);
    if (run_lead_track(run) != NO_ID) gather_lead_functions(summary, run, run_lead_track(run));
    arena_keep(&summary->arena, summary->profiles.items);
    return left_out;
}

/* The edges of every frame, and of every point of the chart. */
static struct scope coarse_stretches(const struct run *run, const struct device_activity *device) {
    const struct span hull = scope_hull(run_scope(run), run->trace->work_span);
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
    summary->results[ANALYSIS_ACTIVITY] = coarse;
}

static void gather_gpu(struct summary *summary, const struct run *run) {
    const struct gpu *gpu = &run->trace->gpu;
    gather_activity(summary, run);
    summary->gpu_load_is_known = gpu_load_is_known(run->trace);
    for (size_t i = 0; i < run_gpu(run)->gap_count; i++)
        summary->gap_zones[i] = gpu_gap_zone(run, &run_gpu(run)->gaps[i]);
    summary->counter_totals =
        arena_zeroed(&summary->arena, gpu->counters.count, sizeof *summary->counter_totals);
    for (size_t i = 0; i < gpu->counters.count; i++)
        summary->counter_totals[i] = gpu_counter_total(run, &gpu->counters.items[i]);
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
static void gather_notices(struct summary *summary, const struct run *run, size_t functions_left_out) {
    struct findings *notices = arena_zeroed(&summary->arena, 1, sizeof *notices);
    for (size_t i = 0; i < run_notices(run)->count; i++) ARRAY_PUSH(*notices, run_notices(run)->items[i]);
    add_notice(summary, notices, "summary", TONE_QUIET,
               string_printf("This is a summary of %s. It has that capture's figures, but not its events.",
                             summary->capture_file));
    if (summary->zones.count > SUMMARY_MOST_ZONES)
        add_notice(summary, notices, "summary-zones", TONE_PLAIN,
                   string_printf("The summary keeps the %s with the most time, of %s.",
                                 units_counted(SUMMARY_MOST_ZONES, "zone").text,
                                 units_count(summary->zones.count).text));
    if (functions_left_out)
        add_notice(summary, notices, "summary-functions", TONE_QUIET,
                   string_printf("The summary keeps the %s with the most samples, of %s.",
                                 units_counted(MOST_FUNCTIONS, "function").text,
                                 units_count(MOST_FUNCTIONS + functions_left_out).text));
    arena_keep(&summary->arena, notices->items);
    summary->results[ANALYSIS_NOTICES] = notices;
}

struct summary *summary_gather(const struct run *run) {
    struct summary *summary = memory_zeroed(1, sizeof *summary);
    summary->capture_file = run->trace->capture.file;
    summary->format = *run->trace->capture.format;
    gather_choices(&summary->choices, run);
    for (const struct stored_result *stored = STORED_RESULTS; stored->key; stored++)
        summary->results[stored->id] = (void *)run_result(run, stored->id, stored->analysis);
    summary->span_of_work_ns = span_of_work_ns(run);
    gather_zones(summary, run);
    gather_threads(summary, run);
    gather_frame_waits(summary, run);
    gather_slow_frames(summary, run);
    gather_gpu(summary, run);
    gather_notices(summary, run, gather_profiles(summary, run));
    summary->kept_events = kept_events_cut(run, &summary->arena);
    return summary;
}
