/* "frames" among the results: every frame's times and waits, and the causes of the slowest. */
#include <float.h>
#include <math.h>

#include "core/analysis/waits/frame_waits.h"
#include "core/diagnose/kept/kept_causes.h"
#include "core/summary/format.h"

/* By frame. */
struct frame_columns {
    int64_t *pauses_ns;  /* from the end of the one before, or from 0; negative where they overlap */
    int64_t *lengths_ns; /* of the marker */
    int64_t *tails_ns;   /* from the marker's end to the frame's */
};

static struct frame_columns columns_of(const struct frames *frames) {
    const struct frame_columns columns = {memory_alloc(frames->count, sizeof(int64_t)),
                                          memory_alloc(frames->count, sizeof(int64_t)),
                                          memory_alloc(frames->count, sizeof(int64_t))};
    for (size_t i = 0; i < frames->count; i++) {
        columns.pauses_ns[i] = frames->start_ns[i] - (i ? frames->end_ns[i - 1] : 0);
        columns.lengths_ns[i] = frames->own_end_ns[i] - frames->start_ns[i];
        columns.tails_ns[i] = frames->end_ns[i] - frames->own_end_ns[i];
    }
    return columns;
}

/* The columns become the frames' own. */
static void take_columns(struct codec codec, struct frames *frames, struct frame_columns columns) {
    frames->start_ns = columns.pauses_ns;
    frames->own_end_ns = columns.lengths_ns;
    frames->end_ns = columns.tails_ns;

    for (size_t i = 0; i < frames->count && codec_has_read(codec); i++) {
        frames->start_ns[i] += i ? frames->end_ns[i - 1] : 0;
        frames->own_end_ns[i] += frames->start_ns[i];
        frames->end_ns[i] += frames->own_end_ns[i];

        codec_check(codec, "pauses_ns",
                    frames->start_ns[i] >= (i ? frames->start_ns[i - 1] : -LIMIT_TIME_NS) &&
                        frames->end_ns[i] <= LIMIT_TIME_NS);
        codec_add_length(codec, "marker_ns", span_length(frames_span(frames, i)));
        if (!frames->queued_ns) continue;
        codec_check(codec, "queued_ns", frames_length_ns(frames, i) > 0);
        codec_add_length(codec, "queued_ns", llabs(frames->queued_ns[i]));
    }
    if (!codec_has_read(codec)) return;
    frames_measure(frames);
    codec_keep(codec, frames->sorted_ends_ns);
    frames->whole = frames_describe(frames, &(struct limit){0});
    codec_check(codec, "warm_up", frames->whole.runtime > 0);
}

/* A column of small values that may be missing. */
static void code_bytes(struct codec codec, const char *key, uint8_t **bytes, size_t count, int64_t low,
                       int64_t high) {
    if (!codec_is_present(codec, key, *bytes != NULL)) return;
    int64_t *written = codec_writes(codec) ? memory_alloc(count, sizeof *written) : NULL, *values = written;
    for (size_t i = 0; written && *bytes && i < count; i++) written[i] = (*bytes)[i];
    codec_column(codec, key, &values, count, low, high);
    free(written);
    if (codec_has_read(codec)) *bytes = codec_allocate(codec, count, sizeof **bytes);
    for (size_t i = 0; i < count && codec_has_read(codec); i++) (*bytes)[i] = (uint8_t)values[i];
}

static void code_labels(struct codec codec, struct frames *frames) {
    code_bytes(codec, "kinds", &frames->kinds, frames->count, STEP_ANY + 1, STEP_KIND_COUNT - 1);
    code_bytes(codec, "breaks", &frames->breaks, frames->count, 0, 1);
    if (codec_is_present(codec, "overlap", frames->overlap)) codec_flag(codec, "overlap", &frames->overlap);
    if (!codec_is_present(codec, "numbers", frames->numbers != NULL)) return;
    codec_column(codec, "numbers", &frames->numbers, frames->count, 0, INT32_MAX);
    for (size_t i = 1; i < frames->count && codec_has_read(codec); i++)
        codec_check(codec, "numbers", frames->numbers[i] > frames->numbers[i - 1]);
}

