/* Rules about the time around the runtime frames, and about a loop in which nothing is wrong. */
#include "core/analysis/waits/waiting.h"
#include "core/diagnose/blame.h"
#include "core/diagnose/causes/patterns.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/rules.h"

/* Start-up is told of from the first share of the run, and comes first from the second; if it is long at all.
 */
static const double TOLD_STARTUP = 0.25, LEADING_STARTUP = 0.5;
static const int64_t LONG_STARTUP_NS = NS_PER_S / 2;
/* A thread that runs for this share of its frames is bound by its own work. */
static const double BUSY_SHARE = 0.8;

/* Ends the text with what filled some occasions, or made them longer than the usual ones. Frees both. */
static struct finding blame_span_set(const struct run *run, struct span_set *these, struct span_set *usual,
                                     struct buffer text, const char *title) {
    struct cause cause = cause_find(these, usual, ANY_SUBJECT);
    if (cause.is_found) {
        buffer_add(&text, ": ");
        blame_add_clause(&text, run, &cause);
        if (blame_is_beyond_zone(&cause)) buffer_printf(&text, ", for %s", units_time(cause.place.ns).text);
    }
    struct finding finding = blame_finding(run, &cause, text);

    blame_add_places(&finding.evidence, run, &cause, title, usual->pieces.count ? "Usually" : NULL);
    cause_free(&cause);
    span_set_free(these);
    span_set_free(usual);
    return finding;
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
    struct span_set slow = span_set_of_frames(run, &worst, 1),
                    usual =
                        span_set_of_lengths(run, (struct span){0, HITCH_FACTOR * run_frames(run)->median_ns});
    struct finding finding = blame_span_set(run, &slow, &usual, text, in_words(run, "That frame"));
    finding.weighing = stats->mid_run_loading ? BY_RULE : AS_ASIDE;
    if (stats->mid_run_loading) finding.tone = TONE_WARNING;
    finding.saving_ns = saving_of(run, stats->mid_run_loading_ns -
                                           (int64_t)stats->mid_run_loading * run_frames(run)->median_ns);
    inquiry_report(inquiry, finding);
}

/* The gaps after some ordinary frames. `*usual_ns` gets their median. */
static struct span_set ordinary_gaps(const struct run *run, int64_t *usual_ns) {
    const struct frames *frames = run_frames(run);
    struct span_set gaps = span_set_of_lengths(
        run,
        (struct span){0, run->frame_model == FRAME_MODEL_KIT ? INT64_MAX : HITCH_FACTOR * frames->median_ns});
    /* No gap follows the last frame. */
    if (gaps.pieces.count > 1 && ARRAY_LAST(gaps.pieces).span.start_ns == frames->start_ns[frames->count - 1])
        gaps.count = (double)--gaps.pieces.count;
    int64_t *lengths_ns = memory_zeroed(gaps.pieces.count + 1, sizeof *lengths_ns);
    for (size_t i = 0; i < gaps.pieces.count; i++) {
        const size_t frame = frames_nearest(frames, gaps.pieces.items[i].span.start_ns);
        const int64_t end_ns = frames->own_end_ns[frame];
        gaps.pieces.items[i].span = (struct span){
            end_ns, frame + 1 < frames->count ? MAX(frames->start_ns[frame + 1], end_ns) : end_ns};
        lengths_ns[i] = span_length(gaps.pieces.items[i].span);
    }
    *usual_ns = select_median(lengths_ns, MAX(gaps.pieces.count, 1));
    free(lengths_ns);
    return gaps;
}

static bool is_unranged(const struct run *run, const struct place *place) {
    return place->part == STATE_RUNNING && !run_is_marker(run, place->zone) &&
           (place->zone == NO_ID || zone_holds_frames(run, place->zone));
}

/* Under the loop's rules a gap is a part of its step. It is a fault of its own only where no zone, wait or
 * pattern tells of it. */
static bool is_unaccounted(const struct run *run, int64_t usual_gap_ns) {
    const struct steady_waits *steady_waits = run_steady_waits(run);
    int64_t unranged_ns = 0;
    for (size_t i = 0; i < run_patterns(run)->count; i++)
        if (is_unranged(run, &run_patterns(run)->items[i].cause.place) &&
            pattern_covers_place(&run_patterns(run)->items[i]))
            return false;
    for (size_t i = 0; i < steady_waits->chief.other_count; i++)
        if (is_unranged(run, &steady_waits->chief.others[i])) unranged_ns += steady_waits->chief.others[i].ns;
    return 2 * unranged_ns > usual_gap_ns && ratio(usual_gap_ns, steady_waits->whole_ns) >= PROBLEM_SHARE;
}

