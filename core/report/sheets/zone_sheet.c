/* One zone's callers, callees, threads and slowest calls; and the zones by Python module. */
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"

enum { MOST_RELATIVES = 200 };

static void add_zone_shares(struct sheet *sheet, const struct run *run, const char *title,
                            const struct tallies *shares, uint32_t own) {
    const int64_t whole_ns = run_zones(run)[own].total_ns;
    for (size_t i = 0; i < MIN(shares->count, (size_t)MOST_RELATIVES); i++) {
        const uint32_t zone = shares->items[i].id;
        const char *name = zone == NO_ID ? "(top level)" : run_zone_name(run, zone);
        sheet_add_row(sheet, zone == NO_ID ? TONE_QUIET : TONE_PLAIN,
                      zone == own ? NO_LINK : link_to_zone(zone),
                      share_row(title, AS_NAME(name), "Calls", &shares->items[i], whole_ns));
    }
}

static void add_slow_call(struct sheet *sheet, const struct run *run, uint32_t zone, struct range_ref range) {
    const struct lane *lane = trace_lane(run->trace, range.lane);
    const struct span span = lane_span(lane, range.index);
    const size_t frame = frames_at(run_frames(run), span.start_ns);
    char *factor = string_printf("%.1f×", ratio(span_length(span), run_zones(run)[zone].median_ns));
    SHEET_ROW(sheet, TONE_PLAIN, link_to_range(range.lane, range.index),
              SHOWN("Slowest calls", 0, AS_TIME(span_length(span))),
              SHOWN("× median", 1, value_taking(VALUE_PAIR, factor)),
              SHOWN("Self", 2, AS_TIME(trace_self_ns(run->trace, range))),
              SHOWN("At", 0, AS_INTEGER(VALUE_FINE_MOMENT, span.start_ns)),
              SHOWN(in_words(run, "Frame"), 1,
                    known_if(frame < run_frames(run)->count, AS_ID(frames_number(run_frames(run), frame)))),
              SHOWN("Thread", 3, AS_NAME(trace_track_of(run->trace, lane)->name)));
}

static void add_sums(struct sheet *sheet, const struct run *run, uint32_t zone, int64_t frames) {
    static const enum zone_column columns[] = {ZONE_TOTAL,   ZONE_GPU,     ZONE_SELF,
                                               ZONE_WAITING, ZONE_RUNNING, ZONE_COUNT};
    const struct zone_look look = zone_look_of(run, &(struct zone_list){&zone, 1, 1}, frames, ZONE_TOTAL);
    struct row row = ROW(SHOWN("", 0, AS_WORD(frames ? in_words(run, "Per frame") : "In total")));
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!look.empty[columns[i]])
            ARRAY_PUSH(row, (struct row_cell)SHOWN(
                                i ? ZONE_COLUMNS[columns[i]].title : "Time", ZONE_COLUMNS[columns[i]].drop,
                                zone_value_per(zone_value(run, zone, columns[i]), frames)));
    sheet_add_row(sheet, TONE_PLAIN, NO_LINK, row);
}

/* `relatives` is NULL where the file has no single calls. */
static void add_figures(struct sheet *sheet, const struct run *run, uint32_t zone,
                        const struct zone_relatives *relatives) {
    if (run_frames_to_average(run) > 1) add_sums(sheet, run, zone, (int64_t)run_frames_to_average(run));
    add_sums(sheet, run, zone, 0);
    if (run_zones(run)[zone].count == 1) return;
    SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("", 0, AS_WORD("One call")),
              SHOWN("Min", 3, zone_value(run, zone, ZONE_MIN)),
              SHOWN("Mean", 1, zone_value(run, zone, ZONE_MEAN)),
              SHOWN("Median", 0, zone_value(run, zone, ZONE_MEDIAN)),
              SHOWN("p95", 0, known_if(relatives, AS_TIME(relatives ? relatives->p95_ns : 0))),
              SHOWN("p99", 0, known_if(relatives, AS_TIME(relatives ? relatives->p99_ns : 0))),
              SHOWN("Max", 0, zone_value(run, zone, ZONE_MAX)),
              SHOWN("Std dev", 4, zone_value(run, zone, ZONE_STDDEV)));
}

