/* Rules about the ranks of a job: who holds it back, when, where and why. */
#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/blame.h"
#include "core/diagnose/causes/shapes.h"
#include "core/diagnose/kept/kept_steps.h"
#include "core/diagnose/rank_words.h"
#include "core/diagnose/rules.h"

/* The steps that tell when it happens lose this part of what a typical late step does. The rest is noise. */
static const double OF_TYPICAL = 0.4;
/* With so many of its steps late, a stretch or the whole run is. */
static const double NEARLY_ALL = 0.8;

/* Communication that takes less of a step is the ordinary price of a distributed job. */
static const double SLOW_COMMUNICATION = 0.2;
enum { RANKS_LISTED = 8 };

/* The steps in which the job waited for the stragglers. */
struct delay {
    ARRAY(size_t) steps;
    int64_t each_ns;   /* in one of those */
    int64_t saving_ns; /* a step of the job */
    size_t worst;      /* for the lead rank */
};

static const struct peer *peer_at(const struct job *job, size_t index) {
    return &job->peers.items[index];
}

static int64_t loss_in(const struct job *job, size_t step) {
    float most_ns = 0;
    for (size_t i = 0; i < job->stragglers.count; i++)
        if (peer_is_late(job, peer_at(job, job->stragglers.items[i]), step))
            most_ns = MAX(most_ns, peer_at(job, job->stragglers.items[i])->late_ns[step]);
    return (int64_t)most_ns;
}

static struct delay delay_of(const struct job *job) {
    struct keyed *losses = memory_alloc(job->step_count, sizeof *losses);
    const float *lead_ns = peer_at(job, job->lead)->late_ns;
    struct delay delay = {0};
    int64_t total_ns = 0, typical_ns = 0;
    for (size_t step = 0; step < job->step_count; step++) {
        losses[step] = (struct keyed){.key = (uint64_t)loss_in(job, step)};
        total_ns += (int64_t)losses[step].key;
        if (lead_ns[step] > lead_ns[delay.worst]) delay.worst = step;
    }
    sort_keyed(losses, job->step_count);
    for (int64_t i = 0, sum_ns = 0; 2 * sum_ns < total_ns; sum_ns += typical_ns)
        typical_ns = (int64_t)losses[i++].key;
    for (size_t step = 0; step < job->step_count; step++) {
        if ((double)loss_in(job, step) < OF_TYPICAL * (double)typical_ns) continue;
        ARRAY_PUSH(delay.steps, step);
        delay.each_ns += loss_in(job, step);
    }
    delay.each_ns = mean_of(delay.each_ns, (int64_t)delay.steps.count);
    delay.saving_ns = mean_of(total_ns, (int64_t)job->step_count);
    free(losses);
    return delay;
}

static struct rhythm rhythm_of(const struct job *job, const struct delay *delay) {
    const struct shape shape = {.roles = memory_zeroed(job->step_count, sizeof *shape.roles)};
    size_t *steps = memory_alloc(job->step_count, sizeof *steps);
    for (size_t step = 0; step < job->step_count; step++) steps[step] = step;
    for (size_t i = 0; i < delay->steps.count; i++) shape.roles[delay->steps.items[i]] = ROLE_SLOW;
    const struct rhythm rhythm = shape_rhythm(&shape, steps, job->step_count);
    free(shape.roles);
    free(steps);
    return rhythm;
}

