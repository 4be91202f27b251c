/* The part of the Stacks pane that shows one stack, and the source around one of its lines. */
#pragma once

#include "core/model/source.h"
#include "tui/panes/pane.h"

/* A zeroed panel is empty. It serves one profile. */
struct stack_panel {
    uint32_t file_plus_one; /* whose source was last looked for */
    struct source source;
    int64_t *line_counts; /* samples at or below each line of that source */
    int64_t most;
    bool is_newer; /* than the recording, so it gets no counts */
};

/* Innermost first. With `has_focus` the cursor chooses the level whose source is shown; otherwise it is put
 * on `function`. */
struct stack_shown {
    const struct profile *profile;
    uint32_t stack, call_name;
    struct cursor *cursor;
    bool has_focus;
    uint32_t function;
};

void stack_panel_draw(struct stack_panel *panel, struct canvas canvas, const struct stack_shown *shown);
/* A file and line as they are, or without the folder, or "": whichever fits first. A cut name would be no
 * file's. */
const char *place_within(const char *place, int cells);

void stack_panel_free(struct stack_panel *panel);

size_t stack_depth(const struct stacks *stacks, uint32_t stack);
/* The place of the function's innermost level in the stack, or SIZE_MAX. */
size_t stack_find(const struct stacks *stacks, uint32_t stack, uint32_t function);
