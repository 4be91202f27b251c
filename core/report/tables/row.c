#include "core/report/tables/row.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct value value_borrowing(enum value_type type, const char *text) {
    return (struct value){.type = type, .known = text != NULL, .text = text};
}

struct value value_taking(enum value_type type, char *text) {
    return (struct value){.type = type, .known = text != NULL, .owns_text = true, .text = text};
}

struct value known_if(bool known, struct value value) {
    value.known &= known;
    if (!known) value.instead = NULL;
    return value;
}

struct value shown_instead(struct value value, const char *instead) {
    value.instead = instead;
    return value;
}

struct value dash_unless(bool known, struct value value) {
    return shown_instead(known_if(known, value), "-");
}

struct value value_growth(double before, double after) {
    return known_if(before > 0 && after > 0,
                    AS_REAL(VALUE_GROWTH, before > 0 ? 100 * (after - before) / before : 0));
}

static bool value_is_time(struct value value) {
    return value.type >= VALUE_TIME && value.type <= VALUE_FINE_MOMENT;
}

bool value_is_text(struct value value) {
    return value.type >= VALUE_NAME && value.type <= VALUE_PAIR;
}

struct figure value_digits(struct value value) {
    if (value_is_time(value)) return units_exact_ms(value.integer);
    struct figure digits;
    if (value.type == VALUE_COUNT || value.type == VALUE_ID)
        snprintf(digits.text, sizeof digits.text, "%" PRId64, value.integer);
    else
        snprintf(digits.text, sizeof digits.text, "%.*f", value.type == VALUE_BYTES ? 0 : 6, value.real);
    return digits;
}

struct figure value_figure(struct value value) {
    struct figure figure = {""};
    if (!value.known) {
        snprintf(figure.text, sizeof figure.text, "%s", value.instead ? value.instead : "");
        return figure;
    }
    switch (value.type) {
    case VALUE_COUNT: return units_count((uint64_t)value.integer);
    case VALUE_TIME: return units_time(value.integer);
    case VALUE_TIME_CHANGE: return units_time_change(value.integer);
    case VALUE_MOMENT: return units_moment(value.integer, NS_PER_MS);
    case VALUE_FINE_MOMENT: return units_moment(value.integer, NS_PER_MS / 10);
    case VALUE_SHARE: return units_share(value.real);
    case VALUE_RATE: return units_rate(value.real);
    case VALUE_BYTES: return units_bytes(value.real);
    case VALUE_SCALED: return units_scaled(value.real);
    case VALUE_ID: return value_digits(value);
    case VALUE_GROWTH: snprintf(figure.text, sizeof figure.text, "%+.1f %%", value.real); break;
    case VALUE_FACTOR: snprintf(figure.text, sizeof figure.text, "%.2f×", value.real); break;
    case VALUE_BANDWIDTH:
        snprintf(figure.text, sizeof figure.text, "%.30s/s", units_bytes(value.real).text);
        break;
    default: break;
    }
    return figure;
}

const char *value_shown(struct value value, struct figure *room) {
    if (value.known && value_is_text(value)) return value.text;
    *room = value_figure(value);
    return room->text;
}

struct row row_of(const struct row_cell *cells) {
    size_t count = 0;
    while (cells[count].value.type != VALUE_NONE) count++;
    return (struct row){memory_copy(cells, count, sizeof *cells), count, count};
}

void row_free(struct row row) {
    for (size_t i = 0; i < row.count; i++)
        if (row.items[i].value.owns_text) free((char *)row.items[i].value.text);
    free(row.items);
}

struct column cell_column(const struct row_cell *cell) {
    const enum value_type type = cell->value.type;
    return (struct column){cell->title ? cell->title : "",
                           type == VALUE_NAME   ? COLUMN_NAME
                           : type == VALUE_WORD ? COLUMN_WORD
                           : type == VALUE_BAR  ? COLUMN_BAR
                                                : COLUMN_NUMBER,
                           cell->drop};
}

struct figure cell_key(const struct row_cell *cell, bool in_csv) {
    const char *key = in_csv && cell->csv_key ? cell->csv_key : cell->key;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%s", key,
             !value_is_time(cell->value) ? ""
             : *key                      ? "_ms"
                                         : "ms");
    return figure;
}

static bool ends_in_table(const struct sheet *sheet, const struct column *columns, size_t count) {
    if (!sheet->entries.count || ARRAY_LAST(sheet->entries).kind != ENTRY_ROW) return false;
    const struct sheet_entry *head = &sheet->entries.items[sheet->last_table];
    bool same = head->cell_count == count;
    for (size_t i = 0; same && i < count; i++) same = !strcmp(head->columns[i].title, columns[i].title);
    return same;
}

void sheet_add_row(struct sheet *sheet, enum tone tone, struct link link, struct row row) {
    ARRAY(struct column) columns = {0};
    for (size_t i = 0; i < row.count; i++)
        if (row.items[i].title) ARRAY_PUSH(columns, cell_column(&row.items[i]));
    if (!ends_in_table(sheet, columns.items, columns.count)) sheet_table(sheet, columns.items, columns.count);
    sheet_row(sheet, tone, link);
    for (const struct row_cell *cell = row.items; cell < ARRAY_END(row); cell++) {
        if (cell->title && cell->value.type == VALUE_BAR)
            sheet_bar(sheet, cell->value.real);
        else if (cell->title)
            sheet_cell(sheet, value_shown(cell->value, &(struct figure){""}));
    }
    free(columns.items);
    row_free(row);
}
