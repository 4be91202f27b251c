/* The words for when the loop is slow, for the time around it, and for a loop in which nothing is wrong. */
#include "core/analysis/waits/waiting.h"
#include "core/base/shares.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/cause_headline.h"
#include "core/diagnose/words/cause_words.h"

enum { PLACES_NAMED = 3 };
/* More slow frames than this, and than a tenth of all, are given as a share and not as a count. */
enum { MOST_COUNTED = 3, UNEVEN_ONE_IN = 10 };

static void add_spread(struct buffer *text, const struct run *run, const struct pattern *pattern) {
    const struct cause *cause = &pattern->cause;
    const size_t count = MIN(cause->other_count, (size_t)PLACES_NAMED);
    if (pattern->around != NO_ID && !run_is_marker(run, pattern->around))
        buffer_printf(text, "the time is in %s, spread over ", place_name(run, pattern->around).text);
    else
        buffer_add(text, "the time is spread over ");
    for (size_t i = 0; i < count; i++) {
        const struct place *place = &cause->others[i];
        buffer_add(text, !i ? "" : i + 1 < count ? ", " : " and ");
        buffer_add(text,
                   place->is_anywhere ? STATE_NAMES[place->state].doing : place_name(run, place->zone).text);
        if (!place->is_anywhere && place->state != STATE_RUNNING)
            buffer_printf(text, " (%s)", STATE_NAMES[place->state].doing);
        buffer_printf(text, " %s", units_time_change(place_extra_ns(place)).text);
    }
}

static void headline_add_spikes(struct finding *finding, const struct run *run, const struct pattern *pattern,
                                const char *noun) {
    if (pattern->rhythm.period)
        headline_add(finding, in_words(run, "A %s every %s%zu frames"), noun,
                     pattern->rhythm.is_exact ? "" : "~", pattern->rhythm.period);
    else if (pattern->rhythm.bursts == 1)
        headline_add(finding, in_words(run, "Frames %zu to %zu are slow"),
                     frames_number(run_frames(run), pattern->first_frame),
                     frames_number(run_frames(run), pattern->last_frame));
    else
        headline_add(finding, "%s%s", pattern->is_estimate ? "About " : "",
                     units_counted(pattern->slow_count, noun).text);
}

static void add_spikes(struct buffer *text, const struct run *run, struct finding *finding) {
    const struct pattern *pattern = finding->grounds->pattern;

    /* Periodic frames are called hitches if most of them are; other slow frames only if all of them are. */
    const bool are_hitches = pattern->rhythm.period ? 2 * pattern->hitch_count >= pattern->slow_count
                                                    : pattern->hitch_count == pattern->slow_count;
    const bool stalls = are_hitches && run->frame_model == FRAME_MODEL_LOOP && !run->has_requests &&
                        pattern->extra_ns > (STALL_FACTOR - 1) * run_frames(run)->median_ns;
    const char *noun = stalls ? "stall" : are_hitches ? "hitch" : in_words(run, "slow frame");
    const char *every = pattern->rhythm.is_exact ? "Every" : "About every";
    headline_add_spikes(finding, run, pattern, noun);
    if (pattern->rhythm.period && !are_hitches)
        buffer_printf(text, in_words(run, "%s %zu frames, one takes "), every, pattern->rhythm.period);
    else if (pattern->rhythm.period)
        buffer_printf(text, in_words(run, "%s %zu frames, a %s of "), every, pattern->rhythm.period, noun);
    else if (pattern->rhythm.bursts == 1)
        buffer_printf(text, in_words(run, "Frames %zu to %zu take "),
                      frames_number(run_frames(run), pattern->first_frame),
                      frames_number(run_frames(run), pattern->last_frame));
    else if (pattern->hitch_count && frame_stats_is_uneven(run_frame_stats(run)) &&
             pattern->slow_count > MOST_COUNTED &&
             pattern->slow_count * UNEVEN_ONE_IN > run_frame_stats(run)->runtime)
        buffer_printf(
            text, in_words(run, "Frame times are uneven, %s of them by "),
            units_share(ratio((int64_t)pattern->slow_count, (int64_t)run_frame_stats(run)->runtime)).text);
    else
        buffer_printf(text, "%s%s of ", pattern->is_estimate ? "About " : "",
                      units_counted(pattern->slow_count, noun).text);
    figures_start(finding, text);
    if (pattern->rhythm.period ? !are_hitches : pattern->rhythm.bursts == 1)
        buffer_printf(text, "%s longer", units_time(pattern->extra_ns).text);
    else
        buffer_add(text, units_time_change(pattern->extra_ns).text);
    if (pattern->rhythm.bursts > 1) buffer_printf(text, ", in %zu bursts", pattern->rhythm.bursts);
    if (pattern->slow_count == 1)
        buffer_printf(text, in_words(run, " at frame %zu"),
                      frames_number(run_frames(run), pattern->worst_frame));
}

