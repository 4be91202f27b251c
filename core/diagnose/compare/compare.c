/* The verdict, and the sentence that gives it. */
#include "core/diagnose/compare/compare.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/base/units.h"

static const char *subject_of(const struct comparison *comparison) {
    const struct run *run = &comparison->runs[0];
    if (comparison->statistic != STATISTIC_MEAN) return statistic_name(comparison->statistic);
    switch (comparison->measure) {
    case MEASURE_WORK: return in_words(run, "the work of a frame");
    case MEASURE_PHASE: return in_words(run, phase_name(run->phase));
    case MEASURE_SPAN: return comparison->has_self ? "the working time" : "the largest zone";
    default:
        return comparison->measure == MEASURE_PERIOD && run->frame_model == FRAME_MODEL_KIT
                   ? "the frame period"
                   : in_words(run, "mean frame time");
    }
}

static void describe_change(const struct comparison *comparison, const struct run *run, struct buffer *text) {
    const struct figure before = units_time(llround(comparison->measured_ns[0])),
                        after = units_time(llround(comparison->measured_ns[1]));
    const char *subject = subject_of(comparison);
    if (comparison->by_loading) {
        buffer_printf(text, in_words(run, "Runtime frames went from %s to %s, but the run is slower"),
                      before.text, after.text);
    } else if (comparison->verdict == VERDICT_SAME) {
        if (fabs(comparison->change_percent) > comparison->threshold_percent)
            buffer_add(text, in_words(run, "No clear change, given how much frames vary"));
        else
            buffer_printf(text, "No change beyond %g %%", comparison->threshold_percent);
        buffer_printf(text, ": %s went from %s to %s (%+.1f %%)", subject, before.text, after.text,
                      comparison->change_percent);
    } else {
        if (comparison->is_of_other_load) buffer_add(text, "Another program's load explains most of this: ");
        if (comparison->measure == MEASURE_WORK) buffer_add(text, "The rate is capped, but ");
        buffer_printf(text, "%c%s %s %.1f %% (%s to %s)",
                      text->length || comparison->statistic != STATISTIC_MEAN ? *subject : toupper(*subject),
                      subject + 1, comparison->verdict == VERDICT_SLOWER ? "rose" : "fell",
                      fabs(comparison->change_percent), before.text, after.text);
    }
}

/* Spreading a stall's work over all steps gains on the mean at this cost. */
static void add_slower_median(struct buffer *text, const struct comparison *comparison) {
    const struct length_stats *steps = comparison->judgement.change.steps;
    if (ratio(steps[1].p50_ns, steps[0].p50_ns) > 1 + comparison->threshold_percent / 100)
        buffer_printf(text, "; but the median rose from %s to %s", units_time(steps[0].p50_ns).text,
                      units_time(steps[1].p50_ns).text);
}

/* What a sentence that is too long does without, in this order. */
enum brevity { IN_FULL, WITHOUT_TAIL_CAUSE, WITHOUT_RENAME, WITHOUT_TAIL_FIGURES };

