#include "core/diagnose/ranking.h"

#include <math.h>

#include "core/base/shares.h"
#include "core/diagnose/grounds.h"
#include "core/graph/path.h"

/* The GPU's verdict is priced before another finding about the same time, unless that gains this many times
 * as much. */
static const double VERDICT_LEAD = 1.1;

int64_t ranking_basis_ns(const struct run *run) {
    const struct path *path = run_path(run);
    return path->whole_ns - path->one_time_ns;
}

/* The finding of this turn that gains most, or NULL. Sets `*after_ns` to the time with its change. */
static struct finding *best_of_turn(struct replay *replay, struct findings *findings, enum pricing_turn turn,
                                    int64_t now_ns, int64_t *after_ns) {
    struct finding *best = NULL;
    double most_ns = 0;
    for (struct finding *finding = findings->items; finding < ARRAY_END(*findings); finding++) {
        if (finding->pricing.turn != turn) continue;
        const int64_t tried_ns = replay_try(replay, &finding->change);
        const double gain_ns = (double)(now_ns - tried_ns) * (finding->bound ? VERDICT_LEAD : 1);
        if (best && gain_ns <= most_ns) continue;
        best = finding;
        most_ns = gain_ns;
        *after_ns = tried_ns;
    }
    return best;
}

static void set_saving(struct finding *finding, int64_t gain_ns) {
    const struct pricing pricing = finding->pricing;
    finding->saving_ns = pricing.size_ns
                             ? llround(MIN(ratio(gain_ns, pricing.size_ns), 1) * (double)pricing.cost_ns)
                             : gain_ns;
    finding->pricing.turn = NOT_PRICED;
    /* What gains far less than it costs is off the critical path, or is a part of another finding. */
    if ((double)finding->saving_ns < TELLING_SHARE * (double)pricing.cost_ns) finding->weighing = AS_ASIDE;
}

void ranking_price(const struct run *run, struct findings *findings) {
    struct replay replay = replay_make(run_graph(run));
    int64_t now_ns = run_graph(run)->whole_ns, after_ns = 0;
    for (enum pricing_turn turn = PRICED_FIRST; turn <= PRICED_LAST; turn++) {
        for (struct finding *best; (best = best_of_turn(&replay, findings, turn, now_ns, &after_ns));) {
            set_saving(best, MAX(now_ns - after_ns, 0));
            replay_apply(&replay, &best->change, 0);
            now_ns = MIN(now_ns, after_ns);
        }
    }
    replay_free(&replay);
    size_t kept = 0;
    for (struct finding *finding = findings->items; finding < ARRAY_END(*findings); finding++) {
        const bool gains = ratio(finding->saving_ns, ranking_basis_ns(run)) >= TOLD_SHARE;
        if (finding->pricing.needs_saving && !gains)
            finding_free(finding);
        else
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

/* Other programs' load is no fault of this one, and hides what bounds it only if it is heavy. */
static double leading_share(const struct finding *finding) {
    const struct cause *cause = finding->grounds ? finding->grounds->cause : NULL;
    return cause && cause->place.state == STATE_PREEMPTED && cause->place.is_anywhere && !cause->crowd
               ? TELLING_SHARE
               : LEADING_SHARE;
}

void ranking_weigh(struct finding *finding, int64_t basis_ns) {
    const double share = ratio(finding->saving_ns, basis_ns);
    const bool is_problem = finding->weighing == AS_PROBLEM || finding->weighing == AS_RECURRING ||
                            (finding->weighing == IF_COSTLY && share >= PROBLEM_SHARE);
    finding->severity = is_problem ? SEVERITY_PROBLEM : SEVERITY_NOTE;
    if (!is_problem && tone_alarms(finding->tone)) finding->tone = TONE_PLAIN;
    /* Until the ranks are level, mending anything else on one of them gains nothing. */
    if (is_problem && finding->about != ABOUT_PROGRAM)
        finding->precedence = STANDS_FIRST;
    else if (is_problem && (share >= leading_share(finding) || finding->weighing == AS_RECURRING))
        finding->precedence = MIN(finding->precedence, STANDS_LEADING);
    else if (finding->weighing == AS_ASIDE)
        finding->precedence = STANDS_ASIDE;
    else if (is_problem)
        finding->precedence = MIN(finding->precedence, STANDS_AS_PROBLEM);
}

static uint64_t by_precedence(const void *item) {
    const struct finding *finding = item;
    const bool by_saving = finding->severity == SEVERITY_PROBLEM && finding->precedence != STANDS_AS_BOUND;
    return (uint64_t)finding->precedence << 60 |
           (uint64_t)(LIMIT_TIME_NS - (by_saving ? CLAMP(finding->saving_ns, 0, LIMIT_TIME_NS) : 0));
}

void findings_sort(struct findings *findings) {
    bool has_bound = false, has_problem = false;
    for (struct finding *finding = findings->items; finding < ARRAY_END(*findings); finding++) {
        has_problem |= finding->severity == SEVERITY_PROBLEM;
        has_bound |= finding->precedence <= STANDS_LEADING;
    }
    for (struct finding *finding = findings->items; finding < ARRAY_END(*findings); finding++) {
        if (finding->precedence != STANDS_AS_BOUND) continue;
        if (has_bound)
            finding->precedence = finding->severity == SEVERITY_PROBLEM ? STANDS_AS_PROBLEM : STANDS_AS_NOTE;
        has_bound = true;
    }
    ARRAY_SORT(*findings, item, by_precedence(item));
    /* A calm line is no good news beside a problem. */
    for (size_t i = 0; i < findings->count && has_problem; i++)
        if (findings->items[i].tone == TONE_GOOD) findings->items[i].tone = TONE_PLAIN;
}
