/* The program without its terminal, driven as a user drives it: by a command line, and by keys. */
#pragma once

#include <cjson/cJSON.h>

#include "core/command/options.h"
#include "tui/app/app.h"

enum { MOST_ARGUMENTS = 255 };

struct program {
    struct options options;
    struct task task;
    struct collection collection;
    struct study study;
    struct error error;
    bool loaded, viewing;
    struct app app;
    struct grid grid;
    char *text; /* the last report or screen */
    cJSON *json;
};

/* `arguments` end in NULL, and must outlive the program. Check `loaded`, or else `error`. */
struct program *program_start(size_t threads, const char *const *arguments);
#define START(...) program_start(2, (const char *const[]){__VA_ARGS__, NULL})
/* The same, with settings files looked for there. Otherwise only --config reads one. */
struct program *program_start_in(struct config_places places, size_t threads, const char *const *arguments);
void program_end(struct program *program);

/* The results of these belong to the program, and last until the next call. NULL if the report is refused. */
const char *program_report(struct program *program, enum report_format format);
/* The value at "frames.hitches.0.frame"; in an array, "zones.=App Update" finds a row by its name or code. */
const cJSON *program_json(struct program *program, const char *path);

/* The files that its keys write land in the scratch folder. */
void program_view(struct program *program, int width, int height);
/* Characters, and named keys such as <Enter>, <Esc> and <Down>. Returns the screen. */
const char *program_press(struct program *program, const char *keys);
/* Any bound key but `w`, `E` and `W`, which would leave files, and `q`. */
int program_key_for(uint64_t choice);
void program_press_key(struct program *program, int key);
