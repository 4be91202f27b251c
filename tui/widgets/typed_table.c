#include "tui/widgets/typed_table.h"

void typed_table_begin(struct typed_table *view, struct canvas *canvas) {
    struct column *columns = memory_alloc(view->table.column_count, sizeof *columns);
    int *wanted = memory_alloc(view->table.column_count, sizeof *wanted);
    size_t count = 0, sorted = NO_COLUMN;
    for (const struct column_def *column = NULL; (column = table_next(&view->table, FOR_PEOPLE, column));
         count++) {
        columns[count] = table_column(&view->table, column);
        wanted[count] = !table_records(&view->table, column) ? 0
                        : view->width_of                     ? view->width_of(view->context, column)
                                                             : column->width;
        if (column == view->sorted) sorted = count;
    }
    view->layout = table_lay_out(columns, wanted, count, sorted, canvas->width);
    table_draw_head(canvas_take_top(canvas, 1), 0, &view->layout, sorted, view->rising);
    free(columns);
    free(wanted);
}

void typed_table_draw_row(const struct typed_table *view, struct canvas canvas, int y, size_t id,
                          struct row_look look) {
    struct buffer scratch = {0};
    size_t at = 0;
    for (const struct column_def *column = NULL; (column = table_next(&view->table, FOR_PEOPLE, column));
         at++) {
        if (!view->layout.widths[at]) continue;
        const struct style style = column->flags & COLUMN_ACCENTED ? look.accent
                                   : column->flags & COLUMN_QUIET  ? QUIET
                                   : column->type == VALUE_NAME    ? look.name
                                   : column == view->sorted        ? look.sorted
                                                                   : PLAIN;
        if (column->type == VALUE_BAR)
            table_draw_bar(canvas, y, &view->layout, at, style,
                           table_value(&view->table, column, id, NULL).real);
        else
            table_draw_text(canvas, y, &view->layout, at, style,
                            table_text(&view->table, column, id, &scratch));
    }
    free(scratch.text);
}

void typed_table_end(struct typed_table *view) {
    table_layout_free(&view->layout);
}