/* False if that says all there is to say of the cause. */
static bool add_drift(struct buffer *text, const struct run *run, const struct pattern *pattern) {
    const struct cause *cause = &pattern->cause;
    const bool is_general = cause->place.is_anywhere ||
                            (pattern->around == NO_ID && (pattern->is_spread || cause_is_beyond_zone(cause)));
    const char *verb = pattern->is_falling ? "shrinks" : "grows";
    if (is_general) {
        buffer_printf(text, in_words(run, "Frame time %s through the run, by %s"), verb,
                      units_time(llabs(pattern->to_ns - pattern->from_ns)).text);
        return true;
    }
    buffer_printf(text, in_words(run, "%s %s through the run, from %s to %s a frame"),
                  place_name(run, pattern->around).text, verb, units_time(pattern->from_ns).text,
                  units_time(pattern->to_ns).text);
    if (pattern->is_spread || cause_is_beyond_zone(cause) || place_ran_more_often(&cause->place)) return true;
    hot_function_add_words(text, &cause->hot_function, ", in ");
    return false;
}

static void add_frame_clue(struct evidence *evidence, const struct run *run, const char *which,
                           size_t frame) {
    char *what = string_printf(in_words(run, "%s: frame %zu"), which, frames_number(run_frames(run), frame));
    evidence_add(evidence, (struct link){.kind = LINK_FRAME, .index = frame}, what,
                 units_time(frames_length_ns(run_frames(run), frame)).text, NULL);
    free(what);
}

void tell_pattern(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct pattern *pattern = finding->grounds->pattern;
    const size_t turning_frame =
        frames_number(run_frames(run), pattern->is_falling ? pattern->last_frame : pattern->first_frame);
    bool wants_cause = true;
    if (pattern->kind == SHAPE_SPIKES)
        add_spikes(text, run, finding);
    else if (pattern->kind == SHAPE_DRIFT)
        wants_cause = add_drift(text, run, pattern);
    else
        buffer_printf(text,
                      pattern->is_falling ? in_words(run, "Up to frame %zu, each takes %s longer")
                                          : in_words(run, "From frame %zu on, each takes %s longer"),
                      turning_frame, units_time(pattern->extra_ns).text);
    if (pattern->kind == SHAPE_DRIFT)
        headline_add(finding, in_words(run, "Frames get ever %s"), pattern->is_falling ? "faster" : "slower");
    else if (pattern->kind != SHAPE_SPIKES)
        headline_add(finding,
                     pattern->is_falling ? in_words(run, "Slower up to frame %zu")
                                         : in_words(run, "Slower from frame %zu on"),
                     turning_frame);
    if (wants_cause) buffer_add(text, ": ");
    const bool compiles = wants_cause && compile_add_cause(text, run, finding);
    if (!compiles && !pattern->is_spread)
        headline_add_cause(finding, run, &pattern->cause);
    else if (!compiles && pattern->around != NO_ID && !run_is_marker(run, pattern->around))
        headline_add(finding, ", in %s", NAMED(run_zone_name(run, pattern->around)));
    if (pattern->is_spread && !compiles)
        add_spread(text, run, pattern);
    else if (wants_cause && !compiles)
        cause_add_clause(text, run, &pattern->cause);
    const struct cost *cost = &finding->grounds->cost;
    if (pattern->cause.place.state == STATE_RUNNING && !pattern->is_spread &&
        ratio(cost->calls.name_ns, cost->ns) >= CHIEF_SHARE)
        buffer_printf(text, ", in %s", short_name(cost->calls.name).text);
    const double share = ratio(finding->saving_ns, run_frame_stats(run)->lengths.mean_ns);
    if (share >= VISIBLE_SHARE) buffer_printf(text, "; %s of the loop", units_share(share).text);
    cause_explain(finding, run, &pattern->cause);
    if (pattern->is_spread) finding->advice = NULL;
    cause_add_places(&finding->evidence, run, &pattern->cause, in_words(run, "Slow frames"), "The others");
    evidence_heading(&finding->evidence, "Examples", "Length", NULL);
    add_frame_clue(&finding->evidence, run, "The worst", pattern->worst_frame);
    add_frame_clue(&finding->evidence, run, "A usual one", pattern->usual_frame);
}

