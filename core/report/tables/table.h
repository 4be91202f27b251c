/* Typed tables. A column is defined once, in the files beside this one, and feeds the sheets (and so text and
 * Markdown), JSON, CSV and the panes. A table holds no rows: it is asked for the value of a row by the row's
 * id. */
#pragma once

#include "core/analysis/run.h"
#include "core/report/sheet.h"

enum value_type {
    VALUE_NAME, /* text that may be shortened */
    VALUE_WORD, /* text that may not */
    VALUE_PAIR, /* text made of figures, aligned like one */
    VALUE_COUNT,
    VALUE_ID,   /* a number whose digits are not grouped */
    VALUE_TIME, /* this and the next three are nanoseconds; JSON and CSV have milliseconds */
    VALUE_TIME_CHANGE,
    VALUE_MOMENT,
    VALUE_FINE_MOMENT,
    VALUE_SHARE, /* this and the rest are reals */
    VALUE_GROWTH,
    VALUE_FACTOR,
    VALUE_RATE,
    VALUE_BYTES,
    VALUE_BANDWIDTH,
    VALUE_BAR,
};

struct value {
    bool known;
    int64_t integer;
    double real;
    const char *text; /* of an unknown value: what people see in its place, or NULL for nothing */
};

struct row {
    const struct run *run;
    const void *context; /* the table's */
    size_t id;
    struct buffer *scratch; /* empty; for text that has to be put together */
};

enum column_flag {
    COLUMN_QUIET = 1 << 0,    /* a pane dims it */
    COLUMN_ACCENTED = 1 << 1, /* a pane gives it the row's colour */
    COLUMN_OWN_FLAGS = 1 << 8 /* the first that a table may give its own meaning */
};

/* The members are in the order in which rows are written; there are few rows. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct column_def {
    const char
        *key; /* in JSON, where columns keep this order, and in CSV; times get "_ms". NULL: not in JSON. */
    enum value_type type;
    struct value (*get)(const struct row *row);
    int place; /* for people, from 1; 0 for none */
    const char *title;
    int drop;  /* as in struct column */
    int width; /* in a pane, which cannot measure every row */
    int csv_place;
    const char *csv_key; /* if it is not `key` */
    unsigned flags;
    bool (*recorded)(
        const struct run *run); /* optional. If false, every value is unknown, and people see no column. */
};

struct table {
    const struct column_def *columns;
    size_t column_count;
    const struct run *run;
    const void *context;
    unsigned without;       /* columns with any of these flags are left out altogether */
    const char *name_title; /* optional: the title of the first column shown */
};

#define TABLE_OF(array, ...)                                                                                 \
    ((struct table){.columns = (array), .column_count = COUNT_OF(array), __VA_ARGS__})

enum table_use { FOR_PEOPLE, FOR_JSON, FOR_CSV };

/* The column after this one (NULL: the first) in the order of that use, or NULL. */
const struct column_def *table_next(const struct table *table, enum table_use use,
                                    const struct column_def *column);
bool table_records(const struct table *table, const struct column_def *column);
/* Text in the result lasts until `scratch` is used again. It may be NULL for a column of numbers. */
struct value table_value(const struct table *table, const struct column_def *column, size_t id,
                         struct buffer *scratch);
/* The same as people read it. */
const char *table_text(const struct table *table, const struct column_def *column, size_t id,
                       struct buffer *scratch);
/* For a column of numbers. */
struct figure table_figure(const struct table *table, const struct column_def *column, size_t id);
/* The title and alignment of a column. */
struct column table_column(const struct table *table, const struct column_def *column);
/* "total_ms". */
struct figure column_key(const struct column_def *column, enum table_use use);
/* A number as programs read it. Times are exact milliseconds. */
struct figure value_digits(enum value_type type, struct value value);
bool value_type_is_text(enum value_type type);

void sheet_add_head(struct sheet *sheet, const struct table *table);
void sheet_add_row(struct sheet *sheet, const struct table *table, size_t id, enum tone tone,
                   struct link link);

static inline struct value value_text_of(const char *text) {
    return (struct value){.known = text != NULL, .text = text};
}

static inline struct value value_if(bool known, int64_t integer) {
    return (struct value){.known = known, .integer = integer};
}

static inline struct value value_of(int64_t integer) {
    return value_if(true, integer);
}

static inline struct value value_or_dash(bool known, int64_t integer) {
    return (struct value){.known = known, .integer = integer, .text = "-"};
}

static inline struct value value_real_if(bool known, double real) {
    return (struct value){.known = known, .real = real};
}

static inline struct value value_ratio(int64_t part, int64_t whole) {
    return value_real_if(true, ratio(part, whole));
}

/* Defines a column's getter, whose expression sees `row`. */
#define GETTER(name, ...)                                                                                    \
    static struct value name(const struct row *row) {                                                        \
        return __VA_ARGS__;                                                                                  \
    }
