/* The collectives that all ranks share, and from them the common clock and the common steps. */
#include <string.h>

#include "core/analysis/ranks/alignment.h"
#include "core/analysis/ranks/job.h"
#include "core/base/shares.h"

/* Three in ten collectives of unrelated ranks end together by chance. So of a few collectives, REGULAR_SHARE
 * must match. Of many, this share will do, as the rest may be those of smaller groups. */
static const double MATCHED_OF_MANY = 0.4;
enum { MANY_MATCHED = 12 };
/* Up to one rank in so many that matches no other is set apart. More mean that nothing matches. */
enum { APART_ONE_IN = 3 };

struct gathering {
    struct job *job;
    struct yardstick yardstick;
    struct alignment *alignments; /* by peer */
};

static bool is_enough(size_t matched, size_t tried) {
    return matched &&
           (double)matched >= (matched >= MANY_MATCHED ? MATCHED_OF_MANY : REGULAR_SHARE) * (double)tried;
}

/* Its times less the reference's, by the clocks. Where one is not recorded, the captures begin together. */
static int64_t clock_ahead_ns(const struct job *job, const struct peer *peer) {
    const int64_t reference_ns = job->peers.items[job->reference].started_ns;
    return peer->started_ns && reference_ns
               ? CLAMP(reference_ns - peer->started_ns, -LIMIT_TIME_NS, LIMIT_TIME_NS)
               : 0;
}

static void align(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct gathering *gathering = context;
    const struct peer *peer = &gathering->job->peers.items[index];
    gathering->alignments[index] =
        alignment_find(&gathering->yardstick, peer->rank, clock_ahead_ns(gathering->job, peer));
}

/* Another run of a steady program has nearly the same times between its collectives. So a rank that the
 * clocks put at another time altogether must fit closely. */
static bool fits(const struct gathering *gathering, size_t index) {
    static const double CLOSE_MISFIT = 0.1;
    const struct alignment *alignment = &gathering->alignments[index];
    const struct peer *peer = &gathering->job->peers.items[index];
    const bool is_far =
        peer->started_ns && llabs(alignment->ahead_ns - clock_ahead_ns(gathering->job, peer)) >
                                MAX(peer->total.length_ns, NS_PER_S);
    return is_enough(alignment->matched, alignment->tried) && (!is_far || alignment->misfit <= CLOSE_MISFIT);
}

static void gathering_free(struct gathering *gathering) {
    for (size_t i = 0; gathering->alignments && i < gathering->job->peers.count; i++)
        free(gathering->alignments[i].places);
    free(gathering->alignments);
    yardstick_free(&gathering->yardstick);
}

/* Matches all with one of them. False, with none set apart, if too many do not fit it. */
static bool gather(struct gathering *gathering, size_t reference, struct task *task) {
    struct job *job = gathering->job;
    const size_t count = job->peers.count;
    gathering_free(gathering);
    job->reference = reference;
    gathering->yardstick = yardstick_make(job->peers.items[reference].rank);
    gathering->alignments = memory_zeroed(count, sizeof *gathering->alignments);
    task_run(task, count, align, gathering);
    size_t apart = 0;
    for (size_t i = 0; i < count; i++) apart += !fits(gathering, i);
    if (apart * APART_ONE_IN > count || task->cancelled) return false;
    for (size_t i = 0; i < count; i++) job->peers.items[i].is_apart = !fits(gathering, i);
    return true;
}

static struct meetings list_meetings(const struct gathering *gathering) {
    struct job *job = gathering->job;
    const size_t peers = job->peers.count;
    const size_t count = gathering->yardstick.rank->collectives.count;
    struct meetings meetings = {.places = memory_alloc(count * peers, sizeof(uint32_t))};
    for (size_t at = 0; at < count; at++) {
        bool is_shared = true;
        for (size_t i = 0; is_shared && i < peers; i++) {
            meetings.places[meetings.count * peers + i] = gathering->alignments[i].places[at];
            is_shared = gathering->alignments[i].places[at] != NO_ID || job->peers.items[i].is_apart;
        }
        meetings.count += is_shared;
    }
    return meetings;
}

static bool share_a_clock(const struct peer *a, const struct peer *b) {
    return a->source == b->source || (a->host && b->host && !strcmp(a->host, b->host));
}

/* The ranks of a host share its skew, unless one is off by far more than collectives are: containers on
 * different machines can have one name. */
static void correct_clocks(const struct gathering *gathering) {
    const struct job *job = gathering->job;
    const size_t count = job->peers.count;
    struct peer *peers = job->peers.items;
    int64_t *skews_ns = memory_alloc(count, sizeof *skews_ns), slack_ns = 0;
    bool *is_done = memory_zeroed(count, sizeof *is_done);
    for (size_t i = 0; i < gathering->yardstick.rank->collectives.count; i++)
        slack_ns = MAX(slack_ns, gathering->yardstick.slack_ns[i]);
    for (size_t i = 0; i < count; i++)
        peers[i].skew_ns =
            peers[i].is_apart ? 0 : gathering->alignments[i].ahead_ns - clock_ahead_ns(job, &peers[i]);
    for (size_t turn = 0; turn < count; turn++) {
        const size_t first = (job->reference + turn) % count;
        size_t mates = 0;
        for (size_t i = 0; !is_done[first] && i < count; i++)
            if (!is_done[i] && !peers[i].is_apart && share_a_clock(&peers[first], &peers[i]))
                skews_ns[mates++] = peers[i].skew_ns;
        const int64_t host_ns = mates && turn ? select_median(skews_ns, mates) : 0;
        for (size_t i = 0; mates && i < count; i++) {
            if (is_done[i] || !share_a_clock(&peers[first], &peers[i])) continue;
            is_done[i] = true;
            if (peers[i].source == peers[first].source || llabs(peers[i].skew_ns - host_ns) <= slack_ns)
                peers[i].skew_ns = host_ns;
        }
    }
    free(skews_ns);
    free(is_done);
}

