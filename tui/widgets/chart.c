#include "tui/widgets/chart.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"

static int eighths_of(double fraction, int cells) {
    return fraction > 0 ? MAX((int)lround(MIN(fraction, 1.0) * cells * 8), 1) : 0;
}

void chart_bar(struct canvas canvas, int x, int y, int width, struct style style, double fraction) {
    const int eighths = eighths_of(fraction, width);
    canvas_repeat(canvas, x, y, eighths / 8, style, L'█');
    if (eighths % 8 && width > 0)
        canvas_put(canvas, x + eighths / 8, y, style, (uint32_t)(L'█' + 8 - eighths % 8));
}

void chart_column(struct canvas canvas, int x, struct style style, double fraction) {
    for (int left = eighths_of(fraction, canvas.height), y = canvas.height - 1; left > 0; left -= 8, y--)
        canvas_put(canvas, x, y, style, (uint32_t)(L'▁' - 1 + MIN(left, 8)));
}

const char *chart_trim_name(const char *name, int cells) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    for (size_t length = strspn(name, letters);
         text_starts_with(name + length, "::") && name[length + 2] && text_cells(name) > cells;
         length = strspn(name, letters))
        name += length + 2;
    return name;
}

void chart_block(struct canvas canvas, int x, int y, int width, struct style style, bool opens,
                 const char *label) {
    /* Without colour a block has no background, so a line shows how far it goes. */
    canvas_repeat(canvas, x, y, width, style, canvas.grid->color ? ' ' : L'─');
    canvas_put(canvas, x, y, style, opens ? L'▏' : L'◂');
    const int room = width - 1;
    label = chart_trim_name(label, room);
    if (room >= 10 || text_cells(label) <= room)
        canvas_fit(canvas, x + 1, y, room, style, label);
    else if (room >= 4) /* fewer letters name nothing */
        canvas_text(canvas_part(canvas, x + 1, y, room, 1), 0, 0, style, label);
}

static bool is_blank(const struct cell *cell) {
    return cell->code_point == ' ' || cell->code_point == L'─' || cell->code_point == L'╌';
}

void chart_hollow(struct canvas canvas, int x, int y, int width) {
    for (int at = MAX(x, 1); y < canvas.height && at < MIN(x + width, canvas.width); at++) {
        struct cell *cell = &canvas.grid->cells[(canvas.y + y) * canvas.grid->width + canvas.x + at];
        if (!cell->style.filled || !is_blank(cell) || !is_blank(cell - 1)) continue;
        cell->code_point = L'╌';
        cell->style.filled = false;
    }
}
