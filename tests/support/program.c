#include "tests/support/program.h"

#include <string.h>

#include "core/base/text.h"
#include "core/collection/load.h"
#include "tests/support/basics.h"
#include "tui/app/bookmarks.h"
#include "tui/app/keymap.h"

struct program *program_start(size_t threads, const char *const *arguments) {
    return program_start_in((struct config_places){0}, threads, arguments);
}

struct program *program_start_in(struct config_places places, size_t threads, const char *const *arguments) {
    static bool configured;
    if (!configured) load_configure();
    configured = true;
    char *argv[MOST_ARGUMENTS + 1] = {"nvtop-report"};
    int argc = 1;
    for (; arguments[argc - 1]; argc++) argv[argc] = (char *)arguments[argc - 1];
    struct program *program = memory_zeroed(1, sizeof *program);

    program->task.threads = threads;
    if (!options_parse(&program->options, argc, argv, &program->error) ||
        !config_load_from(&program->options, places, &program->error) ||
        !bookmark_check(&program->options, &program->error))
        return program;
    program->loaded =
        options_open(&program->options, &program->collection, &program->study,
                     (struct trace_cache){.keys = keymap_names(), .task = &program->task}, &program->error);
    return program;
}

void program_end(struct program *program) {
    if (program->viewing) app_free(&program->app);
    collection_free(&program->collection);
    options_free(&program->options);
    grid_free(&program->grid);
    cJSON_Delete(program->json);
    free(program->text);
    free(program);
}

static void require_loaded(const struct program *program) {
    if (!program->loaded) fprintf(stderr, "not loaded: %s\n", program->error.text);
    REQUIRE(program->loaded);
}

const char *program_report(struct program *program, enum report_format format) {
    struct report_options options = program->options.report;
    size_t length = 0;
    require_loaded(program);
    options.format = format;
    free(program->text);
    FILE *out = open_memstream(&program->text, &length);
    const bool written = bookmark_write_report(out, &program->study, &options, &program->error);
    fclose(out);
    return written ? program->text : NULL;
}

static const cJSON *row_named(const cJSON *array, const char *name) {
    static const char *const keys[] = {"name", "function", "code"};
    for (const cJSON *row = array->child; row; row = row->next) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const char *own = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(row, keys[i]));
            if (own && !strcmp(own, name)) return row;
        }
    }
    return NULL;
}

const cJSON *program_json(struct program *program, const char *path) {
    if (!program->json) program->json = cJSON_Parse(program_report(program, REPORT_JSON));
    REQUIRE(program->json);
    const cJSON *at = program->json;
    while (at && *path) {
        const size_t length = strcspn(path, ".");
        char *step = string_printf("%.*s", (int)length, path);
        at = !cJSON_IsArray(at) ? cJSON_GetObjectItemCaseSensitive(at, step)
             : *step == '='     ? row_named(at, step + 1)
                                : cJSON_GetArrayItem(at, (int)strtol(step, NULL, 10));
        free(step);
        path += length + (path[length] == '.');
    }
    return at;
}

void program_view(struct program *program, int width, int height) {
    require_loaded(program);
    if (!program->viewing) app_init(&program->app, &program->study, &program->task, &program->options.report);
    program->viewing = true;
    program->app.folder = scratch_path(".");
    program->grid.ascii = program->options.report.ascii;
    program->grid.color = !program->options.no_color;
    app_draw(&program->app, grid_begin(&program->grid, width, height));
}

void program_press_key(struct program *program, int key) {
    app_press(&program->app, key);
    program_view(program, program->grid.width, program->grid.height);
}

static int read_key(const char **keys) {
    static const struct {
        const char *name;
        int key;
    } named[] = {{"<Enter>", PRESS_ENTER}, {"<Esc>", PRESS_ESCAPE},     {"<Tab>", PRESS_TAB},
                 {"<Up>", PRESS_UP},       {"<Down>", PRESS_DOWN},      {"<Left>", PRESS_LEFT},
                 {"<Right>", PRESS_RIGHT}, {"<PgDn>", PRESS_PAGE_DOWN}, {"<Backspace>", PRESS_BACKSPACE}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (!text_starts_with(*keys, named[i].name)) continue;
        *keys += strlen(named[i].name);
        return named[i].key;
    }
    return (unsigned char)*(*keys)++;
}

const char *program_press(struct program *program, const char *keys) {
    if (!program->viewing) program_view(program, 80, 24);
    while (*keys) program_press_key(program, read_key(&keys));
    struct buffer screen = {0};
    for (int y = 0; y < program->grid.height; y++) {
        grid_add_line(&program->grid, y, &screen);
        buffer_add(&screen, "\n");
    }
    free(program->text);
    return program->text = buffer_take(&screen);
}

int program_key_for(uint64_t choice) {
    size_t count = 0, keys = 0;
    const struct binding *bindings = keymap_bindings(&count), *binding = &bindings[choice % count];
    while (keys < COUNT_OF(binding->keys) && binding->keys[keys]) keys++;
    return binding->action == ACT_WRITE_PICTURE || binding->action == ACT_WRITE_DATA ||
                   binding->action == ACT_SAVE_SETTINGS || binding->action == ACT_QUIT || !keys
               ? PRESS_ENTER
               : binding->keys[choice / count % keys];
}
