/* Notices that come from the table of names: what Kit's profiler cost or left out, and what a program
 * printed. */
#include <string.h>

#include "core/analysis/output.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/rules.h"
#include "core/knowledge/team.h"

/* Each traced call costs microseconds, so this rate shows; a few calls cost nothing, however dense. */
enum { COSTLY_CALLS_PER_S = 20000, FEWEST_COSTLY_CALLS = 2000 };

static struct stats sum_of_role(const struct run *run, enum name_role role) {
    struct stats sum = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (!run_zones(run)[zone].count || !known_name_find(role, run_zone_name(run, zone))) continue;
        sum.count += run_zones(run)[zone].count;
        sum.total_ns += run_zones(run)[zone].total_ns;
    }
    return sum;
}

void notice_profiler_cost(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    if (!trace_has(run->trace, HAS_EVENTS)) return;
    const int64_t own_ns = sum_of_role(run, PROFILER_ZONES).total_ns,
                  calls = sum_of_role(run, TRACED_CALLS).count;
    const double per_second = ratio(calls, run_scope_ns(run)) * (double)NS_PER_S;

    if (calls >= FEWEST_COSTLY_CALLS && per_second > COSTLY_CALLS_PER_S)
        inquiry_notice(inquiry,
                       "Kit's profiler made a zone of every Python call, %s a second, and that "
                       "slows the app. Do not quote this run's rate.",
                       units_count((uint64_t)per_second).text)
            ->advice = "Record without CARB_PROFILING_PYTHON=1.";
    else if (ratio(own_ns, run_scope_ns(run)) >= PROBLEM_SHARE)
        inquiry_notice(inquiry,
                       "The profiler's own work takes %s, %s of the time. Do not quote this run's rate.",
                       units_time(own_ns).text, units_share(MIN(ratio(own_ns, run_scope_ns(run)), 1.0)).text)
            ->advice = "Record less, as with --/app/profilerMask=1.";
}

void notice_masked_zones(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (uint32_t zone = 0; trace_has(run->trace, HAS_EVENTS) && zone < run_zone_count(run); zone++) {
        const struct stats *stats = &run_zones(run)[zone];
        if (stats->self_ns < stats->total_ns || ratio(stats->total_ns, run_scope_ns(run)) < LEADING_SHARE ||
            !known_name_among(MASKED_ZONES, run_zone_name(run, zone), &run->trace->zones))
            continue;
        inquiry_notice(inquiry,
                       "%s has no zones inside it, so the capture cannot tell "
                       "where its time goes. The profiler's mask hides them.",
                       short_name(run_zone_name(run, zone)).text)
            ->link = (struct link){.kind = LINK_ZONE, .id = zone};
        return;
    }
}

/* Reading the output takes time, and the built-in signs are all Kit's. */
static bool may_have_signs(const struct trace *trace) {
    const struct team *team = team_installed();
    for (size_t i = 0; i < team->names.count; i++)
        if (team->names.items[i].role == OUTPUT_SIGNS) return true;
    return trace_is_kit(trace);
}

static void report_signs(const struct inquiry *inquiry, const char *text, struct pool *told) {
    struct buffer line = {0};
    for (size_t length = 0; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        buffer_clear(&line);
        buffer_add_bytes(&line, text, length);
        const struct known_name *sign = known_name_find(OUTPUT_SIGNS, buffer_text(&line));
        const uint32_t fresh = pool_count(told);
        if (!sign || pool_add_text(told, sign->meaning) != fresh) continue;
        struct finding *notice =
            inquiry_notice(inquiry, "The program's output shows that %s.", sign->meaning);
        notice->text = statement_of(notice->text);
    }
    free(line.text);
}

void notice_known_output(const struct inquiry *inquiry) {
    if (!may_have_signs(inquiry->run->trace)) return;
    const struct output *output = run_output(inquiry->run);
    struct pool told = {0};
    for (size_t i = 0; i < output->count; i++)
        if (output->streams[i].text) report_signs(inquiry, output->streams[i].text, &told);
    pool_free(&told);
}
