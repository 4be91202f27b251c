/* Writes a pane as a picture or as data: to a new file, or as the report that --format svg asks for. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tui/app/app.h"
#include "tui/widgets/svg.h"

enum { MOST_TRIES = 10000, LONGEST_STEM = 60 };
/* As wide as a comment on GitHub, which then shows it unscaled. */
enum { USUAL_PICTURE_WIDTH = 100, USUAL_PICTURE_HEIGHT = 32 };

/* "sim-zones.csv", then "sim-zones-2.csv". Mode "x" never opens a file that exists, nor follows a link. */
static FILE *create(const struct app *app, const char *type, struct buffer *name) {
    const char *base = text_base_name(app_run(app)->trace->capture.file), *dot = strrchr(base, '.');
    FILE *file = NULL;
    for (int number = 1; !file && number <= MOST_TRIES && (number == 1 || errno == EEXIST); number++) {
        buffer_clear(name);
        if (app->folder) buffer_printf(name, "%s/", app->folder);
        for (const char *at = base; *at && at != dot && at < base + LONGEST_STEM; at++)
            buffer_printf(name, "%c", isalnum((unsigned char)*at) || (*at == '-' && at > base) ? *at : '_');
        buffer_add(name, "-");
        for (const char *at = app_pane(app->pane)->name; *at; at++)
            buffer_printf(name, "%c", tolower((unsigned char)*at));
        if (number > 1) buffer_printf(name, "-%d", number);
        buffer_printf(name, ".%s", type);
        file = fopen(name->text, "wxe");
    }
    return file;
}

/* Closes the file, which may be NULL, and says how it went. It takes the name. */
static void finish(struct app *app, FILE *file, struct buffer name, const char *remark) {
    const bool failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || failed) {
        app_say(app, "Cannot write %s in the working directory: %s.", buffer_text(&name), strerror(errno));
        if (file) unlink(buffer_text(&name));
    } else {
        char *path = realpath(buffer_text(&name), NULL);
        app_say(app, "Wrote %s%s", path ? path : buffer_text(&name), remark);
        free(path);
    }
    free(name.text);
}

static bool check_whole(struct app *app) {
    const bool is_slice = app_run(app)->trace->capture.is_preview;
    if (is_slice) app_say(app, "This is only a slice. Write it once the whole is loaded.");
    return !is_slice;
}

void app_write_data(struct app *app) {
    const struct pane *pane = app_pane(app->pane);
    const struct view view = app_view(app, app->pane);
    if (!check_whole(app)) return;
    if (!app_pane_has_data(app, app->pane, NULL)) {
        app_say(app, "This pane has no data to write.");
        return;
    }
    const char *type = pane->file_type_of ? pane->file_type_of(&view) : pane->file_type;
    struct buffer name = {0};
    FILE *file = create(app, type ? type : "txt", &name);
    if (file) pane->write(&view, file);
    finish(app, file, name, "");
}

/* The screen without its key bar. The reason why a gate could not judge comes first, as in every format. */
static void write_picture(FILE *out, struct app *app, struct screen_format format) {
    enum { MOST_REASON_LINES = 20 };
    struct grid grid = {.ascii = format.ascii, .color = format.color};
    struct canvas canvas = grid_begin(&grid, format.width, format.height + MOST_REASON_LINES);
    struct sheet_view reason = {0};
    if (app->options.unjudged && !(app->options.verdict_is_withheld && app->pane == PANE_COMPARE)) {
        sheet_text(&reason.sheet, TONE_WARNING, "Not judged: %s", app->options.unjudged);
        sheet_view_draw(&reason, &(struct sheet_place){0},
                        canvas_part(canvas, 0, 0, canvas.width, MOST_REASON_LINES), NULL);
    }
    const int top = (int)MIN(reason.line_count, (size_t)MOST_REASON_LINES);
    app_draw(app, canvas_part(canvas, 0, top, canvas.width, format.height));
    svg_write(out, &grid, top + format.height - 1);
    sheet_view_free(&reason);
    grid_free(&grid);
}

void app_write_picture(struct app *app) {
    if (!check_whole(app)) return;
    struct buffer name = {0};
    FILE *file = create(app, "svg", &name);
    if (file) write_picture(file, app, app->screen);
    finish(app, file, name, app_pane_has_data(app, app->pane, NULL) ? "   E writes the data" : "");
}

bool app_write_svg_report(FILE *out, struct study *study, const struct report_options *options,
                          struct error *error) {
    struct app app;
    app_init(&app, study, study->task, options);
    /* What the viewer would only mention is an error here, since the picture would be of something else. */
    const bool is_as_asked =
        !app.missed_place && app.what_ifs.count == (options->what_ifs ? options->what_ifs->count : 0);
    if (is_as_asked)
        write_picture(
            out, &app,
            (struct screen_format){.width = options->width ? options->width : USUAL_PICTURE_WIDTH,
                                   .height = (options->height ? options->height : USUAL_PICTURE_HEIGHT) + 1,
                                   .ascii = options->ascii,
                                   .color = !options->given || !options->given->no_color});
    else
        error_set(error, "%s", app.message);
    app_free(&app);
    return is_as_asked;
}
