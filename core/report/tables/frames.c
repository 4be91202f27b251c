/* Single frames, and the statistics of many. */
#include <math.h>

#include "core/analysis/gpu/gpu_activity.h"
#include "core/report/tables/tables.h"

static struct value causes_named(const struct run *run, const struct frame_causes *causes) {
    enum { MOST_NAMED = 3, NAMED_ONE_IN = 10 };
    if (causes->are_unknown) return AS_NAME("(not in the summary)");
    struct buffer text = {0};
    for (size_t at = 0; at < MIN(causes->count, (size_t)MOST_NAMED) &&
                        causes->items[at].extra_ns >= causes->items[0].extra_ns / NAMED_ONE_IN;
         at++)
        buffer_printf(&text, "%s%s %s", at ? ", " : "",
                      short_name(run_zone_name(run, causes->items[at].zone)).text,
                      units_time_change(causes->items[at].extra_ns).text);
    return value_taking(VALUE_NAME, text.text);
}

int64_t frame_percentile_ns(const struct run *run, enum statistic statistic) {
    const struct frame_stats *stats = run_frame_stats(run);
    if (!stats->runtime || !trace_has(run->trace, HAS_EVENTS)) return -1;
    return statistic == STATISTIC_P50   ? stats->lengths.p50_ns
           : statistic == STATISTIC_P95 ? stats->lengths.p95_ns
                                        : stats->lengths.p99_ns;
}

/* clang-format off */
struct row frame_row(const struct run *run, size_t frame) {
    const struct frames *frames = run_frames(run);
    const struct span span = frames_span(frames, frame);
    const int64_t length_ns = frames_length_ns(frames, frame);
    const bool loads = frames_is_loading(frames, frame), is_hitch = frames_is_hitch(frames, frame),
               has_gpu = run_has_gpu_work(run), has_odd_frames = frames->whole.loading || frames->whole.hitch_count;
    const char *oddity = loads                            ? in_words(run, "loading")
                         : frames_is_stall(frames, frame) ? "stall"
                         : is_hitch                       ? "hitch"
                                                          : NULL;
    const int64_t gpu_ns = has_gpu ? gpu_activity_busy_ns(run_activity(run), frames->pid, span) : 0;
    return ROW(
        SHOWN(in_words(run, "Frame"), 0, AS_ID(frame + 1), .key = "frame", .csv_place = 1,
              .width = frames->count > 99999 ? 8 : 5),
        KEYED("kind", AS_WORD(loads ? "loading" : is_hitch ? "hitch" : "runtime"), .csv_place = 2),
        SHOWN("Time", 0, AS_TIME(length_ns), .key = "", .csv_place = 4, .width = 8),
        SHOWN("GPU busy", 1, known_if(has_gpu, AS_TIME(gpu_ns)), .key = "gpu_busy", .csv_place = 5,
              .width = has_gpu ? 8 : 0),
        SHOWN("", 2, AS_WORD(oddity), .width = has_odd_frames ? 7 : 0, .accented = true),
        SHOWN("× median", 4, AS_REAL(VALUE_FACTOR, ratio(length_ns, frames->median_ns)), .width = 8,
              .quiet = true),
        SHOWN("At", 3, AS_INTEGER(VALUE_MOMENT, span.start_ns), .key = "start", .csv_place = 3, .width = 10,
              .quiet = true),
        SHOWN("", 5, AS_BAR(length_ns, run_frame_stats(run)->lengths.max_ns), .width = 1, .accented = true));
}

struct row hitch_row(const struct run *run, size_t frame, const struct frame_causes *causes) {
    const struct span span = frames_span(run_frames(run), frame);
    return ROW(SHOWN(in_words(run, "Frame"), 0, AS_ID(frame + 1), .key = "frame"),
               SHOWN("Time", 0, AS_TIME(frames_length_ns(run_frames(run), frame)), .key = ""),
               SHOWN("At", 0, AS_INTEGER(VALUE_MOMENT, span.start_ns), .key = "start"),
               SHOWN("More self time than usual in", 0, causes_named(run, causes)));
}

