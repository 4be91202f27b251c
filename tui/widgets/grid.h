/* The screen as cells. Everything is drawn here first, through canvases, which clip. Text is cleaned on the
 * way in, so a grid holds nothing that could move the cursor. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"
#include "tui/widgets/theme.h"

struct cell {
    uint32_t code_point; /* 0 in the second half of a wide character */
    uint32_t accent;     /* a combining mark, or 0 */
    struct style style;
};

/* What a click on part of a line does: presses `key`, or sets `*target` to `value`. */
struct hotspot {
    int x, y, width;
    int key;
    size_t *target, value;
};

/* A name that canvas_fit() had to shorten, and where it stands. */
struct shortened {
    int x, y, width;
    char *name;
};

/* A zeroed grid is empty. */
struct grid {
    int width, height;
    bool ascii, color;
    struct cell *cells;
    ARRAY(struct hotspot) hotspots;
    ARRAY(struct shortened) shortened;
};

struct canvas {
    struct grid *grid;
    int x, y, width, height;
};

/* Blanks the grid at this size, and returns the whole of it. */
struct canvas grid_begin(struct grid *grid, int width, int height);
/* Adds a line as UTF-8, without trailing spaces. */
void grid_add_line(const struct grid *grid, int y, struct buffer *out);
/* Rewrites the names that were shortened since the last call, wherever different ones read alike. */
void grid_tell_names_apart(struct grid *grid);
void grid_free(struct grid *grid);

struct canvas canvas_part(struct canvas canvas, int x, int y, int width, int height);
/* These cut a part off the canvas and return it. */
struct canvas canvas_take_top(struct canvas *canvas, int height);
struct canvas canvas_take_bottom(struct canvas *canvas, int height);
struct canvas canvas_take_right(struct canvas *canvas, int width);

void canvas_put(struct canvas canvas, int x, int y, struct style style, uint32_t code_point);
void canvas_repeat(struct canvas canvas, int x, int y, int count, struct style style, uint32_t code_point);
/* These three return the column after the text. */
int canvas_text(struct canvas canvas, int x, int y, struct style style, const char *text);
PRINTF_LIKE(5)
int canvas_printf(struct canvas canvas, int x, int y, struct style style, const char *format, ...);
/* Shortened in the middle to at most `width`. */
int canvas_fit(struct canvas canvas, int x, int y, int width, struct style style, const char *text);
/* Ends just before column `end`; returns where it starts. */
int canvas_text_right(struct canvas canvas, int end, int y, struct style style, const char *text);
void canvas_restyle(struct canvas canvas, int x, int y, int width, struct style style);
/* Marks a line as the selected one, with a pointer in its first column. */
void canvas_select(struct canvas canvas, int y, bool has_focus);
/* A rule with a title at its left and a note at its right; either may be NULL. */
void canvas_title(struct canvas canvas, int y, const char *title, const char *note);
/* Clears and frames the canvas, and returns its inside. */
struct canvas canvas_box(struct canvas canvas, const char *title, const char *footer);
void canvas_hotspot(struct canvas canvas, struct hotspot hotspot);
