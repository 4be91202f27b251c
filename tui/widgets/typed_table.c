#include "tui/widgets/typed_table.h"

#include <string.h>

struct typed_table typed_table_begin(struct canvas *canvas, struct row head, const char *sorted_key,
                                     bool rising) {
    struct column *columns = memory_alloc(head.count, sizeof *columns);
    int *wanted = memory_alloc(head.count, sizeof *wanted);
    struct typed_table table = {.sorted = NO_COLUMN};
    for (size_t at = 0; at < head.count; at++) {
        columns[at] = cell_column(&head.items[at]);
        wanted[at] = head.items[at].width;
        if (head.items[at].key && !strcmp(head.items[at].key, sorted_key)) table.sorted = at;
    }
    table.layout = table_lay_out(columns, wanted, head.count, table.sorted, canvas->width);
    table_draw_head(canvas_take_top(canvas, 1), 0, &table.layout, table.sorted, rising);
    free(columns);
    free(wanted);
    row_free(head);
    return table;
}

void typed_table_draw_row(const struct typed_table *table, struct canvas canvas, int y, struct row row,
                          struct row_look look) {
    for (size_t at = 0; at < row.count; at++) {
        const struct row_cell *cell = &row.items[at];
        if (!table->layout.widths[at]) continue;
        const struct style style = cell->accented                   ? look.accent
                                   : cell->quiet                    ? QUIET
                                   : cell->value.type == VALUE_NAME ? look.name
                                   : at == table->sorted            ? look.sorted
                                                                    : PLAIN;
        if (cell->value.type == VALUE_BAR)
            table_draw_bar(canvas, y, &table->layout, at, style, cell->value.real);
        else
            table_draw_text(canvas, y, &table->layout, at, style,
                            value_shown(cell->value, &(struct figure){""}));
    }
    row_free(row);
}
