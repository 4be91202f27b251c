/* "profiles": the tables of sampled functions. "specimens": the events of the kept steps. */
#include "core/analysis/stacks/profile_tables.h"
#include "core/diagnose/kept/kept_events.h"
#include "core/summary/format.h"

static const char *const WEIGHT_WORDS[WEIGHT_KINDS] = {
    [WEIGHT_COUNT] = "count", [WEIGHT_CALL_TIME] = "call_ns", [WEIGHT_GPU_TIME] = "gpu_ns"};

static void code_function(struct codec codec, void *item) {
    struct stacks *stacks = &codec.coding->trace->stacks;
    struct named_row *function = item;
    struct profile_row *row = &function->row;
    codec_text(codec, "name", &function->name, REQUIRED);
    codec_text(codec, "file", &function->file, REQUIRED);
    codec_total(codec, "self", &row->self);
    codec_total(codec, "total", &row->total);
    codec_tally(codec, "self_count", &row->self_count);
    codec_tally(codec, "total_count", &row->total_count);
    if (codec_has_read(codec)) row->key = stacks_add_function(stacks, function->name, function->file);
}

/* A comparison turns Python's samples into time. */
static void check_sampled_time(struct codec codec, const struct profile_table *table) {
    const int64_t interval_ns = MAX(codec.coding->trace->stacks.python_interval_ns, 1);
    for (size_t i = 0; i < table->rows[WEIGHT_COUNT].count && codec_has_read(codec); i++) {
        const struct profile_row *row = &table->rows[WEIGHT_COUNT].items[i].row;
        const int64_t samples = MAX(row->self, row->total);
        if (codec_check(codec, "count", samples <= LIMIT_TIME_NS / interval_ns))
            codec_add_length(codec, "count", samples * interval_ns);
    }
}

static void code_profile(struct codec codec, void *item) {
    struct profile_table *table = item;
    struct profile *profile = &table->profile;
    CODEC_WORD(codec, "source", profile->source, SOURCE_WORDS);
    codec_track(codec, "track", &table->track, NULLABLE);
    codec_count(codec, "samples", &profile->samples.count);
    codec_count(codec, "leaf_only", &profile->leaf_only);
    codec_count(codec, "idle_hidden", &profile->idle_hidden);
    codec_lengths(codec, "totals", profile->totals, WEIGHT_WORDS, WEIGHT_KINDS);
    codec = codec_object(codec, "functions_by");
    for (enum weight weight = 0; weight < WEIGHT_KINDS; weight++)
        CODEC_LIST(codec, WEIGHT_WORDS[weight], table->rows[weight], code_function, 0);
    if (profile->source == STACKS_PYTHON) check_sampled_time(codec, table);
}

void code_profiles(struct codec file) {
    struct profile_tables *all = CODED(file, PROFILE_TABLES);
    CODEC_LIST(file, "profiles", all->tables, code_profile, 0);
}

static void code_label(struct codec codec, void *item) {
    struct kept_events_label *label = item;
    CODEC_WORD(codec, "kind", label->kind, EVENT_WORDS);
    codec_check(codec, "kind",
                label->kind != LANE_CROSSING &&
                    !kind_is(label->kind, KIND_OPEN_ENDED | KIND_INSTANT | KIND_SAMPLED));
    codec_text(codec, "name", &label->name, REQUIRED);
    CODEC_WORD(codec, "state", label->state, STATE_WORDS);
    if (!kind_is(label->kind, KIND_ZONE)) return;
    if (codec_has_read(codec)) label->name = codec_folded_name(codec, label->name);
    if (codec_writes(codec))
        codec.coding->lists_zone[pool_find_text(&codec.coding->trace->zones, label->name)] = true;
}

static void code_kept_events_function(struct codec codec, void *item) {
    struct kept_events_function *function = item;
    codec_text(codec, "name", &function->name, REQUIRED);
    codec_text(codec, "file", &function->file, REQUIRED);
}

static void code_kept_events_track(struct codec codec, void *item) {
    struct kept_events_track *track = item;
    codec_track(codec, "track", &track->track, REQUIRED);
    codec_packed(codec, "ranges", &track->ranges);
    codec_packed(codec, "waits", &track->waits);
    for (size_t i = 0; i < KEPT_EVENTS_SOURCES; i++)
        codec_packed(codec, SOURCE_WORDS[KEPT_EVENTS_SOURCE_OF[i]], &track->samples[i]);
}

void code_kept_events(struct codec file) {
    struct kept_events *kept_events = CODED(file, KEPT_EVENTS);
    const struct codec codec = codec_object(file, "specimens");
    codec_packed(codec, "frames", &kept_events->kept_steps);
    codec_packed(codec, "stretches", &kept_events->stretches);
    CODEC_LIST(codec, "labels", kept_events->labels, code_label, 0);
    CODEC_LIST(codec, "functions", kept_events->functions, code_kept_events_function, 0);
    codec_packed(codec, "stacks", &kept_events->stacks);
    CODEC_LIST(codec, "tracks", kept_events->tracks, code_kept_events_track, 0);
    if (codec_has_read(file))
        codec_check(file, "specimens",
                    kept_events_is_sound(kept_events, file.coding->trace, coded_frames(file)->count));
}
