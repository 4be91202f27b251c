/* Views that reopen: the viewer's place as a command line, and the way back from one. */
#pragma once

#include "core/command/command.h"
#include "tui/app/app.h"

/* Whether --pane names a pane. For use before anything is loaded. */
bool bookmark_check(const struct options *options, struct error *error);
/* Goes where the options say, and tells what of them, or of the settings files, could not be followed. */
void bookmark_follow(struct app *app);
/* The command that reopens the present view. The app's options must have `given`. */
struct command bookmark_command(struct app *app, const char *program);
/* report_write(), with such a command under each problem of a Markdown report; or the picture of a view. */
bool bookmark_write_report(FILE *out, struct study *study, const struct report_options *options,
                           struct error *error);

/* Brings a pane into view in one app, at the place that it has in another, whose ids may differ. */
void bookmark_copy(struct app *from, struct app *to, enum pane_id id);
