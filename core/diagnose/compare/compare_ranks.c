/* In a job, the rank that is compared may only be waiting: the cause is then what was found on the job. */

#include <math.h>
#include <string.h>

#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/compare/compare.h"

static const struct findings *findings_on(const struct run *run, const struct findings *of_job) {
    static const struct findings none = {0};
    return of_job ? of_job : run_job(run)->peers.count ? run_findings(run) : &none;
}

void comparison_blame_ranks(struct comparison *comparison, const struct findings *const job_findings[SIDES]) {
    if ((comparison->verdict != VERDICT_SLOWER && comparison->verdict != VERDICT_FASTER) ||
        comparison->by_loading || comparison->other_pid != NO_ID)
        return;
    const size_t slower = comparison->verdict == VERDICT_SLOWER;
    const struct findings *found = findings_on(&comparison->runs[slower], job_findings[slower]),
                          *other = findings_on(&comparison->runs[!slower], job_findings[!slower]);
    const struct finding *best = NULL;
    double most_ns = CHIEF_SHARE * fabs(comparison_shared_change_ns(comparison));
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        double grown_ns = finding->clause ? (double)finding->saving_ns : 0;
        for (size_t j = 0; j < other->count; j++)
            if (!strcmp(other->items[j].code, finding->code)) grown_ns -= (double)other->items[j].saving_ns;
        if (grown_ns > most_ns) best = finding;
        most_ns = MAX(most_ns, grown_ns);
    }
    if (!best) return;

    comparison_set_cause(comparison, string_printf("%s%s", slower ? "" : "in the first job, ", best->clause),
                         best->zone ? comparison_find_zone(comparison, best->zone) : NULL);
    comparison->cause_function = best->function;
    comparison_write_sentence(comparison, NULL);
}
