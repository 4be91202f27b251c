/* Rules about what holds the loop's thread up all the time. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/zones/python.h"
#include "core/base/text.h"
#include "core/diagnose/blame.h"
#include "core/diagnose/causes/patterns.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"

/* Any machine takes a thread's CPU now and then. Without a loop, a main thread may well be there to wait. */
static const double STARVED_SHARE = 0.1, POOLED_SHARE = 0.15, LOOPLESS_SHARE = 0.3;

static bool is_by_frame(const struct run *run) {
    return run_covers_runtime(run) && run_frame_stats(run)->runtime;
}

static void add_cost(struct buffer *text, const struct run *run, int64_t ns) {
    /* The figures are of the ordinary frames, which hitches can leave far from the mean. */
    static const double LIKE_MEAN = 0.9;
    const bool is_typical =
        ratio(run_steady_waits(run)->whole_ns, run_frame_stats(run)->lengths.mean_ns) >= LIKE_MEAN;
    buffer_printf(text, ": %s%s, %s of %s", units_time(ns).text,
                  is_by_frame(run) ? in_words(run, " a frame") : "",
                  units_share(MIN(ratio(ns, run_steady_waits(run)->whole_ns), 1.0)).text,
                  !is_by_frame(run) ? "the time"
                  : is_typical      ? "the loop"
                                    : "an ordinary one");
}

/* A pattern has told of it, and the frames outside that pattern lose less by it. */
static bool is_told(const struct run *run, const struct cause *wait) {
    for (size_t i = 0; i < run_patterns(run)->count; i++) {
        const struct pattern *pattern = &run_patterns(run)->items[i];
        const struct place *place = &pattern->cause.place;
        const bool is_same = causes_are_one(&pattern->cause, wait) ||
                             (place->part == wait->place.part && place->zone == wait->place.zone);
        if (is_same && pattern_covers_place(pattern)) return true;
    }
    return false;
}

/* A zone that is known to wait only by how it ends, or by being switched out, waits for a thread all the
 * same. */
static enum thread_state part_of(const struct cause *wait) {
    const bool is_implied = wait->place.part == STATE_RUNNING || wait->place.part == STATE_PREEMPTED;
    return is_implied && !wait->place.is_anywhere ? STATE_THREAD_WAIT : wait->place.part;
}

/* Work that a framework does on a thread of its own is the loop's own work. A file or a sleep is not, on
 * either thread. */
static bool is_delegated(const struct run *run, const struct cause *wait) {
    const struct hop *end = chain_end(&wait->chain);
    if (wait->chain.is_lock || part_of(wait) != STATE_THREAD_WAIT ||
        (end && (end->part == STATE_IO || end->part == STATE_SLEEP)))
        return false;
    if (wait->place.zone != NO_ID && known_name_find(DELEGATING_PLACES, run_zone_name(run, wait->place.zone)))
        return true;
    for (size_t i = 0; i < wait->hot_function.count; i++)
        if (known_name_find(DELEGATING_PLACES, wait->hot_function.functions[i])) return true;
    return end && known_name_find(DELEGATING_PLACES, run->trace->tracks.items[end->track].name);
}

/* So is work that is shared out over a pool: it bounds the loop, but is no fault. */
static bool is_pooled(const struct run *run, const struct cause *wait) {
    const struct hop *end = chain_end(&wait->chain);
    const struct track *tracks = run->trace->tracks.items;
    return end && !wait->chain.is_lock && end->part == STATE_RUNNING && end->thread_count > 1 &&
           tracks[end->track].process == tracks[wait->place.example.track].process;
}

