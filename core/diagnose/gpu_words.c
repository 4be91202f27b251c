#include "core/diagnose/gpu_words.h"
#include "core/analysis/zones/zone_stats.h"

#include <math.h>
#include <stdio.h>

/* A zone that is open for more of the scope than the first, and has less than the second to itself, only
 * wraps others. */
static const double ALWAYS_OPEN_SHARE = 0.85, WRAPPER_SELF_SHARE = 0.5;
/* One part in so many of the idle time: for a zone to be named, and to be listed. */
enum { IDLE_ZONE_ONE_IN = 5, LISTED_ONE_IN = 50 };
enum { EVIDENCE_ROWS = 8 };
/* So many a frame is said to be one. */
static const double NEARLY_ONE = 0.9;

void statement_report(const struct inquiry *inquiry, struct statement *statement) {
    if (!statement->text.length) return;
    statement->finding.text = statement->text.text;
    if (statement->finding.link.kind == LINK_NONE) statement->finding.link.kind = LINK_GPU;
    inquiry_report(inquiry, statement->finding);
}

void statement_add_zone(struct statement *statement, uint32_t zone) {
    if (zone == NO_ID) return;
    statement->finding.zone = run_zone_name(statement->run, zone);
    buffer_printf(&statement->text, " in %s", short_name(statement->finding.zone).text);
}

void statement_add_line(struct statement *statement, const struct call_site *site) {
    const struct tallies lines = gpu_site_lines(statement->run, site);
    if (lines.count && 2 * lines.items[0].total_ns >= site->total_ns) {
        buffer_add(&statement->text, ", from ");
        statement->finding.function =
            gpu_add_line(&statement->text, statement->run->trace, lines.items[0].id);
    }
    free(lines.items);
}

struct figure time_a_frame(const struct run *run, int64_t total_ns) {
    return units_time(saving_of(run, total_ns));
}

struct figure count_a_frame(const struct run *run, int64_t count, const char *noun) {
    const double mean = ratio(count, (int64_t)MAX(run_frames_in_scope(run), 1));
    if (mean >= NEARLY_ONE) return units_counted((uint64_t)llround(mean), noun);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.2g %ss", mean, noun);
    return figure;
}

const char *a_frame(const struct run *run) {
    return run_frames_in_scope(run) ? in_words(run, " a frame") : "";
}

static const char *time_title(const struct run *run) {
    return run_frames_in_scope(run) ? in_words(run, "Per frame") : "Total";
}

struct link link_to_moment_of(const struct run *run, uint32_t call) {
    const struct cuda_call *made = &run->trace->gpu.calls.items[call];
    return (struct link){.kind = LINK_TIME, .id = made->track, .span = call_span(made)};
}

static void show_time(struct statement *statement, struct link link, const char *what, int64_t ns,
                      int64_t whole_ns) {
    if (ns > 0)
        evidence_add(&statement->finding.evidence, link, what, time_a_frame(statement->run, ns).text,
                     units_share(ratio(ns, whole_ns)).text);
}

void statement_show_breakdown(struct statement *statement) {
    const struct run *run = statement->run;
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    evidence_heading(&statement->finding.evidence, "The GPU's time", time_title(run), "Share");
    for (enum busy_part part = 0; part < BUSY_PART_COUNT; part++)
        show_time(statement, (struct link){.kind = LINK_GPU}, BUSY_LABELS[part],
                  lead_device(run)->budget_ns[part], run_gpu_scope_ns(run));
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        char *what = string_printf("idle: %s", IDLE_CAUSES[cause].label);
        show_time(statement,
                  (struct link){.kind = LINK_TIME, .id = idle->track, .span = idle->longest[cause]}, what,
                  idle->total.ns[cause], run_gpu_scope_ns(run));
        free(what);
    }
}

/* The frame itself, and whatever else is nearly always open, says nothing. */
static bool can_hold_idling(const struct run *run, uint32_t zone, enum idle_cause cause) {
    const struct stats *stats = &run_zones(run)[zone];
    return run_gpu(run)->idle.by_zone[zone].ns[cause] <= run_gpu(run)->idle.total.ns[cause] &&
           run_shows_zone(run, zone) && !run_is_marker(run, zone) &&
           (ratio(stats->total_ns, run_gpu_scope_ns(run)) <= ALWAYS_OPEN_SHARE ||
            ratio(stats->self_ns, run_gpu_scope_ns(run)) >= WRAPPER_SELF_SHARE);
}

uint32_t idlest_zone(const struct run *run, enum idle_cause cause) {
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    const int64_t idle_ns = idle->total.ns[cause];
    uint32_t best = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const int64_t own_ns = idle->by_zone[zone].ns[cause];
        if (own_ns <= MAX(idle_ns / IDLE_ZONE_ONE_IN, idle->outside.ns[cause]) ||
            !can_hold_idling(run, zone, cause))
            continue;
        const int64_t best_ns = best == NO_ID ? 0 : idle->by_zone[best].ns[cause];
        const bool both_hold_half = best != NO_ID && best_ns >= idle_ns / 2 && own_ns >= idle_ns / 2;
        if (both_hold_half ? run_zones(run)[zone].total_ns < run_zones(run)[best].total_ns : own_ns > best_ns)
            best = zone;
    }
    return best;
}

void statement_show_idle_zones(struct statement *statement, enum idle_cause cause) {
    const struct run *run = statement->run;
    const struct gpu_idle *idle = &run_gpu(run)->idle;
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        if (idle->by_zone[zone].ns[cause] > idle->total.ns[cause] / LISTED_ONE_IN &&
            can_hold_idling(run, zone, cause))
            ARRAY_PUSH(order, (struct keyed){key_falling(idle->by_zone[zone].ns[cause]), zone});
    sort_keyed(order.items, order.count);
    char *heading = string_printf("Idle while %s", IDLE_CAUSES[cause].label);
    if (order.count) evidence_heading(&statement->finding.evidence, heading, time_title(run), "Share");
    for (size_t i = 0; i < MIN(order.count, (size_t)EVIDENCE_ROWS); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        show_time(statement, (struct link){.kind = LINK_ZONE, .id = zone}, run_zone_name(run, zone),
                  idle->by_zone[zone].ns[cause], idle->total.ns[cause]);
    }
    free(heading);
    free(order.items);
}

void statement_show_sites(struct statement *statement, unsigned roles) {
    const struct run *run = statement->run;
    const struct gpu_calls *calls = &run_gpu(run)->calls;
    for (size_t i = 0, shown = 0; i < calls->sites.count && shown < EVIDENCE_ROWS; i++) {
        const struct call_site *site = &calls->sites.items[i];
        if (!(roles >> site->role & 1)) continue;
        if (!shown++)
            evidence_heading(&statement->finding.evidence, "The calls", time_title(run), "GPU idle");
        char *what = string_printf("%s in %s, %s", trace_symbol(run->trace, site->name),
                                   site->zone == NO_ID ? "no zone" : run_zone_name(run, site->zone),
                                   count_a_frame(run, site->count, "call").text);
        evidence_add(&statement->finding.evidence, link_to_moment_of(run, site->longest), what,
                     time_a_frame(run, site->total_ns).text,
                     site->role > CALL_OTHER ? time_a_frame(run, site->cost_ns).text : NULL);
        free(what);
    }
}
