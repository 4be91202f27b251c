/* The words for what holds the loop's thread up all the time, and for where its time goes. */
#include "core/analysis/stacks/profile.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_calls.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/cause_headline.h"
#include "core/diagnose/words/cause_words.h"

/* `is_said`: the headline has all of the text so far. */
static void add_cost(struct buffer *text, const struct run *run, struct finding *finding, bool is_said) {
    /* Without steps the wait is measured outside imports, but the saving in them too. */
    const int64_t ns =
        run_graph(run)->is_by_step ? finding->grounds->ns : MAX(finding->grounds->ns, finding->saving_ns);
    /* The figures are of the ordinary frames, which hitches can leave far from the mean. */
    static const double LIKE_MEAN = 0.9;
    const bool is_typical =
        ratio(run_steady_waits(run)->whole_ns, run_frame_stats(run)->lengths.mean_ns) >= LIKE_MEAN;
    buffer_add(text, ": ");
    if (is_said) figures_start(finding, text);
    buffer_printf(text, "%s%s, %s of %s", units_time(ns).text,
                  run_graph(run)->is_by_step ? in_words(run, " a frame") : "",
                  units_share(MIN(ratio(ns, run_steady_waits(run)->whole_ns), 1.0)).text,
                  !run_graph(run)->is_by_step ? "the time"
                  : is_typical                ? "the loop"
                                              : "an ordinary one");
}

static void explain_wait(struct finding *finding, const struct run *run) {
    cause_explain(finding, run, finding->grounds->cause);
    cause_add_places(&finding->evidence, run, &run_steady_waits(run)->chief,
                     run_graph(run)->is_by_step ? in_words(run, "A frame") : "In all", NULL);
}

void tell_wait(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    if (!grounds->cause) {
        headline_add(finding, "%s waits for the GIL", NAMED(finding->thread));
        buffer_printf(text, "%s waits for the GIL ", short_name(finding->thread).text);
        figures_start(finding, text);
        buffer_printf(text, "%s of the time", units_share(grounds->share).text);
        finding->link = (struct link){.kind = LINK_CAPTURE};
        finding->advice = GIL_ADVICE;
        return;
    }
    bool is_said = false;
    if (grounds->is_profilers) {
        headline_add(finding, "The profiler slows the program");
        buffer_add(text, "The profiler's Python sampler takes the GIL, again and again");
    } else {
        cause_add_clause(text, inquiry->run, grounds->cause);
        is_said = headline_take_if_short(finding, text->text);
        if (!is_said) headline_add_wait(finding, inquiry->run, grounds->cause, false);
    }
    add_cost(text, inquiry->run, finding, is_said);
    explain_wait(finding, inquiry->run);
    if (grounds->is_profilers) finding->advice = "Record with a lower " NSYS_SAMPLING_RATE ".";
}

void tell_cap(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const int64_t frame_ns = run_graph(run)->cap_ns,
                  work_ns = MAX(finding->grounds->usual_ns - finding->grounds->ns, 1);
    buffer_printf(text, in_words(run, "The rate is capped at %s fps: "),
                  units_rate(ratio(NS_PER_S, frame_ns)).text);
    headline_add(finding, in_words(run, "The rate is capped at %s fps"),
                 units_rate(ratio(NS_PER_S, frame_ns)).text);
    figures_start(finding, text);
    cause_add_clause(text, run, finding->grounds->cause);
    buffer_printf(text, in_words(run, ". The work takes %s of %s, enough for %s fps"),
                  units_time(work_ns).text, units_time(frame_ns).text,
                  units_rate(ratio(NS_PER_S, work_ns)).text);
    explain_wait(finding, run);
    if (!cause_remedied_name(run, finding->grounds->cause))
        finding->advice = "Raise the cap, or lift it to measure the work itself.";
}

void tell_collector(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    headline_add(finding, "Garbage collection slows the program all through");
    buffer_add(text, "Python's garbage collector runs all through, in whichever zone allocates");
    add_cost(text, inquiry->run, finding, false);
    finding->link = (struct link){.kind = LINK_STACKS, .id = run_lead_track(inquiry->run), .span = ALL_TIME};
    finding->advice = COLLECTOR_ADVICE;
}

