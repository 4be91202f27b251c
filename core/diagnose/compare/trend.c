#include "core/diagnose/compare/trend.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"

/* A baseline is the median of up to this many runs in a row that count. */
enum { BASELINE_RUNS = 20 };
/* The median of fewer runs, or of fewer changes between runs, could be luck. */
enum { FEWEST_FOR_MEDIAN = 4 };
/* For normal noise, the standard error of a change is this many times the median change between neighbours.
 */
static const double ERRORS_A_CHANGE = 1.5;

struct judging {
    struct trend *trend;
    trend_comparer *compare;
    void *context;
    ARRAY(size_t) counted; /* the runs that may be a baseline */
    size_t best;           /* the quickest median of those so far; SIZE_MAX while there are too few */
};

static bool is_usual(const struct trend_point *point) {
    return point->verdict == VERDICT_SAME && point->level_ns > 0;
}

/* How much the machine varies from run to run, as a share of this run's baseline. Changes between neighbours
 * are blind to a slow creep. Those to and from this run, or one that moved, are no noise. */
static double noise_at(const struct trend *trend, size_t at) {
    const struct trend_point *points = trend->points.items;
    int64_t changes_ns[BASELINE_RUNS], most_ns = 0;
    size_t count = 0;
    for (size_t i = at > BASELINE_RUNS ? at - BASELINE_RUNS : 1;
         i < trend->points.count && (i < at || count < FEWEST_FOR_MEDIAN); i++) {
        if (i == at || i == at + 1 || !is_usual(&points[i]) || !is_usual(&points[i - 1])) continue;
        changes_ns[count] = llround(fabs(points[i].level_ns - points[i - 1].level_ns));
        most_ns = MAX(most_ns, changes_ns[count]);
        count++;
    }
    if (count < FEWEST_FOR_MEDIAN) return 0;
    return ERRORS_A_CHANGE * (double)select_rank(changes_ns, count, (count - 1) / 2, 0, most_ns) /
           MAX(points[points[at].baseline].level_ns, 1);
}

/* The quickest that the median has been, so that a slow creep cannot take the baseline along. */
static size_t choose_baseline(struct judging *judging) {
    const struct trend_point *points = judging->trend->points.items;
    struct keyed order[BASELINE_RUNS];
    const size_t count = MIN(judging->counted.count, (size_t)BASELINE_RUNS);
    for (size_t i = 0; i < count; i++) {
        const size_t run = judging->counted.items[judging->counted.count - count + i];
        order[i] = (struct keyed){(uint64_t)points[run].level_ns, run};
    }
    sort_keyed(order, count);
    const size_t median = order[(count - 1) / 2].value;
    if (count <= FEWEST_FOR_MEDIAN) return median;
    if (judging->best == SIZE_MAX || points[median].level_ns <= points[judging->best].level_ns)
        judging->best = median;
    return judging->best;
}

static void take_judgement(struct trend_point *point, const struct judgement *judgement) {
    point->doubt = judgement->doubt;
    point->verdict = doubt_is_grave(&judgement->doubt) ? VERDICT_NOT_COMPARABLE : judgement->change.verdict;
    point->has_change = point->verdict != VERDICT_NOT_COMPARABLE;
    point->change_percent = judgement->change.change_percent;
    memcpy(point->compared_ns, judgement->change.measured_ns, sizeof point->compared_ns);
}

/* `number` is that of the rank that was compared, or NO_ID where it need not be said. */
static void take_cause(struct trend_point *point, const struct comparison *comparison, uint32_t number) {
    const struct pace_change *change = &comparison->judgement.change;
    const char *cause = change->by == BY_MID_RUN_LOADING ? "it stops to load for longer in mid-run"
                        : change->by == BY_LONG_START    ? "it starts slowly for longer"
                                                         : comparison->cause_text;
    struct buffer text = {0};
    if (number != NO_ID) buffer_printf(&text, "on rank %u%s", number, cause ? ", " : "");
    if (cause) buffer_printf(&text, "%s%s", comparison->cause_is_minor ? "in small part, " : "", cause);
    point->cause = text.text;
    point->zone = memory_string_or_null(comparison->cause_zone ? comparison->cause_zone->name : NULL);
    point->kernel = memory_string_or_null(comparison->cause_kernel ? comparison->cause_kernel->name : NULL);
    point->function = memory_string_or_null(comparison->cause_function);
    point->caveat =
        memory_string_or_null(comparison->notices.count ? comparison->notices.items[0].text : NULL);
}

