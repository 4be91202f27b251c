/* "options": what the user asked for. "scope": what that came to. */
#include <float.h>
#include <math.h>

#include "core/summary/format.h"

static const char *const FRAME_MODEL_WORDS[] = {[FRAME_MODEL_KIT] = "kit", [FRAME_MODEL_LOOP] = "loop"};
static const char *const PHASE_WORDS[] = {[PHASE_ALL] = "all",
                                          [PHASE_STARTUP] = "startup",
                                          [PHASE_LOADING] = "loading",
                                          [PHASE_RUNTIME] = "runtime",
                                          [PHASE_SHUTDOWN] = "shutdown"};

static void code_frame_limit(struct codec codec, struct limit *limit) {
    codec_index(codec, "first", &limit->first_frame, INT64_MAX, 1);
    codec_index(codec, "last", &limit->last_frame, INT64_MAX, 1);
    codec_check(codec, "last", limit->first_frame <= limit->last_frame);
    limit->kind = LIMIT_FRAMES;
}

static void code_limit(struct codec codec, struct query *asked) {
    struct limit limit = query_limit(asked, 0);
    struct codec frames;
    if (codec_object_if(codec, "frames", limit.kind == LIMIT_FRAMES, &frames)) {
        code_frame_limit(frames, &limit);
    } else if (codec_is_present(codec, "range", limit.kind == LIMIT_TIME)) {
        codec_span(codec, "range", &limit.span);
        limit.kind = LIMIT_TIME;
    }
    if (codec_has_read(codec)) query_limit_all(asked, limit);
}

static void code_options(struct codec codec, struct query *asked) {
    double spike_factor = asked->spikes_load ? asked->spike_factor : (double)NAN;
    codec_string(codec, "marker", &asked->marker, NULLABLE);
    codec_flag(codec, "no_marker", &asked->no_marker);
    if (codec_is_present(codec, "between", asked->between != NULL))
        codec_string(codec, "between", &asked->between, REQUIRED);
    CODEC_WORD_OR(codec, "rules", asked->frame_model, FRAME_MODEL_WORDS, FRAME_MODEL_DEFAULT);
    codec_real(codec, "spike_factor", &spike_factor, 1, DBL_MAX, NULLABLE);
    CODEC_WORD_OR(codec, "phase", asked->phase, PHASE_WORDS, PHASE_DEFAULT);
    codec_texts(codec, "threads", &asked->threads);
    code_limit(codec, asked);
    if (!codec_has_read(codec) || isnan(spike_factor)) return;
    asked->spikes_load = true;
    asked->spike_factor = spike_factor;
}

static void code_marker_zone(struct codec codec, void *zone) {
    codec_zone(codec, NULL, zone, REQUIRED);
}

static void drop_repeated_zones(struct marker *marker) {
    struct map places = {0};
    size_t kept = 0;
    for (size_t i = 0; i < marker->zones.count; i++)
        if (map_find_or_add(&places, marker->zones.items[i], (uint32_t)kept) == kept)
            marker->zones.items[kept++] = marker->zones.items[i];
    marker->zones.count = kept;
    map_free(&places);
}

static void code_marker(struct codec codec, struct marker *marker) {
    static const char *const sources[] = {
        [MARKER_OPTION] = "option",           [MARKER_FRAMEWORK] = "framework",
        [MARKER_FRAME_MARKS] = "frame_marks", [MARKER_RANGE] = "range",
        [MARKER_PRESENT] = "present",         [MARKER_SEQUENCE] = "sequence",
        [MARKER_LAUNCHES] = "launches",       [MARKER_SAMPLES] = "samples"};
    codec_string(codec, "name", &marker->name, REQUIRED);
    CODEC_WORD(codec, "source", marker->source, sources);
    codec_string(codec, "reason", &marker->reason, NULLABLE);
    codec_string(codec, "runner_up", &marker->runner_up, NULLABLE);
    CODEC_LIST(codec, "zones", marker->zones, code_marker_zone, LIST_OF_VALUES | LIST_NOT_KEPT);
    if (!codec_has_read(codec)) return;
    drop_repeated_zones(marker);
    char *name = memory_string(codec_folded_name(codec, marker->name));
    free(marker->name);
    marker->name = name;
}

void code_choices(struct codec file) {
    struct fixed_choices *choices = &file.coding->summary->lender.choices;
    code_options(codec_object(file, "options"), &choices->asked);
    const struct codec scope = codec_object(file, "scope");
    struct codec marker;
    if (codec_object_if(scope, "marker", choices->marker.name != NULL, &marker))
        code_marker(marker, &choices->marker);
    codec_length(scope, "span_of_work_ns", CODED(file, SPAN_OF_WORK));
    codec_number(scope, "pid", &choices->pid);
    CODEC_WORD(scope, "rules", choices->frame_model, FRAME_MODEL_WORDS);
    CODEC_WORD(scope, "phase", choices->phase, PHASE_WORDS);
    CODEC_WORD_OR(scope, "stacks", choices->source, SOURCE_WORDS, STACK_SOURCE_COUNT);
}