void tell_heaviest_zone(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const size_t frames = run_frames_to_average(run);
    const char *sort = !trace_has(run->trace, HAS_EVENTS) ? "total"
                       : run_states(run)->shows_any_wait  ? "running"
                                                          : "self";

    buffer_printf(text, "%s has the most %s time: ", short_name(finding->zone).text, sort);
    figures_start(finding, text);
    buffer_printf(
        text, "%s %s%s", units_time(mean_of(finding->grounds->ns, (int64_t)MAX(frames, 1))).text,
        frames ? in_words(run, "a frame") : "in ",
        frames ? "" : units_counted((uint64_t)run_zones(run)[finding->grounds->zone].count, "call").text);
    /* A zone that was inferred from samples is named for a library's function, and not for its caller. */
    const struct cause *chief =
        trace_inferred(run->trace, finding->grounds->zone) ? &run_steady_waits(run)->chief : NULL;
    if (chief && chief->is_found && chief->place.zone == finding->grounds->zone &&
        chief->place.state == STATE_RUNNING) {
        hot_function_add_words(text, &chief->hot_function, ", in ");
        headline_add_share(finding, run, chief);
        if (chief->hot_function.is_scan) cause_explain(finding, run, chief);
    } else {
        headline_add(finding, "%s takes the most time", NAMED(finding->zone));
    }
    finding->link = (struct link){.kind = LINK_ZONE, .id = finding->grounds->zone};
}

void tell_heaviest_function(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    if (grounds->cause) {
        if (grounds->count > 1)
            buffer_printf(text, "%zu serving threads spend %s of their working time running", grounds->count,
                          units_share(grounds->share).text);
        else
            buffer_printf(text, "%s spends %s of its %stime running", short_name(finding->thread).text,
                          units_share(grounds->share).text, grounds->count ? "working " : "");
        const struct hot_function *hot = &grounds->cause->hot_function;
        headline_add(finding, "%s runs the most",
                     NAMED(hot->count ? function_name(hot->functions[hot->count - 1]).text : hot->library));
        hot_function_add_words(text, hot, " in ");
        cause_explain(finding, inquiry->run, grounds->cause);
    } else {
        const struct short_name function = function_name(grounds->library ? "" : finding->function);
        const char *name = grounds->library ? text_base_name(grounds->library) : function.text;
        headline_add(finding, "%s runs the most", NAMED(name));
        buffer_printf(text, "%s%s is running in %s of the %ss", short_name(name).text,
                      grounds->library ? ", which has no symbols," : "", units_share(grounds->share).text,
                      profile_noun(inquiry->run->source));
    }
    finding->link = (struct link){.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME};
}

void tell_what_was_seen(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct loop_breakdown *whole = run_breakdown(run);
    const enum thread_state state = breakdown_largest(&whole->breakdown);
    const bool knows_states = run_states(run)->shows_any_wait && whole->total_ns > 0;
    headline_add(finding, "This capture cannot show what held the run back");
    buffer_printf(text, "It lasts %s, and has events of %s", units_time(run_duration_ns(run)).text,
                  units_counted(finding->grounds->count, "thread").text);
    if (knows_states)
        buffer_printf(text, "; %s is %s for %s of the time",
                      short_name(run->trace->tracks.items[whole->track].name).text, STATE_NAMES[state].doing,
                      units_share(ratio(whole->breakdown.ns[state], whole->total_ns)).text);
    const struct tallies calls =
        whole->track == NO_ID ? (struct tallies){0} : calls_of_track(run, whole->track);
    if (calls.count)
        buffer_printf(text, ". Of its calls, %s takes the most: %s in %s",
                      short_name(trace_symbol(run->trace, calls.items->id)).text,
                      units_time(calls.items->total_ns).text,
                      units_counted((uint64_t)calls.items->count, "call").text);
    free(calls.items);
    finding->link.kind = LINK_CAPTURE;
}
