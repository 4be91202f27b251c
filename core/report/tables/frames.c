/* Single frames, and the statistics of many. */
#include <math.h>

#include "core/analysis/gpu/gpu_activity.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/report/tables/tables.h"

enum { OF_PROCESS = COLUMN_OWN_FLAGS, IS_PERCENTILE = COLUMN_OWN_FLAGS << 1 };

static struct span span(const struct row *row) {
    return frames_span(run_frames(row->run), row->id);
}

static int64_t length_ns(const struct row *row) {
    return frames_length_ns(run_frames(row->run), row->id);
}

static struct value get_kind(const struct row *row) {
    const struct frames *frames = run_frames(row->run);
    return value_text_of(frames_is_loading(frames, row->id) ? "loading"
                         : frames_is_hitch(frames, row->id) ? "hitch"
                                                            : "runtime");
}

static struct value get_odd_kind(const struct row *row) {
    const struct frames *frames = run_frames(row->run);
    return value_text_of(frames_is_loading(frames, row->id) ? in_words(row->run, "loading")
                         : frames_is_stall(frames, row->id) ? "stall"
                         : frames_is_hitch(frames, row->id) ? "hitch"
                                                            : NULL);
}

static bool has_odd_frames(const struct run *run) {
    return run_frames(run)->whole.loading || run_frames(run)->whole.hitch_count;
}

static struct value get_causes(const struct row *row) {
    enum { MOST_NAMED = 3, NAMED_ONE_IN = 10 };
    struct frame_causes causes;
    causes_of_frame(row->run, row->id, &causes);
    if (causes.are_unknown) return value_text_of("(not in the summary)");
    for (size_t at = 0; at < MIN(causes.count, (size_t)MOST_NAMED) &&
                        causes.items[at].extra_ns >= causes.items[0].extra_ns / NAMED_ONE_IN;
         at++)
        buffer_printf(row->scratch, "%s%s %s", at ? ", " : "",
                      short_name(run_zone_name(row->run, causes.items[at].zone)).text,
                      units_time_change(causes.items[at].extra_ns).text);
    return value_text_of(buffer_text(row->scratch));
}

static const struct rank *process(const struct row *row) {
    return (const struct rank *)row->context + row->id;
}

static const struct frame_stats *stats(const struct row *row) {
    return row->context ? &process(row)->loop.stats : run_frame_stats(row->run);
}

static enum frame_model frame_model_of(const struct row *row) {
    return row->context ? process(row)->loop.frame_model : row->run->frame_model;
}

/* A summary has figures for its frames, but not the frames. */
static bool is_single(const struct row *row) {
    return row->context ? process(row)->loop.has_single_frames : trace_has(row->run->trace, HAS_EVENTS);
}

static struct value of_runtime(const struct row *row, bool known, int64_t time_ns) {
    return value_if(known && stats(row)->runtime, time_ns);
}

static struct value get_process(const struct row *row) {
    buffer_printf(row->scratch, "%u%s", process(row)->pid,
                  process(row)->pid == run_frames(row->run)->pid ? " (shown)" : "");
    return value_text_of(row->scratch->text);
}

static struct value get_mean_bar(const struct row *row) {
    const struct ranks *ranks = run_ranks(row->run);
    int64_t slowest_ns = 0;
    for (size_t i = 0; i < ranks->count; i++)
        slowest_ns = MAX(slowest_ns, ranks->items[i].loop.stats.lengths.mean_ns);
    return value_ratio(stats(row)->lengths.mean_ns, slowest_ns);
}

/* clang-format off */
GETTER(get_number, value_of((int64_t)row->id + 1))
GETTER(get_start, value_of(span(row).start_ns))
GETTER(get_length, value_of(length_ns(row)))
GETTER(get_gpu, value_of(gpu_activity_busy_ns(run_activity(row->run), run_frames(row->run)->pid, span(row))))
GETTER(get_relative, value_ratio(length_ns(row), run_frames(row->run)->median_ns))
GETTER(get_bar, value_ratio(length_ns(row), run_frame_stats(row->run)->lengths.max_ns))

static const struct column_def FRAME_COLUMNS[] = {
    [FRAME_NUMBER] = {"frame", VALUE_ID, get_number, 1, "Frame", 0, 5, .csv_place = 1},
    [FRAME_KIND]   = {"kind", VALUE_WORD, get_kind, .csv_place = 2},
    [FRAME_START]  = {"start", VALUE_MOMENT, get_start, 6, "At", 3, 10, 3, .flags = COLUMN_QUIET},
    [FRAME_LENGTH] = {"", VALUE_TIME, get_length, 2, "Time", 0, 8, .csv_place = 4},
    [FRAME_GPU]    = {"gpu_busy", VALUE_TIME, get_gpu, 3, "GPU busy", 1, 8, 5, .recorded = run_has_gpu_work},
    {NULL, VALUE_WORD, get_odd_kind, 4, "", 2, 7, .flags = COLUMN_ACCENTED, .recorded = has_odd_frames},
    {NULL, VALUE_FACTOR, get_relative, 5, "× median", 4, 8, .flags = COLUMN_QUIET},
    {NULL, VALUE_BAR, get_bar, 7, "", 5, 1, .flags = COLUMN_ACCENTED},
};

static const struct column_def HITCH_COLUMNS[] = {
    {"frame", VALUE_ID, get_number, 1, .title = "Frame"},
    {"", VALUE_TIME, get_length, 2, .title = "Time"},
    {"start", VALUE_MOMENT, get_start, 3, .title = "At"},
    {NULL, VALUE_NAME, get_causes, 4, .title = "More self time than usual in"},
};