static char *sentence_of(const struct comparison *comparison, const struct run runs[SIDES],
                         const char *refusal, enum brevity brevity) {
    struct buffer text = {0};
    if (refusal)
        buffer_printf(&text, "These runs cannot be compared: %s", refusal);
    else
        describe_change(comparison, &runs[0], &text);
    if (comparison->cause_text)
        buffer_printf(&text, "%s because %s",
                      !comparison->has_self        ? ", likely"
                      : comparison->cause_is_minor ? ", in small part"
                                                   : "",
                      comparison->cause_text);
    if (!refusal && comparison->other_pid != NO_ID) {
        buffer_printf(&text, " in process %u; the figures below are another's, and --pid %u gives its own.",
                      comparison->other_pid, comparison->other_pid);
        return text.text;
    }
    const bool hides = run_hidden_in_scope(&runs[0]) || run_hidden_in_scope(&runs[1]);
    if (comparison->cause_is_minor)
        buffer_printf(&text, "; the rest is spread over other zones%s",
                      hides ? ", or is in hidden ones" : "");
    else if (hides && !refusal && !comparison->cause_text && !comparison->by_loading &&
             comparison->verdict != VERDICT_SAME)
        buffer_add(&text, "; no zone that is shown accounts for it, so it may be in hidden ones");
    if (comparison->tail_text && brevity == WITHOUT_TAIL_FIGURES)
        buffer_add(&text, "; the tail is worse");
    else if (comparison->tail_text)
        buffer_printf(&text, "; %.*s",
                      (int)(brevity == IN_FULL || !comparison->cause_text ? strlen(comparison->tail_text)
                                                                          : comparison->tail_bytes),
                      comparison->tail_text);
    const struct frame_stats *a = run_frame_stats(&runs[0]), *b = run_frame_stats(&runs[1]);
    if (!refusal && b->mid_run_loading_ns - a->mid_run_loading_ns > a->mid_run_loading_ns / 20)
        buffer_printf(&text, "; mid-run loading frames take %s, up from %s",
                      units_time(b->mid_run_loading_ns).text,
                      a->mid_run_loading ? units_time(a->mid_run_loading_ns).text : "none");
    if (!refusal && comparison->judgement.change.by == BY_LONG_START)
        buffer_printf(&text, "; its first %s are slow and take %s, up from %s",
                      units_counted(b->loading - b->mid_run_loading, in_words(&runs[1], "frame")).text,
                      units_time(b->loading_ns - b->mid_run_loading_ns).text,
                      a->loading > a->mid_run_loading ? units_time(a->loading_ns - a->mid_run_loading_ns).text
                                                      : "none");
    if (comparison->verdict == VERDICT_FASTER && comparison->per_frame &&
        comparison->measure != MEASURE_WORK && comparison->has_self && brevity < WITHOUT_RENAME)
        add_slower_median(&text, comparison);
    if (!refusal && comparison->renamed.count && brevity < WITHOUT_RENAME) {
        const struct change_row *row = &comparison->zones.items[comparison->renamed.items[0]];
        buffer_printf(&text, "; %s was only renamed %s", short_name(row->other_name).text,
                      short_name(row->name).text);
        if (comparison->renamed.count > 1)
            buffer_printf(&text, ", and so with %zu more", comparison->renamed.count - 1);
    }
    buffer_add(&text, ".");
    return text.text;
}

void comparison_write_sentence(struct comparison *comparison, const char *refusal) {
    const struct run *runs = comparison->runs;
    free(comparison->sentence);
    char *text = sentence_of(comparison, runs, refusal, IN_FULL);
    for (enum brevity brevity = WITHOUT_TAIL_CAUSE;
         brevity <= WITHOUT_TAIL_FIGURES && text_cells(text) > STATEMENT_CELLS; brevity++) {
        free(text);
        text = sentence_of(comparison, runs, refusal, brevity);
    }
    comparison->sentence = statement_of(text);
}

void comparison_build(struct comparison *comparison, const struct run runs[SIDES], double threshold_percent) {
    *comparison = (struct comparison){.runs = {runs[0], runs[1]}, .threshold_percent = threshold_percent};
    comparison_measure(comparison);
    comparison_list_changes(comparison, runs);
    comparison_find_renames(comparison);
    char *refusal = comparison_refusal(comparison);
    comparison->has_change = !refusal;
    if (refusal) comparison->verdict = VERDICT_NOT_COMPARABLE;
    if (!refusal) comparison_doubt_work(comparison);
    if (!refusal && comparison->other_pid == NO_ID) {
        if (!comparison->by_loading) comparison_find_cause(comparison);
        comparison_find_tail(comparison);
    }
    findings_doubt_comparison(&comparison->notices, comparison);
    comparison_write_sentence(comparison, refusal);
    free(refusal);
}

void comparison_withhold(struct comparison *comparison, const char *reason) {
    if (comparison->verdict == VERDICT_NOT_COMPARABLE && strstr(reason, comparison->sentence)) return;
    comparison->verdict = VERDICT_NOT_COMPARABLE;
    comparison->causes.count = comparison->offsets.count = 0;
    comparison_set_cause(comparison, NULL, NULL);
    free(comparison->sentence);
    comparison->sentence = memory_string(reason);
    /* The notice of a doubt comes last, and would only repeat the reason. */
    if (comparison->notices.count && !strcmp(ARRAY_LAST(comparison->notices).code, "partly-judged"))
        free(comparison->notices.items[--comparison->notices.count].text);
}

void comparison_free(struct comparison *comparison) {
    struct row_list *const lists[] = {
        &comparison->regressions,    &comparison->improvements,    &comparison->added,
        &comparison->removed,        &comparison->causes,          &comparison->offsets,
        &comparison->kernel_changes, &comparison->grown_functions, &comparison->shrunk_functions,
        &comparison->renamed};
    for (size_t i = 0; i < COUNT_OF(lists); i++) free(lists[i]->items);
    free(comparison->zones.items);
    free(comparison->kernels.items);
    free(comparison->functions.items);
    free(comparison->sentence);
    free(comparison->tail_text);
    free(comparison->cause_text);
    findings_free(&comparison->notices);
    *comparison = (struct comparison){0};
}
