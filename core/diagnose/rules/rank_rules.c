/* Rules about the ranks of a job: who holds it back, when, where and why. */
#include <math.h>

#include "core/diagnose/causes/shapes.h"
#include "core/diagnose/kept/kept_steps.h"

#include "core/diagnose/rules.h"

/* A step counts towards when the delay happens if it loses this part of what a typical late step does. */
static const double OF_TYPICAL = 0.4;

/* Communication that takes less of a step is the ordinary price of a distributed job. */
static const double SLOW_COMMUNICATION = 0.2;

NAMED_ARRAY(step_list, size_t);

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

static struct rhythm rhythm_of(const struct job *job, const struct step_list *late) {
    const struct shape shape = {.roles = memory_zeroed(job->step_count, sizeof *shape.roles)};
    size_t *steps = memory_alloc(job->step_count, sizeof *steps);
    for (size_t step = 0; step < job->step_count; step++) steps[step] = step;
    for (size_t i = 0; i < late->count; i++) shape.roles[late->items[i]] = ROLE_SLOW;
    const struct rhythm rhythm = shape_rhythm(&shape, steps, job->step_count);
    free(shape.roles);
    free(steps);
    return rhythm;
}

/* `late` gets its steps. */
static struct delay delay_of(const struct job *job, struct step_list *late) {
    struct keyed *losses = memory_alloc(job->step_count, sizeof *losses);
    const float *lead_ns = peer_at(job, job->lead)->late_ns;
    struct delay delay = {.place = job->place};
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
        if (!ARRAY_PUSH(*late, step)) delay.first = step;
        delay.last = step;
        delay.each_ns += loss_in(job, step);
    }
    delay.count = late->count;
    delay.each_ns = mean_of(delay.each_ns, (int64_t)late->count);
    delay.rhythm = rhythm_of(job, late);
    free(losses);
    return delay;
}

/* A job's ranks may be in many files, so it is replayed by their arrivals alone: each step ends when the last
 * rank has come. Returns the mean of that, beyond a usual rank, if the mended ranks were never late. */
static int64_t replay_arrivals_ns(const struct job *job, const bool *is_mended) {
    double sum_ns = 0;
    for (size_t step = 0; step < job->step_count; step++) {
        float last_ns = 0;
        for (size_t i = 0; i < job->peers.count; i++)
            if (peer_is_late(job, peer_at(job, i), step) && !is_mended[i])
                last_ns = MAX(last_ns, peer_at(job, i)->late_ns[step]);
        sum_ns += last_ns;
    }
    return llround(sum_ns / (double)job->step_count);
}

/* A capture's frames are those of one of its ranks. For another, the spans move to that one's thread and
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
                                   const struct step_list *late) {
    const struct job *job = inquiry->job;
    const struct peer *peer = peer_at(job, index);
    const struct frames *frames = run_frames(run);
    ARRAY(size_t) chosen = {0};
    for (size_t i = 0; peer->rank->has_steps && frames->count && i < late->count; i++) {
        const size_t step = late->items[i];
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

/* Goes on into the lead rank's own diagnosis, against a usual rank in the same steps. Not found if that does
 * not tell. */
static void find_cause(const struct inquiry *inquiry, const struct step_list *late, struct grounds *grounds) {
    const struct job *job = inquiry->job;
    struct span_set these = span_set_on(inquiry, inquiry->run, job->lead, late),
                    usual = span_set_on(inquiry, inquiry->usual_run, job->usual, late);
    struct cause cause = these.pieces.count && usual.pieces.count ? cause_find(&these, &usual, ANY_SUBJECT)
                                                                  : (struct cause){0};
    cause.is_found = cause.is_found && !cause_waits_for_ranks(&cause) &&
                     (!job->place.cost || job->place.cost->kind == COST_ZONE) &&
                     (double)place_extra_ns(&cause.place) >= TELLING_SHARE * (double)grounds->delay.each_ns;
    grounds->found = cause;
    grounds->kept_run = these.run;
    span_set_free(&these);
    span_set_free(&usual);
}

