#include "core/diagnose/compare/judgement.h"

#include "core/base/sort.h"
#include <math.h>
#include <string.h>

/* Fewer steps do not show how much steps vary. */
enum { FEWEST_STEPS = 3 };
/* Runs may differ in length. One with less than this share of the baseline's steps and time was cut short. */
static const double SHORTEST_RUN = 0.5;
/* A recording can end this many steps later or sooner by chance. */
enum { STEPS_OF_SLACK = 2 };

struct judging {
    const struct job *jobs[SIDES];
    const struct criteria *criteria;
    struct judgement judgement;
    double most_steps, most_time; /* of any rank, as a share of the same rank's in the baseline */
};

struct criteria criteria_of(const struct query *query, double threshold_percent) {
    return (struct criteria){.statistic = query->statistic,
                             .threshold_percent = threshold_percent,
                             .of_whole_run = (query->phase == PHASE_DEFAULT || query->phase == PHASE_ALL) &&
                                             query_limit(query, 1).kind == LIMIT_NONE};
}

static bool has_one_each(const struct judging *judging) {
    return judging->jobs[0]->peers.count == 1 && judging->jobs[1]->peers.count == 1;
}

/* `peer` is one of this side's, but for a rank that is missing there. */
static void doubt(struct judging *judging, enum doubt_kind kind, size_t side, const struct peer *peer,
                  int64_t first, int64_t second) {
    struct doubt *gravest = &judging->judgement.doubt;
    if (gravest->kind != DOUBT_NONE && gravest->kind <= kind) return;
    const bool is_counted = judging->jobs[kind == DOUBT_RANK_MISSING ? 0 : side]->evidence == RANK_ORDER;
    *gravest = (struct doubt){kind,
                              side,
                              has_one_each(judging) ? NO_ID : peer->number,
                              is_counted ? peer->rank->pid : NO_ID,
                              {first, second}};
}

/* Peers are sorted by number. NULL if none has it. */
static const struct peer *find_number(const struct job *job, uint32_t number) {
    size_t at = 0;
    SEARCH_FIRST(at, job->peers.count, job->peers.items[at].number >= number);
    return at < job->peers.count && job->peers.items[at].number == number ? &job->peers.items[at] : NULL;
}

/* A rank that the baseline lacks is set against one that it has. */
static const struct peer *baseline_of(const struct judging *judging, const struct peer *peer) {
    const struct peer *same = find_number(judging->jobs[0], peer->number);
    return same ? same : &judging->jobs[0]->peers.items[judging->jobs[0]->lead];
}

static void check_ranks(struct judging *judging, size_t side) {
    const struct job *job = judging->jobs[side];
    for (const struct peer *peer = job->peers.items; peer < ARRAY_END(job->peers); peer++) {
        /* What the profiler loses of every run hides no change. */
        const unsigned flaws = peer->flaws & (side ? ~baseline_of(judging, peer)->flaws : 0U);
        for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
            if ((flaw <= FLAW_LEFT_OPEN ? peer->flaws : flaws) >> flaw & 1)
                doubt(judging, DOUBT_FLAWED, side, peer, flaw, 0);
        if (peer > job->peers.items && peer->number == peer[-1].number)
            doubt(judging, DOUBT_RANK_DOUBLED, side, peer, 0, 0);
        if (peer->is_apart) doubt(judging, DOUBT_RANK_APART, side, peer, 0, 0);
        if (!side && !has_one_each(judging) && !find_number(judging->jobs[1], peer->number))
            doubt(judging, DOUBT_RANK_MISSING, 1, peer, (int64_t)job->peers.count,
                  (int64_t)judging->jobs[1]->peers.count);
    }
}

static int64_t steps_of(const struct rank *rank) {
    return (int64_t)(rank->loop.stats.runtime + rank->loop.stats.loading);
}

static int64_t loop_ns_of(const struct rank *rank) {
    const struct step total = rank_total(rank);
    return rank->has_steps ? total.length_ns + total.queued_ns + pace_warm_up_ns(rank)
                           : rank->loop.stats.lengths.total_ns;
}

/* A run of a set length has fewer steps when it is slower, so both its steps and its time must fall short. */
static void check_length(struct judging *judging, const struct peer *before, const struct peer *after) {
    const int64_t steps[SIDES] = {steps_of(before->rank), steps_of(after->rank)};
    const double time = ratio(loop_ns_of(after->rank), loop_ns_of(before->rank));
    if ((ratio(steps[1], steps[0]) < SHORTEST_RUN && time < SHORTEST_RUN) ||
        (ratio(steps[1] + STEPS_OF_SLACK, steps[0]) < SHORTEST_RANK * judging->most_steps &&
         time < SHORTEST_RANK * judging->most_time))
        doubt(judging, DOUBT_CUT_SHORT, 1, after, steps[0], steps[1]);
    if (after->rank->loop.stats.runtime < FEWEST_STEPS || before->rank->loop.stats.runtime < FEWEST_STEPS) {
        const size_t side = after->rank->loop.stats.runtime < FEWEST_STEPS;
        doubt(judging, DOUBT_FEW_STEPS, side, side ? after : before,
              (int64_t)before->rank->loop.stats.runtime, (int64_t)after->rank->loop.stats.runtime);
    }
}

