/* Rules about the frames: which are slow, and why. */
#include "core/analysis/frames/causes.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/suspects.h"

/* Enough hitches to find their few causes, and few enough to be instant. */
enum { HITCHES_EXAMINED = 40, HITCH_KINDS_NAMED = 3 };
/* A cause holds at least one part in so many of a frame's extra time, and a zone that is named of the gap. */
enum { CAUSE_ONE_IN = 5, GAP_ZONE_ONE_IN = 20, GAP_ZONES_NAMED = 3 };
/* Processes that do the same work differ by less than one part in this many. */
enum { LAG_ONE_IN = 10 };

static struct link frame_link(size_t frame) {
    return (struct link){.kind = LINK_FRAME, .index = frame};
}

/* NO_ID if no zone that is shown explains a fifth of the frame's extra time. */
static struct cause chief_cause(const struct run *run, size_t frame) {
    struct causes causes;
    causes_of_frame(run, frame, &causes);
    const struct cause *chief = causes_chief(run, &causes);
    return chief && chief->extra_ns >=
                        (frames_length_ns(run_frames(run), frame) - run_frames(run)->median_ns) / CAUSE_ONE_IN
               ? *chief
               : (struct cause){.zone = NO_ID};
}

static void add_cause(struct buffer *text, const struct run *run, const struct cause *cause) {
    if (cause->zone == NO_ID)
        buffer_add(text, run_hidden_in_scope(run) ? ": spread over many zones, or in hidden ones"
                                                  : ": spread over many zones");
    else
        buffer_printf(text, ": %s %s%s", short_name(run_zone_name(run, cause->zone)).text,
                      units_time_change(cause->extra_ns).text,
                      run_is_marker(run, cause->zone) ? " of its own" : "");
}

/* A finding about some slow frames, whose text so far ends at the worst of them. */
static struct finding blame(const struct run *run, struct buffer text, const struct cause *cause,
                            struct keyed *frames, size_t count) {
    struct finding finding = {.link = frame_link(frames[0].key)};
    add_cause(&text, run, cause);
    finding.function = suspect_of_frames(&text, run, frames, count);
    finding.text = text.text;
    if (cause->zone == NO_ID) return finding;
    finding.zone = run_zone_name(run, cause->zone);
    finding.thread = trace_track_of(run->trace, trace_lane(run->trace, cause->range.lane))->name;
    return finding;
}

/* What the hitches in scope take beyond the median. */
static int64_t hitch_excess_ns(const struct run *run) {
    const struct frames *frames = run_frames(run);
    int64_t excess_ns = 0;
    for (size_t i = run_frame_stats(run)->first; i < run_frame_stats(run)->end; i++)
        if (frames_is_hitch(frames, i)) excess_ns += frames_length_ns(frames, i) - frames->median_ns;
    return excess_ns;
}

/* One finding for each chief cause among the worst hitches. */
static void report_slow_frames(const struct inquiry *inquiry, bool uneven) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    if (!run_covers_runtime(run) || frame_stats_is_uneven(stats) != uneven) return;
    size_t count = 0, *hitches = frames_hitches(run_frames(run), stats, HITCHES_EXAMINED, &count);
    struct cause chiefs[HITCHES_EXAMINED];
    bool told[HITCHES_EXAMINED] = {0};
    for (size_t i = 0; i < count; i++) chiefs[i] = chief_cause(run, hitches[i]);
    int64_t examined_ns = 0;
    for (size_t i = 0; i < count; i++)
        examined_ns += frames_length_ns(run_frames(run), hitches[i]) - run_frames(run)->median_ns;
    for (size_t i = 0, named = 0; i < count && named < (uneven ? 1 : HITCH_KINDS_NAMED); i++) {
        if (told[i]) continue;
        struct keyed alike[HITCHES_EXAMINED];
        size_t alike_count = 0;
        int64_t alike_ns = 0;
        for (size_t j = i; j < count; j++) {
            if (chiefs[j].zone != chiefs[i].zone) continue;
            alike[alike_count++] = (struct keyed){hitches[j], 0};
            alike_ns += frames_length_ns(run_frames(run), hitches[j]) - run_frames(run)->median_ns;
            told[j] = true;
        }
        struct buffer text = {0};
        if (uneven)
            buffer_printf(&text,
                          in_words(run, "Frame times are uneven: %s take over twice the median, worst"),
                          units_share(ratio((int64_t)stats->hitch_count, (int64_t)stats->runtime)).text);
        else if (!named)
            buffer_printf(&text, "%s,%s", units_counted(stats->hitch_count, "hitch").text,
                          stats->hitch_count > 1 ? " worst" : "");
        else
            buffer_printf(&text, "%zu of the %s %s another cause,%s", alike_count,
                          count < stats->hitch_count ? "worst" : "hitches", alike_count > 1 ? "have" : "has",
                          alike_count > 1 ? " worst" : "");
        buffer_printf(&text, in_words(run, " %s at frame %zu"),
                      units_time(frames_length_ns(run_frames(run), hitches[i])).text, hitches[i] + 1);
        struct finding finding = blame(run, text, &chiefs[i], alike, alike_count);
        /* The hitches that were not examined are taken to have the same causes, in the same parts. */
        finding.saving_ns = saving_of(
            run, (int64_t)((uneven ? 1 : ratio(alike_ns, examined_ns)) * (double)hitch_excess_ns(run)));
        inquiry_report(inquiry, finding);
        named++;
    }
    free(hitches);
}

void find_hitches(const struct inquiry *inquiry) {
    report_slow_frames(inquiry, false);
}

void find_uneven_frames(const struct inquiry *inquiry) {
    report_slow_frames(inquiry, true);
}

