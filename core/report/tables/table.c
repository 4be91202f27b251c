#include "core/report/tables/table.h"

#include <inttypes.h>
#include <stdio.h>

static int place_of(const struct table *table, enum table_use use, const struct column_def *column) {
    if (column->flags & table->without) return 0;
    if (use == FOR_JSON) return column->key ? (int)(column - table->columns) + 1 : 0;
    return use == FOR_CSV ? column->csv_place : column->place;
}

const struct column_def *table_next(const struct table *table, enum table_use use,
                                    const struct column_def *column) {
    const int after = column ? place_of(table, use, column) : 0;
    const struct column_def *next = NULL;
    for (column = table->columns; column < table->columns + table->column_count; column++) {
        const int place = place_of(table, use, column);
        if (place > after && (!next || place < place_of(table, use, next))) next = column;
    }
    return next;
}

bool table_records(const struct table *table, const struct column_def *column) {
    return !column->recorded || column->recorded(table->run);
}

struct value table_value(const struct table *table, const struct column_def *column, size_t id,
                         struct buffer *scratch) {
    if (scratch) buffer_clear(scratch);
    if (!table_records(table, column)) return (struct value){0};
    return column->get(&(struct row){table->run, table->context, id, scratch});
}

static bool value_type_is_time(enum value_type type) {
    return type == VALUE_TIME || type == VALUE_TIME_CHANGE || type == VALUE_MOMENT ||
           type == VALUE_FINE_MOMENT;
}

bool value_type_is_text(enum value_type type) {
    return type == VALUE_NAME || type == VALUE_WORD || type == VALUE_PAIR;
}

struct figure value_digits(enum value_type type, struct value value) {
    if (value_type_is_time(type)) return units_exact_ms(value.integer);
    struct figure digits;
    if (type == VALUE_COUNT || type == VALUE_ID)
        snprintf(digits.text, sizeof digits.text, "%" PRId64, value.integer);
    else
        snprintf(digits.text, sizeof digits.text, "%.*f", type == VALUE_BYTES ? 0 : 6, value.real);
    return digits;
}

static struct figure figure_of(enum value_type type, struct value value) {
    struct figure figure = {""};
    if (!value.known) {
        snprintf(figure.text, sizeof figure.text, "%s", value.text ? value.text : "");
        return figure;
    }
    switch (type) {
    case VALUE_COUNT: return units_count((uint64_t)value.integer);
    case VALUE_TIME: return units_time(value.integer);
    case VALUE_TIME_CHANGE: return units_time_change(value.integer);
    case VALUE_MOMENT: return units_moment(value.integer, NS_PER_MS);
    case VALUE_FINE_MOMENT: return units_moment(value.integer, NS_PER_MS / 10);
    case VALUE_SHARE: return units_share(value.real);
    case VALUE_RATE: return units_rate(value.real);
    case VALUE_BYTES: return units_bytes(value.real);
    case VALUE_ID: snprintf(figure.text, sizeof figure.text, "%" PRId64, value.integer); break;
    case VALUE_GROWTH: snprintf(figure.text, sizeof figure.text, "%+.1f %%", value.real); break;
    case VALUE_FACTOR: snprintf(figure.text, sizeof figure.text, "%.2f×", value.real); break;
    case VALUE_BANDWIDTH:
        snprintf(figure.text, sizeof figure.text, "%.30s/s", units_bytes(value.real).text);
        break;
    default: break;
    }
    return figure;
}

struct figure table_figure(const struct table *table, const struct column_def *column, size_t id) {
    return figure_of(column->type, table_value(table, column, id, NULL));
}

const char *table_text(const struct table *table, const struct column_def *column, size_t id,
                       struct buffer *scratch) {
    const struct value value = table_value(table, column, id, scratch);
    if (value_type_is_text(column->type)) return value.text ? value.text : "";
    buffer_add(scratch, figure_of(column->type, value).text);
    return scratch->text;
}

struct column table_column(const struct table *table, const struct column_def *column) {
    const char *title = table->name_title && column->place == 1 ? table->name_title : column->title;
    return (struct column){!title       ? ""
                           : table->run ? in_words(table->run, title)
                                        : title,
                           column->type == VALUE_NAME   ? COLUMN_NAME
                           : column->type == VALUE_WORD ? COLUMN_WORD
                           : column->type == VALUE_BAR  ? COLUMN_BAR
                                                        : COLUMN_NUMBER,
                           column->drop};
}

struct figure column_key(const struct column_def *column, enum table_use use) {
    const char *key = use == FOR_CSV && column->csv_key ? column->csv_key : column->key;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%s", key,
             !value_type_is_time(column->type) ? ""
             : *key                            ? "_ms"
                                               : "ms");
    return figure;
}

void sheet_add_head(struct sheet *sheet, const struct table *table) {
    ARRAY(struct column) columns = {0};
    for (const struct column_def *column = NULL; (column = table_next(table, FOR_PEOPLE, column));)
        ARRAY_PUSH(columns, table_column(table, column));
    sheet_table(sheet, columns.items, columns.count);
    free(columns.items);
}

void sheet_add_row(struct sheet *sheet, const struct table *table, size_t id, enum tone tone,
                   struct link link) {
    struct buffer scratch = {0};
    sheet_row(sheet, tone, link);
    for (const struct column_def *column = NULL; (column = table_next(table, FOR_PEOPLE, column));) {
        if (column->type == VALUE_BAR)
            sheet_bar(sheet, table_value(table, column, id, NULL).real);
        else
            sheet_cell(sheet, table_text(table, column, id, &scratch));
    }
    free(scratch.text);
}
