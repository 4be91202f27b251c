/* One zone's callers, callees, threads and slowest calls; and the zones by Python module. */
#include "core/analysis/zones/noise.h"
#include "core/analysis/zones/python.h"
#include "core/analysis/zones/zone_detail.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"

enum { MOST_RELATIVES = 200 };

static const struct column SHARE_COLUMNS[][5] = {
    {{"Called by", COLUMN_NAME, 0},
     {"Calls", COLUMN_NUMBER, 1},
     {"Total", COLUMN_NUMBER, 0},
     {"Share", COLUMN_NUMBER, 0},
     {"", COLUMN_BAR, 2}},
    {{"What it calls", COLUMN_NAME, 0},
     {"Calls", COLUMN_NUMBER, 1},
     {"Total", COLUMN_NUMBER, 0},
     {"Share", COLUMN_NUMBER, 0},
     {"", COLUMN_BAR, 2}},
    {{"On thread", COLUMN_NAME, 0},
     {"Calls", COLUMN_NUMBER, 1},
     {"Total", COLUMN_NUMBER, 0},
     {"Share", COLUMN_NUMBER, 0},
     {"", COLUMN_BAR, 2}},
};

static void add_share(struct sheet *sheet, const char *name, struct link link, const struct zone_share *share,
                      int64_t whole_ns) {
    sheet_row(sheet, link.kind == LINK_NONE ? TONE_QUIET : TONE_PLAIN, link);
    sheet_cell(sheet, name);
    sheet_count(sheet, (uint64_t)share->count);
    sheet_time(sheet, share->total_ns);
    sheet_cell(sheet, units_share(ratio(share->total_ns, whole_ns)).text);
    sheet_bar(sheet, ratio(share->total_ns, whole_ns));
}

static void add_zone_shares(struct sheet *sheet, const struct run *run, const struct zone_shares *shares,
                            int64_t whole_ns) {
    for (size_t i = 0; i < MIN(shares->count, (size_t)MOST_RELATIVES); i++) {
        const struct zone_share *share = &shares->items[i];
        if (share->id == NO_ID)
            add_share(sheet, "(top level)", NO_LINK, share, whole_ns);
        else
            add_share(sheet, run_zone_name(run, share->id), (struct link){.kind = LINK_ZONE, .id = share->id},
                      share, whole_ns);
    }
}

static void add_slowest(struct sheet *sheet, const struct run *run, uint32_t zone,
                        const struct zone_relatives *relatives) {
    const struct column columns[] = {{"Slowest calls", COLUMN_NUMBER, 0},
                                     {"× median", COLUMN_NUMBER, 1},
                                     {"Self", COLUMN_NUMBER, 2},
                                     {"At", COLUMN_NUMBER, 0},
                                     {in_words(run, "Frame"), COLUMN_NUMBER, 1},
                                     {"Thread", COLUMN_NAME, 3}};
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < relatives->slowest_count; i++) {
        const struct range_ref range = relatives->slowest[i];
        const struct lane *lane = trace_lane(run->trace, range.lane);
        const struct span span = lane_span(lane, range.index);
        const size_t frame = frames_at(run_frames(run), span.start_ns);
        sheet_row(sheet, TONE_PLAIN,
                  (struct link){.kind = LINK_RANGE, .id = range.lane, .index = range.index});
        sheet_time(sheet, span_length(span));
        sheet_cellf(sheet, "%.1f×", ratio(span_length(span), run_zones(run)[zone].median_ns));
        sheet_time(sheet, trace_self_ns(run->trace, range));
        sheet_cell(sheet, units_moment(span.start_ns, NS_PER_MS / 10).text);
        if (frame < run_frames(run)->count)
            sheet_cellf(sheet, "%zu", frame + 1);
        else
            sheet_cell(sheet, "");
        sheet_cell(sheet, trace_track_of(run->trace, lane)->name);
    }
}

