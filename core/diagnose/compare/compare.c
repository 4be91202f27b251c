/* The verdict, and the sentence that gives it. */
#include "core/diagnose/compare/compare.h"

#include <math.h>
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/diagnose/compare/reduced_run.h"

static bool is_empty(const struct run *run) {
    if (run_frames_in_scope(run)) return false;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (run_zones(run)[zone].count) return false;
    return !run_gpu(run)->kernels.count && !run_gpu(run)->copies.count;
}

static void *find_span_of_work(const struct run *run, struct task *task) {
    (void)task;
    struct span span = {INT64_MAX, INT64_MIN};
    for (size_t id = 0; id < run->trace->lanes.count; id++) {
        const struct lane *lane = &run->trace->lanes.items[id];
        if (!run_tracks(run)[lane->track] || !(lane_is_measured(lane) || lane->kind == LANE_GPU)) continue;
        const bool can_begin = lane_is_measured(lane) || !run->trace->range_count;
        for (struct scope_walk walk = scope_walk_lane(run_scope(run), lane); scope_walk_next(&walk);)
            span = (struct span){can_begin ? MIN(span.start_ns, lane->start_ns[walk.from]) : span.start_ns,
                                 MAX(span.end_ns, lane->end_ns[walk.to - 1])};
    }
    const int64_t length_ns = span.start_ns < span.end_ns ? span_length(span) : 0;
    return memory_copy(&length_ns, 1, sizeof length_ns);
}

const struct analysis span_of_work_ns_analysis = {.needs = NEEDS(TRACKS) | NEEDS(EXTENT),
                                                  .make = find_span_of_work};

/* A table of totals has no span; its largest zone stands in for one. */
static int64_t largest_total_ns(const struct run *run) {
    int64_t largest_ns = 0;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (!run_hidden(run)[zone]) largest_ns = MAX(largest_ns, run_zones(run)[zone].total_ns);
    return largest_ns;
}

static int64_t phase_length_ns(const struct run *run) {
    const struct span bounds = run->phase == PHASE_STARTUP    ? run_frames(run)->startup
                               : run->phase == PHASE_SHUTDOWN ? run_frames(run)->shutdown
                                                              : run->trace->events_span;
    return scope_length_ns(run_scope(run), bounds);
}

static bool is_of_runtime(const struct run *run) {
    return run->phase == PHASE_ALL || run->phase == PHASE_RUNTIME;
}

int64_t run_work_ns(const struct run *run, bool by_events) {
    return !is_of_runtime(run) ? phase_length_ns(run)
           : by_events         ? *run_span_of_work_ns(run)
                               : largest_total_ns(run);
}

/* The processes that the user has not ruled out, led by the one in view. */
static struct job line_up(const struct run *run, const struct reduced_run *member) {
    const uint32_t track = run_lead_track(run),
                   shown = track == NO_ID ? NO_ID : run->trace->tracks.items[track].process->pid;
    struct job job = {0};
    reduced_run_add_peers(member, 0, &job);
    job_number(&job);
    for (size_t i = 0; i < job.peers.count; i++)
        if (job.peers.items[i].rank->pid == shown) job.lead = i;
    if (run->chosen_pid == NO_ID) return job;
    job.peers.items[0] = job.peers.items[job.lead];
    job.peers.count = 1;
    job.lead = 0;
    return job;
}

static void judge_processes(struct comparison *comparison, const struct criteria *criteria) {
    struct reduced_run members[SIDES] = {reduced_run_of(&comparison->runs[0]),
                                         reduced_run_of(&comparison->runs[1])};
    struct job jobs[SIDES] = {line_up(&comparison->runs[0], &members[0]),
                              line_up(&comparison->runs[1], &members[1])};
    comparison->judgement = judgement_make(&jobs[0], &jobs[1], criteria);
    const size_t worst = comparison->judgement.peers[1];
    comparison->other_pid =
        worst == jobs[1].lead || !comparison->per_frame ? NO_ID : jobs[1].peers.items[worst].rank->pid;
    for (size_t side = 0; side < SIDES; side++) {
        job_free(&jobs[side]);
        reduced_run_free(&members[side]);
    }
}

static void measure_runs(struct comparison *comparison, const struct run runs[SIDES]) {
    const struct criteria criteria = criteria_of(runs[0].query, comparison->threshold_percent);
    struct pace_change *change = &comparison->judgement.change;
    comparison->has_self = trace_has(runs[0].trace, HAS_EVENTS) && trace_has(runs[1].trace, HAS_EVENTS);
    comparison->per_frame = is_of_runtime(&runs[0]) && run_frame_stats(&runs[0])->runtime &&
                            run_frame_stats(&runs[1])->runtime && run_frames_in_scope(&runs[0]) &&
                            run_frames_in_scope(&runs[1]);
    if (comparison->per_frame && comparison->has_self) comparison->statistic = criteria.statistic;
    judge_processes(comparison, &criteria);
    if (!comparison->per_frame) {
        *change = pace_compare_spans(run_work_ns(&runs[0], comparison->has_self),
                                     run_work_ns(&runs[1], comparison->has_self), &criteria);
        change->measure = is_of_runtime(&runs[0]) ? MEASURE_SPAN : MEASURE_PHASE;
    }
    comparison->verdict = change->verdict;
    comparison->measure = change->measure;
    comparison->by_loading = change->by != BY_MEASURE;
    comparison->has_change = change->measured_ns[0] > 0;
    comparison->change_percent = change->change_percent;
    memcpy(comparison->measured_ns, change->measured_ns, sizeof change->measured_ns);
}