/* "by 14 ms a step", "by 20 ms in steps 11 to 20". */
static void add_when(struct buffer *text, const struct inquiry *inquiry, const struct delay *delay) {
    const struct job *job = inquiry->job;
    const struct run *run = inquiry->run;
    const size_t count = delay->steps.count;
    const size_t first = count ? job_step_number(job, delay->steps.items[0]) : 0,
                 last = count ? job_step_number(job, ARRAY_LAST(delay->steps)) : 0;
    const struct rhythm rhythm = rhythm_of(job, delay);
    buffer_printf(text, "by %s ", units_time(delay->each_ns).text);
    if (!job_has_steps(job))
        buffer_add(text, "in all");
    else if (job->step_count == 1)
        buffer_add(text, in_words(run, "in the only frame"));
    else if ((double)count >= NEARLY_ALL * (double)job->step_count)
        buffer_add(text, in_words(run, "a frame"));
    else if (count == 1)
        buffer_printf(text, in_words(run, "in frame %zu"), first);
    else if ((double)count >= NEARLY_ALL * (double)(last - first + 1))
        buffer_printf(text, in_words(run, "in frames %zu to %zu"), first, last);
    else if (rhythm.period)
        buffer_printf(text, in_words(run, "%severy %zu frames"), rhythm.is_exact ? "" : "about ",
                      rhythm.period);
    else
        buffer_printf(text, in_words(run, "in %zu of %zu frames"), count, job->step_count);
}

/* A capture's frames are those of one of its ranks. For another, the occasions move to that one's thread and
 * steps. */
static void move_to_rank(struct span_set *span_set, const struct rank *rank) {
    const struct trace *trace = span_set->run->trace;
    uint32_t track = NO_ID;
    for (uint32_t id = 0; id < trace->tracks.count; id++)
        if (trace->tracks.items[id].process->pid == rank->pid && !trace->tracks.items[id].is_stream &&
            trace->tracks.items[id].thread.tid == rank->tid)
            track = id;
    if (track == NO_ID) span_set->pieces.count = 0;
    for (size_t i = 0, at = 0; i < span_set->pieces.count; i++) {
        struct piece_of_time *piece = &span_set->pieces.items[i];
        if (piece->track == track) continue;
        rank_step_at(rank, &at, piece->span.start_ns + span_length(piece->span) / 2);
        if (rank->has_steps)
            piece->span = (struct span){rank->steps.items[at].start_ns,
                                        rank->steps.items[at].start_ns + rank->steps.items[at].length_ns};
        piece->track = track;
    }
}

/* Those of the steps in which the lead rank was late, on this rank. */
static struct span_set span_set_on(const struct inquiry *inquiry, const struct run *run, size_t index,
                                   const struct delay *delay) {
    const struct job *job = inquiry->job;
    const struct peer *peer = peer_at(job, index);
    const struct frames *frames = run_frames(run);
    ARRAY(size_t) chosen = {0};
    for (size_t i = 0; peer->rank->has_steps && frames->count && i < delay->steps.count; i++) {
        const size_t step = delay->steps.items[i];
        const struct step own = peer->rank->steps.items[peer_step(job, peer, step)];
        if (peer_is_late(job, peer_at(job, job->lead), step))
            ARRAY_PUSH(chosen, frames_nearest(frames, own.start_ns + own.length_ns / 2));
    }
    /* Across files only the kept steps are searched, so that summaries give the same answer. */
    struct span_set span_set = !peer->rank->has_steps ? span_set_of_scope(run, run_scope(run))
                               : !chosen.count        ? (struct span_set){0}
                               : inquiry->omissions ? span_set_of_kept_steps(run, chosen.items, chosen.count)
                                                    : span_set_of_frames(run, chosen.items, chosen.count);
    if (span_set.run) move_to_rank(&span_set, peer->rank);
    free(chosen.items);
    return span_set;
}

