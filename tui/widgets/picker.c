#include "tui/widgets/picker.h"

#include "core/base/text.h"

void picker_add(struct picker *picker, struct pick pick) {
    if (text_contains(pick.label, picker->filter)) ARRAY_PUSH(picker->rows, picker->picks.count);
    ARRAY_PUSH(picker->picks, pick);
}

static void apply_filter(struct picker *picker) {
    picker->rows.count = picker->cursor.row = 0;
    for (size_t i = 0; i < picker->picks.count; i++)
        if (text_contains(picker->picks.items[i].label, picker->filter)) ARRAY_PUSH(picker->rows, i);
}

const struct pick *picker_current(const struct picker *picker) {
    return picker->cursor.row < picker->rows.count
               ? &picker->picks.items[picker->rows.items[picker->cursor.row]]
               : NULL;
}

enum picker_result picker_press(struct picker *picker, int key, enum action action) {
    const struct pick *current = picker_current(picker);
    if (key == PRESS_ESCAPE) return PICKER_CLOSED;
    if (key == PRESS_ENTER) return current ? PICKER_CHOSEN : PICKER_STAYS;
    if ((!picker->typing || key > 0xff) && cursor_move(&picker->cursor, action, picker->rows.count))
        return PICKER_STAYS;
    if (key == ' ' && current && (current->mark != PICK_PLAIN || !picker->typing)) return PICKER_TOGGLED;
    if (!picker->typing && action == ACT_QUIT) return PICKER_CLOSED;
    if ((!picker->typing && key == '/') || prompt_edit(picker->filter, key)) {
        picker->typing = key != PRESS_BACKSPACE || *picker->filter;
        apply_filter(picker);
    }
    return PICKER_STAYS;
}

void picker_draw(struct picker *picker, struct canvas screen) {
    const int width = screen.width < 110 ? screen.width : 100,
              height = MIN(screen.height - 2, (int)MIN(picker->picks.count, 30) + 2 + picker->typing);
    struct canvas inside = canvas_box(
        canvas_part(screen, (screen.width - width) / 2, (screen.height - height) / 2, width, height),
        picker->title, picker->footer);
    if (picker->typing) prompt_draw(canvas_take_top(&inside, 1), "Filter", picker->filter, "");
    cursor_settle(&picker->cursor, picker->rows.count, inside.height);
    const size_t end = MIN(picker->cursor.top + picker->cursor.page, picker->rows.count);
    int notes = 0;
    for (size_t row = picker->cursor.top; row < end; row++) {
        const int cells = text_cells(picker->picks.items[picker->rows.items[row]].note);
        notes = MAX(notes, MIN(cells, inside.width * 2 / 3));
    }
    for (size_t row = picker->cursor.top; row < end; row++) {
        const struct pick *pick = &picker->picks.items[picker->rows.items[row]];
        const int y = (int)(row - picker->cursor.top);
        const int x = canvas_text(inside, 2, y, STYLE(INK_ACCENT),
                                  pick->mark == PICK_ON    ? "[x] "
                                  : pick->mark == PICK_OFF ? "[ ] "
                                                           : "");
        canvas_fit(inside, x, y, inside.width - x - notes - 3, PLAIN, pick->label);
        canvas_fit(inside, inside.width - notes - 1, y, notes, QUIET, pick->note);
        cursor_mark(&picker->cursor, inside, y, row, true);
    }
    if (!picker->rows.count) canvas_text(inside, 2, 0, QUIET, "Nothing matches.");
}

void picker_empty(struct picker *picker) {
    for (size_t i = 0; i < picker->picks.count; i++) {
        free(picker->picks.items[i].label);
        free(picker->picks.items[i].note);
    }
    ARRAY_FREE(picker->picks);
    ARRAY_FREE(picker->rows);
}
