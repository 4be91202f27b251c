/* A page of headings, paragraphs, tables and charts, before any layout. core/report fills sheets; the
 * text and Markdown writers and the sheet widget show them, so a pane and a report say the same.
 * A zeroed sheet is empty. It owns its text, which is not yet cleaned; titles and listings are borrowed. */
#pragma once

#include "core/base/memory.h"
#include "core/diagnose/link.h"
#include "core/knowledge/thread_state.h"

enum column_kind {
    COLUMN_NUMBER, /* right-aligned */
    COLUMN_WORD,   /* left-aligned, never shortened */
    COLUMN_NAME,   /* left-aligned, shortened to fit */
    COLUMN_BAR,
};

struct column {
    const char *title;
    enum column_kind kind;
    int drop; /* when room is short the highest goes first; 0 never goes */
};

enum entry_kind {
    ENTRY_HEADING,
    ENTRY_TEXT,    /* a paragraph, wrapped to fit */
    ENTRY_BULLET,  /* the same, as one of a list; a second cell makes it a headline, with that at its right */
    ENTRY_REMARK,  /* a paragraph that belongs to the bullet before it */
    ENTRY_CODE,    /* one line, kept as it is */
    ENTRY_LISTING, /* any number of such lines, in one borrowed text */
    ENTRY_TABLE,   /* the head of the rows that follow */
    ENTRY_ROW,
    ENTRY_CHART,   /* a series of values from 0 to 1 */
    ENTRY_SPLIT,   /* a label, and one bar in labelled segments */
    ENTRY_PICTURE, /* room in which a pane draws; never in a report */
};

struct sheet_cell {
    char *text; /* NULL in a bar or a chart */
    double fraction;
    enum thread_state look; /* of a segment: the state whose colour it has */
};

/* What a state is drawn with, in every bar. */
extern const char *const STATE_GLYPHS[STATE_COUNT];

struct sheet_entry {
    enum entry_kind kind;
    enum tone tone;
    struct link link;
    struct column *columns;        /* of a table */
    const char *listing;           /* of a listing, which has no cells */
    size_t first_cell, cell_count; /* a table's head has no cells, and counts its columns here */
};

struct sheet {
    ARRAY(struct sheet_entry) entries;
    ARRAY(struct sheet_cell) cells;
    size_t last_table; /* the entry that is its head */
};

PRINTF_LIKE(2) void sheet_heading(struct sheet *sheet, const char *format, ...);
PRINTF_LIKE(3) void sheet_text(struct sheet *sheet, enum tone tone, const char *format, ...);
void sheet_bullet(struct sheet *sheet, enum tone tone, struct link link, const char *text);
void sheet_remark(struct sheet *sheet, enum tone tone, const char *text);
/* Starts a bar; then add its segments, whose fractions come to at most 1. */
void sheet_split(struct sheet *sheet, struct link link, const char *label);
void sheet_segment(struct sheet *sheet, enum thread_state look, double fraction, const char *text);
void sheet_picture(struct sheet *sheet);
/* One entry for each line of `lines`. */
void sheet_code(struct sheet *sheet, const char *lines);
/* One entry for them all, however many. `lines` must outlive the sheet. */
void sheet_listing(struct sheet *sheet, const char *lines);
void sheet_chart(struct sheet *sheet, const double *fractions, size_t count);
/* A table whose titles are all empty has no head line. A column that is empty in every row is left out. */
void sheet_table(struct sheet *sheet, const struct column *columns, size_t count);
/* Starts a row; then add its cells, in order. Missing cells are empty. */
void sheet_row(struct sheet *sheet, enum tone tone, struct link link);
void sheet_cell(struct sheet *sheet, const char *text);
PRINTF_LIKE(2) void sheet_cellf(struct sheet *sheet, const char *format, ...);

void sheet_bar(struct sheet *sheet, double fraction);
void sheet_drop_last(struct sheet *sheet);
/* Takes back the last entry if it is a heading, under which nothing was added. */
void sheet_drop_empty_heading(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

/* Never NULL. */
const char *sheet_text_at(const struct sheet *sheet, const struct sheet_entry *entry, size_t cell);
double sheet_fraction_at(const struct sheet *sheet, const struct sheet_entry *entry, size_t cell);
/* The widest cell or title of each column of the table whose head is entry `head`; 0 for a column with
 * nothing in it. The caller frees them. `*after` gets the entry after its last row. */
int *sheet_measure_table(const struct sheet *sheet, size_t head, size_t *after);
/* The mean of the values that fall in one of a chart's `cells`. */
double sheet_chart_at(const struct sheet *sheet, const struct sheet_entry *chart, size_t cell, size_t cells);
/* Where a segment ends in a bar of `cells`. */
int sheet_segment_end(const struct sheet_cell *segments, size_t index, int cells);
/* Whether a blank line belongs before this entry. */
bool sheet_starts_block(const struct sheet *sheet, size_t index);
bool sheet_table_has_titles(const struct sheet_entry *head);

/* The `cell_count - 1` segments of a split. */
static inline const struct sheet_cell *sheet_segments(const struct sheet *sheet,
                                                      const struct sheet_entry *split) {
    return sheet->cells.items + split->first_cell + 1;
}

static inline bool sheet_is_headline(const struct sheet_entry *entry) {
    return entry->kind == ENTRY_BULLET && entry->cell_count > 1;
}

static inline struct link link_to_range(uint32_t lane, size_t index) {
    return (struct link){.kind = lane == NO_ID ? LINK_NONE : LINK_RANGE, .id = lane, .index = index};
}

static inline struct link link_to_zone(uint32_t zone) {
    return (struct link){.kind = zone == NO_ID ? LINK_NONE : LINK_ZONE, .id = zone};
}

#define NO_LINK ((struct link){.kind = LINK_NONE})