/* Goes on into the lead rank's own diagnosis, against a usual rank in the same steps. It takes the text. */
static struct finding blame_lead(const struct inquiry *inquiry, const struct delay *delay, struct buffer text,
                                 const char *advice) {
    const struct job *job = inquiry->job;
    const struct step_cost *cost = job->place.cost;
    struct span_set these = {0}, usual = {0};
    if (inquiry->usual_run) {
        these = span_set_on(inquiry, inquiry->run, job->lead, delay);
        usual = span_set_on(inquiry, inquiry->usual_run, job->usual, delay);
    }
    struct cause cause = these.pieces.count && usual.pieces.count ? cause_find(&these, &usual, ANY_SUBJECT)
                                                                  : (struct cause){0};
    const bool tells = cause.is_found && !blame_waits_for_ranks(&cause) &&
                       (!cost || cost->kind == COST_ZONE) &&
                       (double)place_extra_ns(&cause.place) >= TELLING_SHARE * (double)delay->each_ns;
    struct buffer clause = {0};
    if (tells)
        blame_add_clause(&clause, these.run, &cause);
    else if (cost)
        lag_add_clause(&clause, &job->place);
    const bool names_zone = !cost || cost->kind != COST_ZONE ||
                            text_contains(buffer_text(&clause), short_name(cost->name).text) ||
                            (tells && cause.place.zone != NO_ID &&
                             !strcmp(run_zone_name(these.run, cause.place.zone), cost->name));
    if (!names_zone) buffer_printf(&text, ", in %s", short_name(cost->name).text);
    buffer_printf(&text, ": %s", clause.text ? clause.text : "no one zone accounts for it");
    if (job->meeting_name)
        buffer_printf(&text, "; the %s in %s", job->peers.count == 2 ? "other waits" : "others wait",
                      short_name(job->meeting_name).text);
    struct finding finding =
        tells ? blame_finding(these.run, &cause, text) : (struct finding){.text = text.text};
    if (tells) blame_add_places(&finding.evidence, these.run, &cause, "Late rank", "Usual rank");
    /* Work can be shared out, but a wait cannot, nor what was not found. */
    if (!finding.advice && (tells ? cause.place.part == STATE_RUNNING : cost && inquiry->usual_run))
        finding.advice = advice;
    if (cost && cost->kind == COST_ZONE && (!finding.zone || !names_zone)) finding.zone = cost->name;
    free(clause.text);
    cause_free(&cause);
    span_set_free(&these);
    span_set_free(&usual);
    return finding;
}

static void add_late_ranks(struct evidence *evidence, const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    evidence_heading(evidence, "Who came late", in_words(inquiry->run, "Frames"), "Each by");
    for (size_t i = 0; i < MIN(job->stragglers.count, (size_t)RANKS_LISTED); i++) {
        const struct peer *peer = peer_at(job, job->stragglers.items[i]);
        char *what = string_printf("rank %s%s%s", peer_name(job, peer).text, peer->host ? " on " : "",
                                   peer->host ? short_name(peer->host).text : "");
        evidence_add(
            evidence,
            (struct link){.kind = LINK_RANK, .id = (uint32_t)job->stragglers.items[i], .index = SIZE_MAX},
            what, units_count(peer->late_steps).text,
            units_time(mean_of(peer->late_total_ns, (int64_t)peer->late_steps)).text);
        free(what);
    }
}

/* The text so far is the subject and its verb. */
static void report_delay(const struct inquiry *inquiry, struct buffer text, const char *advice) {
    const struct job *job = inquiry->job;
    const struct delay delay = delay_of(job);
    add_when(&text, inquiry, &delay);
    struct finding finding = blame_lead(inquiry, &delay, text, advice);
    const bool is_hitch =
        job_has_steps(job) && delay.each_ns >= peer_at(job, job->reference)->rank->loop.stats.lengths.p50_ns;
    add_late_ranks(&finding.evidence, inquiry);
    finding.link = (struct link){.kind = LINK_RANK, .id = (uint32_t)job->lead, .index = delay.worst};
    finding.saving_ns = delay.saving_ns;
    finding.weighing =
        is_hitch || ratio(delay.saving_ns, job->step_ns) >= PROBLEM_SHARE ? AS_PROBLEM : AS_NOTE;
    finding.has_rank = job->balance != MOVING_STRAGGLER;
    finding.rank = peer_at(job, job->lead)->number;
    if (job->balance == SLOW_HOST) finding.advice = advice;
    inquiry_report(inquiry, finding);
    free(delay.steps.items);
}