/* The profiler's Python sampler takes the GIL for a moment at each sample. */
static bool is_for_sampler(const struct run *run, const struct cause *wait) {
    enum { WAITS_A_SAMPLE = 3 };
    const struct place *place = &wait->place;
    const struct hop *end = chain_end(&wait->chain);
    const bool on_gil = place->part == STATE_GIL_WAIT || (place->part == STATE_THREAD_WAIT &&
                                                          known_name_find(CONDITION_CALLS, wait->calls[0]));
    return on_gil && (!end || 2 * end->share < 1) &&
           run->trace->tracks.items[place->example.track].samples[STACKS_PYTHON].count &&
           (double)place->ns < place->times * (double)NS_PER_MS &&
           place->times <=
               WAITS_A_SAMPLE * ratio(run_steady_waits(run)->whole_ns, run->trace->stacks.python_interval_ns);
}

/* The GPU's verdict tells of the zone in which its input is waited for. */
static bool starves_gpu(const struct run *run, const struct cause *wait) {
    return run_has_gpu_work(run) && run_gpu(run)->bound == BOUND_INPUT && wait->place.zone != NO_ID &&
           !wait->chain.is_lock &&
           2 * run_gpu(run)->idle.by_zone[wait->place.zone].ns[IDLE_INPUT] >
               run_gpu(run)->idle.total.ns[IDLE_INPUT];
}

static enum weighing weighing_of(const struct run *run, const struct cause *wait) {
    const double share = ratio(wait->place.ns, run_steady_waits(run)->whole_ns);
    const bool is_vague =
        wait->place.part == STATE_PREEMPTED && !wait->place.is_anywhere && !wait->chain.count;
    if (is_told(run, wait) || is_delegated(run, wait) || is_vague || is_for_sampler(run, wait) ||
        starves_gpu(run, wait) ||
        share < (wait->place.part == STATE_PREEMPTED ? STARVED_SHARE : PROBLEM_SHARE))
        return AS_ASIDE;
    if (is_by_frame(run)) return !is_pooled(run, wait) ? BY_RULE : share >= POOLED_SHARE ? AS_NOTE : AS_ASIDE;
    return share >= LOOPLESS_SHARE ? AS_NOTE : AS_ASIDE;
}

static void report(const struct inquiry *inquiry, const struct cause *wait, struct buffer text,
                   const char *advice) {
    const struct run *run = inquiry->run;
    struct finding finding = blame_finding(run, wait, text);
    finding.saving_ns = is_by_frame(run) ? wait->place.ns : saving_of(run, wait->place.ns);
    finding.weighing = weighing_of(run, wait);
    if (advice || is_delegated(run, wait)) finding.advice = advice;
    blame_add_places(&finding.evidence, run, &run_steady_waits(run)->chief,
                     is_by_frame(run) ? in_words(run, "A frame") : "In all", NULL);
    inquiry_report(inquiry, finding);
}

static void report_plainly(const struct inquiry *inquiry, const struct cause *wait) {
    struct buffer text = {0};
    const bool for_sampler = is_for_sampler(inquiry->run, wait);
    if (for_sampler)
        buffer_add(&text, "The profiler's Python sampler takes the GIL, again and again");
    else
        blame_add_clause(&text, inquiry->run, wait);
    add_cost(&text, inquiry->run, wait->place.ns);
    report(inquiry, wait, text, for_sampler ? "Record with a lower " NSYS_SAMPLING_RATE "." : NULL);
}

static const struct cause *first_wait(const struct run *run, enum thread_state part) {
    for (size_t i = 0; i < run_steady_waits(run)->waits.count; i++)
        if (part_of(&run_steady_waits(run)->waits.items[i]) == part)
            return &run_steady_waits(run)->waits.items[i];
    return NULL;
}

static void report_waits(const struct inquiry *inquiry, enum thread_state part) {
    const struct run *run = inquiry->run;
    for (size_t i = 0; i < run_steady_waits(run)->waits.count; i++) {
        const struct cause *wait = &run_steady_waits(run)->waits.items[i];
        if (part_of(wait) == part && wait != run_steady_waits(run)->limiter && !is_told(run, wait) &&
            ratio(wait->place.ns, run_steady_waits(run)->whole_ns) >= PROBLEM_SHARE)
            report_plainly(inquiry, wait);
    }
}

