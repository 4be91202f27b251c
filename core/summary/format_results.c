/* "results": the table of stored analyses, and those of them that are about waits. */
#include "core/analysis/gpu/gpu_collectives.h"
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/ranks/rank.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/analysis/thread_use.h"
#include "core/analysis/torch/memory_use.h"
#include "core/analysis/torch/modules.h"
#include "core/analysis/torch/operators.h"
#include "core/analysis/waits/frame_waits.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_place.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/findings.h"
#include "core/diagnose/kept/kept_causes.h"
#include "core/diagnose/kept/kept_events.h"
#include "core/graph/path.h"
#include "core/summary/format.h"

/* The waits themselves are not stored, but only which of them the capture can show. */
static void code_states(struct codec codec, void *item) {
    struct states *states = item;
    const struct codec shows = codec_object(codec, "shows");
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        codec_flag(shows, STATE_WORDS[state], &states->shows[state]);
    codec_flag(codec, "shows_any_wait", &states->shows_any_wait);
    codec_flag(codec, "shows_all_thread_waits", &states->sees_thread_waits);
    if (!codec_has_read(codec)) return;
    states->track_count = codec.coding->trace->tracks.count;
    states->tracks = codec_allocate(codec, states->track_count, sizeof *states->tracks);
}

static void code_breakdown(struct codec codec, void *item) {
    struct loop_breakdown *breakdown = item;
    codec_track(codec, "track", &breakdown->track, NULLABLE);
    codec_lengths(codec, "ns", breakdown->breakdown.ns, STATE_WORDS, STATE_COUNT);
    if (!codec_has_read(codec)) return;
    breakdown->total_ns =
        breakdown->breakdown.ns[STATE_RUNNING] + breakdown_waiting_ns(&breakdown->breakdown);
    codec_check(codec, "track", breakdown->track != NO_ID || !breakdown->total_ns);
}

static void code_call(struct codec codec, void *item) {
    struct tally *call = item;
    CODEC_WORD(codec, "api", call->kind, EVENT_WORDS);
    codec_check(codec, "api", kind_is(call->kind, KIND_API_CALL));
    codec_symbol(codec, "name", &call->id);
    codec_tally(codec, "count", &call->count);
    codec_total(codec, "total_ns", &call->total_ns);
    codec_length(codec, "max_ns", &call->longest_ns);
    if (codec_has_read(codec)) call->longest = NO_RANGE;
}

static void code_calls(struct codec codec, void *calls) {
    CODEC_LIST(codec, "items", *(struct tallies *)calls, code_call, 0);
}

static const char *const ROLE_WORDS[PATH_ROLE_COUNT] = {"program", "kernels", "copies", "pauses",
                                                        "calls",   "input",   "cap",    "setup"};

static void code_place(struct codec codec, void *item) {
    static const char *const ties[PLACE_TIE_COUNT] = {"own", "waits_for", "lock", "gil", "alongside"};
    struct path_place *place = item;
    CODEC_WORD(codec, "kind", place->kind, PLACE_KINDS);
    CODEC_WORD(codec, "tie", place->tie, ties);
    CODEC_WORD(codec, "role", place->role, ROLE_WORDS);

    CODEC_WORD(codec, "state", place->state, STATE_WORDS);
    codec_text(codec, "name", &place->name, NULLABLE);
    codec_zone(codec, "zone", &place->zone, NULLABLE);
    codec_zone(codec, "loop_zone", &place->loop_zone, NULLABLE);
    if (codec_is_present(codec, "loop_function", place->loop_function != NULL))
        codec_text(codec, "loop_function", &place->loop_function, REQUIRED);
    codec_track(codec, "track", &place->track, place->name && place->tie == TIE_OWN ? NULLABLE : REQUIRED);
    codec_count(codec, "tracks", &place->track_count);
    codec_length(codec, "ns", &place->ns);
    if (codec_has_read(codec)) place->example.track = place->event = NO_ID;
}

