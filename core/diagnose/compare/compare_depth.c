/* Follows a change in the frames as deep as the captures go: through waits, and into functions. */
#include <math.h>

#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_place.h"
#include "core/diagnose/causes/sampled_steps.h"
#include "core/diagnose/causes/sampled_work.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/kept/kept_steps.h"
#include "core/diagnose/words/cause_words.h"

/* The change is in the tail if the median made less than this part of it. */
static const double MEDIAN_SHARE = 0.35;

static size_t slower_side(const struct comparison *comparison) {
    return comparison->verdict != VERDICT_FASTER;
}

bool comparison_is_of_tail(const struct comparison *comparison) {
    const struct length_stats *a = &run_frame_stats(&comparison->runs[0])->lengths,
                              *b = &run_frame_stats(&comparison->runs[1])->lengths;
    const double change_ns = comparison->statistic == STATISTIC_MEAN ? (double)(b->mean_ns - a->mean_ns)
                                                                     : change_of(comparison->measured_ns);
    return comparison->measure != MEASURE_WORK && change_ns != 0 &&
           (double)(b->p50_ns - a->p50_ns) / change_ns < MEDIAN_SHARE;
}

/* Under Kit's rules a frame ends with its marker, though the verdict may be on its period. */
static struct span_set frames_of(const struct comparison *comparison, size_t side, struct span lengths_ns) {
    const struct run *run = &comparison->runs[side];
    const struct frames *frames = run_frames(run);
    struct span_set span_set = span_set_of_kept_step_lengths(run, lengths_ns);
    for (size_t i = 0; comparison->measure == MEASURE_PERIOD && i < span_set.pieces.count; i++) {
        struct span *span = &span_set.pieces.items[i].span;
        const size_t next = frames_nearest(frames, span->start_ns) + 1;
        if (next < frames->count) span->end_ns = MAX(span->end_ns, frames->start_ns[next]);
    }
    return span_set;
}

static struct subject subject_of_change(const struct comparison *comparison) {
    const size_t slower = slower_side(comparison);
    const struct run *run = &comparison->runs[slower], *other = &comparison->runs[!slower];
    const double change_ns = fabs(comparison_shared_change_ns(comparison));
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (state_strikes_anywhere(run, state) && run_states(other)->shows[state] &&
            (double)run_breakdown(run)->breakdown.ns[state] / comparison_units(comparison, run) -
                    (double)run_breakdown(other)->breakdown.ns[state] / comparison_units(comparison, other) >=
                CHIEF_SHARE * change_ns)
            return (struct subject){.state = state};
    const struct change_row *row = comparison->cause_is_minor ? NULL : comparison->cause_zone;
    /* The time of a hidden zone, as of one that only marks a wait, is in no shown zone's self time. */
    return row ? (struct subject){true, row->ids[slower], STATE_COUNT} : ANY_SUBJECT;
}

static double mean_ns(const struct span_set *span_set) {
    return (double)pieces_length_ns(&span_set->pieces) / span_set->count;
}

/* The collector runs in whichever zone allocates, so no one zone's change shows it. Else not found. */
static struct cause find_collector(const struct span_set *these, const struct span_set *usual) {
    if (!these->pieces.count || !usual->pieces.count ||
        !usual->run->trace->stacks.sample_counts[STACKS_NATIVE])
        return (struct cause){0};
    const struct place place = {.zone = NO_ID,
                                .state = STATE_RUNNING,
                                .ns = collector_ns(these),
                                .usual_ns = collector_ns(usual),
                                .example = pieces_longest(&these->pieces)};
    const double extra_ns = mean_ns(these) - mean_ns(usual);
    return (struct cause){.is_found =
                              extra_ns > 0 && (double)place_extra_ns(&place) >= CHIEF_SHARE * extra_ns,
                          .place = place,
                          .hot_function.is_collector = true};
}

/* A zone on another thread has no place in the loop's own time, but the wait for it has. Else not found. */
static struct cause find_wait_for(const struct span_set *these, const struct span_set *usual, uint32_t zone) {
    struct cause cause = cause_find(these, usual, ANY_SUBJECT);
    for (size_t i = 0; i < cause.chain.count; i++)
        if (cause.chain.hops[i].zone == zone) return cause;
    cause_free(&cause);
    return (struct cause){0};
}