/* Ends the text with what filled the time, or made it longer than usual. */
static void add_cause(struct buffer *text, const struct run *run, struct finding *finding, const char *title,
                      const char *usual_title) {
    const struct cause *cause = finding->grounds->cause;
    if (!cause) return;
    headline_add_cause(finding, run, cause);
    buffer_add(text, ": ");
    cause_add_clause(text, run, cause);
    if (cause_is_beyond_zone(cause)) buffer_printf(text, ", for %s", units_time(cause->place.ns).text);
    cause_explain(finding, run, cause);
    cause_add_places(&finding->evidence, run, cause, title, usual_title);
}

void tell_loading_frames(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    if (stats->mid_run_loading)
        headline_add(finding, "%s mid-run", units_counted(stats->mid_run_loading, "stall").text);
    else
        headline_add(finding, "%s", units_counted(stats->loading, in_words(run, "loading frame")).text);
    buffer_printf(text, "%s took %s, ", units_counted(stats->loading, in_words(run, "loading frame")).text,
                  units_time(stats->loading_ns).text);
    if (stats->mid_run_loading && stats->loading > 1)
        buffer_printf(text, "%zu of them ", stats->mid_run_loading);
    const size_t rivals = stats->mid_run_loading ? stats->mid_run_loading : stats->loading;
    buffer_printf(text, in_words(run, "%s%s at frame %zu"),
                  stats->mid_run_loading ? "mid-run" : "at the start",
                  rivals > 1               ? ", worst"
                  : stats->mid_run_loading ? ""
                                           : ",",
                  frames_number(run_frames(run), finding->grounds->indices[0]));
    add_cause(text, run, finding, in_words(run, "That frame"), finding->grounds->count ? "Usually" : NULL);
}

void tell_frame_gaps(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    const int64_t gap_ns = finding->grounds->ns;
    headline_add(finding, "%s", in_words(run, "Time between frames"));
    if (run->frame_model == FRAME_MODEL_KIT)
        buffer_printf(text, "%s goes between frames, so the true rate is %s a second, not %s",
                      units_time(gap_ns).text, units_rate(ratio(NS_PER_S, stats->period_ns)).text,
                      units_rate(frame_stats_fps(stats)).text);
    else
        buffer_printf(text, in_words(run, "%s a frame, %s of the loop, is outside %s"),
                      units_time(gap_ns).text, units_share(ratio(gap_ns, stats->period_ns)).text,
                      short_name(run->marker.name).text);
    /* The cause is of the usual gap, and a few long ones can make the mean. */
    const struct cause *cause = finding->grounds->cause;
    if (cause && ratio(cause->place.ns, gap_ns) >= LEADING_SHARE)
        add_cause(text, run, finding, "A gap", NULL);
}

