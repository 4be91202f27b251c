/* The lines of the program that inferred zones stand for, and that findings blame. */
#include "core/analysis/stacks/profile.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/diagnose/grounds.h"
#include "core/read/source_line.h"
#include "core/report/sheets/sheets.h"

enum { SOURCE_CELLS = 72 };

/* NULL if it cannot be read. The caller frees it. */
static char *source_of(const struct run *run, const char *file, uint32_t line) {
    struct buffer fitted = {0};
    char *text = source_line_read(&run->trace->capture, file, line);
    if (text) text_add_fitted(&fitted, text, SOURCE_CELLS);
    free(text);
    return fitted.text;
}

void sheet_add_inferred_zone(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct inferred_zone *inferred = trace_inferred(run->trace, zone);
    if (!inferred) return;
    char *place = profile_place_text(inferred->file, inferred->line),
         *source = source_of(run, inferred->file, inferred->line);
    sheet_text(sheet, TONE_QUIET, "Inferred from Python samples, first seen at %s. %s", place,
               inferred->is_step ? "Its times are only as exact as the sampling."
                                 : "Calls that follow each other count as one.");
    if (source) sheet_code(sheet, source);
    free(place);
    free(source);
}

void sheet_add_blamed_line(struct sheet *sheet, const struct run *run, const struct finding *finding) {
    const struct cause *cause = finding->grounds ? finding->grounds->cause : NULL;
    if (!cause || !cause->is_found) return;
    const struct hot_function *hot = cause_last_function(cause);
    char *source = hot->file && hot->last_line <= hot->line ? source_of(run, hot->file, hot->line) : NULL;
    if (source) sheet_code(sheet, source);
    free(source);
}

void sheet_add_inferred_lines(struct sheet *sheet, const struct run *run, size_t rows) {
    ARRAY(uint32_t) zones = {0};
    for (uint32_t zone = 0; run->trace->inferred.range_count && zone < run_zone_count(run); zone++)
        if (run_shows_zone(run, zone) && trace_inferred(run->trace, zone) &&
            !trace_inferred(run->trace, zone)->is_step)
            ARRAY_PUSH(zones, zone);
    ARRAY_SORT(zones, zone, key_falling(run_zones(run)[*zone].total_ns));
    if (zones.count) sheet_heading(sheet, "Lines of the loop, from Python samples");
    for (size_t i = 0; i < MIN(zones.count, rows); i++) {
        const uint32_t zone = zones.items[i];
        const struct inferred_zone *inferred = trace_inferred(run->trace, zone);
        SHEET_ROW(
            sheet, TONE_PLAIN, link_to_zone(zone), SHOWN("Part", 1, AS_NAME(run_zone_name(run, zone))),
            SHOWN("Total", 0, AS_TIME(run_zones(run)[zone].total_ns)),
            SHOWN("Line", 0, value_taking(VALUE_NAME, profile_place_text(inferred->file, inferred->line))),
            SHOWN("", 0, value_taking(VALUE_NAME, source_of(run, inferred->file, inferred->line))));
    }
    free(zones.items);
}
