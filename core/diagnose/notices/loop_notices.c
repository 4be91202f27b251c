/* Notices about the loop that was found, or was not. */
#include "core/analysis/zones/zone_ranges.h"
#include "core/diagnose/rules.h"

/* A fork that only starts another program is no worker, so a call counts only if the loop then waits for
 * something. */
void notice_silent_workers(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct trace *trace = run->trace;
    if (trace->processes.count != 1 || !trace_can_record(trace, RECORD_FORKS)) return;
    if (!known_name_in(FORK_SIGNS, &trace->zones) &&
        !(known_name_in(FORK_SIGNS, &trace->symbols) && run_frames(run)->count))
        return;
    inquiry_notice(inquiry, "The program forked workers that recorded nothing, so what they do is "
                            "unknown. Record with " NSYS_FORKS " to see them.");
}
