/* No dead ends: whatever the key bar offers does something, in every pane and view of several captures. */
#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"
#include "tests/support/planted_job.h"
#include "tests/support/summaries.h"
#include "tui/app/keymap.h"

/* Wide enough for the bar to hold every key. */
enum { WIDTH = 260, HEIGHT = 30, MOST_VIEWS = 9 };

struct tour {
    const char *const *arguments;
    struct program *program;
    size_t pressed, dead;
};

/* The viewer after these keys. The files are loaded again only if the last keys changed the study. */
static void go_to(struct tour *tour, const char *keys, uint64_t *generation) {
    if (tour->program && tour->program->study.generation == *generation) {
        app_free(&tour->program->app);
        tour->program->viewing = false;
    } else {
        if (tour->program) program_end(tour->program);
        tour->program = program_start(1, tour->arguments);
        *generation = tour->program->study.generation;
    }
    program_view(tour->program, WIDTH, HEIGHT);
    program_press(tour->program, keys);
    /* A message hides the bar until the next key. */
    program_press_key(tour->program, PRESS_NONE);
}

/* With their styles, and without the bottom line, where a refusal would be. */
static bool looks_the_same(const struct cell *before, const struct grid *grid) {
    for (size_t i = 0; i < (size_t)WIDTH * (HEIGHT - 1); i++) {
        const struct cell *a = &before[i], *b = &grid->cells[i];
        if (a->code_point != b->code_point || a->style.ink != b->style.ink ||
            a->style.filled != b->style.filled || a->style.underline != b->style.underline)
            return false;
    }
    return true;
}

static bool has_effect(struct program *program, int key) {
    struct cell *before = memory_copy(program->grid.cells, (size_t)WIDTH * HEIGHT, sizeof *before);
    program_press_key(program, key);
    const bool has = !looks_the_same(before, &program->grid) || program->app.mode != MODE_BROWSING ||
                     program->app.quit ||
                     (program->app.message && text_starts_with(program->app.message, "Wrote "));
    free(before);
    return has;
}

/* Where the bar offers a pair of keys, as in "+ -", one of them may be at its end. */
static int partner_of(int key) {
    static const char pairs[] = "+-,.nNJK";
    const char *at = key < PRESS_UP ? strchr(pairs, key) : NULL;
    return key == PRESS_RIGHT ? PRESS_LEFT : at ? at[1] : PRESS_NONE;
}

static void try_the_bar(struct tour *tour, const char *keys, uint64_t *generation) {
    ARRAY(int) offered = {0};
    go_to(tour, keys, generation);
    const struct grid *grid = &tour->program->grid;
    for (size_t i = 0; tour->program->app.mode == MODE_BROWSING && i < grid->hotspots.count; i++)
        if (grid->hotspots.items[i].y == HEIGHT - 1) ARRAY_PUSH(offered, grid->hotspots.items[i].key);
    for (size_t i = 0; i < offered.count; i++, tour->pressed++) {
        const int key = offered.items[i];
        assert_int_not_equal(keymap_action(tour->program->app.pane, key), ACT_NONE);
        if (!has_effect(tour->program, key) && !has_effect(tour->program, partner_of(key))) {
            print_error("%s: after %s, key %d (%c) does nothing\n", tour->arguments[0], keys, key,
                        key > ' ' && key < '~' ? key : '?');
            tour->dead++;
        }
        go_to(tour, keys, generation);
    }
    free(offered.items);
}

/* Every view of every pane: as it opens, at its end, a level deeper, and with nothing left by a filter. */
static void try_every_view(const char *const *arguments) {
    static const char *const states[] = {"", "G", "<Enter>", "/no such name<Enter>"};
    struct tour tour = {.arguments = arguments};
    uint64_t generation = 0;
    for (int pane = '1'; pane < '1' + PANE_COUNT; pane++) {
        struct pool seen = {0};
        for (int view = 0; view < MOST_VIEWS; view++) {
            char *keys = string_printf("%c%.*s", pane, view, "aaaaaaaaa");
            go_to(&tour, keys, &generation);
            const bool is_new = pool_add_text(&seen, program_press(tour.program, "")) == (uint32_t)view;
            for (size_t i = 0; is_new && i < COUNT_OF(states); i++) {
                if (*states[i] == '/' && keymap_action(tour.program->app.pane, '/') == ACT_NONE) continue;
                char *all = string_printf("%s%s", keys, states[i]);
                try_the_bar(&tour, all, &generation);
                free(all);
            }
            free(keys);
            if (!is_new) break;
        }
        pool_free(&seen);
    }
    program_end(tour.program);
    assert_true(tour.pressed > 100);
    assert_int_equal(tour.dead, 0);
}

#define TRY(...) try_every_view((const char *const[]){__VA_ARGS__, NULL})

TEST(in_a_capture_with_samples) {
    TRY(CAPTURE("train"));
}

TEST(in_a_capture_with_waits) {
    TRY(CAPTURE("diagnosis/c-mutex"));
}

TEST(in_a_capture_with_kernels) {
    TRY(CAPTURE("faults/wrapper-kernels"));
}

TEST(in_a_capture_without_ranges) {
    TRY(CAPTURE("no-nvtx"));
}

TEST(in_a_table_of_totals) {
    TRY(TRACY("v1"));
}

TEST(in_a_summary) {
    TRY(SUMMARY_V1);
}

TEST(in_a_comparison) {
    TRY(CAPTURE("faults/stalls-before"), CAPTURE("faults/stalls-after"));
}

TEST(in_a_job) {
    TRY(HALO);
}

TEST(in_a_series) {
    TRY(SERIES_OF(0, 0, 2 * MS));
}

/* One step, with a zone inside itself, and a traced call that is shorter than the time between samples. */
TEST(in_a_trace_of_python_calls) {
    TRY(chrome_write(
        "traced.json",
        "[{'ph':'X','cat':'user_annotation','pid':1,'tid':1,'ts':0,'dur':90000,'name':'ProfilerStep#1'},"
        "{'ph':'X','cat':'user_annotation','pid':1,'tid':1,'ts':10,'dur':80000,'name':'walk'},"
        "{'ph':'X','cat':'user_annotation','pid':1,'tid':1,'ts':20,'dur':70000,'name':'walk'},"
        "{'ph':'X','cat':'python_function','pid':1,'tid':1,'ts':30,'dur':60000,'name':'a.py(1): long'},"
        "{'ph':'X','cat':'python_function','pid':1,'tid':1,'ts':41,'dur':1,'name':'a.py(9): short'}]"));
}

RUN_TESTS(CASE(in_a_series), CASE(in_a_trace_of_python_calls), CASE(in_a_capture_with_samples),
          CASE(in_a_capture_with_waits), CASE(in_a_capture_with_kernels), CASE(in_a_capture_without_ranges),
          CASE(in_a_table_of_totals), CASE(in_a_summary), CASE(in_a_comparison), CASE(in_a_job))