GETTER(get_pid, value_of(process(row)->pid))
GETTER(get_count, value_of((int64_t)(stats(row)->end - stats(row)->first)))
GETTER(get_loading, value_if(is_single(row), (int64_t)stats(row)->loading))
GETTER(get_runtime, value_if(is_single(row), (int64_t)stats(row)->runtime))
GETTER(get_span, value_if(is_single(row) && stats(row)->end > stats(row)->first, stats(row)->span_ns))
GETTER(get_mean, of_runtime(row, true, stats(row)->lengths.mean_ns))
GETTER(get_p50, of_runtime(row, is_single(row), stats(row)->lengths.p50_ns))
GETTER(get_p95, of_runtime(row, is_single(row), stats(row)->lengths.p95_ns))
GETTER(get_p99, of_runtime(row, is_single(row), stats(row)->lengths.p99_ns))
GETTER(get_max, of_runtime(row, stats(row)->lengths.max_ns >= 0, stats(row)->lengths.max_ns))
GETTER(get_own_mean, of_runtime(row, true, stats(row)->own.mean_ns))
GETTER(get_own_p50, of_runtime(row, is_single(row), stats(row)->own.p50_ns))
GETTER(get_own_p95, of_runtime(row, is_single(row), stats(row)->own.p95_ns))
GETTER(get_own_p99, of_runtime(row, is_single(row), stats(row)->own.p99_ns))
GETTER(get_own_min, of_runtime(row, stats(row)->own.min_ns >= 0, stats(row)->own.min_ns))
GETTER(get_own_max, of_runtime(row, stats(row)->own.max_ns >= 0, stats(row)->own.max_ns))
GETTER(get_own_stddev, isnan(stats(row)->own.stddev_ns) ? value_if(false, 0)
                                                        : of_runtime(row, true, llround(stats(row)->own.stddev_ns)))
GETTER(get_fps, value_real_if(stats(row)->own.total_ns > 0, frame_stats_fps(stats(row))))
GETTER(get_rate, value_real_if(is_single(row) && stats(row)->runtime, frame_stats_rate(stats(row), frame_model_of(row))))
GETTER(get_headline, value_real_if(stats(row)->runtime > 0, frame_stats_headline(stats(row), frame_model_of(row))))
GETTER(get_period, value_if(stats(row)->periods > 0, stats(row)->period_ns))
GETTER(get_stalls, value_if(is_single(row) && frame_model_of(row) == FRAME_MODEL_LOOP, (int64_t)stats(row)->stall_count))

/* People see whole steps. The plain JSON keys are of the marker's own range, which under Kit's rules is the same. */
static const struct column_def STATS_COLUMNS[] = {
    {"pid", VALUE_ID, get_pid, .flags = OF_PROCESS},
    {NULL, VALUE_WORD, get_process, 1, "Process", .flags = OF_PROCESS},
    {"count", VALUE_COUNT, get_count, 2, "Frames", .drop = 2},
    {"loading", VALUE_COUNT, .get = get_loading},
    {"runtime", VALUE_COUNT, .get = get_runtime},
    {"stalls", VALUE_COUNT, .get = get_stalls},
    {"span", VALUE_TIME, .get = get_span},
    {"mean", VALUE_TIME, .get = get_own_mean},
    {"p50", VALUE_TIME, .get = get_own_p50},
    {"p95", VALUE_TIME, .get = get_own_p95},
    {"p99", VALUE_TIME, .get = get_own_p99},
    {"min", VALUE_TIME, .get = get_own_min},
    {"max", VALUE_TIME, .get = get_own_max},
    {"stddev", VALUE_TIME, .get = get_own_stddev},
    {"fps", VALUE_RATE, .get = get_fps},
    {"rate", VALUE_RATE, .get = get_rate},
    {NULL, VALUE_RATE, get_headline, 3, "FPS", .drop = 1},
    {"step_mean", VALUE_TIME, get_mean, 4, .title = "Mean"},
    {NULL, VALUE_BAR, get_mean_bar, 5, "", 3, .flags = OF_PROCESS},
    {"step_p50", VALUE_TIME, get_p50, 6, "p50", 4, .flags = IS_PERCENTILE},
    {"step_p95", VALUE_TIME, get_p95, 7, "p95", 2, .flags = IS_PERCENTILE},
    {"step_p99", VALUE_TIME, get_p99, 0, "p99", .flags = IS_PERCENTILE},
    {"step_max", VALUE_TIME, get_max, 8, "Max", .drop = 5},
    {"period", VALUE_TIME, .get = get_period},
};
/* clang-format on */

struct table frame_table(const struct run *run) {
    return TABLE_OF(FRAME_COLUMNS, .run = run);
}

struct table hitch_table(const struct run *run) {
    return TABLE_OF(HITCH_COLUMNS, .run = run);
}

struct table frame_stats_table(const struct run *run) {
    return TABLE_OF(STATS_COLUMNS, .run = run, .without = OF_PROCESS);
}

struct table process_table(const struct run *run) {
    return TABLE_OF(STATS_COLUMNS, .run = run, .context = run_ranks(run)->items);
}

struct table rank_frames_table(const struct rank *rank) {
    return TABLE_OF(STATS_COLUMNS, .context = rank, .without = OF_PROCESS);
}

const struct column_def *next_percentile(const struct column_def *column) {
    for (column = column ? column + 1 : STATS_COLUMNS; column < STATS_COLUMNS + COUNT_OF(STATS_COLUMNS);
         column++)
        if (column->flags & IS_PERCENTILE) return column;
    return NULL;
}
