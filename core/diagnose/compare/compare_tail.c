/* Whether the slowest frames of a run got worse, whatever the verdict is. */
#include <math.h>

#include "core/diagnose/compare/compare.h"
#include "core/diagnose/kept/kept_steps.h"
#include "core/diagnose/words/cause_words.h"

/* A tail is worse when its percentile, as a multiple of the median, grew by this much, in at least so many
 * frames. */
static const double TAIL_GROWTH = 1.4;
enum { FEWEST_TAIL_FRAMES = 2 };
/* Its cause holds this part of those frames' extra time. */
static const double TAIL_CAUSE_SHARE = 0.4;

/* Adds what sets the frames above the bar apart from the run's others, unless that is the verdict's cause. */
static void add_tail_cause(struct buffer *text, const struct comparison *comparison, int64_t bar_ns) {
    const struct run *run = &comparison->runs[1];
    struct span_set slow = span_set_of_kept_step_lengths(run, (struct span){bar_ns, INT64_MAX}),
                    usual = span_set_of_kept_step_lengths(run, (struct span){0, bar_ns});
    struct cause cause = cause_find(&slow, &usual, ANY_SUBJECT);
    const double extra_ns = (double)pieces_length_ns(&slow.pieces) / slow.count -
                            (double)pieces_length_ns(&usual.pieces) / MAX(usual.count, 1);
    const bool is_told = comparison->verdict == VERDICT_SLOWER && comparison->cause_text &&
                         !comparison->cause_is_minor && comparison_is_of_tail(comparison);
    if (cause.is_found && usual.pieces.count && !is_told &&
        (double)place_extra_ns(&cause.place) >= TAIL_CAUSE_SHARE * extra_ns) {
        buffer_add(text, ", as ");
        cause_add_clause(text, slow.run, &cause);
    }
    cause_free(&cause);
    span_set_free(&slow);
    span_set_free(&usual);
}

void comparison_find_tail(struct comparison *comparison) {
    if (!comparison->per_frame || !comparison->has_self) return;
    const struct run *run = &comparison->runs[1];
    const struct length_stats *before = &comparison->judgement.change.steps[0],
                              *after = &comparison->judgement.change.steps[1];
    const bool of_p99 = ratio(after->p99_ns, before->p99_ns) >= ratio(after->p95_ns, before->p95_ns);
    const int64_t from_ns = of_p99 ? before->p99_ns : before->p95_ns,
                  to_ns = of_p99 ? after->p99_ns : after->p95_ns;
    const double bar_ns = TAIL_GROWTH * (double)from_ns * MAX(ratio(after->p50_ns, before->p50_ns), 1);
    const size_t runtime = run_frame_stats(run)->runtime,
                 over = runtime - search_at_least(run_frame_lengths_ns(run), 0, runtime, (int64_t)bar_ns + 1);
    if ((double)to_ns <= bar_ns || over < FEWEST_TAIL_FRAMES) return;
    const bool is_alone =
        fabs(ratio(after->p50_ns, before->p50_ns) - 1) <= comparison->threshold_percent / 100;
    struct buffer text = {0};
    buffer_printf(&text, "%sthe tail is worse: %s rose from %s to %s",
                  !is_alone                             ? ""
                  : comparison->verdict == VERDICT_SAME ? "only "
                                                        : "the median is unchanged, but ",
                  of_p99 ? "p99" : "p95", units_time(from_ns).text, units_time(to_ns).text);
    comparison->tail_bytes = text.length;
    add_tail_cause(&text, comparison, (int64_t)bar_ns + 1);
    comparison->tail_text = text.text;
}
