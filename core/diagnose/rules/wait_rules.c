/* Rules about what holds the loop's thread up all the time. */
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/python.h"
#include "core/base/shares.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"

/* A zone that is known to wait only by how it ends, or by being switched out, waits for a thread all the
 * same. */
static enum thread_state part_of(const struct cause *wait) {
    const bool is_implied = wait->place.state == STATE_RUNNING || wait->place.state == STATE_PREEMPTED;
    return is_implied && !wait->place.is_anywhere && !wait->crowd ? STATE_THREAD_WAIT : wait->place.state;
}

/* Work that a framework does on a thread of its own is the loop's own work. A file or a sleep is not, on
 * either thread. */
static bool is_delegated(const struct run *run, const struct cause *wait) {
    const struct hop *end = chain_end(&wait->chain);
    if (wait->chain.is_lock || part_of(wait) != STATE_THREAD_WAIT ||
        (end && (end->state == STATE_IO || end->state == STATE_SLEEP)))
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
    return end && !wait->chain.is_lock && end->state == STATE_RUNNING && end->thread_count > 1 &&
           tracks[end->track].process == tracks[wait->place.example.track].process;
}

/* The profiler's Python sampler takes the GIL for a moment at each sample. */
static bool is_for_sampler(const struct run *run, const struct cause *wait) {
    enum { WAITS_A_SAMPLE = 3 };
    const struct place *place = &wait->place;
    const struct hop *end = chain_end(&wait->chain);
    const bool on_gil = place->state == STATE_GIL_WAIT || (place->state == STATE_THREAD_WAIT &&
                                                           known_name_find(CONDITION_CALLS, wait->calls[0]));
    return on_gil && (!end || 2 * end->share < 1) &&
           run->trace->tracks.items[place->example.track].samples[STACKS_PYTHON].count &&
           (double)place->ns < place->times * (double)NS_PER_MS &&
           place->times <=
               WAITS_A_SAMPLE * ratio(run_steady_waits(run)->whole_ns, run->trace->stacks.python_interval_ns);
}

static bool choose_wait(const void *context, const struct node *node, struct edit *edit) {
    const struct steady_wait *wait = context;
    edit->own = edit->wait = 1;
    for (const struct place *place = wait->places; place < wait->places + wait->place_count; place++)
        if (node_is(node, NODE_ON_LOOP) && node->state == place->state &&
            (place->is_anywhere || node->zone == place->zone))
            return true;
    return false;
}

static bool is_capped(const struct graph *graph, const struct change *change) {
    size_t capped = 0;
    for (size_t i = 0; i < change->edits.count; i++)
        capped += node_is(&graph->nodes.items[change->edits.items[i].node], NODE_CAPPED);
    return 2 * capped > change->edits.count;
}

static enum weighing weighing_of(const struct run *run, const struct cause *wait, double share) {
    const bool is_preempted = wait->place.state == STATE_PREEMPTED;
    /* Any machine takes a thread's CPU now and then. */
    if (is_for_sampler(run, wait) ||
        (is_preempted &&
         (share < LEADING_SHARE || (!wait->place.is_anywhere && !wait->chain.count && !wait->crowd))))
        return AS_ASIDE;
    /* Without a loop a thread may well be there to wait, but not for a lock. */
    if (!run_graph(run)->is_by_step && !wait->chain.is_lock)
        return share >= TELLING_SHARE ? AS_NOTE : AS_ASIDE;
    const char *remedied = cause_remedied_name(run, wait);
    return is_pooled(run, wait) || (remedied && known_name_find(NEEDED_WORK, remedied)) ? AS_NOTE : IF_COSTLY;
}

