/* The step table and its contrast, against a naive loop. */
#include "core/diagnose/causes/step_table.h"
#include "tests/support/check.h"

TEST(a_contrast_is_the_difference_of_the_means) {
    enum { STEPS = 24, SLOW = 6, PLACES = 5 };
    static const char *const names[PLACES] = {"a", "b", "c", "d", "e"};
    for (uint64_t round = 0, seed = 0; round < 20; round++) {
        struct step_table table = {0};
        int64_t sums_ns[PLACES][2] = {{0}};
        for (size_t step = 0; step < STEPS; step++) {
            for (size_t place = 0; place < PLACES; place++) {
                const int64_t ns =
                    random_below(&seed, 3) && step ? 0 : (1 + random_below(&seed, 1000)) * STEPS * SLOW;
                if (ns)
                    step_table_add(&table, step_table_row(&table, (struct place){.name = names[place]}),
                                   (struct step_time){step, ns, 1});
                sums_ns[place][step >= SLOW] += ns;
            }
        }
        const struct contrast contrast =
            contrast_make((struct step_set){.table = &table, .end = SLOW},
                          (struct step_set){.table = &table, .first = SLOW, .end = STEPS});
        assert_int_equal(contrast.count, PLACES);
        for (size_t i = 0; i < PLACES; i++) {
            const struct place *place = &contrast.items[i];
            assert_int_equal(place->ns, sums_ns[*place->name - 'a'][0] / SLOW);
            assert_int_equal(place->usual_ns, sums_ns[*place->name - 'a'][1] / (STEPS - SLOW));
            assert_true(!i || place_extra_ns(place) <= place_extra_ns(place - 1));
        }
        free(contrast.items);
        step_table_free(&table);
    }
}

TEST(of_nested_places_that_grew_alike_the_innermost_is_blamed) {
    struct step_table table = {0};
    step_table_add_pair(&table, (struct place){.name = "step"}, 111, 100);
    step_table_add_pair(&table, (struct place){.name = "solve"}, 20, 10);
    step_table_add_pair(&table, (struct place){.name = "log"}, 2, 1);
    const struct contrast contrast = contrast_of_pairs(&table);
    assert_string_equal(contrast_chief(&contrast, NESTED_TIMES, 0)->name, "solve");
    assert_string_equal(contrast_chief(&contrast, OWN_TIMES, 0)->name, "step");
    assert_null(contrast_chief(&contrast, OWN_TIMES, 12));
    free(contrast.items);
}

TEST(a_thread_that_only_waits_for_a_slow_step_is_not_blamed) {
    struct step_table table = {0};
    step_table_add_pair(&table, (struct place){.name = "idle", .is_background = true}, 31, 10);
    step_table_add_pair(&table, (struct place){.name = "physics"}, 25, 5);
    const struct contrast contrast = contrast_of_pairs(&table);
    assert_string_equal(contrast_chief(&contrast, OWN_TIMES, 0)->name, "physics");
    free(contrast.items);
}

RUN_TESTS(CASE(a_thread_that_only_waits_for_a_slow_step_is_not_blamed),
          CASE(a_contrast_is_the_difference_of_the_means),
          CASE(of_nested_places_that_grew_alike_the_innermost_is_blamed))