/* The stragglers join those that are mended. The capture of one that is late on its own is not at hand. */
static void find_delay(const struct inquiry *inquiry, const char *code, bool is_alone, bool *is_mended) {
    const struct job *job = inquiry->job;
    struct step_list late = {0};
    struct grounds grounds = {.delay = delay_of(job, &late), .indices = {job->lead}};
    grounds.delay.is_alone = is_alone;
    if (!is_alone && inquiry->usual_run) find_cause(inquiry, &late, &grounds);
    free(late.items);
    const int64_t before_ns = replay_arrivals_ns(job, is_mended);
    for (size_t i = 0; i < job->stragglers.count; i++) is_mended[job->stragglers.items[i]] = true;
    const bool is_hitch =
        job_has_steps(job) &&
        grounds.delay.each_ns >= peer_at(job, job->reference)->rank->loop.stats.lengths.p50_ns;
    struct finding *finding =
        inquiry_find(inquiry,
                     (struct finding){.code = code,
                                      .weighing = is_hitch ? AS_PROBLEM : IF_COSTLY,
                                      .saving_ns = before_ns - replay_arrivals_ns(job, is_mended),
                                      .has_rank = is_alone || job->balance != MOVING_STRAGGLER,
                                      .rank = peer_at(job, job->lead)->number},
                     grounds);
    const struct step_cost *cost = job->place.cost;
    if (cost && cost->kind == COST_ZONE &&
        (!finding->zone || !cause_has_zone(grounds.kept_run, &grounds.found, cost->name)))
        finding->zone = cost->name;
}

void find_delays(const struct inquiry *inquiry) {
    static const char *const codes[] = {[SLOW_RANKS] = "straggler",
                                        [SLOW_HOST] = "slow-host",
                                        [MOVING_STRAGGLER] = "moving-straggler",
                                        [TOO_FEW_STEPS] = NULL};
    bool *is_mended = memory_zeroed(inquiry->job->peers.count, sizeof *is_mended);
    if (codes[inquiry->job->balance]) find_delay(inquiry, codes[inquiry->job->balance], false, is_mended);
    for (size_t i = 0; i < inquiry->job->also_late_count; i++) {
        struct job job = *inquiry->job;
        struct inquiry own = *inquiry;
        job.lead = job.also_late[i].peer;
        job.place = job.also_late[i].place;
        job.stragglers.items = &job.lead;
        job.stragglers.count = 1;
        own.job = &job;
        find_delay(&own, "straggler", true, is_mended);
    }
    free(is_mended);
}

void find_slow_communication(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (job_is_judged(job) && job->meeting_name &&
        ratio(job->least_wait_ns, job->step_ns) >= SLOW_COMMUNICATION)
        inquiry_find(inquiry, (struct finding){.weighing = AS_PROBLEM, .saving_ns = job->least_wait_ns},
                     (struct grounds){.ns = ratio(job->transfer_ns, job->step_ns) >= SLOW_COMMUNICATION
                                                ? job->transfer_ns
                                                : 0});
}

void find_least_waiting_rank(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (job->balance != TOO_FEW_STEPS) return;
    const struct peer *lead = peer_at(job, job->lead), *usual = peer_at(job, job->usual);
    const struct grounds grounds = {.ns = mean_of(lead->total.waited_ns, (int64_t)lead->rank->steps.count),
                                    .usual_ns =
                                        mean_of(usual->total.waited_ns, (int64_t)usual->rank->steps.count),
                                    .indices = {job->lead}};
    inquiry_find(inquiry,
                 (struct finding){.weighing = AS_PROBLEM,
                                  .saving_ns = grounds.usual_ns - grounds.ns,
                                  .has_rank = true,
                                  .rank = lead->number},
                 grounds);
}

void find_stopped_rank(const struct inquiry *inquiry) {
    size_t usual_steps = 0;
    const struct peer *peer = job_find_stopped(inquiry->job, &usual_steps);
    if (peer)
        inquiry_find(
            inquiry, (struct finding){.weighing = AS_PROBLEM, .has_rank = true, .rank = peer->number},
            (struct grounds){.count = usual_steps, .indices = {(size_t)(peer - inquiry->job->peers.items)}});
}

void find_balanced_ranks(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    double waited_ns = 0;
    size_t count = 0;
    if (job->balance != BALANCED || job_find_stopped(job, &(size_t){0})) return;
    for (size_t step = 0; step < job->step_count; step++) waited_ns += (double)job->lost_ns[step];
    for (size_t i = 0; i < job->peers.count; i++) count += !peer_at(job, i)->is_apart;

    inquiry_find(inquiry, (struct finding){0},
                 (struct grounds){.ns = llround(waited_ns / (double)job->step_count), .count = count})
        ->precedence = STANDS_AS_STARTUP;
}