/* The plain keys are of the marker's own range, which under Kit's rules is the same as the whole step. */
struct row frame_stats_row(const struct frame_stats *stats, enum frame_model model, bool has_single_frames) {
    const bool runs = stats->runtime > 0, has_spread = runs && has_single_frames;
    return ROW(
        KEYED("count", AS_COUNT(stats->end - stats->first)),
        KEYED("loading", known_if(has_single_frames, AS_COUNT(stats->loading))),
        KEYED("runtime", known_if(has_single_frames, AS_COUNT(stats->runtime))),
        KEYED("stalls", known_if(has_single_frames && model == FRAME_MODEL_LOOP, AS_COUNT(stats->stall_count))),
        KEYED("span", known_if(has_single_frames && stats->end > stats->first, AS_TIME(stats->span_ns))),
        KEYED("mean", known_if(runs, AS_TIME(stats->own.mean_ns))),
        KEYED("p50", known_if(has_spread, AS_TIME(stats->own.p50_ns))),
        KEYED("p95", known_if(has_spread, AS_TIME(stats->own.p95_ns))),
        KEYED("p99", known_if(has_spread, AS_TIME(stats->own.p99_ns))),
        KEYED("min", known_if(runs && stats->own.min_ns >= 0, AS_TIME(stats->own.min_ns))),
        KEYED("max", known_if(runs && stats->own.max_ns >= 0, AS_TIME(stats->own.max_ns))),
        KEYED("stddev", known_if(runs && !isnan(stats->own.stddev_ns), AS_TIME(llround(stats->own.stddev_ns)))),
        KEYED("fps", known_if(stats->own.total_ns > 0, AS_REAL(VALUE_RATE, frame_stats_fps(stats)))),
        KEYED("rate", known_if(has_spread, AS_REAL(VALUE_RATE, frame_stats_rate(stats, model)))),
        KEYED("step_mean", known_if(runs, AS_TIME(stats->lengths.mean_ns))),
        KEYED("step_p50", known_if(has_spread, AS_TIME(stats->lengths.p50_ns))),
        KEYED("step_p95", known_if(has_spread, AS_TIME(stats->lengths.p95_ns))),
        KEYED("step_p99", known_if(has_spread, AS_TIME(stats->lengths.p99_ns))),
        KEYED("step_max", known_if(runs && stats->lengths.max_ns >= 0, AS_TIME(stats->lengths.max_ns))),
        KEYED("period", known_if(stats->periods > 0, AS_TIME(stats->period_ns))));
}

struct row process_row(const struct run *run, const struct rank *process) {
    const struct frame_stats *stats = &process->loop.stats;
    const bool runs = stats->runtime > 0, has_spread = runs && process->loop.has_single_frames;
    const double rate = frame_stats_headline(stats, process->loop.frame_model);
    char *name = string_printf("%u%s", process->pid, process->pid == run_frames(run)->pid ? " (shown)" : "");
    int64_t slowest_ns = 0;
    for (size_t i = 0; i < run_ranks(run)->count; i++)
        slowest_ns = MAX(slowest_ns, run_ranks(run)->items[i].loop.stats.lengths.mean_ns);
    return ROW(KEYED("pid", AS_ID(process->pid)),
               SHOWN("Process", 0, value_taking(VALUE_WORD, name)),
               SHOWN(in_words(run, "Frames"), 2, AS_COUNT(stats->end - stats->first)),
               SHOWN(in_words(run, "FPS"), 1, known_if(runs, AS_REAL(VALUE_RATE, rate))),
               SHOWN("Mean", 0, known_if(runs, AS_TIME(stats->lengths.mean_ns))),
               SHOWN("", 3, AS_BAR(stats->lengths.mean_ns, slowest_ns)),
               SHOWN("p50", 4, known_if(has_spread, AS_TIME(stats->lengths.p50_ns))),
               SHOWN("p95", 2, known_if(has_spread, AS_TIME(stats->lengths.p95_ns))),
               SHOWN("Max", 5, known_if(runs && stats->lengths.max_ns >= 0, AS_TIME(stats->lengths.max_ns))));
}
/* clang-format on */
