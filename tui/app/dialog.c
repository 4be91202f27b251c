#include "tui/app/dialog.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/app/bookmarks.h"

enum { QUESTION_WIDTH = 84 };

void dialog_show_command(struct app *app) {
    if (!app->options.given) return;
    app->dialog.command = bookmark_command(app, app->options.given->program);
    app->dialog.for_clipboard = command_text(&app->dialog.command);
    app->mode = MODE_DIALOG;
}

static void fill_question(struct sheet *sheet, const struct save_plan *plan) {
    sheet_text(sheet, TONE_STRONG, "%s %s?", plan->is_new ? "Create" : "Change", plan->path);
    if (plan->changes_encoding) sheet_text(sheet, TONE_WARNING, "It will be saved as UTF-8.");
    sheet_code(sheet, plan->changes.text);
}

void dialog_ask_to_save(struct app *app) {
    if (!app->options.given) return;
    struct dialog *dialog = &app->dialog;
    struct error error = {0};
    if (!save_plan_make(&dialog->plan, &app->options.given->config, app->study, app_run(app), &error)) {
        app_say(app, "Cannot save: %s.", error.text);
    } else if (!dialog->plan.changes.length) {
        app_say(app, dialog->plan.is_new ? "There is no marker and no hidden zone to save."
                                         : "The settings already have this marker and hide list.");
    } else {
        fill_question(&dialog->question.sheet, &dialog->plan);
        app->mode = MODE_DIALOG;
        return;
    }
    dialog_close(dialog);
}

static void answer(struct app *app, bool agrees) {
    struct error error = {0};
    if (!agrees) {
        app_say(app, "Nothing was saved.");
    } else if (save_plan_carry_out(&app->dialog.plan, &error)) {
        app->dialog.has_saved = true;
        app_say(app, "Saved %s", app->dialog.plan.path);
    } else {
        app_say(app, "Cannot save %s: %s.", text_base_name(app->dialog.plan.path), error.text);
    }
}

void dialog_press(struct app *app, int key, enum action action) {
    struct dialog *dialog = &app->dialog;
    const bool agrees = key == 'y' || key == 'Y';
    if (dialog->plan.path && !agrees && sheet_view_act(&dialog->question, &dialog->place, action, NULL))
        return;
    if (dialog->plan.path) answer(app, agrees);
    dialog_close(dialog);
    app->mode = MODE_BROWSING;
}

NAMED_ARRAY(command_lines, char *);

/* Each line but the last ends in a backslash, so that the command also runs when it is copied from the
 * screen. A part that is wider than the screen is split inside its quotes, which are closed and opened again.
 */
static void add_long_part(struct command_lines *lines, struct buffer *line, const char *part, int width) {
    enum { LONGEST_STEP_AND_END = 8 };
    const char *open = NULL;
    for (const char *at = part; *at;) {
        if (text_cells(buffer_text(line)) + LONGEST_STEP_AND_END > width) {
            buffer_add(line, open ? "'\\" : "\\");
            ARRAY_PUSH(*lines, buffer_take(line));
            buffer_add(line, open ? open : "");
        }
        size_t length = 1;
        if (!open && text_starts_with(at, "$'"))
            length = strlen(open = "$'");
        else if (*at == '\'')
            open = open ? NULL : "'";
        else if (*at == '\\' && (!open || *open == '$'))
            length = strlen(open ? "\\x00" : "\\'");
        while (((unsigned char)at[length] & 0xc0) == 0x80) length++;
        buffer_add_bytes(line, at, length);
        at += length;
    }
}

static struct command_lines break_command(const struct command *command, int width) {
    const int room = width - (int)strlen(" \\");
    struct command_lines lines = {0};
    struct buffer line = {0};
    for (size_t i = 0; i < command->count; i++) {
        if (i && text_cells(line.text) + 1 + text_cells(command->items[i]) > room) {
            buffer_add(&line, " \\");
            ARRAY_PUSH(lines, buffer_take(&line));
        }
        buffer_add(&line, i ? " " : "");
        if (text_cells(line.text) + text_cells(command->items[i]) > room)
            add_long_part(&lines, &line, command->items[i], room);
        else
            buffer_add(&line, command->items[i]);
    }
    ARRAY_PUSH(lines, buffer_take(&line));
    return lines;
}

/* It has no frame at its sides, which the mouse would copy too. */
static void draw_command(const struct command *command, struct canvas screen) {
    enum { RULES = 2 };
    const struct command_lines lines = break_command(command, screen.width);
    const int shown = (int)MIN(lines.count, (size_t)(screen.height - RULES));
    const struct canvas band = canvas_take_bottom(&screen, shown + RULES);
    for (int y = 0; y < band.height; y++) canvas_repeat(band, 0, y, band.width, PLAIN, ' ');
    canvas_title(band, 0, "To reopen this view", (size_t)shown < lines.count ? "cut short here" : NULL);
    for (int y = 0; y < shown; y++) canvas_text(band, 0, y + 1, BOLD(INK_PLAIN), lines.items[y]);
    canvas_title(band, shown + 1, "Offered to the clipboard (OSC 52)", "any key closes");
    for (size_t i = 0; i < lines.count; i++) free(lines.items[i]);
    free(lines.items);
}

void dialog_draw(struct dialog *dialog, struct canvas screen) {
    enum { FRAME_LINES = 2, MARGINS_AND_VERB_CELLS = 14 };
    if (!dialog->plan.path) {
        draw_command(&dialog->command, screen);
        return;
    }
    const int width = MIN(screen.width, QUESTION_WIDTH),
              path_lines = text_cells(dialog->plan.path) / (width - MARGINS_AND_VERB_CELLS) * 2,
              height = (int)MIN((size_t)screen.height,
                                dialog->question.sheet.entries.count + FRAME_LINES + (size_t)path_lines);
    const struct canvas box =
        canvas_part(screen, (screen.width - width) / 2, (screen.height - height) / 2, width, height);
    sheet_view_draw(&dialog->question, &dialog->place,
                    canvas_box(box, "Save the marker and the hide list", "y saves   any other key does not"),
                    NULL);
}

void dialog_close(struct dialog *dialog) {
    command_free(&dialog->command);
    save_plan_free(&dialog->plan);
    sheet_view_free(&dialog->question);
    free(dialog->for_clipboard);
    *dialog = (struct dialog){.has_saved = dialog->has_saved};
}
