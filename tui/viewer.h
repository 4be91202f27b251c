/* Joins the app to a terminal: the loop of keys and paints, and progress while something takes long. */
#pragma once

#include "tui/app/app.h"
#include "tui/term/term.h"

struct viewer {
    struct term term;
    struct grid grid, busy_grid;
    const char *loading; /* the file that is being loaded; NULL once the app runs */
    bool quit;
    int64_t busy_since_ns, painted_ns;
    ARRAY(struct event) waiting; /* typed while we were busy */
};

/* False where there is no terminal to draw on. */
bool viewer_open(struct viewer *viewer, bool ascii, bool color, bool mouse);
/* A task's `watch`, with the viewer as its context. */
bool viewer_watch(void *context, const char *stage, double fraction);
/* Returns when the user quits, a signal asks to stop, or the terminal is gone. */
void viewer_run(struct viewer *viewer, struct app *app);
void viewer_close(struct viewer *viewer);