static double weigh_shared(const struct comparison *comparison, const struct change_row *row) {
    (void)comparison;
    return row->ids[0] != NO_ID && row->ids[1] != NO_ID ? MAX(row->time_ns[0], row->time_ns[1]) : 0;
}

/* Runs without frames can be compared only if they did the same work, which their top zones' counts tell. */
static char *why_work_differs(const struct comparison *comparison) {
    enum { TOP = 10 };
    const struct change_rows *rows = comparison->zones.count ? &comparison->zones : &comparison->kernels;
    struct row_list top = {0};
    row_list_rank(&top, rows, weigh_shared, comparison);
    const size_t count = MIN(top.count, (size_t)TOP);
    const struct change_row *example = NULL;
    double ranges = 0, difference = 0;
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct change_row *row = &rows->items[top.items[i]];
        const double apart = fabs(change_of(row->counts));
        ranges += row->counts[0];
        difference += apart;
        if (apart <= 0.05 * row->counts[0]) continue;
        if (!differing++) example = row;
    }
    free(top.items);
    if (!count) return memory_string("they have no zone of any size in common");
    if (!example || (2 * differing < count && difference <= 0.05 * ranges)) return NULL;
    return string_printf("they have no frames, and did different amounts of work (%s ran %s times, then %s)",
                         short_name(example->name).text, units_count((uint64_t)example->totals[0].count).text,
                         units_count((uint64_t)example->totals[1].count).text);
}

/* NULL if they can be compared. */
static char *why_not_comparable(struct comparison *comparison, const struct run runs[SIDES]) {
    const bool had_change = comparison->has_change;
    comparison->has_change = false;
    for (size_t side = 0; side < SIDES; side++)
        if (is_empty(&runs[side]))
            return string_printf("%s has nothing in scope",
                                 short_name(text_base_name(runs[side].trace->capture.file)).text);
    const char *markers[SIDES] = {runs[0].marker.name, runs[1].marker.name};
    if (!markers[0] != !markers[1])
        return string_printf("only %s has frames",
                             short_name(text_base_name(runs[!markers[0]].trace->capture.file)).text);
    if (markers[0] &&
        !loops_are_one((struct named_loop){markers[0], runs[0].marker.source, run_frames(&runs[0])->count},
                       (struct named_loop){markers[1], runs[1].marker.source, run_frames(&runs[1])->count}))
        return string_printf("their frames are different zones, %s and %s", short_name(markers[0]).text,
                             short_name(markers[1]).text);
    if (comparison->measure == MEASURE_SPAN &&
        !run_frame_stats(&runs[0])->runtime != !run_frame_stats(&runs[1])->runtime)
        return memory_string("only one has runtime frames in scope");
    if (!had_change) return memory_string("the first took no time");
    char *reason = comparison->measure == MEASURE_SPAN ? why_work_differs(comparison) : NULL;
    comparison->has_change = !reason;
    return reason;
}

static void describe_change(const struct comparison *comparison, const struct run *run, struct buffer *text) {
    const double *measured_ns = comparison->measured_ns;
    const struct figure before = units_time(llround(measured_ns[0])),
                        after = units_time(llround(measured_ns[1]));
    const bool is_kit_period = comparison->measure == MEASURE_PERIOD && run->frame_model == FRAME_MODEL_KIT;
    const char *subject = comparison->statistic != STATISTIC_MEAN ? statistic_name(comparison->statistic)
                          : is_kit_period                         ? "the frame period"
                          : comparison->per_frame                 ? in_words(run, "mean frame time")
                          : comparison->measure == MEASURE_PHASE  ? in_words(run, phase_name(run->phase))
                          : comparison->has_self                  ? "the span of the work"
                                                                  : "the largest zone";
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
    } else if (comparison->per_frame && comparison->statistic == STATISTIC_MEAN &&
               !(run->has_requests && comparison->measure == MEASURE_FRAME)) {
        buffer_printf(text, in_words(run, "%s %s %.1f %% (%s to %s a frame)"),
                      is_kit_period                         ? "The true frame rate"
                      : run->frame_model == FRAME_MODEL_KIT ? "FPS"
                                                            : "The rate",
                      comparison->verdict == VERDICT_SLOWER ? "fell" : "rose",
                      fabs(100 * (measured_ns[0] / MAX(measured_ns[1], 1) - 1)), before.text, after.text);
    } else {
        buffer_printf(text, "It is %.1f %% %s (%s went from %s to %s)", fabs(comparison->change_percent),
                      comparison->verdict == VERDICT_SLOWER ? "longer" : "shorter", subject, before.text,
                      after.text);
    }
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
    measure_runs(comparison, runs);
    comparison_list_changes(comparison, runs);
    comparison_find_renames(comparison);
    char *refusal = why_not_comparable(comparison, runs);
    if (refusal) comparison->verdict = VERDICT_NOT_COMPARABLE;
    if (!refusal && comparison->other_pid == NO_ID) {
        if (!comparison->by_loading) comparison_find_cause(comparison, runs);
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
    free(comparison->cause_text);
    comparison->cause_text = NULL;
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
        &comparison->kernel_changes, &comparison->grown_functions, &comparison->renamed};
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
