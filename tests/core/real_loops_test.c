/* The loops and budgets of real captures that are not ours to distribute, or too large to keep. */
#include <unistd.h>

#include "tests/support/check.h"

/* Skips the test if MORE_CAPTURES does not have the file. The caller frees the path. */
static char *more_path(const char *folder, const char *name) {
    const char *root = getenv("MORE_CAPTURES");
    char *path = string_printf("%s/%s/%s", root ? root : "", folder, name);
    if (root && access(path, R_OK) == 0) return path;
    free(path);
    skip();
    return NULL;
}

TEST(bare_loops_have_their_steps) {
    static const struct {
        const char *folder, *name, *source;
        double count;
    } cases[] = {{"recorded/events", "vulkan.sqlite", "present", 120},
                 {"public/events", "opengl-boids.sqlite", "present", 610},
                 {"public", "tensorrt-2022.sqlite", "sequence", 188},
                 {"public", "cuda-graphs.sqlite", "launches", 388}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = more_path(cases[i].folder, cases[i].name);
        struct program *program = START(path);
        assert_text(program, "frames.source", cases[i].source);
        assert_near(number_at(program, "frames.count"), cases[i].count, 1);
        program_end(program);
        free(path);
    }
}

TEST(a_step_holds_its_loading_and_its_batch_but_not_the_test_pass) {
    char *path = more_path("public/events", "dataloader-stalls.sqlite");
    struct program *program = START(path);
    assert_number(program, "zones.=Data loading.count", 59);
    assert_number(program, "zones.=Batch #.count", 58);
    assert_number(program, "frames.hitch_count", 0);
    program_end(program);
    program = START("--no-marker", path);
    assert_true(number_at(program, "budget.io_ms") < number_at(program, "budget.thread_wait_ms") / 100);
    program_end(program);
    free(path);
}

TEST(planted_cases_get_their_marker) {
    char *path = more_path("diagnosis", "truth.json");
    const struct buffer text = file_contents(path);
    cJSON *truths = cJSON_Parse(text.text);
    assert_non_null(truths);
    for (const cJSON *truth = truths->child; truth; truth = truth->next) {
        const char *marker = cJSON_GetStringValue(cJSON_GetObjectItem(truth, "marker"));
        const cJSON *files = cJSON_GetObjectItem(truth, "files");
        char *file =
            more_path("diagnosis", cJSON_GetArrayItem(files, cJSON_GetArraySize(files) - 1)->valuestring);
        struct program *program = START(file);
        /* The truths name only markers that the programs recorded. */
        const struct marker *own = &program->study.runs->marker;
        const char *found = own->source == MARKER_SAMPLES ? NULL : own->name;
        assert_string_equal(found ? found : "(none)", marker ? marker : "(none)");
        program_end(program);
        free(file);
    }
    cJSON_Delete(truths);
    free(text.text);
    free(path);
}

TEST(planted_waits_are_in_their_state) {
    static const struct {
        const char *name, *part;
        double step_ms;
    } cases[] = {{"c-mutex.sqlite", "budget.thread_wait_ms", 1.1},
                 {"c-condition.sqlite", "budget.thread_wait_ms", 11.1},
                 {"c-fsync.sqlite", "budget.io_ms", 1.5},
                 {"c-limiter.sqlite", "budget.sleep_ms", 22},
                 {"c-starved.sqlite", "budget.preempted_ms", 4.9},
                 {"py-gil.sqlite", "budget.gil_wait_ms", 13.8},
                 {"py-loader.sqlite", "budget.thread_wait_ms", 15.6}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = more_path("diagnosis", cases[i].name);
        struct program *program = START(path);
        assert_near(number_at(program, cases[i].part), cases[i].step_ms, 0.1);
        program_end(program);
        free(path);
    }
}

RUN_TESTS(CASE(bare_loops_have_their_steps),
          CASE(a_step_holds_its_loading_and_its_batch_but_not_the_test_pass),
          CASE(planted_cases_get_their_marker), CASE(planted_waits_are_in_their_state))
