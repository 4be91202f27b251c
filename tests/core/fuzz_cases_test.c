/* Replays what the fuzzers start from and have found, and a few seeded mutations of each. The targets stop
 * the program when a promise is broken. */
#include <glob.h>

#include "tests/fuzz/targets.h"
#include "tests/support/check.h"

enum { MUTATIONS = 40 };

static void replay(const struct fuzz_target *target, const char *path, uint64_t *seed) {
    const struct buffer input = file_contents(path);
    for (int round = 0; round <= MUTATIONS && input.length; round++) {
        target->run((const uint8_t *)input.text,
                    input.length - (round % 5 == 4) * (size_t)random_below(seed, (int64_t)input.length));
        input.text[random_below(seed, (int64_t)input.length)] = (char)random_below(seed, 256);
    }
    free(input.text);
}

TEST(every_case_keeps_the_promises) {
    uint64_t seed = 0;
    for (const struct fuzz_target *target = FUZZ_TARGETS; target->name; target++) {
        char *pattern = string_printf("tests/fuzz/cases/%s/*", target->name);
        glob_t found = {0};
        assert_int_equal(glob(pattern, 0, NULL, &found), 0);
        for (size_t i = 0; i < found.gl_pathc; i++) replay(target, found.gl_pathv[i], &seed);
        globfree(&found);
        free(pattern);
    }
}

RUN_TESTS(CASE(every_case_keeps_the_promises))
