/* Typed rows. A table is a function that makes one row, with a line for each column; that line feeds the
 * sheets (and so text and Markdown), JSON, CSV and the panes. Every row of a table has the same columns, so
 * any of them gives the head. A function that takes a row by value frees it. */
#pragma once

#include "core/base/units.h"
#include "core/report/sheet.h"

enum value_type {
    VALUE_NONE,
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
    VALUE_SCALED, /* "12.7 T" */
    VALUE_BAR,
    VALUE_REAL, /* that only programs read */
};

/* An unknown value is null in JSON and an empty cell elsewhere. A sheet leaves out a column of empty cells.
 */
struct value {
    enum value_type type;
    bool known, owns_text;
    int64_t integer;
    double real;
    const char *text;
    const char *instead; /* optional: what people see if it is unknown */
};

#define AS_INTEGER(kind, number) ((struct value){.type = (kind), .known = true, .integer = (int64_t)(number)})
#define AS_REAL(kind, number) ((struct value){.type = (kind), .known = true, .real = (number)})
#define AS_NAME(text) value_borrowing(VALUE_NAME, text)
#define AS_WORD(text) value_borrowing(VALUE_WORD, text)
#define AS_COUNT(count) AS_INTEGER(VALUE_COUNT, count)
#define AS_ID(id) AS_INTEGER(VALUE_ID, id)
#define AS_TIME(ns) AS_INTEGER(VALUE_TIME, ns)
#define AS_CHANGE(ns) AS_INTEGER(VALUE_TIME_CHANGE, ns)
#define AS_SHARE(part, whole) AS_REAL(VALUE_SHARE, ratio(part, whole))
#define AS_BAR(part, whole) AS_REAL(VALUE_BAR, ratio(part, whole))

/* Borrows the text. NULL is unknown. */
struct value value_borrowing(enum value_type type, const char *text);
/* The same for allocated text, which the row will free. */
struct value value_taking(enum value_type type, char *text);
struct value known_if(bool known, struct value value);
struct value dash_unless(bool known, struct value value);
struct value shown_instead(struct value value, const char *instead);
/* In per cent; unknown unless both are above zero. */
struct value value_growth(double before, double after);

bool value_is_text(struct value value);
/* A number as people read it, and as programs do. For programs, times are exact milliseconds. */
struct figure value_figure(struct value value);
struct figure value_digits(struct value value);
/* Any value as people read it. The result may lie in `room`. */
const char *value_shown(struct value value, struct figure *room);

struct row_cell {
    const char *title; /* for people, who see the columns in order; NULL if they do not see this one */
    const char *key;   /* in JSON and CSV, where times get "_ms"; NULL if it is not in JSON */
    struct value value;
    int drop;             /* as in struct column */
    int width;            /* in a pane, which cannot measure every row; 0 leaves it out */
    int csv_place;        /* from 1; 0 if it is not in CSV */
    bool quiet, accented; /* a pane dims it, or gives it the row's colour */
    const char *csv_key;  /* if it is not `key` */
};

NAMED_ARRAY(row, struct row_cell);

/* The value comes last, and other members may follow it by name. */
#define SHOWN(heading, drop_order, ...)                                                                      \
    { .title = (heading), .drop = (drop_order), .value = __VA_ARGS__ }
#define KEYED(name, ...)                                                                                     \
    { .key = (name), .value = __VA_ARGS__ }
#define ROW(...) row_of((const struct row_cell[]){__VA_ARGS__, {.value.type = VALUE_NONE}})

struct row row_of(const struct row_cell *cells);
void row_free(struct row row);
/* The title and alignment  of a cell. */
struct column cell_column(const struct row_cell *cell);
/* "total_ms". */
struct figure cell_key(const struct row_cell *cell, bool in_csv);

/* Starts a table first, unless the sheet ends in one with these titles. */
void sheet_add_row(struct sheet *sheet, enum tone tone, struct link link, struct row row);
/* For a table that is nowhere but in one sheet. */
#define SHEET_ROW(sheet, tone, link, ...) sheet_add_row(sheet, tone, link, ROW(__VA_ARGS__))
