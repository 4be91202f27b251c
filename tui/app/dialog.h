/* What is laid over a pane to show the view's command, or to ask whether to save the settings. */
#pragma once

#include "core/command/command.h"
#include "core/command/config_save.h"
#include "tui/widgets/sheet_view.h"

struct app;

/* A zeroed dialog is closed. It has a command, or else a plan and its question. */
struct dialog {
    struct command command;
    struct save_plan plan;
    struct sheet_view question;
    struct sheet_place place;
    char *for_clipboard; /* until whoever has the terminal takes it */
    bool has_saved;      /* at any time */
};

void dialog_show_command(struct app *app);
void dialog_ask_to_save(struct app *app);
void dialog_press(struct app *app, int key, enum action action);
void dialog_draw(struct dialog *dialog, struct canvas screen);
void dialog_close(struct dialog *dialog);
