#include "core/report/sheet.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"

const char *const STATE_GLYPHS[STATE_COUNT] = {
    [STATE_RUNNING] = "█",       [STATE_GPU_WAIT] = "▓", [STATE_THREAD_WAIT] = "▒", [STATE_GIL_WAIT] = "+",
    [STATE_COMMUNICATION] = "~", [STATE_IO] = "=",       [STATE_SLEEP] = "·",       [STATE_PREEMPTED] = "×"};

static void begin(struct sheet *sheet, enum entry_kind kind, enum tone tone, struct link link) {
    ARRAY_PUSH(
        sheet->entries,
        (struct sheet_entry){.kind = kind, .tone = tone, .link = link, .first_cell = sheet->cells.count});
}

static void add_cell(struct sheet *sheet, struct sheet_cell cell) {
    ARRAY_PUSH(sheet->cells, cell);
    ARRAY_LAST(sheet->entries).cell_count++;
}

__attribute__((format(printf, 2, 0))) static void add_formatted(struct sheet *sheet, const char *format,
                                                                va_list arguments) {
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    add_cell(sheet, (struct sheet_cell){.text = buffer_take(&text)});
}

void sheet_heading(struct sheet *sheet, const char *format, ...) {
    begin(sheet, ENTRY_HEADING, TONE_STRONG, NO_LINK);
    va_list arguments;
    va_start(arguments, format);
    add_formatted(sheet, format, arguments);
    va_end(arguments);
}

void sheet_text(struct sheet *sheet, enum tone tone, const char *format, ...) {
    begin(sheet, ENTRY_TEXT, tone, NO_LINK);
    va_list arguments;
    va_start(arguments, format);
    add_formatted(sheet, format, arguments);
    va_end(arguments);
}

void sheet_bullet(struct sheet *sheet, enum tone tone, struct link link, const char *text) {
    begin(sheet, ENTRY_BULLET, tone, link);
    sheet_cell(sheet, text);
}

void sheet_remark(struct sheet *sheet, enum tone tone, const char *text) {
    begin(sheet, ENTRY_REMARK, tone, NO_LINK);
    sheet_cell(sheet, text);
}

void sheet_split(struct sheet *sheet, struct link link, const char *label) {
    begin(sheet, ENTRY_SPLIT, TONE_PLAIN, link);
    sheet_cell(sheet, label);
}

void sheet_segment(struct sheet *sheet, enum thread_state look, double fraction, const char *text) {
    add_cell(sheet, (struct sheet_cell){memory_string(text), CLAMP(fraction, 0.0, 1.0), look});
}

void sheet_picture(struct sheet *sheet) {
    begin(sheet, ENTRY_PICTURE, TONE_PLAIN, NO_LINK);
}

void sheet_code(struct sheet *sheet, const char *lines) {
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        begin(sheet, ENTRY_CODE, TONE_PLAIN, NO_LINK);
        sheet_cellf(sheet, "%.*s", (int)(length - (length && lines[length - 1] == '\r')), lines);
        lines += length + (lines[length] == '\n');
    }
}

void sheet_listing(struct sheet *sheet, const char *lines) {
    begin(sheet, ENTRY_LISTING, TONE_PLAIN, NO_LINK);
    ARRAY_LAST(sheet->entries).listing = lines;
}

void sheet_chart(struct sheet *sheet, const double *fractions, size_t count) {
    begin(sheet, ENTRY_CHART, TONE_PLAIN, NO_LINK);
    for (size_t i = 0; i < count; i++) sheet_bar(sheet, fractions[i]);
}

void sheet_table(struct sheet *sheet, const struct column *columns, size_t count) {
    sheet->last_table = sheet->entries.count;
    begin(sheet, ENTRY_TABLE, TONE_PLAIN, NO_LINK);
    ARRAY_LAST(sheet->entries).columns = memory_copy(columns, count, sizeof *columns);
    ARRAY_LAST(sheet->entries).cell_count = count;
}

void sheet_row(struct sheet *sheet, enum tone tone, struct link link) {
    begin(sheet, ENTRY_ROW, tone, link);
}

void sheet_cell(struct sheet *sheet, const char *text) {
    add_cell(sheet, (struct sheet_cell){.text = memory_string(text)});
}

void sheet_cellf(struct sheet *sheet, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(sheet, format, arguments);
    va_end(arguments);
}