/* No step measures what follows the loop, such as an evaluation, or a step that hangs and never ends. */
static void check_work_after(struct judging *judging, const struct peer *before, const struct peer *after) {
    const bool has_loop = pace_is_known(after->rank);
    const int64_t rest_ns[SIDES] = {before->rank->after_loop_ns, after->rank->after_loop_ns};
    const double whole_ns = (double)((has_loop ? loop_ns_of(before->rank) : before->work_ns) + rest_ns[0]);
    if ((double)(rest_ns[1] - rest_ns[0]) >
        MAX(judging->criteria->threshold_percent / 100 * whole_ns,
            STEPS_OF_SLACK * (double)before->rank->loop.stats.lengths.mean_ns))
        doubt(judging, DOUBT_WORK_AFTER_GREW, 1, after, rest_ns[0], rest_ns[1]);
    if (has_loop && rest_ns[1] > loop_ns_of(after->rank))
        doubt(judging, DOUBT_LOOP_ENDS_EARLY, 1, after, loop_ns_of(after->rank), rest_ns[1]);
}

/* A sampled loop is named for the innermost function that fills it, which a fix may change. Its number of
 * steps stays, but for the few that the samples miss. */
bool loops_are_one(struct named_loop before, struct named_loop after) {
    enum { MISSED_ONE_IN = 10 };
    const size_t most = MAX(before.steps, after.steps);
    return after.source == MARKER_OPTION || !strcmp(before.marker, after.marker) ||
           (before.source == MARKER_SAMPLES && after.source == MARKER_SAMPLES &&
            (most - MIN(before.steps, after.steps)) * MISSED_ONE_IN <= most);
}

static struct pace_change compare_peers(struct judging *judging, const struct peer *before,
                                        const struct peer *after) {
    const struct loop_facts *a = &before->rank->loop, *b = &after->rank->loop;
    if (pace_is_known(before->rank) != pace_is_known(after->rank) || !a->marker != !b->marker ||
        (a->marker &&
         !loops_are_one((struct named_loop){a->marker, a->source, a->stats.runtime + a->stats.loading},
                        (struct named_loop){b->marker, b->source, b->stats.runtime + b->stats.loading}))) {
        doubt(judging, DOUBT_OTHER_LOOP, 1, after, 0, 0);
        return (struct pace_change){.verdict = VERDICT_NOT_COMPARABLE};
    }
    if (judging->criteria->of_whole_run) check_work_after(judging, before, after);
    if (pace_is_known(after->rank)) check_length(judging, before, after);
    struct pace_change change =
        pace_is_known(after->rank)
            ? pace_compare(before->rank, after->rank, judging->criteria)
            : pace_compare_work((struct working_time){before->work_ns, before->around_ns},
                                (struct working_time){after->work_ns, after->around_ns}, judging->criteria);
    pace_look_under_cap(&change, (const int64_t[]){before->capped_ns, after->capped_ns}, judging->criteria);

    if (change.is_unclear)
        doubt(judging, DOUBT_NOISE, 1, after, llround(1000 * fmin(change.change_percent, INT32_MAX)),
              llround(1000 * fmin(change.error_percent, INT32_MAX)));
    return change;
}

/* Of equal verdicts the lead rank's stands, unless another rank was slower by more than the threshold again.
 */
static bool is_worse(const struct pace_change *change, const struct pace_change *than,
                     double threshold_percent) {
    static const int badness[] = {
        [VERDICT_FASTER] = 0, [VERDICT_SAME] = 0, [VERDICT_NOT_COMPARABLE] = 1, [VERDICT_SLOWER] = 2};
    return change->verdict == VERDICT_SLOWER && than->verdict == VERDICT_SLOWER
               ? change->change_percent > than->change_percent + threshold_percent
               : badness[change->verdict] > badness[than->verdict];
}

struct judgement judgement_make(const struct job *before, const struct job *after,
                                const struct criteria *criteria) {
    struct judging judging = {.jobs = {before, after}, .criteria = criteria};
    struct judgement *judgement = &judging.judgement;
    check_ranks(&judging, 1);
    check_ranks(&judging, 0);
    for (const struct peer *peer = after->peers.items; peer < ARRAY_END(after->peers); peer++) {
        const struct rank *baseline = baseline_of(&judging, peer)->rank;
        judging.most_steps = fmax(judging.most_steps, ratio(steps_of(peer->rank), steps_of(baseline)));
        judging.most_time = fmax(judging.most_time, ratio(loop_ns_of(peer->rank), loop_ns_of(baseline)));
    }
    for (size_t turn = 0; turn < after->peers.count; turn++) {
        const struct peer *peer = &after->peers.items[(after->lead + turn) % after->peers.count],
                          *baseline = baseline_of(&judging, peer);
        const struct pace_change change = compare_peers(&judging, baseline, peer);
        if (turn && !is_worse(&change, &judgement->change, criteria->threshold_percent)) continue;
        judgement->change = change;
        judgement->peers[0] = (size_t)(baseline - before->peers.items);
        judgement->peers[1] = (size_t)(peer - after->peers.items);
    }
    return *judgement;
}

struct doubt doubt_of_flaws(unsigned flaws) {
    for (enum flaw flaw = 0; flaw < FLAW_LOST_KERNELS; flaw++)
        if (flaws >> flaw & 1) return (struct doubt){DOUBT_FLAWED, 1, NO_ID, NO_ID, {flaw}};
    return (struct doubt){0};
}

struct doubt doubt_of_job(const struct job *job) {
    struct judging judging = {.jobs = {job, job}};
    size_t usual_steps = 0;
    const struct peer *stopped = job_find_stopped(job, &usual_steps);
    check_ranks(&judging, 1);
    if (stopped) doubt(&judging, DOUBT_CUT_SHORT, 1, stopped, (int64_t)usual_steps, steps_of(stopped->rank));
    for (uint32_t number = 0;
         job->peers.count > 1 && number < job_size(job) && judging.judgement.doubt.kind == DOUBT_NONE;
         number++)
        if (!find_number(job, number))
            judging.judgement.doubt = (struct doubt){
                DOUBT_RANK_MISSING, 1, number, NO_ID, {job_size(job), (int64_t)job->peers.count}};
    return judging.judgement.doubt;
}