void find_thread_waits(const struct inquiry *inquiry) {
    report_waits(inquiry, STATE_THREAD_WAIT);
}

void find_io_waits(const struct inquiry *inquiry) {
    report_waits(inquiry, STATE_IO);
}

void find_sleeps(const struct inquiry *inquiry) {
    report_waits(inquiry, STATE_SLEEP);
}

void find_communication_waits(const struct inquiry *inquiry) {
    report_waits(inquiry, STATE_COMMUNICATION);
}

void find_starvation(const struct inquiry *inquiry) {
    report_waits(inquiry, STATE_PREEMPTED);
}

void find_capped_rate(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct cause *sleep = run_steady_waits(run)->limiter;
    if (!sleep) return;
    const int64_t frame_ns = run_frame_stats(run)->lengths.p50_ns,
                  work_ns = MAX(run_steady_waits(run)->whole_ns - sleep->place.ns, 1);
    struct buffer text = {0};
    buffer_printf(&text, in_words(run, "The rate is capped at %s fps: "),
                  units_rate(ratio(NS_PER_S, frame_ns)).text);
    blame_add_clause(&text, run, sleep);
    buffer_printf(&text, in_words(run, ". The work takes %s of %s, enough for %s fps"),
                  units_time(work_ns).text, units_time(frame_ns).text,
                  units_rate(ratio(NS_PER_S, work_ns)).text);
    report(inquiry, sleep, text, "Raise the cap, or lift it to measure the work itself.");
}

void find_gil_wait(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct cause *wait = first_wait(run, STATE_GIL_WAIT);
    if (wait && ratio(wait->place.ns, run_steady_waits(run)->whole_ns) >= PROBLEM_SHARE) {
        report_plainly(inquiry, wait);
        return;
    }
    /* It may wait only in hitches, or outside the loop. */
    const uint32_t lead = run_lead_track(run);
    const double share = lead == NO_ID ? 0 : ratio(run_gil_use(run)[lead].waiting_ns, run_scope_ns(run));
    if (share < PROBLEM_SHARE) return;
    const char *thread = run->trace->tracks.items[lead].name;
    inquiry_report(inquiry,
                   (struct finding){.link = {.kind = LINK_CAPTURE},
                                    .weighing = AS_ASIDE,
                                    .thread = thread,
                                    .text = string_printf("%s waits for the GIL %s of the time",
                                                          short_name(thread).text, units_share(share).text)});
}

void find_garbage_collection(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct steady_waits *steady_waits = run_steady_waits(run);
    int64_t steady_ns = steady_waits->collector_ns;
    for (size_t i = 0; i < run_patterns(run)->count; i++)
        if (run_patterns(run)->items[i].cause.hot_function.is_collector)
            steady_ns -= run_patterns(run)->items[i].saving_ns;
    if (ratio(steady_ns, steady_waits->whole_ns) < PROBLEM_SHARE) return;
    struct buffer text = {0};
    buffer_add(&text, "Python's garbage collector runs all through, in whichever zone allocates");
    add_cost(&text, run, steady_waits->collector_ns);
    inquiry_report(
        inquiry, (struct finding){.link = {.kind = LINK_STACKS, .id = run_lead_track(run), .span = ALL_TIME},
                                  .text = text.text,
                                  .saving_ns = is_by_frame(run) ? steady_waits->collector_ns
                                                                : saving_of(run, steady_waits->collector_ns),
                                  .thread = run->trace->tracks.items[run_lead_track(run)].name});
}

bool loop_has_steady_wait(const struct run *run, const struct place *place) {
    for (size_t i = 0; i < run_steady_waits(run)->waits.count; i++) {
        const struct cause *wait = &run_steady_waits(run)->waits.items[i];
        if (wait->place.part == place->part && (wait->place.zone == place->zone || place->is_anywhere) &&
            weighing_of(run, wait) != AS_ASIDE)
            return true;
    }
    return false;
}