static void find_wait(const struct inquiry *inquiry, const struct steady_wait *wait) {
    static const char *const codes[STATE_COUNT] = {[STATE_THREAD_WAIT] = "thread-wait",
                                                   [STATE_GIL_WAIT] = "gil-wait",
                                                   [STATE_COMMUNICATION] = "communication-wait",
                                                   [STATE_IO] = "io-wait",
                                                   [STATE_SLEEP] = "sleep",
                                                   [STATE_PREEMPTED] = "cpu-starved"};
    const struct run *run = inquiry->run;
    const struct cause *cause = &wait->cause;
    const double share = ratio(cause->place.ns, run_steady_waits(run)->whole_ns);
    if (share < PROBLEM_SHARE || is_delegated(run, cause)) return;
    struct finding *finding = inquiry_find(
        inquiry,
        (struct finding){.code = codes[part_of(cause)],
                         .weighing = weighing_of(run, cause, share),
                         .change = change_of_choice(run_graph(run), choose_wait, wait)},
        (struct grounds){.cause = cause, .ns = cause->place.ns, .is_profilers = is_for_sampler(run, cause)});
    finding->pricing = (struct pricing){.turn = finding->weighing == IF_COSTLY ? PRICED_BY_GAIN : PRICED_LAST,
                                        .needs_saving = true};
    if (finding->weighing == AS_NOTE && share >= TELLING_SHARE) finding->precedence = STANDS_AS_BOUND;
    if (finding->grounds->is_profilers || !is_capped(run_graph(run), &finding->change)) return;
    /* A loop that holds its cap does what was meant. */
    finding->code = "rate-capped";
    finding->grounds->usual_ns = run_steady_waits(run)->whole_ns;
    finding->weighing = AS_NOTE;
    finding->precedence = STANDS_AS_BOUND;
    finding->change.dropped = 1U << BY_CAP;
    finding->pricing = (struct pricing){.turn = PRICED_LAST};
}

void find_waits(const struct inquiry *inquiry) {
    const struct steady_waits *steady_waits = run_steady_waits(inquiry->run);
    for (size_t i = 0; i < steady_waits->waits.count; i++) find_wait(inquiry, &steady_waits->waits.items[i]);
}

/* The thread may wait for the GIL only in hitches, or outside the loop. */
void find_gil_wait(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const uint32_t lead = run_lead_track(run);
    const double share = lead == NO_ID ? 0 : ratio(run_gil_use(run)[lead].waiting_ns, run_scope_ns(run));
    for (size_t i = 0; i < inquiry->findings->count; i++)
        if (inquiry->findings->items[i].state == STATE_GIL_WAIT) return;
    if (share >= PROBLEM_SHARE)
        inquiry_find(inquiry,
                     (struct finding){.weighing = AS_ASIDE, .thread = run->trace->tracks.items[lead].name},
                     (struct grounds){.share = share});
}

static bool choose_running(const void *share, const struct node *node, struct edit *edit) {
    edit->own = *(const float *)share;
    return node_is(node, NODE_ON_LOOP) && node->state == STATE_RUNNING && !node->name;
}

struct change change_of_running(const struct run *run, double share) {
    const struct loop_breakdown *breakdown = run_breakdown(run);
    const float of_running =
        (float)MIN(share * ratio(breakdown->total_ns, breakdown->breakdown.ns[STATE_RUNNING]), 1);
    return change_of_choice(run_graph(run), choose_running, &of_running);
}

/* The collector runs in whichever zone allocates, so its time comes out of them all. */
void find_garbage_collection(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct steady_waits *steady_waits = run_steady_waits(run);
    int64_t steady_ns = steady_waits->collector_ns;
    for (size_t i = 0; i < run_patterns(run)->count; i++)
        if (run_patterns(run)->items[i].cause.hot_function.is_collector)
            steady_ns -= run_patterns(run)->items[i].cost_ns;
    if (ratio(steady_ns, steady_waits->whole_ns) < PROBLEM_SHARE) return;
    inquiry_find(inquiry,
                 (struct finding){.weighing = IF_COSTLY,
                                  .thread = run->trace->tracks.items[run_lead_track(run)].name,
                                  .change = change_of_running(run, ratio(steady_ns, steady_waits->whole_ns)),
                                  .pricing = {.turn = PRICED_BY_GAIN, .needs_saving = true}},
                 (struct grounds){.ns = steady_waits->collector_ns});
}
