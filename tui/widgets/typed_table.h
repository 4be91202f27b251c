/* Draws a typed table whose rows are too many to measure. */
#pragma once

#include "core/report/tables/table.h"
#include "tui/widgets/table.h"

struct typed_table {
    struct table table;
    const struct column_def *sorted;
    bool rising;
    /* Optional: a column's width, where its definition cannot know it. */
    int (*width_of)(const void *context, const struct column_def *column);
    const void *context;
    struct table_layout layout;
};

/* How one row is drawn. */
struct row_look {
    struct style name, accent, sorted;
};

/* Lays the table out, and draws its head on the line that it takes off the canvas. End it after the rows. */
void typed_table_begin(struct typed_table *view, struct canvas *canvas);
void typed_table_draw_row(const struct typed_table *view, struct canvas canvas, int y, size_t id,
                          struct row_look look);
void typed_table_end(struct typed_table *view);
