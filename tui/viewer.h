/* Joins the app to a terminal: the loop of keys and paints, and progress while something takes long. */
#pragma once

#include "tui/app/preview.h"
#include "tui/term/term.h"

struct viewer {
    struct term term;
    struct grid grid, busy_grid;
    const char *loading;     /* the file that is being loaded; NULL once the app runs */
    struct preview *preview; /* what is shown meanwhile, or NULL */
    bool quit;
    int64_t busy_since_ns, painted_ns, previewed_ns;
    ARRAY(struct event) waiting; /* typed while we were busy */
};

/* False where there is no terminal to draw on. */
bool viewer_open(struct viewer *viewer, bool ascii, bool color, bool mouse);
/* A task's `watch`, with the viewer as its context. */
bool viewer_watch(void *context, const char *stage, double fraction);
/* Shows a slice of the options' file, and answers keys in it, for as long as the task loads the whole. */
void viewer_preview(struct viewer *viewer, const char *slice, const struct options *options,
                    const struct task *task);
/* Returns when the user quits, a signal asks to stop, or the terminal is gone. */
void viewer_run(struct viewer *viewer, struct app *app);
void viewer_close(struct viewer *viewer);
