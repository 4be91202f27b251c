/* cmocka, and the assertions that our tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka.h needs the four above. */
#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "tests/support/basics.h"
#include "tests/support/export_file.h"
#include "tests/support/program.h"

#define CAPTURE(name) "tests/captures/" name ".sqlite"
#define TRACY(name) "tests/captures/tracy/" name ".csv"
#define HALO "tests/captures/halo"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN_TESTS(...)                                                                                       \
    int main(void) {                                                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                                     \
    }
#define CASE(name) cmocka_unit_test(name)

static inline void check_text(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (text && (strstr(text, part) != NULL) == wanted) return;
    print_error("\"%s\" is %s:\n%s\n", part, wanted ? "not in" : "in", text ? text : "(no text)");
    _fail(file, line);
}

static inline void check_near(double value, double wanted, double within, const char *file, int line) {
    if (fabs(value - wanted) <= within) return;
    print_error("%.9f is not %.9f\n", value, wanted);
    _fail(file, line);
}

#define assert_contains(text, part) check_text(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_text(text, part, false, __FILE__, __LINE__)
#define assert_near(value, wanted, within) check_near(value, wanted, within, __FILE__, __LINE__)

/* cJSON has this from 1.7.13 on, and Ubuntu 20.04 has 1.7.10. */
#if CJSON_VERSION_MAJOR == 1 && CJSON_VERSION_MINOR == 7 && CJSON_VERSION_PATCH < 13
static inline double cJSON_GetNumberValue(const cJSON *item) {
    return cJSON_IsNumber(item) ? item->valuedouble : (double)NAN;
}
#endif

/* Values in the program's JSON report, by the paths of program_json(). */
static inline const char *text_at(struct program *program, const char *path) {
    const cJSON *item = program_json(program, path);
    return cJSON_IsString(item) ? item->valuestring : "(no such text)";
}

#define number_at(program, path) cJSON_GetNumberValue(program_json(program, path))
#define assert_number(program, path, wanted) assert_near(number_at(program, path), wanted, 1e-6)
#define assert_text(program, path, wanted) assert_string_equal(text_at(program, path), wanted)
#define assert_rows(program, path, wanted)                                                                   \
    assert_int_equal(cJSON_GetArraySize(program_json(program, path)), wanted)
#define assert_not_recorded(program, path) assert_true(cJSON_IsNull(program_json(program, path)))

/* Takes the program, and ends it. */
static inline void check_refused(struct program *program, const char *part, const char *file, int line) {
    check_text(program->loaded ? "(it loaded)" : program->error.text, part, true, file, line);
    program_end(program);
}

#define assert_refused(program, part) check_refused(program, part, __FILE__, __LINE__)