/* The captures themselves are opened for a cause, to find a loop that both have, and to tell whether runs
 * without steps did the same work. */
static void judge(const struct judging *judging, size_t at) {
    struct trend_point *point = &judging->trend->points.items[at];
    const struct job *before = &judging->trend->points.items[point->baseline].job;
    struct criteria criteria = judging->trend->criteria;
    criteria.noise = noise_at(judging->trend, at);
    struct judgement judgement = judgement_make(before, &point->job, &criteria);
    const bool seeks_loop = judgement.doubt.kind == DOUBT_OTHER_LOOP &&
                            ARRAY_LAST(point->job.peers).file == point->job.peers.items[0].file;
    take_judgement(point, &judgement);
    if (doubt_is_grave(&point->doubt) ? !seeks_loop : point->verdict == VERDICT_SAME && point->is_per_frame)
        return;
    struct error error = {0};
    const struct peer *peer = &point->job.peers.items[judgement.peers[1]];
    const struct comparison *comparison =
        judging->compare(judging->context, before->peers.items[judgement.peers[0]].file, peer->file, &error);
    if (!comparison || comparison->verdict == VERDICT_NOT_COMPARABLE) {
        point->verdict = VERDICT_NOT_COMPARABLE;
        point->has_change = false;
        point->refusal = comparison ? memory_string(comparison->sentence)
                                    : string_printf("%.*s.", (int)strcspn(error.text, "\n"), error.text);
        return;
    }
    if (seeks_loop) take_judgement(point, &comparison->judgement);
    if (!seeks_loop && !point->is_per_frame) {
        judgement.doubt = doubt_graver(judgement.doubt, comparison->judgement.doubt);
        take_judgement(point, &judgement);
    }

    if (point->verdict != VERDICT_SAME && point->verdict == comparison->verdict)
        take_cause(point, comparison, judgement.peers[1] == point->job.lead ? NO_ID : peer->number);
}

static void free_strings(const struct trend_point *point) {
    char *const strings[] = {point->refusal, point->cause,    point->zone,
                             point->kernel,  point->function, point->caveat};
    for (size_t at = 0; at < COUNT_OF(strings); at++) free(strings[at]);
}

/* The same run, yet to be judged against the one before it. */
static struct trend_point against_last(const struct trend_point *point, size_t at) {
    return (struct trend_point){point->member,   point->job,          point->measured_ns,
                                point->level_ns, point->is_per_frame, .baseline = at - 1};
}

static void judge_again(const struct judging *judging, size_t at) {
    struct trend_point *point = &judging->trend->points.items[at], first = *point;
    *point = against_last(&first, at);
    if (point->level_ns > point[-1].level_ns) judge(judging, at);
    if (point->verdict == VERDICT_SLOWER)
        first.again = memory_copy(point, 1, sizeof *point);
    else
        free_strings(point);
    *point = first;
}

static void start_anew(struct judging *judging, size_t run) {
    judging->counted.count = 0;
    judging->best = SIZE_MAX;
    ARRAY_PUSH(judging->counted, run);
}

/* The work itself may have changed for good, and the run before is then the first of its kind. But runs that
 * have lost the baseline's loop may as well have crashed before it. */
static void try_new_work(struct judging *judging, size_t at) {
    struct trend_point *point = &judging->trend->points.items[at];
    if (!point->refusal || !point[-1].refusal ||
        (judging->trend->points.items[point->baseline].is_per_frame && !point->is_per_frame))
        return;
    free(point->refusal);
    *point = against_last(point, at);
    judge(judging, at);
    if (point->verdict != VERDICT_NOT_COMPARABLE) start_anew(judging, at - 1);
}

