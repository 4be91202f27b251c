/* Typed rows that the reader may sort by any column of figures, and filter by any name in them. */
#pragma once

#include "core/report/tables/row.h"

/* Zeroed but for `most`: all the rows, in their own order. */
struct row_choice {
    size_t most;
    size_t sort; /* from 1, among the columns of figures that some row has; it wraps round to 0 */
    bool is_reversed;
    const char *filter; /* optional */
};

struct linked_row {
    struct row row;
    struct link link;
};

NAMED_ARRAY(linked_rows, struct linked_row);

/* Adds those that are chosen, and frees them all. */
void sheet_add_chosen_rows(struct sheet *sheet, struct linked_rows rows, struct row_choice choice);
/* "TITLE, by COLUMN". */
void sheet_add_chosen_heading(struct sheet *sheet, const char *title, const struct linked_rows *rows,
                              struct row_choice choice);

/* Whether it leaves all the rows, in their own order. */
bool choice_keeps_order(const struct linked_rows *rows, struct row_choice choice);