void sheet_bar(struct sheet *sheet, double fraction) {
    add_cell(sheet, (struct sheet_cell){.fraction = CLAMP(fraction, 0.0, 1.0)});
}

void sheet_drop_last(struct sheet *sheet) {
    const struct sheet_entry *last = &sheet->entries.items[--sheet->entries.count];
    while (sheet->cells.count > last->first_cell) free(sheet->cells.items[--sheet->cells.count].text);
    free(last->columns);
}

void sheet_drop_empty_heading(struct sheet *sheet) {
    if (sheet->entries.count && ARRAY_LAST(sheet->entries).kind == ENTRY_HEADING) sheet_drop_last(sheet);
}

void sheet_free(struct sheet *sheet) {
    for (size_t i = 0; i < sheet->cells.count; i++) free(sheet->cells.items[i].text);
    for (size_t i = 0; i < sheet->entries.count; i++) free(sheet->entries.items[i].columns);
    ARRAY_FREE(sheet->cells);
    ARRAY_FREE(sheet->entries);
}

static const struct sheet_cell *cell_at(const struct sheet *sheet, const struct sheet_entry *entry,
                                        size_t cell) {
    return entry->kind != ENTRY_TABLE && cell < entry->cell_count
               ? &sheet->cells.items[entry->first_cell + cell]
               : NULL;
}

const char *sheet_text_at(const struct sheet *sheet, const struct sheet_entry *entry, size_t cell) {
    const struct sheet_cell *found = cell_at(sheet, entry, cell);
    return found && found->text ? found->text : "";
}

double sheet_fraction_at(const struct sheet *sheet, const struct sheet_entry *entry, size_t cell) {
    const struct sheet_cell *found = cell_at(sheet, entry, cell);
    return found ? found->fraction : 0;
}

int *sheet_measure_table(const struct sheet *sheet, size_t head, size_t *after) {
    const struct sheet_entry *table = &sheet->entries.items[head];
    int *widths = memory_zeroed(table->cell_count, sizeof *widths);
    size_t end = head + 1;
    for (; end < sheet->entries.count && sheet->entries.items[end].kind == ENTRY_ROW; end++) {
        const struct sheet_entry *row = &sheet->entries.items[end];
        for (size_t i = 0; i < table->cell_count; i++) {
            const int cells =
                sheet_fraction_at(sheet, row, i) > 0 ? 1 : text_cells(sheet_text_at(sheet, row, i));
            widths[i] = MAX(widths[i], cells);
        }
    }
    for (size_t i = 0; i < table->cell_count; i++) {
        const int title = text_cells(table->columns[i].title);
        if (widths[i]) widths[i] = MAX(widths[i], title);
    }
    *after = end;
    return widths;
}

double sheet_chart_at(const struct sheet *sheet, const struct sheet_entry *chart, size_t cell, size_t cells) {
    const size_t from = cell * chart->cell_count / cells,
                 to = MAX((cell + 1) * chart->cell_count / cells, from + 1);
    double sum = 0;
    for (size_t i = from; i < to; i++) sum += sheet_fraction_at(sheet, chart, i);
    return MIN(sum / (double)(to - from), 1.0);
}

int sheet_segment_end(const struct sheet_cell *segments, size_t index, int cells) {
    double reach = 0;
    for (size_t i = 0; i <= index; i++) reach += segments[i].fraction;
    return (int)lround(MIN(reach, 1.0) * cells);
}

bool sheet_starts_block(const struct sheet *sheet, size_t index) {
    const struct sheet_entry *entry = &sheet->entries.items[index];
    if (!index || entry->kind == ENTRY_HEADING || entry->kind == ENTRY_PICTURE) return index > 0;
    if (entry->kind == ENTRY_SPLIT) return entry[-1].kind != ENTRY_HEADING && entry[-1].kind != ENTRY_SPLIT;
    const bool has_rows = index + 1 < sheet->entries.count && entry[1].kind == ENTRY_ROW;
    return entry->kind == ENTRY_TABLE && has_rows && entry[-1].kind != ENTRY_HEADING &&
           sheet_table_has_titles(entry);
}

bool sheet_table_has_titles(const struct sheet_entry *head) {
    for (size_t i = 0; i < head->cell_count; i++)
        if (*head->columns[i].title) return true;
    return false;
}
