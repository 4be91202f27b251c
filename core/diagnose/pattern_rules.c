/* Rules about when the loop is slower than it usually is. Each pattern makes one finding, under one of these.
 */
#include "core/diagnose/blame.h"
#include "core/diagnose/causes/patterns.h"
#include "core/diagnose/rules.h"

/* The machine makes a slow frame now and then. A lone one is seen only from this many times the usual length.
 */
static const double LONE_HITCH_FACTOR = 3;
/* Frames that are this much longer are seen as a stutter if they recur. */
static const double STUTTER_SHARE = 0.5;
/* What the machine may have caused must cost this share of the loop, or recur as hitches. */
static const double MACHINE_SHARE = 0.1;
enum { RECURRING = 3, PLACES_NAMED = 3 };

enum telling { AS_HITCHES, AS_UNEVEN, AS_PERIODIC, AS_TWO_KINDS, AS_DRIFT, AS_STEP };

static enum telling telling_of(const struct run *run, const struct pattern *pattern) {
    if (pattern->kind != SHAPE_SPIKES) return pattern->kind == SHAPE_DRIFT ? AS_DRIFT : AS_STEP;
    if (pattern->hitch_count) return frame_stats_is_uneven(run_frame_stats(run)) ? AS_UNEVEN : AS_HITCHES;
    return pattern->rhythm.period ? AS_PERIODIC : AS_TWO_KINDS;
}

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
        buffer_add(text, place->is_anywhere ? PARTS[place->part].label : place_name(run, place->zone).text);
        if (!place->is_anywhere && place->part != STATE_RUNNING)
            buffer_printf(text, " (%s)", PARTS[place->part].doing);
        buffer_printf(text, " %s", units_time_change(place_extra_ns(place)).text);
    }
}

static void add_spikes(struct buffer *text, const struct run *run, const struct pattern *pattern) {
    const struct figure extra = units_time_change(pattern->extra_ns);
    /* A rhythm is named for most of its frames, but what is counted as hitches is hitches alone. */
    const bool are_hitches = pattern->rhythm.period ? 2 * pattern->hitch_count >= pattern->slow_count
                                                    : pattern->hitch_count == pattern->slow_count;
    const bool stalls = are_hitches && run->frame_model == FRAME_MODEL_LOOP &&
                        pattern->extra_ns > (STALL_FACTOR - 1) * run_frames(run)->median_ns;
    const char *noun = stalls ? "stall" : are_hitches ? "hitch" : in_words(run, "slow frame");
    const char *every = pattern->rhythm.is_exact ? "Every" : "About every";
    if (pattern->rhythm.period && !are_hitches)
        buffer_printf(text, in_words(run, "%s %zu frames, one takes %s longer"), every,
                      pattern->rhythm.period, units_time(pattern->extra_ns).text);
    else if (pattern->rhythm.period)
        buffer_printf(text, in_words(run, "%s %zu frames, a %s of %s"), every, pattern->rhythm.period, noun,
                      extra.text);
    else if (pattern->rhythm.bursts == 1)
        buffer_printf(text, in_words(run, "Frames %zu to %zu take %s longer"), pattern->first_frame + 1,
                      pattern->last_frame + 1, units_time(pattern->extra_ns).text);
    else if (telling_of(run, pattern) == AS_UNEVEN && pattern->slow_count > RECURRING &&
             ratio((int64_t)pattern->slow_count, (int64_t)run_frame_stats(run)->runtime) > MACHINE_SHARE)
        buffer_printf(
            text, in_words(run, "Frame times are uneven, %s of them by %s"),
            units_share(ratio((int64_t)pattern->slow_count, (int64_t)run_frame_stats(run)->runtime)).text,
            extra.text);
    else
        buffer_printf(text, "%s%s of %s", pattern->is_estimate ? "About " : "",
                      units_counted(pattern->slow_count, noun).text, extra.text);
    if (pattern->rhythm.bursts > 1) buffer_printf(text, ", in %zu bursts", pattern->rhythm.bursts);
    if (pattern->slow_count == 1)
        buffer_printf(text, in_words(run, " at frame %zu"), pattern->worst_frame + 1);
}

/* False if that says all there is to say of the cause. */
static bool add_drift(struct buffer *text, const struct run *run, const struct pattern *pattern) {
    const struct cause *cause = &pattern->cause;
    const bool is_general = cause->place.is_anywhere ||
                            (pattern->around == NO_ID && (pattern->is_spread || blame_is_beyond_zone(cause)));
    const char *verb = pattern->is_falling ? "shrinks" : "grows";
    if (is_general) {
        buffer_printf(text, in_words(run, "Frame time %s through the run, by %s"), verb,
                      units_time(llabs(pattern->to_ns - pattern->from_ns)).text);
        return true;
    }
    buffer_printf(text, in_words(run, "%s %s through the run, from %s to %s a frame"),
                  place_name(run, pattern->around).text, verb, units_time(pattern->from_ns).text,
                  units_time(pattern->to_ns).text);
    if (pattern->is_spread || blame_is_beyond_zone(cause) || place_ran_more_often(&cause->place)) return true;
    blame_add_hot_function(text, &cause->hot_function, ", in ");
    return false;
}

/* A thread that runs ahead of the GPU pays for several frames' work in one, and would gain nothing by paying
 * evenly. */
static bool catches_up_with_gpu(const struct run *run, const struct pattern *pattern) {
    return pattern->kind == SHAPE_SPIKES && pattern->cause.place.part == STATE_GPU_WAIT &&
           ratio((int64_t)pattern->slow_count, (int64_t)run_frame_stats(run)->runtime) > MACHINE_SHARE;
}