static void code_times(struct codec codec, struct frames *frames) {
    struct frame_columns columns = codec_writes(codec) ? columns_of(frames) : (struct frame_columns){0};
    codec_column(codec, "pauses_ns", &columns.pauses_ns, frames->count, -2 * LIMIT_TIME_NS,
                 2 * LIMIT_TIME_NS);
    codec_column(codec, "marker_ns", &columns.lengths_ns, frames->count, 1, LIMIT_TIME_NS);
    codec_column(codec, "tails_ns", &columns.tails_ns, frames->count, 0, LIMIT_TIME_NS);
    if (codec_is_present(codec, "queued_ns", frames->queued_ns != NULL)) {
        codec_column(codec, "queued_ns", &frames->queued_ns, frames->count, -LIMIT_TIME_NS, LIMIT_TIME_NS);
        codec_length(codec, "drain_ns", &frames->drain_ns);
    }
    /* Sorting them by length takes two copies. */
    codec_spend(codec, frames->count, 2 * sizeof(struct keyed) + (frames->overlap ? sizeof(int64_t) : 0));
    if (codec_has_read(codec)) take_columns(codec, frames, columns);
    if (!codec_writes(codec)) return;
    free(columns.pauses_ns);
    free(columns.lengths_ns);
    free(columns.tails_ns);
}

static void code_frame_waits(struct codec codec, const struct frames *frames) {
    int64_t **waits_ns = ((struct frame_waits *)CODED(codec, FRAME_WAITS))->ns;
    for (enum thread_state state = STATE_RUNNING + 1; state < STATE_COUNT; state++)
        if (codec_is_present(codec, STATE_WORDS[state], waits_ns[state] != NULL))
            codec_column(codec, STATE_WORDS[state], &waits_ns[state], frames->count, 0, LIMIT_TIME_NS);
    for (size_t frame = 0; frame < frames->count && codec_has_read(codec); frame++) {
        int64_t waited_ns = 0;
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            waited_ns += waits_ns[state] ? waits_ns[state][frame] : 0;
        codec_check(codec, NULL, waited_ns <= span_length(frames_span(frames, frame)));
    }
}

static void code_cause(struct codec codec, void *item) {
    struct frame_cause *cause = item;
    codec_zone(codec, "zone", &cause->zone, REQUIRED);
    codec_track(codec, "track", &cause->track, REQUIRED);
    codec_count(codec, "count", &cause->count);
    codec_total(codec, "self_ns", &cause->self_ns);
    codec_integer(codec, "usual_ns", &cause->usual_ns, 0, cause->self_ns - 1);
    if (!codec_has_read(codec)) return;
    cause->extra_ns = cause->self_ns - cause->usual_ns;
    cause->range = NO_RANGE;
}

static void code_slow_frame(struct codec codec, void *item) {
    struct slow_frame *slow = item;
    codec_index(codec, "frame", &slow->frame, coded_frames(codec)->count, 1);
    CODEC_LIST(codec, "causes", slow->causes, code_cause, 0);
    codec_check(codec, "causes", slow->causes.count <= MAX_CAUSES);
}

/* Their figures are among the ranks'. */
static void code_process_frames(struct codec codec, void *process) {
    codec_number(codec, "pid", &((struct process_frames *)process)->pid);
}

void code_frames(struct codec codec, void *item) {
    struct frames *frames = item;
    const struct fixed_choices *choices = &codec.coding->summary->lender.choices;
    codec_count(codec, "count", &frames->count);
    codec_check(codec, "count",
                !frames->count || (choices->marker.name && trace_has(codec.coding->trace, HAS_EVENTS)));
    codec_track(codec, "track", &frames->track, frames->count ? REQUIRED : NULLABLE);
    codec_number(codec, "pid", &frames->pid);
    CODEC_LIST(codec, "processes", frames->processes, code_process_frames, 0);
    if (codec_has_read(codec)) frames->frame_model = choices->frame_model;
    if (codec_is_present(codec, "windows", scope_count(&frames->windows) > 0))
        codec_stretches(codec, "windows", &frames->windows);
    if (!frames->count) return;
    codec_index(codec, "warm_up", &frames->warm_up, frames->count, 0);
    codec_real(codec, "loading_above_ns", &frames->loading_above_ns, 0, DBL_MAX, NULLABLE);
    if (isnan(frames->loading_above_ns)) frames->loading_above_ns = INFINITY;
    codec_span(codec, "startup", &frames->startup);
    codec_span(codec, "shutdown", &frames->shutdown);
    if (codec_has_read(codec))
        frames->epilogue = (struct span){frames->shutdown.start_ns, frames->shutdown.start_ns};
    if (codec_is_present(codec, "epilogue", span_length(frames->epilogue) > 0))
        codec_span(codec, "epilogue", &frames->epilogue);
    code_labels(codec, frames);
    code_times(codec, frames);
    code_frame_waits(codec_object(codec, "waits_ns"), frames);
    CODEC_LIST(codec, "slowest", *(struct slow_frames *)CODED(codec, KEPT_CAUSES), code_slow_frame, 0);
}