void tell_startup(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    const struct cost_part *calls = &grounds->cost.calls;
    headline_add(finding, "Start-up takes %s of the run", units_share(grounds->share).text);
    buffer_add(text, "Start-up takes ");
    figures_start(finding, text);
    buffer_printf(text, "%s, %s of the run", units_time(grounds->ns).text, units_share(grounds->share).text);
    if (grounds->imports) {
        headline_add(finding, ", in imports");
        hot_function_add_words(text, grounds->imports, ", in ");
        finding->link = (struct link){.kind = LINK_STACKS, .id = NO_ID, .span = ALL_TIME};
        finding->advice = "Import a heavy module only in the function that needs it.";
        return;
    }
    finding->link = (struct link){.kind = LINK_TIME, .id = run_lead_track(run), .span = grounds->span};
    if (grounds->call == NO_ID) {
        add_cause(text, run, finding, "In all", NULL);
        if (ratio(grounds->copies_ns, grounds->ns) >= LEADING_SHARE)
            buffer_printf(text, "; copies before and after the kernels take %s",
                          units_time(grounds->copies_ns).text);
        return;
    }
    buffer_printf(text, ": %s in %s, as the first calls make a context and load code",
                  units_time(calls->name_ns).text, short_name(calls->name).text);
    headline_add(finding, ", in %s", NAMED(calls->name));
    finding->link = link_to_node(run, calls->longest);
    finding->advice = "Warm up before recording, or leave it out with --range.";
}

void tell_work_after_loop(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    headline_add(finding, "Work goes on after the loop");
    buffer_printf(text, in_words(run, "Work goes on for %s after the last frame, %s of the run"),
                  units_time(grounds->ns).text, units_share(grounds->share).text);
    finding->link = (struct link){.kind = LINK_TIME, .id = run_lead_track(run), .span = grounds->span};
    add_cause(text, run, finding, "In all", NULL);
}

void tell_slow_requests(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    const struct length_stats *latency = &run_frame_stats(run)->lengths;
    headline_add(finding, "%s", in_words(run, "Some frames are slow"));
    buffer_printf(text, in_words(run, "The slowest 5 %% of frames take %s or more, against a median of %s"),
                  units_time(latency->p95_ns).text, units_time(latency->p50_ns).text);
    if (grounds->in_flight[0] >= grounds->in_flight[1] + 1)
        buffer_printf(text, ", and begin with %.1f in flight, not %.1f", grounds->in_flight[0],
                      grounds->in_flight[1]);
    finding->link = (struct link){.kind = LINK_FRAME, .index = grounds->indices[0]};
    add_cause(text, run, finding, "A slow one", "A usual one");
    if (grounds->zone != NO_ID)
        buffer_printf(text, ". During the slowest, %s takes %s more than usual",
                      short_name(run_zone_name(run, grounds->zone)).text, units_time(grounds->ns).text);
}

void tell_lagging_process(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    const struct peer *peers = inquiry->job->peers.items;
    headline_add(finding, "Process %u is slower than the others", peers[grounds->indices[0]].rank->pid);
    buffer_printf(text, "Process %u lags: ", peers[grounds->indices[0]].rank->pid);
    figures_start(finding, text);
    buffer_printf(text, in_words(inquiry->run, "its frames take %s, against %s in process %u"),
                  units_time(grounds->ns).text, units_time(grounds->usual_ns).text,
                  peers[grounds->indices[1]].rank->pid);
    finding->link = (struct link){.kind = LINK_PROCESS, .id = peers[grounds->indices[0]].rank->pid};
}