/* A run that is or may be slower never becomes the measure of later ones. Two faster ones in a row do, and so
 * does the successor of a first run that is unfit to be one. */
static void count_run(struct judging *judging, size_t at) {
    const struct trend_point *point = &judging->trend->points.items[at];
    if (point->doubt.kind != DOUBT_NONE && !point->doubt.side && point->verdict != VERDICT_SLOWER) {
        start_anew(judging, at);
        return;
    }
    if (point->doubt.kind == DOUBT_WORK_AFTER_GREW) return;
    const bool stays_faster = point->verdict == VERDICT_FASTER && point[-1].verdict == VERDICT_FASTER;
    if (stays_faster) start_anew(judging, at - 1);
    if (stays_faster || (point->verdict == VERDICT_SAME &&
                         point->change_percent <= judging->trend->criteria.threshold_percent))
        ARRAY_PUSH(judging->counted, at);
}

static struct trend_point point_of(const struct reduced_run *member, const struct reduced_runs *fellows,
                                   const struct criteria *criteria) {
    struct trend_point point = {
        .member = member, .is_per_frame = pace_is_known(member->ranks.items), .baseline = SIZE_MAX};
    reduced_run_add_peers(member, 0, &point.job);
    for (size_t i = 0; i < fellows->count; i++)
        if (fellows->items[i].folder == member->folder)
            reduced_run_add_peers(&fellows->items[i], i + 1, &point.job);
    job_number(&point.job);
    for (size_t i = 0; i < point.job.peers.count; i++) {
        const struct peer *peer = &point.job.peers.items[i];
        const double measured_ns = pace_is_known(peer->rank)
                                       ? pace_compare(peer->rank, peer->rank, criteria).measured_ns[0]
                                       : (double)peer->work_ns;
        point.level_ns += measured_ns / (double)point.job.peers.count;
        if (peer->rank != member->ranks.items) continue;
        point.job.lead = i;
        point.measured_ns = measured_ns;
    }
    return point;
}

struct trend trend_make(const struct reduced_runs *members, const struct reduced_runs *fellows,
                        struct criteria criteria, trend_comparer *compare, void *context) {
    struct trend trend = {.criteria = criteria, .first_slower = SIZE_MAX};
    struct judging judging = {.trend = &trend, .compare = compare, .context = context};
    for (size_t i = 0; i < members->count; i++) {
        ARRAY_PUSH(trend.points, point_of(&members->items[i], fellows, &criteria));
        trend.most_ns = MAX(trend.most_ns, ARRAY_LAST(trend.points).measured_ns);
    }
    start_anew(&judging, 0);
    for (size_t i = 1; i < trend.points.count; i++) {
        struct trend_point *point = &trend.points.items[i];
        point->baseline = choose_baseline(&judging);
        judge(&judging, i);
        try_new_work(&judging, i);
        if (point->verdict == VERDICT_SLOWER && point[-1].verdict == VERDICT_SLOWER) judge_again(&judging, i);
        count_run(&judging, i);
        if (point->verdict == VERDICT_SLOWER) trend.first_slower = MIN(trend.first_slower, i);
    }
    free(judging.counted.items);
    return trend;
}

void trend_free(struct trend *trend) {
    for (size_t i = 0; i < trend->points.count; i++) {
        struct trend_point *point = &trend->points.items[i];
        free_strings(point);
        if (point->again) free_strings(point->again);
        free(point->again);
        job_free(&point->job);
    }
    ARRAY_FREE(trend->points);
}

const char *trend_name(const struct trend *trend, size_t point) {
    const char *file = trend->points.items[point].member->file, *name = text_base_name(file);
    const struct reduced_run *first = trend->points.items[0].member, *last = ARRAY_LAST(trend->points).member;
    const size_t length = (size_t)(text_base_name(first->file) - first->file);
    const bool needs_folder = (size_t)(text_base_name(last->file) - last->file) != length ||
                              strncmp(first->file, last->file, length) != 0;
    if (needs_folder && name > file)
        for (name--; name > file && name[-1] != '/';) name--;
    return name;
}