static void set_offsets(struct job *job) {
    int64_t least_ns = INT64_MAX;
    for (struct peer *peer = job->peers.items; peer < ARRAY_END(job->peers); peer++) {
        peer->offset_ns = -clock_ahead_ns(job, peer) - peer->skew_ns;
        least_ns = MIN(least_ns, peer->offset_ns);
    }
    for (size_t i = 0; i < job->peers.count; i++) job->peers.items[i].offset_ns -= least_ns;
}

/* By the steps in which its meetings were called; without any, by the steps' numbers. */
static int64_t step_shift_of(const struct job *job, const struct meetings *meetings, size_t index) {
    const struct rank *own = job->peers.items[index].rank, *reference = job->peers.items[job->reference].rank;
    ARRAY(int64_t) shifts = {0};
    for (size_t at = 0; !job->peers.items[index].is_apart && at < meetings->count; at++) {
        const uint32_t *places = meetings->places + at * job->peers.count;
        const uint32_t step = own->collectives.items[places[index]].step,
                       reference_step = reference->collectives.items[places[job->reference]].step;
        if (step != NO_ID && reference_step != NO_ID) ARRAY_PUSH(shifts, (int64_t)step - reference_step);
    }
    const int64_t shift = shifts.count ? select_median(shifts.items, shifts.count)
                                       : (int64_t)reference->first_frame - (int64_t)own->first_frame;
    free(shifts.items);
    return shift;
}

static void share_steps(struct job *job, const struct meetings *meetings) {
    const struct rank *reference = job->peers.items[job->reference].rank;
    int64_t from = 0, to = (int64_t)reference->steps.count, total_ns = 0;
    for (size_t i = 0; i < job->peers.count; i++) {
        struct peer *peer = &job->peers.items[i];
        peer->step_shift = step_shift_of(job, meetings, i);
        if (peer->is_apart) continue;
        from = MAX(from, -peer->step_shift);
        to = MIN(to, (int64_t)peer->rank->steps.count - peer->step_shift);
    }
    job->first_step = (size_t)from;
    job->step_count = (size_t)MAX(to - from, 0);
    for (int64_t i = from; i < to; i++) total_ns += reference->steps.items[i].length_ns;
    job->step_ns = job->step_count ? total_ns / (int64_t)job->step_count : 0;
}

/* The first peer from this one on that has the middle count of collectives. */
static size_t choose_reference(const struct job *job, size_t from) {
    const size_t count = job->peers.count;
    int64_t *counts = memory_alloc(count, sizeof *counts);
    for (size_t i = 0; i < count; i++) counts[i] = (int64_t)job->peers.items[i].rank->collectives.count;
    const size_t middle = (size_t)select_median(counts, count);
    free(counts);
    for (size_t i = 0; i < count; i++)
        if (job->peers.items[(from + i) % count].rank->collectives.count == middle) return (from + i) % count;
    return 0;
}

/* Messages between pairs of ranks match nothing, but a step's waiting can be compared if all have the same
 * steps. */
static bool have_same_steps(const struct job *job) {
    const struct rank *reference = job->peers.items[job->reference].rank;
    for (size_t i = 0; i < job->peers.count; i++) {
        const struct rank *rank = job->peers.items[i].rank;
        if (!rank->has_steps || rank->loop.stats.end != reference->loop.stats.end ||
            !rank_total(rank).waited_ns)
            return false;
    }
    return true;
}

static enum matching matching_of(const struct job *job, const struct meetings *meetings) {
    const struct rank *reference = job->peers.items[job->reference].rank;
    size_t in_steps = 0;
    for (size_t i = 0; i < reference->collectives.count; i++)
        in_steps += reference->collectives.items[i].step != NO_ID;
    const bool are_rare = 2 * in_steps < reference->steps.count || !in_steps;
    /* Among many ranks, some one is often a moment late to leave, so that few meetings are shared by all. */
    if (meetings->count)
        return (are_rare || 2 * meetings->count < job->step_count) && job_has_steps(job) ? MATCHED_BY_STEP
                                                                                         : MATCHED;
    if (are_rare && have_same_steps(job)) return MATCHED_BY_STEP;
    return rank_total(reference).waited_ns ? UNMATCHED : NOTHING_TO_MATCH;
}

struct meetings job_meet(struct job *job, struct task *task) {
    struct gathering gathering = {.job = job};
    struct meetings meetings = {0};
    const size_t first = choose_reference(job, 0), second = choose_reference(job, first + 1);
    /* The first may itself be from another job. */
    if (gather(&gathering, first, task) || (job->peers.count > 2 && gather(&gathering, second, task)))
        meetings = list_meetings(&gathering);
    job->collective_count = gathering.yardstick.rank->collectives.count;
    if (meetings.count) correct_clocks(&gathering);
    for (size_t i = 0; !meetings.count && i < job->peers.count; i++) job->peers.items[i].is_apart = false;
    gathering_free(&gathering);
    set_offsets(job);
    share_steps(job, &meetings);
    job->meeting_count = meetings.count;
    job->matching = matching_of(job, &meetings);
    return meetings;
}
