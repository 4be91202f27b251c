/* CSV as RFC 4180 has it. Times are milliseconds; a value that was not recorded is an empty cell. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/report/report.h"
#include "core/report/tables/tables.h"

/* A leading apostrophe stops a spreadsheet from running a name as a formula. */
static void write_name(FILE *out, const char *name) {
    struct buffer clean = {0};
    text_add_clean(&clean, name);
    const char *text = buffer_text(&clean), first = text[strspn(text, " ")];
    const bool is_formula = first && strchr("=+-@", first),
               needs_quotes = is_formula || strpbrk(text, ",;\"");
    fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', out);
        fputc(*text, out);
    }
    if (needs_quotes) fputc('"', out);
    free(clean.text);
}

/* A gate's reason is the first row, in the first of its cells. */
static void write_head(FILE *out, const struct table *table, const char *unjudged) {
    size_t count = 0;
    for (const struct column_def *column = NULL; (column = table_next(table, FOR_CSV, column)); count++)
        fprintf(out, "%s%s", count ? "," : "", column_key(column, FOR_CSV).text);
    fputc('\n', out);
    if (!unjudged) return;
    char *reason = string_printf("Not judged: %s", unjudged);
    write_name(out, reason);
    free(reason);
    while (--count) fputc(',', out);
    fputc('\n', out);
}

static void write_row(FILE *out, const struct table *table, size_t id) {
    struct buffer scratch = {0};
    const char *separator = "";
    for (const struct column_def *column = NULL; (column = table_next(table, FOR_CSV, column));
         separator = ",") {
        const struct value value = table_value(table, column, id, &scratch);
        fputs(separator, out);
        if (value.known && value_type_is_text(column->type))
            write_name(out, value.text);
        else if (value.known)
            fputs(value_digits(column->type, value).text, out);
    }
    fputc('\n', out);
    free(scratch.text);
}

static void write_table(FILE *out, struct table table, const uint32_t *ids, size_t count,
                        const char *unjudged) {
    write_head(out, &table, unjudged);
    for (size_t i = 0; i < count && !ferror(out); i++) write_row(out, &table, ids[i]);
}

void report_write_table_csv(FILE *out, struct table table, size_t count, const char *unjudged) {
    write_head(out, &table, unjudged);
    for (size_t id = 0; id < count && !ferror(out); id++) write_row(out, &table, id);
}

void report_write_zones_csv(FILE *out, const struct run *run, const struct zone_list *zones,
                            const char *unjudged) {
    write_table(out, zone_table(run, NULL), zones->items, zones->count, unjudged);
}

void report_write_frames_csv(FILE *out, const struct run *run, const uint32_t *frames, size_t count) {
    write_table(out, frame_table(run), frames, count, NULL);
}

void report_write_comparison_csv(FILE *out, const struct comparison *comparison,
                                 const struct report_options *options) {
    for (size_t at = 0; at < CHANGE_LISTS; at++) {
        const struct change_list list = change_list_at(comparison, at);
        const struct table table = change_table(&list);
        if (!at) write_head(out, &table, options->unjudged);
        for (size_t i = 0; list.csv_kind && i < report_rows(options, list.order->count, USUAL_CHANGES); i++)
            write_row(out, &table, list.order->items[i]);
    }
}

void report_write_ranges_csv(FILE *out, const struct run *run, const uint32_t *lanes, size_t lane_count,
                             struct span span) {
    write_table(out, range_table(run, NULL), NULL, 0, NULL);
    for (size_t at = 0; at < lane_count; at++) {
        const struct lane *lane = trace_lane(run->trace, lanes[at]);
        const struct table table = range_table(run, lane);
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns);
             i < lane->count && lane->start_ns[i] < span.end_ns && !ferror(out); i++)
            if (!lane_names_zones(lane) || !run_hidden(run)[lane->name[i]]) write_row(out, &table, i);
    }
}
