/* Draws typed rows that are too many to measure. */
#pragma once

#include "core/report/tables/row.h"
#include "tui/widgets/table.h"

struct typed_table {
    struct table_layout layout; /* the caller frees it */
    size_t sorted;
};

/* How one row is drawn. */
struct row_look {
    struct style name, accent, sorted;
};

/* Lays the table out by the widths in any one row, and draws its head on the line that it takes off the
 * canvas. */
struct typed_table typed_table_begin(struct canvas *canvas, struct row head, const char *sorted_key,
                                     bool rising);
void typed_table_draw_row(const struct typed_table *table, struct canvas canvas, int y, struct row row,
                          struct row_look look);