/* What is neither the zone's own time nor a listed callee's, so that the shares add up. */
static void add_hidden_time(struct sheet *sheet, const struct stats *stats, const struct tallies *callees) {
    struct tally rest = {.count = stats->count, .total_ns = stats->total_ns - stats->self_ns};
    for (size_t i = 0; i < callees->count; i++) rest.total_ns -= callees->items[i].total_ns;
    if (rest.total_ns > stats->total_ns / 100)
        sheet_add_row(sheet, TONE_QUIET, NO_LINK,
                      share_row("What it calls", AS_NAME("(hidden zones)"), "Calls", &rest, stats->total_ns));
}

void sheet_add_zone(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct stats *stats = &run_zones(run)[zone];
    const struct known_name *known = known_name_find(ZONE_MEANINGS, run_zone_name(run, zone));
    sheet_heading(sheet, "%s", run_zone_name(run, zone));
    if (known) sheet_text(sheet, TONE_QUIET, known->is_teams ? "%s" : "In Kit: %s.", known->meaning);
    sheet_add_inferred_zone(sheet, run, zone);
    if (!stats->count) {
        sheet_text(sheet, TONE_PLAIN, "None of its ranges starts in this scope. Press %c for another phase.",
                   run->keys->phase);
        return;
    }
    if (!trace_has(run->trace, HAS_EVENTS) || !trace_has(run->trace, HAS_LANES))
        add_figures(sheet, run, zone, NULL);
    if (!trace_has(run->trace, HAS_EVENTS)) {
        sheet_text(sheet, TONE_QUIET,
                   "A %s does not record callers, threads or single calls. The list of events does:",
                   run->trace->capture.format->title);
        sheet_code(sheet, run->trace->capture.format->events_command);
        return;
    }
    if (sheet_add_needs_capture(sheet, run, "a zone's waits, callers or single calls")) return;
    struct zone_relatives relatives;
    zone_relatives_build(&relatives, run, zone);
    add_figures(sheet, run, zone, &relatives);
    sheet_add_zone_waits(sheet, run, zone);
    add_zone_shares(sheet, run, "Called by", &relatives.callers, zone);
    add_zone_shares(sheet, run, "What it calls", &relatives.callees, zone);
    const struct tally own = {.count = stats->count, .total_ns = stats->self_ns};
    sheet_add_row(sheet, TONE_QUIET, NO_LINK,
                  share_row("What it calls", AS_NAME("(its own time)"), "Calls", &own, stats->total_ns));
    add_hidden_time(sheet, stats, &relatives.callees);
    sheet_add_zone_calls(sheet, run, zone);
    for (size_t i = 0; i < MIN(relatives.threads.count, (size_t)MOST_RELATIVES); i++) {
        const struct tally *thread = &relatives.threads.items[i];
        sheet_add_row(sheet, TONE_QUIET, NO_LINK,
                      share_row("On thread", AS_NAME(run->trace->tracks.items[thread->id].name), "Calls",
                                thread, stats->total_ns));
    }
    sheet_add_zone_gpu(sheet, run, zone);
    for (size_t i = 0; i < relatives.slowest_count; i++)
        add_slow_call(sheet, run, zone, relatives.slowest[i]);
    sheet_add_counters(sheet, run, zone, false);
    zone_relatives_free(&relatives);
}

void sheet_add_modules(struct sheet *sheet, const struct run *run, size_t rows) {
    struct modules modules;
    modules_build(&modules, run);
    int64_t whole_ns = 0;
    for (size_t i = 0; i < modules.count; i++) whole_ns += modules.items[i].self_ns;
    sheet_heading(sheet, "Zones by Python module");
    for (size_t i = 0; i < MIN(modules.count, rows); i++) {
        const struct module_stats *module = &modules.items[i];
        const struct link link = {.kind = LINK_MODULE, .id = module->first_zone};
        SHEET_ROW(sheet, TONE_PLAIN, link, SHOWN("Module", 0, AS_NAME(module->name)),
                  SHOWN("Self", 0, AS_TIME(module->self_ns)),
                  SHOWN("Share", 1, AS_SHARE(module->self_ns, whole_ns)),
                  SHOWN("", 3, AS_BAR(module->self_ns, whole_ns)), SHOWN("Calls", 1, AS_COUNT(module->count)),
                  SHOWN("Functions", 2, AS_COUNT(module->functions)));
    }
    sheet_add_more(sheet, modules.count, rows, "module");
    modules_free(&modules);
}
