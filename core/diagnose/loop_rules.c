/* Notices about the loop that was found, or was not. */
#include "core/analysis/zones/zone_ranges.h"
#include "core/diagnose/rules.h"

static bool has_known(const struct pool *names, const struct known_name *list) {
    for (uint32_t id = 0; id < pool_count(names); id++)
        if (known_name_find(list, pool_text(names, id))) return true;
    return false;
}

/* A fork that only starts another program is no worker, so a call counts only if the loop then waits for
 * something. */
void notice_silent_workers(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const struct trace *trace = run->trace;
    if (trace->processes.count != 1 || !trace_can_record(trace, "--trace-fork-before-exec")) return;
    if (!has_known(&trace->zones, FORK_SIGNS) &&
        !(has_known(&trace->symbols, FORK_SIGNS) && run_frames(run)->count))
        return;
    inquiry_notice(inquiry,
                   memory_string("The program forked workers that recorded nothing, so what they do is "
                                 "unknown. Record with --trace-fork-before-exec=true to see them."),
                   NULL);
}