/* Ends the text with what bounds the loop. */
static void add_bound(struct buffer *text, const struct run *run, struct finding *finding) {
    const struct cause *chief = finding->grounds->cause;
    const struct figure share = units_share(ratio(chief->place.ns, run_steady_waits(run)->whole_ns));
    const bool is_busy =
        run_states(run)->sees_thread_waits && !run_has_gpu_work(run) &&
        ratio(run_breakdown(run)->breakdown.ns[STATE_RUNNING], run_breakdown(run)->total_ns) >= NEARLY_ALL;
    if (cause_is_beyond_zone(chief)) {
        headline_add_wait(finding, run, chief, false);
        buffer_printf(text, ". For %s of that, ", share.text);
        cause_add_clause(text, run, chief);
    } else {
        headline_add_share(finding, run, chief);
        buffer_printf(text, "%s %s takes the most, %s", is_busy ? ", bound by the CPU:" : ";",
                      place_name(run, chief->place.zone).text, share.text);
        hot_function_add_words(text, &chief->hot_function, ", in ");
        const struct place *next = &chief->others[1];
        if (chief->other_count > 1 && next->state == STATE_RUNNING &&
            ratio(next->ns, chief->place.ns) >= REGULAR_SHARE)
            buffer_printf(text, "; then %s, %s", place_name(run, next->zone).text,
                          units_share(ratio(next->ns, run_steady_waits(run)->whole_ns)).text);
    }
    cause_explain(finding, run, chief);
    if (!chief->hot_function.is_scan) finding->advice = NULL;
    cause_add_places(&finding->evidence, run, chief, in_words(run, "A frame"), NULL);
}

/* Ends with the commonest kind, of which the rest of the sentence speaks. */
static void add_kinds(struct buffer *text, const struct run *run) {
    const struct frame_stats *stats = run_frame_stats(run);
    const enum step_kind main_kind = run_frames(run)->main_kind;
    for (enum step_kind kind = STEP_ANY; kind < STEP_KIND_COUNT; kind++) {
        const struct kind_stats *own = &stats->kinds[kind];
        if (!own->count || kind == main_kind) continue;
        buffer_printf(text,
                      own->count > 1 ? in_words(run, "%s %s frames of %s take %s of the loop. ")
                                     : in_words(run, "%s %s frame of %s takes %s of the loop. "),
                      units_count(own->count).text, step_kind_name(kind),
                      units_time(own->lengths.mean_ns).text,
                      units_share(ratio(own->lengths.total_ns, stats->lengths.total_ns)).text);
    }
    buffer_printf(text, in_words(run, "Each %s frame takes %s"), step_kind_name(main_kind),
                  units_time(stats->kinds[main_kind].lengths.p50_ns).text);
}

void tell_calm(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct frame_stats *stats = run_frame_stats(run);
    const struct figure median = units_time(stats->lengths.p50_ns);
    if (run_frames_are_estimated(run))
        buffer_printf(text, in_words(run, "About %s a frame"), units_time(stats->lengths.mean_ns).text);
    else if (frame_stats_is_steady(stats))
        buffer_printf(text, in_words(run, "No hitches: a steady %s a frame"), median.text);
    else if (stats->runtime == 1)
        buffer_printf(text, in_words(run, "The only frame takes %s"), median.text);
    else if (frame_stats_kind_count(stats) > 1)
        add_kinds(text, run);
    else
        buffer_printf(text, in_words(run, "Frames vary from %s to %s; the median is %s"),
                      units_time(stats->lengths.min_ns).text, units_time(stats->lengths.max_ns).text,
                      median.text);
    finding->link = (struct link){.kind = LINK_FRAME, .index = frames_typical(run_frames(run), stats)};
    if (finding->grounds->cause)
        add_bound(text, run, finding);
    else
        headline_add(finding, "%s",
                     in_words(run, frame_stats_is_steady(stats) ? "The frames are steady"
                                   : stats->runtime == 1        ? "There is only one frame"
                                                                : "The frames vary in length"));
}