static void add_figures(struct sheet *sheet, const struct run *run, uint32_t zone) {
    struct buffer line = {0};
    buffer_add(&line, units_counted((uint64_t)run_zones(run)[zone].count, "call").text);
    for (enum zone_column column = 0; column < ZONE_COLUMN_COUNT; column++) {
        if (ZONE_COLUMNS[column].type != VALUE_TIME) continue;
        const char *title = column == ZONE_GPU ? "GPU time" : in_words(run, ZONE_COLUMNS[column].title);
        if (zone_column_exists(run, column))
            buffer_printf(&line, ", %c%s %s", column == ZONE_GPU ? *title : *title | 0x20, title + 1,
                          zone_figure(run, zone, column).text);
    }
    sheet_text(sheet, TONE_PLAIN, "%s", line.text);
    free(line.text);
}

void sheet_add_zone(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct stats *stats = &run_zones(run)[zone];
    const struct known_name *known = known_name_find(ZONE_MEANINGS, run_zone_name(run, zone));
    sheet_heading(sheet, "%s", run_zone_name(run, zone));
    if (known) sheet_text(sheet, TONE_QUIET, known->is_teams ? "%s" : "In Kit: %s.", known->meaning);
    if (!stats->count) {
        sheet_text(sheet, TONE_PLAIN, "None of its ranges starts in this scope. Press %c for another phase.",
                   run->keys->phase);
        return;
    }
    add_figures(sheet, run, zone);
    if (!trace_has(run->trace, HAS_EVENTS)) {
        sheet_text(sheet, TONE_QUIET,
                   "A %s does not record callers, threads or single calls. The list of events does:",
                   run->trace->capture.format->title);
        sheet_code(sheet, run->trace->capture.format->events_command);
        return;
    }
    if (sheet_add_needs_capture(sheet, run, "a zone's waits, callers or single calls")) return;
    sheet_add_zone_waits(sheet, run, zone);
    struct zone_relatives relatives;
    zone_relatives_build(&relatives, run, zone);
    sheet_table(sheet, SHARE_COLUMNS[0], COUNT_OF(SHARE_COLUMNS[0]));
    add_zone_shares(sheet, run, &relatives.callers, stats->total_ns);
    sheet_table(sheet, SHARE_COLUMNS[1], COUNT_OF(SHARE_COLUMNS[1]));
    add_zone_shares(sheet, run, &relatives.callees, stats->total_ns);
    add_share(sheet, "(its own time)", NO_LINK,
              &(struct zone_share){.count = stats->count, .total_ns = stats->self_ns}, stats->total_ns);
    sheet_add_zone_calls(sheet, run, zone);
    sheet_table(sheet, SHARE_COLUMNS[2], COUNT_OF(SHARE_COLUMNS[2]));
    for (size_t i = 0; i < MIN(relatives.threads.count, (size_t)MOST_RELATIVES); i++)
        add_share(sheet, run->trace->tracks.items[relatives.threads.items[i].id].name, NO_LINK,
                  &relatives.threads.items[i], stats->total_ns);
    sheet_add_zone_gpu(sheet, run, zone);
    add_slowest(sheet, run, zone, &relatives);
    sheet_add_counters(sheet, run, zone, false);
    zone_relatives_free(&relatives);
}

void sheet_add_modules(struct sheet *sheet, const struct run *run, size_t rows) {
    static const struct column columns[] = {{"Module", COLUMN_NAME, 0},  {"Self", COLUMN_NUMBER, 0},
                                            {"Share", COLUMN_NUMBER, 1}, {"", COLUMN_BAR, 3},
                                            {"Calls", COLUMN_NUMBER, 1}, {"Functions", COLUMN_NUMBER, 2}};
    struct modules modules;
    modules_build(&modules, run);
    int64_t whole_ns = 0;
    for (size_t i = 0; i < modules.count; i++) whole_ns += modules.items[i].self_ns;
    sheet_heading(sheet, "Zones by Python module");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(modules.count, rows); i++) {
        const struct module_stats *module = &modules.items[i];
        sheet_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_MODULE, .id = module->first_zone});
        sheet_cell(sheet, module->name);
        sheet_time(sheet, module->self_ns);
        sheet_cell(sheet, units_share(ratio(module->self_ns, whole_ns)).text);
        sheet_bar(sheet, ratio(module->self_ns, whole_ns));
        sheet_count(sheet, (uint64_t)module->count);
        sheet_count(sheet, module->functions);
    }
    sheet_add_more(sheet, modules.count - MIN(modules.count, rows), "module");
    modules_free(&modules);
}