static void code_path(struct codec codec, void *item) {
    struct path *path = item;
    codec_flag(codec, "is_by_step", &path->is_by_step);
    codec_count(codec, "sampled_steps", &path->sampled_steps);
    codec_length(codec, "whole_ns", &path->whole_ns);
    codec_lengths(codec, "role_ns", path->role_ns, ROLE_WORDS, PATH_ROLE_COUNT);
    CODEC_LIST(codec, "places", path->places, code_place, 0);
}

#define STORED(key_, id_, name, type, code_)                                                                 \
    .key = (key_), .id = ANALYSIS_##id_, .analysis = &name##_analysis, .size = sizeof(type), .code = (code_)

#define HELD_ELSEWHERE(id_, name, size_) .id = ANALYSIS_##id_, .analysis = &name##_analysis, .size = (size_)

/* clang-format off */
const struct stored_result STORED_RESULTS[] = {
    {STORED("frames", FRAMES, frames, struct frames, code_frames)},
    {STORED("states", STATES, states, struct states, code_states)},
    {STORED("budget", BREAKDOWN, breakdown, struct loop_breakdown, code_breakdown)},
    {STORED("calls", CALLS, calls, struct tallies, code_calls)},
    {STORED("path", PATH, path, struct path, code_path), .since_version = 2},
    {STORED("gpu_activity", ACTIVITY, activity, struct gpu_activity, code_activity)},
    {STORED("gpu", GPU, gpu, struct gpu_figures, code_gpu)},
    {STORED("kernels_by_short_name", SHORT_KERNELS, short_kernels, struct work_list, code_short_kernels)},
    {STORED("ranks", RANKS, ranks, struct ranks, code_ranks)},
    {STORED("operators", OPERATORS, operators, struct operators, code_operators), .is_optional = true},
    {STORED("modules", MODULES, modules, struct module_tree, code_modules), .is_optional = true},
    {STORED("memory", MEMORY, memory, struct memory_uses, code_memory), .is_optional = true},
    {STORED("collectives", COLLECTIVES, collective_list, struct collective_list, code_collective_list), .is_optional = true},
    {STORED("findings", FINDINGS, findings, struct findings, code_findings)},
    {STORED("notices", NOTICES, notices, struct findings, code_findings)},
    {HELD_ELSEWHERE(THREAD_USE, thread_use, 0)},
    {HELD_ELSEWHERE(GIL_USE, gil_use, 0)},
    {HELD_ELSEWHERE(COUNTER_TOTALS, counter_totals, 0)},
    {HELD_ELSEWHERE(ZONES, zones, 0)},
    {HELD_ELSEWHERE(GAP_ZONES, gap_zones, 0)},
    {HELD_ELSEWHERE(ZONE_WAITING, zone_waiting, 0)},
    {HELD_ELSEWHERE(ZONE_PLACES, zone_places, sizeof(struct zone_places))},
    {HELD_ELSEWHERE(SPAN_OF_WORK, span_of_work_ns, sizeof(int64_t))},
    {HELD_ELSEWHERE(FRAME_WAITS, frame_waits, sizeof(struct frame_waits))},
    {HELD_ELSEWHERE(KEPT_CAUSES, kept_causes, sizeof(struct slow_frames))},
    {HELD_ELSEWHERE(IDLE_ZONES, idle_zones, IDLE_GAPS * sizeof(uint32_t))},
    {HELD_ELSEWHERE(PROFILE_TABLES, profile_tables, sizeof(struct profile_tables))},
    {HELD_ELSEWHERE(KEPT_EVENTS, kept_events, sizeof(struct kept_events))},
    {0},
};
/* clang-format on */

void code_results(struct codec file) {
    const struct codec codec = codec_object(file, "results");
    for (const struct stored_result *stored = STORED_RESULTS; stored->analysis && !file.coding->failed;
         stored++) {
        void **result = &file.coding->summary->lender.results[stored->id];
        if (!stored->key || file.coding->version < stored->since_version) continue;
        if (stored->is_optional && !codec_is_present(codec, stored->key, *result != NULL))
            *result = NULL;
        else
            stored->code(codec_object(codec, stored->key), *result);
    }
}
