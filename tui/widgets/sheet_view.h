/* Shows a sheet: wraps it to the width, scrolls it, searches it, and moves a pointer over its links. */
#pragma once

#include "core/base/task.h"
#include "tui/widgets/table.h"

/* Where the reader is. Zeroed: at the top. */
struct sheet_place {
    size_t top;      /* a line */
    size_t selected; /* an entry */
    size_t match;    /* the line last found, plus one */
};

/* A line on the screen; or a passage of a listing, which stands for many until they are needed. */
struct sheet_line {
    size_t number;                   /* of the line, or of the passage's first */
    size_t entry;                    /* SIZE_MAX for a blank line */
    char *text;                      /* of a paragraph */
    size_t layout;                   /* of a table */
    int part;                        /* which line of its entry, or of one line of a listing */
    const char *source, *source_end; /* the whole lines of a listing that it shows */
};

NAMED_ARRAY(sheet_lines, struct sheet_line);

/* What stands in a sheet's ENTRY_PICTURE. Set it before each drawing. */
struct sheet_picture {
    int height;
    void (*draw)(struct canvas canvas, const void *context);
    const void *context;
};

/* A zeroed view is empty. Fill `sheet`, and set `filled`. */
struct sheet_view {
    struct sheet sheet;
    bool filled;
    struct task *task; /* optional: lets the user give up on wrapping or searching a long listing */
    struct sheet_picture picture;
    int width, height, picture_height; /* as last drawn */
    size_t line_count;
    struct sheet_lines lines;
    struct sheet_lines passage; /* the lines of the passage that was last needed */
    ARRAY(struct table_layout) layouts;
};

/* If the task is cancelled while it wraps, it draws nothing and has no lines until it is drawn again. */
/* The lines that the sheet takes so far. More entries may follow. */
int sheet_view_measure(struct sheet_view *view, int width);
void sheet_view_draw(struct sheet_view *view, struct sheet_place *place, struct canvas canvas,
                     const char *search);
/* Handles moving, and going to matches. False for other actions, and if nothing matches. */
bool sheet_view_act(struct sheet_view *view, struct sheet_place *place, enum action action,
                    const char *search);
/* The selected link, if it is on the screen. */
struct link sheet_view_link(const struct sheet_view *view, const struct sheet_place *place);
void sheet_view_free(struct sheet_view *view);