void find_loading_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!run_covers_runtime(run) && run->phase != PHASE_LOADING) return;
    const struct frame_stats *stats = run_frame_stats(run);
    size_t worst = SIZE_MAX, seen = 0;
    for (size_t i = stats->first; i < stats->end; i++) {
        if (!frames_is_loading(run_frames(run), i)) continue;
        /* One that interrupts the run matters more than those at its start. */
        const bool eligible = ++seen > stats->loading - stats->mid_run_loading || !stats->mid_run_loading;
        if (eligible && (worst == SIZE_MAX ||
                         frames_length_ns(run_frames(run), i) > frames_length_ns(run_frames(run), worst)))
            worst = i;
    }
    if (worst == SIZE_MAX) return;
    struct buffer text = {0};
    buffer_printf(&text, "%s took %s, ", units_counted(stats->loading, in_words(run, "loading frame")).text,
                  units_time(stats->loading_ns).text);
    if (stats->mid_run_loading && stats->loading > 1)
        buffer_printf(&text, "%zu of them ", stats->mid_run_loading);
    const size_t rivals = stats->mid_run_loading ? stats->mid_run_loading : stats->loading;
    buffer_printf(&text, in_words(run, "%s%s at frame %zu"),
                  stats->mid_run_loading ? "mid-run" : "at the start",
                  rivals > 1               ? ", worst"
                  : stats->mid_run_loading ? ""
                                           : ",",
                  worst + 1);
    const struct cause cause = chief_cause(run, worst);
    struct finding finding = blame(run, text, &cause, &(struct keyed){worst, 0}, 1);
    if (stats->mid_run_loading) finding.tone = TONE_WARNING;
    finding.saving_ns = saving_of(run, stats->mid_run_loading_ns -
                                           (int64_t)stats->mid_run_loading * run_frames(run)->median_ns);
    inquiry_report(inquiry, finding);
}

void find_frame_gaps(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;

    const struct frame_stats *stats = run_frame_stats(run);
    if (!run_covers_runtime(run) || !frame_stats_has_gaps(stats)) return;
    struct scope gaps = {0};
    frames_gap_scope(run_frames(run), stats, &gaps);
    const int64_t gap_ns = stats->period_ns - stats->own.mean_ns;
    struct buffer text = {0};
    buffer_printf(&text, in_words(run, "%s goes between frames, so the true rate is %s a second, not %s"),
                  units_time(gap_ns).text, units_rate(ratio(NS_PER_S, stats->period_ns)).text,
                  units_rate(frame_stats_fps(stats)).text);
    /* The frames' own thread if anything runs there; else what it may be waiting for. */
    ARRAY(struct keyed) order = {0};
    for (int pass = 0; pass < 2 && !order.count; pass++) {
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
            const int64_t each_ns =
                mean_of(pass ? run_gap_zones(run)[zone].self_ns : run_gap_zones(run)[zone].lead_self_ns,
                        (int64_t)stats->periods);
            if (!run_hidden(run)[zone] && each_ns > gap_ns / GAP_ZONE_ONE_IN)
                ARRAY_PUSH(order, (struct keyed){~(uint64_t)each_ns, zone});
        }
    }
    sort_keyed(order.items, order.count);
    for (size_t i = 0; i < MIN(order.count, (size_t)GAP_ZONES_NAMED); i++)
        buffer_printf(&text, "%s %s %s", i ? "," : ":",
                      short_name(run_zone_name(run, (uint32_t)order.items[i].value)).text,
                      units_time((int64_t)~order.items[i].key).text);
    if (!order.count) buffer_add(&text, ": no zone starts there");
    const char *function = suspect_of_stretches(&text, run, &gaps);
    const size_t frame = MIN(frames_typical(run_frames(run), stats), run_frames(run)->count - 2);
    inquiry_report(
        inquiry, (struct finding){
                     .link = {.kind = LINK_TIME,
                              .id = run_frames(run)->track,
                              .span = {run_frames(run)->start_ns[frame], run_frames(run)->end_ns[frame + 1]}},
                     .text = text.text,
                     .saving_ns = gap_ns,
                     .zone = order.count ? run_zone_name(run, (uint32_t)order.items[0].value) : NULL,
                     .function = function});
    free(order.items);
    scope_free(&gaps);
}

void find_lagging_process(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct process_frames *slowest = run_frames(run)->processes.items, *fastest = slowest;
    for (size_t i = 0; i < run_frames(run)->processes.count; i++) {
        const struct process_frames *process = &run_frames(run)->processes.items[i];
        if (process->stats.lengths.mean_ns > slowest->stats.lengths.mean_ns) slowest = process;
        if (process->stats.lengths.mean_ns < fastest->stats.lengths.mean_ns) fastest = process;
    }
    if (slowest == fastest || slowest->stats.lengths.mean_ns - fastest->stats.lengths.mean_ns <=
                                  fastest->stats.lengths.mean_ns / LAG_ONE_IN)
        return;
    char *text = string_printf(in_words(run, "Process %u lags: its frames take %s, against %s in process %u"),
                               slowest->pid, units_time(slowest->stats.lengths.mean_ns).text,
                               units_time(fastest->stats.lengths.mean_ns).text, fastest->pid);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_PROCESS, .id = slowest->pid},
                                             .text = text,
                                             .saving_ns = slowest->stats.lengths.mean_ns -
                                                          fastest->stats.lengths.mean_ns});
}

void find_steady_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    if (!run_covers_runtime(run) || !frame_stats_is_steady(stats)) return;
    inquiry_report(
        inquiry,
        (struct finding){.link = frame_link(frames_typical(run_frames(run), stats)),
                         .text = string_printf(in_words(run, "No hitches: runtime frames take from %s to %s"),
                                               units_time(stats->lengths.min_ns).text,
                                               units_time(stats->lengths.max_ns).text)});
}
