#include "tui/widgets/grid.h"

#include "core/base/fitting.h"
#include "core/base/text.h"

static void forget_shortened(struct grid *grid) {
    for (size_t i = 0; i < grid->shortened.count; i++) free(grid->shortened.items[i].name);
    grid->shortened.count = 0;
}

struct canvas grid_begin(struct grid *grid, int width, int height) {
    const size_t count = (size_t)MAX(width, 0) * (size_t)MAX(height, 0);
    grid->width = MAX(width, 0);
    grid->height = MAX(height, 0);
    grid->cells = memory_resize(grid->cells, count, sizeof *grid->cells);
    for (size_t i = 0; i < count; i++) grid->cells[i] = (struct cell){.code_point = ' '};
    grid->hotspots.count = 0;
    forget_shortened(grid);
    return (struct canvas){grid, 0, 0, grid->width, grid->height};
}

void grid_add_line(const struct grid *grid, int y, struct buffer *out) {
    const struct cell *cells = grid->cells + (ptrdiff_t)y * grid->width;
    int end = grid->width;
    while (end && cells[end - 1].code_point == ' ') end--;
    for (int x = 0; x < end; x++) {
        if (cells[x].code_point) text_add_code_point(out, cells[x].code_point);
        if (cells[x].accent) text_add_code_point(out, cells[x].accent);
    }
}

void grid_free(struct grid *grid) {
    free(grid->cells);
    free(grid->hotspots.items);
    forget_shortened(grid);
    free(grid->shortened.items);
    *grid = (struct grid){0};
}

struct canvas canvas_part(struct canvas canvas, int x, int y, int width, int height) {
    x = CLAMP(x, 0, canvas.width);
    y = CLAMP(y, 0, canvas.height);
    return (struct canvas){canvas.grid, canvas.x + x, canvas.y + y, CLAMP(width, 0, canvas.width - x),
                           CLAMP(height, 0, canvas.height - y)};
}

struct canvas canvas_take_top(struct canvas *canvas, int height) {
    const struct canvas taken = canvas_part(*canvas, 0, 0, canvas->width, height);
    *canvas = canvas_part(*canvas, 0, taken.height, canvas->width, canvas->height);
    return taken;
}

struct canvas canvas_take_bottom(struct canvas *canvas, int height) {
    const struct canvas taken = canvas_part(*canvas, 0, canvas->height - height, canvas->width, height);
    canvas->height -= taken.height;
    return taken;
}

struct canvas canvas_take_right(struct canvas *canvas, int width) {
    const struct canvas taken = canvas_part(*canvas, canvas->width - width, 0, width, canvas->height);
    canvas->width -= taken.width;
    return taken;
}

static struct cell *cell_at(struct canvas canvas, int x, int y) {
    if (x < 0 || y < 0 || x >= canvas.width || y >= canvas.height) return NULL;
    return &canvas.grid->cells[(ptrdiff_t)(canvas.y + y) * canvas.grid->width + canvas.x + x];
}

/* Overwriting half of a wide character blanks its other half. */
static void overwrite(struct canvas canvas, int x, struct cell *cell, struct cell with) {
    if (!cell->code_point && canvas.x + x > 0)
        cell[-1] = (struct cell){.code_point = ' ', .style = cell[-1].style};
    if (canvas.x + x + 1 < canvas.grid->width && !cell[1].code_point) cell[1].code_point = ' ';
    *cell = with;
}

/* Returns the cells that it takes. */
static int put(struct canvas canvas, int x, int y, struct style style, uint32_t code_point) {
    const int cells = text_cells_of(code_point);
    struct cell *cell = cell_at(canvas, cells ? x : x - 1, y);
    if (!cell) return cells;
    if (!cells) {
        if (!canvas.grid->ascii && cell->code_point) cell->accent = code_point;
        return 0;
    }
    if (canvas.grid->ascii && code_point > '~')
        code_point = text_ascii_for(code_point) ? (uint32_t)text_ascii_for(code_point) : '?';
    const bool has_second = cells == 2 && cell_at(canvas, x + 1, y);
    overwrite(canvas, x, cell,
              (struct cell){.code_point = cells == 2 && !has_second ? ' ' : code_point, .style = style});
    if (has_second)
        overwrite(canvas, x + 1, cell + 1,
                  (struct cell){.code_point = canvas.grid->ascii ? '?' : 0, .style = style});
    return cells;
}

void canvas_put(struct canvas canvas, int x, int y, struct style style, uint32_t code_point) {
    put(canvas, x, y, style, code_point);
}

void canvas_repeat(struct canvas canvas, int x, int y, int count, struct style style, uint32_t code_point) {
    for (int at = MAX(x, 0); at < MIN(x + count, canvas.width); at++) put(canvas, at, y, style, code_point);
}

int canvas_text(struct canvas canvas, int x, int y, struct style style, const char *text) {
    struct text_reader reader = {.at = text};
    for (uint32_t c = text_next(&reader); c && x <= canvas.width; c = text_next(&reader))
        x += put(canvas, x, y, style, c);
    return x;
}

