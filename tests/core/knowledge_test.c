/* The table of names with its matcher, and the recording recipes. */
#include <stdio.h>

#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/recipes.h"
#include "tests/support/check.h"

static const struct known_name *find_plainly(enum name_role role, const char *name) {
    for (const struct known_name *row = known_names(role); row->text; row++)
        if ((row->match == MATCH_ANY_CASE ? text_matches_any_case : text_matches)(name, row->text) &&
            (!row->unless || !text_matches_any_case(name, row->unless)))
            return row;
    return NULL;
}

static bool has_word_rows(enum name_role role) {
    for (const struct known_name *row = known_names(role); row->text; row++)
        if (row->match == MATCH_WORD) return true;
    return false;
}

/* Each name is a pattern with its stars filled in, and now and then a letter changed in case or left out. */
TEST(the_matcher_equals_plain_globbing) {
    uint64_t seed = 0;
    for (enum name_role role = NO_ROLE + 1; role < NAME_ROLE_COUNT; role++) {
        assert_non_null(known_names(role)->text);
        if (has_word_rows(role)) continue;
        for (const struct known_name *row = known_names(role); row->text; row++)
            for (int round = 0; round < 20; round++) {
                struct buffer name = {0};
                buffer_add(&name, random_below(&seed, 8) ? "" : "x");
                for (const char *at = row->text; *at; at++) {
                    const int64_t change = random_below(&seed, 40);
                    if (*at == '*')
                        buffer_add(&name, change % 2 ? "" : "a/1");
                    else if (change)
                        buffer_printf(&name, "%c", change == 1 && *at >= 'A' ? *at ^ 0x20 : *at);
                }
                char *text = buffer_take(&name);
                assert_ptr_equal(known_name_find(role, text), find_plainly(role, text));
                free(text);
            }
    }
}

TEST(a_word_must_stand_alone) {
    assert_non_null(known_name_find(TURN_WORDS, "trainStep"));
    assert_non_null(known_name_find(TURN_WORDS, "TRAIN_STEP 3"));
    assert_null(known_name_find(TURN_WORDS, "steps"));
    assert_null(known_name_find(TURN_WORDS, "writer"));
}

TEST(a_command_has_one_list_of_what_is_traced) {
    assert_string_equal(nsys_flags(RECORD_OS_CALLS | RECORD_PYTHON_SAMPLES | RECORD_NVTX).text,
                        "--trace=nvtx,osrt --python-sampling=true");
    assert_string_equal(nsys_command(RECORD_CUDA | RECORD_NVTX, "PROGRAM").text, NSYS_CUDA_COMMAND);
    assert_contains(nsys_command(RECORD_NVTX | RECORD_KIT_ZONES, "APP").text, "--trace=nvtx APP --/app/");
    assert_true(text_ends_with(nsys_command(~0U, "python app.py").text, "carb.tasking/enabled=false"));
}

TEST(the_manual_has_every_recipe) {
    static char manual[1 << 16];
    FILE *file = fopen("docs/recording.md", "r");
    assert_non_null(file);
    assert_true(fread(manual, 1, sizeof manual - 1, file) > 0);
    fclose(file);
    for (const struct recording_recipe *recipe = RECIPES; recipe->name; recipe++) {
        struct buffer row = {0};
        buffer_printf(&row, "| %s | `%s`", recipe->name, recipe->nsys);
        if (recipe->program) buffer_printf(&row, ", and `%s` after the program", recipe->program);
        buffer_add(&row, " | ");
        if (recipe->torch) buffer_printf(&row, "`%s`", recipe->torch);
        buffer_printf(&row, " | %s |", recipe->is_linux_only ? "no" : "yes");
        assert_contains(manual, row.text);
        free(row.text);
    }
}

RUN_TESTS(CASE(the_matcher_equals_plain_globbing), CASE(a_word_must_stand_alone),
          CASE(a_command_has_one_list_of_what_is_traced), CASE(the_manual_has_every_recipe))
