/* The lines of the program that inferred zones stand for. */
#include "core/analysis/stacks/profile.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/source_line.h"
#include "core/report/sheets/sheets.h"

enum { SOURCE_CELLS = 72 };

static struct buffer place_of(const struct inferred_zone *zone) {
    struct buffer place = {0};
    profile_add_place(&place, zone->file, zone->line);
    return place;
}

static struct buffer source_of(const struct run *run, const struct inferred_zone *zone) {
    struct buffer fitted = {0};
    char *text = source_line_read(&run->trace->capture, zone->file, zone->line);
    if (text) text_add_fitted(&fitted, text, SOURCE_CELLS);
    free(text);
    return fitted;
}

void sheet_add_inferred_zone(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct inferred_zone *inferred = trace_inferred(run->trace, zone);
    if (!inferred) return;
    struct buffer place = place_of(inferred), source = source_of(run, inferred);
    sheet_text(sheet, TONE_QUIET, "Inferred from Python samples, first seen at %s. %s", buffer_text(&place),
               inferred->is_step ? "Its times are only as exact as the sampling."
                                 : "Calls that follow each other count as one.");
    if (source.length) sheet_code(sheet, source.text);
    free(place.text);
    free(source.text);
}

void sheet_add_inferred_lines(struct sheet *sheet, const struct run *run, size_t rows) {
    static const struct column columns[] = {{"Part", COLUMN_NAME, 1},
                                            {"Total", COLUMN_NUMBER, 0},
                                            {"Line", COLUMN_NAME, 0},
                                            {"", COLUMN_NAME, 0}};
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; run->trace->inferred.range_count && zone < run_zone_count(run); zone++)
        if (run_shows_zone(run, zone) && trace_inferred(run->trace, zone) &&
            !trace_inferred(run->trace, zone)->is_step)
            ARRAY_PUSH(order, (struct keyed){key_falling(run_zones(run)[zone].total_ns), zone});
    if (!order.count) return;
    sort_keyed(order.items, order.count);
    sheet_heading(sheet, "Lines of the loop, from Python samples");
    sheet_table(sheet, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(order.count, rows); i++) {
        const uint32_t zone = (uint32_t)order.items[i].value;
        const struct inferred_zone *inferred = trace_inferred(run->trace, zone);
        struct buffer place = place_of(inferred), source = source_of(run, inferred);
        sheet_row(sheet, TONE_PLAIN, (struct link){.kind = LINK_ZONE, .id = zone});
        sheet_cell(sheet, run_zone_name(run, zone));
        sheet_time(sheet, run_zones(run)[zone].total_ns);
        sheet_cell(sheet, buffer_text(&place));
        sheet_cell(sheet, buffer_text(&source));
        free(place.text);
        free(source.text);
    }
    free(order.items);
}