int canvas_printf(struct canvas canvas, int x, int y, struct style style, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    x = canvas_text(canvas, x, y, style, text.text);
    free(text.text);
    return x;
}

int canvas_fit(struct canvas canvas, int x, int y, int width, struct style style, const char *text) {
    struct buffer fitted = {0};
    width = MIN(width, canvas.width - x);
    text_add_fitted(&fitted, text, width);
    if (width > 0 && cell_at(canvas, x, y) && text_cells(text) > width)
        ARRAY_PUSH(canvas.grid->shortened,
                   (struct shortened){canvas.x + x, canvas.y + y, width, memory_string(text)});
    x = canvas_text(canvas, x, y, style, buffer_text(&fitted));
    free(fitted.text);
    return x;
}

/* The cells keep their styles. A name that something has since been drawn over stays as it is. */
static void rewrite(struct grid *grid, const struct shortened *place, const char *fitted) {
    struct grid lines = {.ascii = grid->ascii};
    const struct canvas canvas = grid_begin(&lines, place->width, 2);
    canvas_fit(canvas, 0, 0, place->width, PLAIN, place->name);
    canvas_text(canvas, 0, 1, PLAIN, fitted);
    struct cell *cells = &grid->cells[(ptrdiff_t)place->y * grid->width + place->x];
    int same = 0;
    while (same < place->width && cells[same].code_point == lines.cells[same].code_point) same++;
    for (int x = 0; same == place->width && x < place->width; x++) {
        cells[x].code_point = lines.cells[place->width + x].code_point;
        cells[x].accent = lines.cells[place->width + x].accent;
    }
    grid_free(&lines);
}

void grid_tell_names_apart(struct grid *grid) {
    const size_t count = grid->shortened.count;
    struct fitting *names = memory_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] =
            (struct fitting){.name = grid->shortened.items[i].name, .cells = grid->shortened.items[i].width};
    fit_distinctly(names, count);
    for (size_t i = 0; i < count; i++) {
        rewrite(grid, &grid->shortened.items[i], names[i].fitted);
        free(names[i].fitted);
    }
    free(names);
    forget_shortened(grid);
}

int canvas_text_right(struct canvas canvas, int end, int y, struct style style, const char *text) {
    const int x = end - text_cells(text);
    canvas_text(canvas, x, y, style, text);
    return x;
}

void canvas_restyle(struct canvas canvas, int x, int y, int width, struct style style) {
    for (int at = MAX(x, 0); at < MIN(x + width, canvas.width); at++) {
        struct cell *cell = cell_at(canvas, at, y);
        if (cell) cell->style = style;
    }
}

void canvas_select(struct canvas canvas, int y, bool has_focus) {
    put(canvas, 0, y, STYLE(INK_ACCENT), has_focus ? L'▶' : L'·');
    canvas_restyle(canvas, 0, y, canvas.width, has_focus ? FILLED(INK_SELECTED) : BOLD(INK_ACCENT));
}

void canvas_title(struct canvas canvas, int y, const char *title, const char *note) {
    const int note_cells = note && *note ? text_cells(note) + 3 : 0,
              title_cells = title ? text_cells(title) : 0;
    const bool with_note = note_cells && MIN(title_cells, canvas.width / 2) + note_cells + 4 <= canvas.width;
    canvas_repeat(canvas, 0, y, canvas.width, QUIET, L'─');
    if (title) {
        put(canvas, 0, y, PLAIN, ' ');
        put(canvas,
            canvas_fit(canvas, 1, y, canvas.width - 3 - (with_note ? note_cells : 0), BOLD(INK_ACCENT),
                       title),
            y, PLAIN, ' ');
    }
    if (with_note) canvas_printf(canvas, canvas.width - note_cells, y, QUIET, " %s ", note);
}

struct canvas canvas_box(struct canvas canvas, const char *title, const char *footer) {
    const struct style edge = STYLE(INK_ACCENT);
    for (int y = 0; y < canvas.height; y++) {
        const bool top = y == 0, bottom = y == canvas.height - 1;
        canvas_repeat(canvas, 1, y, canvas.width - 2, top || bottom ? edge : PLAIN,
                      top || bottom ? L'─' : ' ');
        put(canvas, 0, y, edge, top ? L'┌' : bottom ? L'└' : L'│');
        put(canvas, canvas.width - 1, y, edge, top ? L'┐' : bottom ? L'┘' : L'│');
    }
    const struct canvas edges = canvas_part(canvas, 2, 0, canvas.width - 4, canvas.height);
    canvas_printf(edges, 0, 0, BOLD(INK_ACCENT), " %s ", title);
    canvas_printf(edges, 0, canvas.height - 1, QUIET, " %s ", footer);
    return canvas_part(canvas, 1, 1, canvas.width - 2, canvas.height - 2);
}

void canvas_hotspot(struct canvas canvas, struct hotspot hotspot) {
    if (!cell_at(canvas, hotspot.x, hotspot.y)) return;
    hotspot.width = MIN(hotspot.width, canvas.width - hotspot.x);
    hotspot.x += canvas.x;
    hotspot.y += canvas.y;
    ARRAY_PUSH(canvas.grid->hotspots, hotspot);
}
