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

static struct value in_flight(const struct frames *frames, size_t frame) {
    const size_t count = frames->overlap ? frames_in_flight(frames, frames->start_ns[frame]) : 0;
    return known_if(frames->overlap, AS_COUNT(count));
}

int64_t frame_percentile_ns(const struct run *run, enum statistic statistic) {
    const struct frame_stats *stats = run_frame_stats(run);
    if (!stats->runtime || !trace_has(run->trace, HAS_EVENTS) || run_frames_are_estimated(run)) return -1;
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
    const int number_width = frames_number(frames, frames->count - 1) > 99999 ? 9 : frames->overlap ? 8 : 5;
    return ROW(
        SHOWN(in_words(run, "Frame"), 0, AS_ID(frames_number(frames, frame)), .key = "frame",
              .width = number_width),
        KEYED("place", AS_ID(frame + 1), .csv_place = 1, .csv_key = "frame"),
        KEYED("kind", AS_WORD(loads ? "loading" : is_hitch ? "hitch" : "runtime"), .csv_place = 2),
        SHOWN("Time", 0, AS_TIME(length_ns), .key = "", .csv_place = 4, .width = 8),
        SHOWN("Kind", 0, AS_WORD(step_kind_name(frames_kind(frames, frame))),
              .width = frame_stats_kind_count(&frames->whole) > 1 ? 10 : 0),
        SHOWN("In flight", 1, in_flight(frames, frame), .width = frames->overlap ? 9 : 0),
        SHOWN("GPU busy", 1, known_if(has_gpu, AS_TIME(gpu_ns)), .key = "gpu_busy", .csv_place = 5,
              .width = has_gpu ? 8 : 0),
        SHOWN("", 2, AS_WORD(oddity), .width = has_odd_frames ? 7 : 0, .accented = true),
        SHOWN("× median", 4, AS_REAL(VALUE_FACTOR, ratio(length_ns, frames_usual_ns(frames, frame))),
              .width = 8, .quiet = true),
        SHOWN("At", 3, AS_INTEGER(VALUE_MOMENT, span.start_ns), .key = "start", .csv_place = 3, .width = 10,
              .quiet = true),
        SHOWN("", 5, AS_BAR(length_ns, run_frame_stats(run)->lengths.max_ns), .width = 1, .accented = true));
}

struct row hitch_row(const struct run *run, size_t frame, const struct frame_causes *causes) {
    const struct span span = frames_span(run_frames(run), frame);
    return ROW(KEYED("frame", AS_ID(frame + 1)),
               SHOWN(in_words(run, "Frame"), 0, AS_ID(frames_number(run_frames(run), frame)), .key = "number"),
               SHOWN("Time", 0, AS_TIME(frames_length_ns(run_frames(run), frame)), .key = ""),
               SHOWN("At", 0, AS_INTEGER(VALUE_MOMENT, span.start_ns), .key = "start"),
               SHOWN("In flight", 0, in_flight(run_frames(run), frame)),
               SHOWN("More self time than usual in", 0, causes_named(run, causes)));
}

struct row step_kind_row(const struct run *run, enum step_kind kind) {
    const struct kind_stats *stats = &run_frame_stats(run)->kinds[kind];
    return ROW(SHOWN("Kind", 0, AS_WORD(step_kind_name(kind)), .key = "name"),
               SHOWN(in_words(run, "Frames"), 0, AS_COUNT(stats->count), .key = "count"),
               SHOWN("Of the time", 0, AS_SHARE(stats->lengths.total_ns, run_frame_stats(run)->lengths.total_ns)),
               SHOWN("Mean", 0, AS_TIME(stats->lengths.mean_ns), .key = "mean"),
               SHOWN("p50", 1, AS_TIME(stats->lengths.p50_ns), .key = "p50"),
               SHOWN("p95", 2, AS_TIME(stats->lengths.p95_ns), .key = "p95"),
               SHOWN("p99", 3, AS_TIME(stats->lengths.p99_ns), .key = "p99"));
}

/* The plain keys are of the marker's own range, which in Kit's frame model is the same as the whole step. */
struct row frame_stats_row(const struct frame_stats *stats, enum frame_model model, bool has_single_frames,
                           bool are_estimated) {
    const bool runs = stats->runtime > 0, is_measured = runs && !are_estimated;
    const bool has_spread = is_measured && has_single_frames;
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
        KEYED("min", known_if(is_measured && stats->own.min_ns >= 0, AS_TIME(stats->own.min_ns))),
        KEYED("max", known_if(is_measured && stats->own.max_ns >= 0, AS_TIME(stats->own.max_ns))),
        KEYED("stddev", known_if(is_measured && !isnan(stats->own.stddev_ns), AS_TIME(llround(stats->own.stddev_ns)))),
        KEYED("fps", known_if(stats->own.total_ns > 0, AS_REAL(VALUE_RATE, frame_stats_fps(stats)))),
        KEYED("rate", known_if(runs && has_single_frames, AS_REAL(VALUE_RATE, frame_stats_rate(stats, model)))),
        KEYED("step_mean", known_if(runs, AS_TIME(stats->lengths.mean_ns))),
        KEYED("step_p50", known_if(has_spread, AS_TIME(stats->lengths.p50_ns))),
        KEYED("step_p95", known_if(has_spread, AS_TIME(stats->lengths.p95_ns))),
        KEYED("step_p99", known_if(has_spread, AS_TIME(stats->lengths.p99_ns))),
        KEYED("step_max", known_if(is_measured && stats->lengths.max_ns >= 0, AS_TIME(stats->lengths.max_ns))),
        KEYED("period", known_if(stats->periods > 0, AS_TIME(stats->period_ns))),
        KEYED("mean_in_flight", known_if(stats->most_in_flight > 0, AS_REAL(VALUE_REAL, frame_stats_in_flight(stats)))),
        KEYED("max_in_flight", known_if(stats->most_in_flight > 0, AS_COUNT(stats->most_in_flight))));
}

struct row process_row(const struct run *run, const struct rank *process) {
    const struct frame_stats *stats = &process->loop.stats;
    const bool runs = stats->runtime > 0, has_spread = runs && process->loop.has_single_frames && !process->loop.are_estimated;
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