void find_frame_gaps(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    const enum marker_source source = run->marker.source;
    const bool has_range = source != MARKER_PRESENT && source != MARKER_SEQUENCE && source != MARKER_LAUNCHES;
    if (!run_covers_runtime(run) || !has_range || !frame_stats_has_gaps(stats)) return;
    int64_t usual_ns = 0;
    struct span_set gaps = ordinary_gaps(run, &usual_ns);
    const int64_t gap_ns = stats->period_ns - stats->own.mean_ns;
    struct buffer text = {0};
    if (run->frame_model == FRAME_MODEL_KIT)
        buffer_printf(&text, "%s goes between frames, so the true rate is %s a second, not %s",
                      units_time(gap_ns).text, units_rate(ratio(NS_PER_S, stats->period_ns)).text,
                      units_rate(frame_stats_fps(stats)).text);
    else
        buffer_printf(&text, in_words(run, "%s a frame, %s of the loop, is outside %s"),
                      units_time(gap_ns).text, units_share(ratio(gap_ns, stats->period_ns)).text,
                      short_name(run->marker.name).text);
    struct finding finding = blame_span_set(run, &gaps, &(struct span_set){0}, text, "A gap");
    const bool is_fault = run->frame_model == FRAME_MODEL_KIT || is_unaccounted(run, usual_ns);
    finding.saving_ns = run->frame_model == FRAME_MODEL_KIT || !is_fault ? gap_ns : MIN(gap_ns, usual_ns);
    finding.weighing = is_fault ? BY_RULE : AS_ASIDE;
    inquiry_report(inquiry, finding);
}

void find_long_startup(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frames *frames = run_frames(run);
    if (!frames->count || run->limit.kind != LIMIT_NONE ||
        (!run_covers_runtime(run) && run->phase != PHASE_STARTUP))
        return;
    const double share = ratio(span_length(frames->startup), run_duration_ns(run));
    if (share < TOLD_STARTUP || span_length(frames->startup) < LONG_STARTUP_NS) return;
    struct scope scope = {0};
    scope_add(&scope, frames->startup);
    struct span_set startup = span_set_of_scope(run, &scope);
    struct buffer text = {0};
    buffer_printf(&text, "Start-up takes %s, %s of the run", units_time(span_length(frames->startup)).text,
                  units_share(share).text);
    struct finding finding = blame_span_set(run, &startup, &(struct span_set){0}, text, "In all");
    if (!finding.evidence.count)
        finding.link = (struct link){.kind = LINK_TIME, .id = frames->track, .span = frames->startup};
    finding.weighing = share >= LEADING_STARTUP ? BY_RULE : AS_ASIDE;
    inquiry_report(inquiry, finding);
    scope_free(&scope);
}

void find_lagging_process(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct peer *slowest = NULL, *fastest = NULL;
    if (!run_frames(run)->processes.count || !job_find_laggard(run_job(run), &slowest, &fastest)) return;
    const int64_t slow_ns = slowest->rank->loop.stats.lengths.mean_ns,
                  fast_ns = fastest->rank->loop.stats.lengths.mean_ns;
    char *text = string_printf(in_words(run, "Process %u lags: its frames take %s, against %s in process %u"),
                               slowest->rank->pid, units_time(slow_ns).text, units_time(fast_ns).text,
                               fastest->rank->pid);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_PROCESS, .id = slowest->rank->pid},
                                             .text = text,
                                             .saving_ns = slow_ns - fast_ns});
}

/* Ends the text with what bounds the loop, unless another finding says so. */
static void report_calm(const struct inquiry *inquiry, struct buffer text) {
    const struct run *run = inquiry->run;
    const struct steady_waits *steady_waits = run_steady_waits(run);
    const struct cause *chief = &steady_waits->chief;
    const struct figure share = units_share(ratio(chief->place.ns, steady_waits->whole_ns));
    const bool tells = chief->is_found && !loop_has_steady_wait(run, &chief->place);
    const bool is_busy =
        run_states(run)->sees_thread_waits && !run_has_gpu_work(run) &&
        ratio(run_breakdown(run)->breakdown.ns[STATE_RUNNING], run_breakdown(run)->total_ns) >= BUSY_SHARE;
    if (tells && blame_is_beyond_zone(chief)) {
        buffer_printf(&text, ". For %s of that, ", share.text);
        blame_add_clause(&text, run, chief);
    } else if (tells) {
        buffer_printf(&text, "%s %s takes the most, %s", is_busy ? ", bound by the CPU:" : ";",
                      place_name(run, chief->place.zone).text, share.text);
        blame_add_hot_function(&text, &chief->hot_function, ", in ");
    }
    struct finding finding = blame_finding(run, tells ? chief : &(struct cause){0}, text);
    finding.advice = NULL;
    if (!tells)
        finding.link =
            (struct link){.kind = LINK_FRAME, .index = frames_typical(run_frames(run), run_frame_stats(run))};
    if (tells) blame_add_places(&finding.evidence, run, chief, in_words(run, "A frame"), NULL);
    inquiry_report(inquiry, finding);
}

void find_steady_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    if (!run_covers_runtime(run) || !frame_stats_is_steady(stats) || loop_has_pattern(run)) return;
    struct buffer text = {0};
    buffer_printf(&text, in_words(run, "No hitches: a steady %s a frame"),
                  units_time(stats->lengths.p50_ns).text);
    report_calm(inquiry, text);
}

void find_varying_frames(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    if (!run_covers_runtime(run) || !stats->runtime || frame_stats_is_steady(stats) || loop_has_pattern(run))
        return;
    struct buffer text = {0};
    if (stats->runtime == 1)
        buffer_printf(&text, in_words(run, "The only frame takes %s"),
                      units_time(stats->lengths.p50_ns).text);
    else
        buffer_printf(&text, in_words(run, "Frames vary from %s to %s; the median is %s"),
                      units_time(stats->lengths.min_ns).text, units_time(stats->lengths.max_ns).text,
                      units_time(stats->lengths.p50_ns).text);
    report_calm(inquiry, text);
}
