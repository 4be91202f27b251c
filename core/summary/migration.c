/* Reads what version 1 of the format held in place of the path and of the verdict's bound. */
#include <string.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/findings.h"
#include "core/graph/path.h"
#include "core/summary/format.h"

/* The lead thread's waits in one zone and call. */
struct old_wait {
    struct path_place place;
    bool is_lock;
    ARRAY(struct path_place) hops;
};

static void code_doing(struct codec codec, struct path_place *place) {
    codec_zone(codec, "zone", &place->zone, NULLABLE);
    CODEC_WORD(codec, "state", place->state, STATE_WORDS);
    codec_text(codec, "call", &place->name, NULLABLE);
    place->kind = place->state == STATE_RUNNING ? PLACE_ZONE : PLACE_WAIT;
    place->example.track = place->event = NO_ID;
}

static void code_hop(struct codec codec, void *item) {
    struct path_place *hop = item;
    codec_track(codec, "track", &hop->track, REQUIRED);
    codec_count(codec, "threads", &hop->track_count);
    code_doing(codec, hop);
}

static void code_wait(struct codec codec, void *item) {
    struct old_wait *wait = item;
    code_doing(codec, &wait->place);
    codec_length(codec, "ns", &wait->place.ns);
    wait->place.loop_zone = wait->place.zone;
    if (!codec_has(codec, "waits_for")) return;
    codec_flag(codec, "is_lock", &wait->is_lock);
    CODEC_LIST(codec, "waits_for", wait->hops, code_hop, 0);
}

NAMED_ARRAY(old_waits, struct old_wait);

/* Only the largest waits were followed to what they waited for. */
static void add_place(struct path *path, const struct trace *trace, struct path_place place,
                      const struct old_waits *largest, uint32_t lead) {
    place.track = lead;
    place.track_count = 1;
    for (const struct old_wait *wait = largest->items; wait < ARRAY_END(*largest); wait++) {
        if (!wait->hops.count || wait->place.zone != place.loop_zone || wait->place.state != place.state ||
            wait->place.name != place.name)
            continue;
        const int64_t ns = place.ns;
        place = ARRAY_LAST(wait->hops);
        place.ns = ns;
        place.loop_zone = wait->place.zone;
        place.tie = wait->is_lock ? TIE_LOCK : wait->place.state == STATE_GIL_WAIT ? TIE_GIL : TIE_WAITS_FOR;
        if (trace->tracks.items[place.track].is_stream) place.kind = PLACE_KERNEL;
        break;
    }
    if (place.ns > 0) ARRAY_PUSH(path->places, place);
}

static void migrate_path(struct codec codec) {
    struct old_waits all = {0}, largest = {0};
    CODEC_LIST(codec, "by_zone", all, code_wait, 0);
    CODEC_LIST(codec, "largest", largest, code_wait, 0);
    const struct loop_breakdown *breakdown = CODED(codec, BREAKDOWN);
    const struct trace *trace = codec.coding->trace;
    if (!codec_has_read(codec) || breakdown->track == NO_ID) return;
    const struct stats *zones = CODED(codec, ZONES);
    const struct zone_waiting *waiting = CODED(codec, ZONE_WAITING);
    struct path *path = CODED(codec, PATH);
    int64_t rest_ns = breakdown->total_ns, sum_ns = 0;
    for (size_t i = 0; i < all.count; i++)
        add_place(path, trace, all.items[i].place, &largest, breakdown->track);
    for (uint32_t zone = 0; zone <= pool_count(&trace->zones); zone++) {
        const bool is_rest = zone == pool_count(&trace->zones);
        for (size_t i = 0; is_rest && i < path->places.count; i++) rest_ns -= path->places.items[i].ns;
        add_place(
            path, trace,
            (struct path_place){.zone = is_rest ? NO_ID : zone,
                                .loop_zone = is_rest ? NO_ID : zone,
                                .example.track = NO_ID,
                                .event = NO_ID,
                                .ns = is_rest ? rest_ns : zones[zone].lead_self_ns - waiting[zone].lead_ns},
            &largest, breakdown->track);
    }
    const struct fixed_choices *choices = &codec.coding->summary->lender.choices;
    const struct limit limit = query_limit(&choices->asked, 0);
    const size_t frames = choices->phase == PHASE_RUNTIME && coded_frames(codec)->count
                              ? frames_describe(coded_frames(codec), &limit).runtime
                              : 0;
    for (size_t i = 0; i < path->places.count; i++)
        sum_ns += path->places.items[i].ns = mean_of(path->places.items[i].ns, (int64_t)MAX(frames, 1));
    path->is_by_step = frames > 0;
    path->whole_ns = sum_ns;
    path_sort(path);
    codec_keep(codec, path->places.items);
}

void migrate_from_version_1(struct codec file) {
    const struct codec results = codec_object(file, "results");
    struct findings *findings = CODED(file, FINDINGS);
    enum gpu_bound bound = BOUND_UNKNOWN;
    CODEC_WORD_OR(codec_object(results, "gpu"), "bound", bound, BOUND_NAMES, BOUND_UNKNOWN);
    for (size_t i = 0; codec_has_read(file) && i < findings->count; i++)
        if (!strcmp(findings->items[i].code, "gpu-idle") || !strcmp(findings->items[i].code, "gpu-busy"))
            findings->items[i].bound = bound;
    migrate_path(codec_object(results, "waits"));
}
