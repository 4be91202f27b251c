/* Saves a pane's data to a new file in the working directory. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tui/app/app.h"

enum { MOST_TRIES = 10000, LONGEST_STEM = 60 };

/* "sim-zones.csv", then "sim-zones-2.csv". Mode "x" never opens a file that exists, nor follows a link. */
static FILE *create(const char *capture, const char *pane, const char *type, struct buffer *name) {
    const char *base = text_base_name(capture), *dot = strrchr(base, '.');
    FILE *file = NULL;
    for (int number = 1; !file && number <= MOST_TRIES && (number == 1 || errno == EEXIST); number++) {
        buffer_clear(name);
        for (const char *at = base; *at && at != dot && at < base + LONGEST_STEM; at++)
            buffer_printf(name, "%c", isalnum((unsigned char)*at) || (*at == '-' && at > base) ? *at : '_');
        buffer_add(name, "-");
        for (const char *at = pane; *at; at++) buffer_printf(name, "%c", tolower((unsigned char)*at));
        if (number > 1) buffer_printf(name, "-%d", number);
        buffer_printf(name, ".%s", type);
        file = fopen(name->text, "wxe");
    }
    return file;
}

void app_write_pane(struct app *app) {
    const struct pane *pane = app_pane(app->pane);
    const struct view view = app_view(app, app->pane);
    if (view.run->trace->capture.is_preview) {
        app_say(app, "This is only a slice. Write it once the whole is loaded.");
        return;
    }
    if (!app_pane_has_data(app, app->pane, NULL)) {
        app_say(app, "This pane has nothing to write.");
        return;
    }
    const char *type = pane->file_type_of ? pane->file_type_of(&view) : pane->file_type;
    struct buffer name = {0};
    FILE *file = create(view.run->trace->capture.file, pane->name, type ? type : "txt", &name);
    if (file) pane->write(&view, file);
    const bool failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || failed) {
        app_say(app, "Cannot write %s in the working directory: %s.", buffer_text(&name), strerror(errno));
        if (file) unlink(buffer_text(&name));
    } else {
        char *path = realpath(buffer_text(&name), NULL);
        app_say(app, "Wrote %s", path ? path : buffer_text(&name));
        free(path);
    }
    free(name.text);
}