static struct buffer text_of(const struct run *run, const struct pattern *pattern) {
    static const double TOLD_SHARE = 0.01;
    struct buffer text = {0};
    bool wants_cause = true;
    if (pattern->kind == SHAPE_SPIKES)
        add_spikes(&text, run, pattern);
    else if (pattern->kind == SHAPE_DRIFT)
        wants_cause = add_drift(&text, run, pattern);
    else
        buffer_printf(&text,
                      pattern->is_falling ? in_words(run, "Up to frame %zu, each takes %s longer")
                                          : in_words(run, "From frame %zu on, each takes %s longer"),
                      (pattern->is_falling ? pattern->last_frame : pattern->first_frame) + 1,
                      units_time(pattern->extra_ns).text);
    if (wants_cause) buffer_add(&text, ": ");
    if (pattern->is_spread)
        add_spread(&text, run, pattern);
    else if (wants_cause)
        blame_add_clause(&text, run, &pattern->cause);
    const double share = ratio(pattern->saving_ns, run_frame_stats(run)->lengths.mean_ns);
    if (share >= TOLD_SHARE && !catches_up_with_gpu(run, pattern))
        buffer_printf(&text, "; %s of the loop", units_share(share).text);
    return text;
}

static bool may_be_machine(const struct pattern *pattern) {
    return !pattern->rhythm.period &&
           (pattern->cause.place.part == STATE_PREEMPTED || (pattern->is_spread && pattern->around == NO_ID));
}

static enum weighing weighing_of(const struct run *run, const struct pattern *pattern) {
    const struct length_stats *lengths = &run_frame_stats(run)->lengths;
    const double extra = ratio(pattern->extra_ns, lengths->p50_ns),
                 share = ratio(pattern->saving_ns, lengths->mean_ns);
    if (!pattern->is_clear) return frame_stats_is_uneven(run_frame_stats(run)) ? AS_NOTE : AS_ASIDE;
    if (pattern->is_falling) return share >= MACHINE_SHARE ? AS_NOTE : AS_ASIDE;
    if (catches_up_with_gpu(run, pattern)) return AS_ASIDE;
    if (pattern->kind != SHAPE_SPIKES)
        return !may_be_machine(pattern) || share >= MACHINE_SHARE ? BY_RULE : AS_ASIDE;
    if (may_be_machine(pattern))
        return share >= MACHINE_SHARE || (pattern->hitch_count >= RECURRING && 2 * share >= PROBLEM_SHARE)
                   ? AS_PROBLEM
                   : AS_ASIDE;
    /* The machine's stalls strike a zone by its length. */
    const bool is_rare_place = ratio(pattern->cause.place.usual_ns, lengths->p50_ns) < PROBLEM_SHARE;
    const bool is_visible = pattern->hitch_count > !is_rare_place || extra >= LONE_HITCH_FACTOR - 1 ||
                            (pattern->slow_count >= RECURRING && extra >= STUTTER_SHARE &&
                             (pattern->rhythm.period || 2 * share >= PROBLEM_SHARE));
    return is_visible ? AS_PROBLEM : pattern->rhythm.period || share >= PROBLEM_SHARE ? BY_RULE : AS_ASIDE;
}

static void add_frame_clue(struct evidence *evidence, const struct run *run, const char *which,
                           size_t frame) {
    char *what = string_printf(in_words(run, "%s: frame %zu"), which, frame + 1);
    evidence_add(evidence, (struct link){.kind = LINK_FRAME, .index = frame}, what,
                 units_time(frames_length_ns(run_frames(run), frame)).text, NULL);
    free(what);
}

static void report_patterns(const struct inquiry *inquiry, enum telling telling) {
    const struct run *run = inquiry->run;
    for (size_t i = 0; i < run_patterns(run)->count; i++) {
        const struct pattern *pattern = &run_patterns(run)->items[i];
        const enum weighing weighing = weighing_of(run, pattern);
        /* Small slow frames without a rhythm are the jitter of any machine. */
        if (telling_of(run, pattern) != telling || (weighing == AS_ASIDE && telling == AS_TWO_KINDS))
            continue;
        struct finding finding = blame_finding(run, &pattern->cause, text_of(run, pattern));
        finding.saving_ns = catches_up_with_gpu(run, pattern) ? 0 : pattern->saving_ns;
        finding.weighing = weighing;
        if (pattern->is_spread) {
            finding.zone = pattern->around == NO_ID ? NULL : run_zone_name(run, pattern->around);
            finding.function = finding.advice = NULL;
        }
        blame_add_places(&finding.evidence, run, &pattern->cause, in_words(run, "Slow frames"), "The others");
        evidence_heading(&finding.evidence, "Examples", "Length", NULL);
        add_frame_clue(&finding.evidence, run, "The worst", pattern->worst_frame);
        add_frame_clue(&finding.evidence, run, "A usual one", pattern->usual_frame);
        inquiry_report(inquiry, finding);
    }
}

void find_hitches(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_HITCHES);
}

void find_uneven_frames(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_UNEVEN);
}

void find_periodic_frames(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_PERIODIC);
}

void find_two_kinds(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_TWO_KINDS);
}

void find_drift(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_DRIFT);
}

void find_step_change(const struct inquiry *inquiry) {
    report_patterns(inquiry, AS_STEP);
}

bool loop_has_pattern(const struct run *run) {
    for (size_t i = 0; i < run_patterns(run)->count; i++)
        if (weighing_of(run, &run_patterns(run)->items[i]) != AS_ASIDE) return true;
    return false;
}