static void add_stragglers(struct buffer *text, const struct job *job) {
    ARRAY(uint32_t) numbers = {0};
    bool *is_straggler = memory_zeroed(job->peers.count, sizeof *is_straggler);
    for (size_t i = 0; i < job->stragglers.count; i++) is_straggler[job->stragglers.items[i]] = true;
    for (size_t i = 0; i < job->peers.count; i++)
        if (is_straggler[i]) ARRAY_PUSH(numbers, peer_at(job, i)->number);
    if (numbers.count == 2)
        buffer_printf(text, "%u and rank %u", numbers.items[0], numbers.items[1]);
    else
        ranks_add_list(text, numbers.items, numbers.count);
    free(is_straggler);
    free(numbers.items);
}

/* Each is told as the one straggler of a job. Its capture is not at hand, so the cause stops at the zone. */
static void report_also_late(const struct inquiry *inquiry) {
    for (size_t i = 0; i < inquiry->job->also_late_count; i++) {
        struct job job = *inquiry->job;
        struct inquiry own = *inquiry;
        struct buffer text = {0};
        job.balance = SLOW_RANKS;
        job.lead = job.also_late[i].peer;
        job.place = job.also_late[i].place;
        job.stragglers.items = &job.lead;
        job.stragglers.count = 1;
        own.job = &job;
        own.usual_run = NULL;
        buffer_printf(&text, "Rank %s holds the job back ", peer_name(&job, peer_at(&job, job.lead)).text);
        report_delay(&own, text, NULL);
    }
}

void find_slow_ranks(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    struct buffer text = {0};
    report_also_late(inquiry);
    if (job->balance != SLOW_RANKS) return;
    buffer_add(&text, job->stragglers.count > 2 ? "Ranks " : "Rank ");
    if (job->stragglers.count == 1)
        buffer_add(&text, peer_name(job, peer_at(job, job->lead)).text);
    else
        add_stragglers(&text, job);
    buffer_printf(&text, " hold%s the job back ", job->stragglers.count == 1 ? "s" : "");
    const bool on_gpu = job->place.cost && job->place.cost->kind == COST_GPU;
    report_delay(inquiry, text,
                 on_gpu ? "Compare that GPU's clocks and its share of the work with the others'."
                        : "Share the work more evenly between the ranks.");
}

void find_slow_host(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    struct buffer text = {0};
    if (job->balance != SLOW_HOST) return;
    buffer_printf(&text, "Host %s, with rank%s ", short_name(peer_at(job, job->lead)->host).text,
                  job->stragglers.count > 2 ? "s" : "");
    add_stragglers(&text, job);
    buffer_add(&text, ", holds the job back ");
    report_delay(inquiry, text, NULL);
}

void find_moving_straggler(const struct inquiry *inquiry) {
    struct buffer text = {0};
    if (inquiry->job->balance != MOVING_STRAGGLER) return;
    buffer_add(&text, "Different ranks take turns to hold the job back, ");
    report_delay(inquiry, text,
                 "No one rank is to blame: even that work out, or do it on all ranks at once.");
}

static const char *each_step(const struct inquiry *inquiry) {
    return job_has_steps(inquiry->job) ? in_words(inquiry->run, "a frame") : "in all";
}

void find_slow_communication(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (!job_is_judged(job) || !job->meeting_name ||
        ratio(job->least_wait_ns, job->step_ns) < SLOW_COMMUNICATION)
        return;
    const bool lacks_ranks = job_size(job) > job->peers.count,
               is_certain = !lacks_ranks && ratio(job->transfer_ns, job->step_ns) >= SLOW_COMMUNICATION;
    char *text = string_printf(
        "Communication takes %s %s, %s of the time, even on the rank that comes last, most of it in %s: %s",
        units_time(job->least_wait_ns).text, each_step(inquiry),
        units_share(ratio(job->least_wait_ns, job->step_ns)).text, short_name(job->meeting_name).text,
        is_certain    ? "the transfers themselves are slow"
        : lacks_ranks ? "it is slow, or waits for a rank that is missing"
                      : "the messages are slow, or the ranks work in turns");
    inquiry_report(inquiry, (struct finding){.weighing = AS_PROBLEM,
                                             .link = {.kind = LINK_RANKS},
                                             .text = text,
                                             .saving_ns = job->least_wait_ns});
}