static struct span_set work_of(const struct run *run) {
    struct scope scope = {0};
    scope_add(&scope, working_span(run));
    struct sampled_work found = sampled_work_find(run);
    span_set_free(&found.imports);
    if (run->phase == PHASE_ALL && run->trace->range_count > run->trace->inferred.range_count) {
        span_set_free(&found.work);
        found.work = span_set_of_scope(run, &scope);
    }
    scope_free(&scope);
    return found.work;
}

static struct cause find_in_work(const struct comparison *comparison) {
    const size_t slower = slower_side(comparison);
    if (!trace_has(comparison->runs[0].trace, HAS_LANES) || !trace_has(comparison->runs[1].trace, HAS_LANES))
        return (struct cause){0};
    struct span_set these = work_of(&comparison->runs[slower]), usual = work_of(&comparison->runs[!slower]);
    const struct cause cause = these.pieces.count && usual.pieces.count
                                   ? cause_find(&these, &usual, subject_of_change(comparison))
                                   : (struct cause){0};
    span_set_free(&these);
    span_set_free(&usual);
    return cause;
}

static double mean_step_ns(const struct comparison *comparison, size_t side) {
    const struct frame_stats *stats = run_frame_stats(&comparison->runs[side]);
    return (double)(comparison->measure == MEASURE_PERIOD ? MAX(stats->period_ns, stats->lengths.mean_ns)
                                                          : stats->lengths.mean_ns);
}

struct cause comparison_find_deep_cause(const struct comparison *comparison) {
    const size_t slower = slower_side(comparison);
    if (!comparison->has_self) return (struct cause){0};
    if (!comparison->per_frame) return find_in_work(comparison);

    const struct length_stats *lengths = &run_frame_stats(&comparison->runs[slower])->lengths,
                              *other = &run_frame_stats(&comparison->runs[!slower])->lengths;
    const bool of_tail = comparison_is_of_tail(comparison);
    const int64_t bar_ns =
        MIN(MAX(other->p95_ns, lengths->p50_ns + (int64_t)lengths->stddev_ns), lengths->max_ns);
    struct span_set these = frames_of(comparison, slower, (struct span){of_tail ? bar_ns : 0, INT64_MAX}),
                    usual = frames_of(comparison, !slower,
                                      (struct span){0, of_tail ? other->p95_ns + 1 : INT64_MAX});
    struct cause cause = find_collector(&these, &usual);
    if (!cause.is_found && these.pieces.count && usual.pieces.count) {
        const struct subject subject = subject_of_change(comparison);
        cause = cause_find(&these, &usual, subject);
        if (!cause.is_found && subject.has_zone && subject.zone != NO_ID)
            cause = find_wait_for(&these, &usual, subject.zone);
    }
    /* The steps that were examined include the slowest, so their figures are brought to those of all. */
    if (cause.is_found && !of_tail) {
        cause.place.ns =
            llround((double)cause.place.ns * MIN(mean_step_ns(comparison, slower) / mean_ns(&these), 1));
        cause.place.usual_ns = llround((double)cause.place.usual_ns *
                                       MIN(mean_step_ns(comparison, !slower) / mean_ns(&usual), 1));
    }

    span_set_free(&these);
    span_set_free(&usual);
    return cause;
}

char *comparison_describe_deep_cause(const struct comparison *comparison, const struct cause *cause) {
    const struct run *run = &comparison->runs[slower_side(comparison)];
    struct buffer text = {0};
    const struct figure extra = units_time(place_extra_ns(&cause->place));
    const char *each =
        !comparison->per_frame
            ? "in all"
            : in_words(run, comparison_is_of_tail(comparison) ? "in each slow frame" : "a frame");
    const struct hot_function *hot = &cause->hot_function;
    /* Without a zone, the place is all of the thread's work, and only the function says anything. */
    if (cause->place.zone == NO_ID && !cause_is_beyond_zone(cause) && hot->count) {
        buffer_printf(&text, "the %s run spent %s more%s%s",
                      comparison->verdict == VERDICT_FASTER ? "first" : "second",
                      units_time(llround(hot->share * (double)place_extra_ns(&cause->place))).text,
                      comparison->per_frame ? " " : "", comparison->per_frame ? each : "");
        hot_function_add_words(&text, hot, " in ");
        return text.text;
    }
    if (comparison->verdict == VERDICT_FASTER)
        buffer_printf(&text, "the first run lost %s %s to this: ", extra.text, each);
    cause_add_clause(&text, comparison->per_frame ? run_of_kept_steps(run) : run, cause);
    if (comparison->verdict != VERDICT_FASTER && cause_is_beyond_zone(cause))
        buffer_printf(&text, ", which adds %s %s", extra.text, each);
    return text.text;
}
