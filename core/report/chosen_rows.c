#include "core/report/chosen_rows.h"

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

static bool is_sortable(const struct linked_rows *rows, size_t column) {
    for (const struct linked_row *linked = rows->items; linked < ARRAY_END(*rows); linked++) {
        const struct row_cell *cell = &linked->row.items[column];
        if (!cell->title || value_is_text(cell->value)) return false;
        if (cell->value.known) return true;
    }
    return false;
}

/* SIZE_MAX for the rows' own order. */
static size_t sorted_column(const struct linked_rows *rows, size_t sort) {
    const size_t columns = rows->count ? rows->items->row.count : 0;
    size_t sortable = 0;
    for (size_t column = 0; column < columns; column++) sortable += is_sortable(rows, column);
    sort %= sortable + 1;
    for (size_t column = 0; sort && column < columns; column++)
        if (is_sortable(rows, column) && !--sort) return column;
    return SIZE_MAX;
}

struct row_order {
    const struct linked_rows *rows;
    size_t column;
    bool is_reversed;
};

/* The largest first, and those without a value last. */
static int compare_rows(const void *left, const void *right, void *context) {
    const struct row_order *order = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int rank = 0;
    if (order->column != SIZE_MAX) {
        const struct value one = order->rows->items[a].row.items[order->column].value,
                           other = order->rows->items[b].row.items[order->column].value;
        if (one.known != other.known) return other.known - one.known;
        rank = one.type < VALUE_SHARE ? ORDER(other.integer, one.integer) : ORDER(other.real, one.real);
    }
    if (!rank) rank = ORDER(a, b);
    return order->is_reversed ? -rank : rank;
}

static bool passes(const struct row *row, const char *filter) {
    for (const struct row_cell *cell = row->items; filter && *filter && cell < ARRAY_END(*row); cell++)
        if (cell->title && cell->value.known && value_is_text(cell->value) &&
            filter_accepts(filter, cell->value.text))
            return true;
    return !filter || !*filter;
}

void sheet_add_chosen_heading(struct sheet *sheet, const char *title, const struct linked_rows *rows,
                              struct row_choice choice) {
    const size_t column = sorted_column(rows, choice.sort);
    sheet_heading(sheet, "%s%s%s%s", title, column == SIZE_MAX ? "" : ", by ",
                  column == SIZE_MAX ? "" : rows->items->row.items[column].title,
                  choice.is_reversed ? ", reversed" : "");
}

void sheet_add_chosen_rows(struct sheet *sheet, struct linked_rows rows, struct row_choice choice) {
    const size_t column = sorted_column(&rows, choice.sort);
    ARRAY(size_t) chosen = {0};
    for (size_t i = 0; i < rows.count; i++)
        if (passes(&rows.items[i].row, choice.filter)) ARRAY_PUSH(chosen, i);
    sort_with(chosen.items, chosen.count, sizeof *chosen.items, compare_rows,
              &(struct row_order){&rows, column, choice.is_reversed});
    for (size_t i = 0; i < MIN(chosen.count, choice.most); i++) {
        struct linked_row *linked = &rows.items[chosen.items[i]];
        /* A narrow screen must not drop the column that explains the order. */
        if (column != SIZE_MAX) linked->row.items[column].drop = 0;
        sheet_add_row(sheet, TONE_PLAIN, linked->link, linked->row);
        linked->row = (struct row){0};
    }
    if (rows.count && !chosen.count) sheet_text(sheet, TONE_QUIET, "No row matches the filter.");
    sheet_add_more(sheet, chosen.count, choice.most, "row");
    for (size_t i = 0; i < rows.count; i++) row_free(rows.items[i].row);
    free(rows.items);
    free(chosen.items);
}

bool choice_keeps_order(const struct linked_rows *rows, struct row_choice choice) {
    return sorted_column(rows, choice.sort) == SIZE_MAX && !choice.is_reversed &&
           (!choice.filter || !*choice.filter);
}