void find_least_waiting_rank(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (job->balance != TOO_FEW_STEPS) return;
    const struct peer *lead = peer_at(job, job->lead), *usual = peer_at(job, job->usual);
    const int64_t least_ns = mean_of(lead->total.waited_ns, (int64_t)lead->rank->steps.count),
                  usual_ns = mean_of(usual->total.waited_ns, (int64_t)usual->rank->steps.count);
    char *text = string_printf(
        in_words(inquiry->run, "Rank %s waits least for the others, %s a frame against the usual %s, so it "
                               "comes last; but several ranks are late, and %s cannot show why"),
        peer_name(job, lead).text, units_time(least_ns).text, units_time(usual_ns).text,
        units_counted(job->step_count, in_words(inquiry->run, "frame")).text);
    inquiry_report(inquiry,
                   (struct finding){.weighing = AS_PROBLEM,
                                    .link = {.kind = LINK_RANK, .id = (uint32_t)job->lead, .index = SIZE_MAX},
                                    .text = text,
                                    .saving_ns = usual_ns - least_ns,
                                    .has_rank = true,
                                    .rank = lead->number});
}

void find_lagging_rank(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    const struct peer *slowest = NULL, *fastest = NULL;
    if (job->matching != NOTHING_TO_MATCH || !job_find_laggard(job, &slowest, &fastest)) return;
    const int64_t slow_ns = slowest->rank->loop.stats.lengths.mean_ns,
                  fast_ns = fastest->rank->loop.stats.lengths.mean_ns;
    char *text =
        string_printf(in_words(inquiry->run, "Rank %s lags: its frames take %s, against %s on rank %s"),
                      peer_name(job, slowest).text, units_time(slow_ns).text, units_time(fast_ns).text,
                      peer_name(job, fastest).text);
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_RANK,
                                                      .id = (uint32_t)(slowest - job->peers.items),
                                                      .index = SIZE_MAX},
                                             .text = text,
                                             .saving_ns = slow_ns - fast_ns,
                                             .has_rank = true,
                                             .rank = slowest->number});
}

void find_stopped_rank(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    size_t usual_steps = 0;
    const struct peer *peer = job_find_stopped(job, &usual_steps);
    if (!peer) return;
    char *text = string_printf(
        "Rank %s stops after %s, while others go on to %s: it died, or its recording ended early",
        peer_name(job, peer).text,
        units_counted(peer->rank->loop.stats.end, in_words(inquiry->run, "frame")).text,
        units_count(usual_steps).text);
    inquiry_report(inquiry, (struct finding){.weighing = AS_PROBLEM,
                                             .link = {.kind = LINK_RANK,
                                                      .id = (uint32_t)(peer - job->peers.items),
                                                      .index = SIZE_MAX},
                                             .text = text,
                                             .has_rank = true,
                                             .rank = peer->number});
}

void find_balanced_ranks(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    double waited_ns = 0;
    size_t count = 0;
    if (job->balance != BALANCED || job_find_stopped(job, &(size_t){0})) return;
    for (size_t step = 0; step < job->step_count; step++) waited_ns += (double)job->lost_ns[step];
    for (size_t i = 0; i < job->peers.count; i++) count += !peer_at(job, i)->is_apart;
    waited_ns /= (double)job->step_count;
    char *text =
        string_printf("The %s are balanced: waiting for whichever comes last takes %s %s, %s of the time%s",
                      units_counted(count, "rank").text, units_time(llround(waited_ns)).text,
                      each_step(inquiry), units_share(waited_ns / (double)job->step_ns).text,
                      waited_ns >= PROBLEM_SHARE * (double)job->step_ns ? ", as all of them jitter" : "");
    inquiry_report(inquiry, (struct finding){.link = {.kind = LINK_RANKS}, .text = text});
}
