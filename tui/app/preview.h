/* A viewer of one slice of a report, to look at while the whole is exported and loaded. */
#pragma once

#include "core/command/options.h"
#include "tui/app/app.h"

struct preview {
    struct task task;
    struct collection collection;
    struct study study;
    struct app app;
};

/* Opens the slice under the name of the options' one file. `like` gives the watch. NULL if the slice does not
 * take their query. */
struct preview *preview_open(const char *slice, const struct options *options, const struct task *like);
/* Gives the viewer of the whole what the user chose in the preview, and where they were. */
void preview_hand_over(struct preview *preview, struct app *whole);
/* Takes NULL too. */
void preview_free(struct preview *preview);
