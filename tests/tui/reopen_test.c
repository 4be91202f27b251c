/* The command that Y shows is given to a real shell, and the view that it opens is compared with the first.
 */
#include <locale.h>
#include <stdio.h>

#include "core/base/text.h"
#include "tests/support/check.h"
#include "tui/app/bookmarks.h"

struct reopened {
    struct program *program;
    struct buffer words;
};

static struct reopened run_command(const char *command, struct config_places places) {
    const char *words = scratch_path("words");
    char *script = string_printf("printf '%%s\\0' %s >'%s'", command, words),
         *call = string_printf("bash '%s'", scratch_write_text("script", script));
    /* NOLINTNEXTLINE(cert-env33-c) */
    assert_int_equal(system(call), 0);
    struct reopened reopened = {.words = file_contents(words)};
    const char *arguments[MOST_ARGUMENTS] = {0}, *word = reopened.words.text;
    assert_string_equal(word, "nvtop-report");
    for (size_t i = 0; (word += strlen(word) + 1) < reopened.words.text + reopened.words.length; i++) {
        REQUIRE(i + 1 < MOST_ARGUMENTS);
        arguments[i] = word;
    }
    reopened.program = program_start_in(places, 2, arguments);
    if (!reopened.program->loaded) fail_msg("%s: %s", command, reopened.program->error.text);
    free(script);
    free(call);
    return reopened;
}

static void end(struct reopened reopened) {
    program_end(reopened.program);
    free(reopened.words.text);
}

static char *copy_command(struct program *program) {
    assert_contains(program_press(program, "Y"), "To reopen this view");
    char *command = memory_string(program->app.dialog.for_clipboard);
    program_press(program, "<Esc>");
    return command;
}

/* Without the key bar, which also offers the way back. */
static char *view_of(struct program *program) {
    char *screen = memory_string(program_press(program, ""));
    screen[strlen(screen) - 1] = '\0';
    *strrchr(screen, '\n') = '\0';
    return screen;
}

static void check_reopens_in(struct program *program, struct config_places places, bool whole_screen) {
    char *command = copy_command(program), *view = view_of(program);
    const struct reopened again = run_command(command, places);
    program_view(again.program, program->grid.width, program->grid.height);
    if (again.program->app.message && *again.program->app.message == '-')
        fail_msg("%s: %s", command, again.program->app.message);
    char *second_view = view_of(again.program), *second_command = copy_command(again.program);
    if (whole_screen && strcmp(view, second_view) != 0) {
        fprintf(stderr, "%s\n%s\n%s\n", command, view, second_view);
        fail();
    }
    if (whole_screen) assert_string_equal(command, second_command);
    end(again);
    team_install(&program->options.config.team);
    free(command);
    free(view);
    free(second_command);
    free(second_view);
}

/* Takes the program. Each script carries on from the one before. */
static void check_tour(struct program *program, const char *const *scripts) {
    for (; *scripts; scripts++) {
        program_press(program, *scripts);
        check_reopens_in(program, (struct config_places){0}, true);
    }
    program_end(program);
}

#define TOUR(program, ...) check_tour(program, (const char *const[]){__VA_ARGS__, NULL})

TEST(every_pane_reopens) {
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"));
    struct program *program = START(CAPTURE("sim"), CAPTURE("kit-v2"));
    for (int pane = 0; pane < PANE_COUNT; pane++) {
        program_view(program, 120, 40);
        program_press_key(program, '1' + pane);
        check_reopens_in(program, (struct config_places){0}, true);
    }
    program_end(program);
}

TEST(places_within_panes_reopen) {
    TOUR(START(CAPTURE("sim")), "j", "<Enter>", "<Enter>", "++..", "kL", "J*", "y", "H", "aaj", "<Enter>l",
         "7jjj", "a");
    TOUR(START(CAPTURE("sim")), "2jjL", "sS++", "C<Enter>", "aj", "<Enter>", "3jjjs", "S/on<Enter>",
         "<Enter>j", "caajl");
    TOUR(START("tests/captures/diagnosis/c-mutex.sqlite"), "<Enter>", "<Enter>", "e", "3aaaj", "<Enter>",
         "5e");
    TOUR(START(CAPTURE("kit-v1"), CAPTURE("kit-v2")), "j", "<Enter>", "b3j", "4vll<Enter>", "b",
         "2vjj<Enter>", "4vl<Enter>");
}

TEST(ranks_and_series_reopen) {
    TOUR(START(HALO), "", "kl", "s", "a", "<Enter>", "9aaj", "a<Enter>", "3j", "9o");
    TOUR(START(CAPTURE("kit-v1"), CAPTURE("kit-v1-rerun"), CAPTURE("kit-v2")), "", "k", "<Enter>", "3j");
}

TEST(kernels_reopen) {
    struct export_file file = export_create(scratch_path("gpu.sqlite"));
    for (int64_t step = 0, at = 10 * MS; step < 20; step++, at += 10 * MS) {
        export_range(&file, "step", at, at + 9 * MS);
        export_call(&file, "cudaLaunchKernel", step + 1, at + MS, at + MS + 9000);
        export_kernel(&file, step % 4 ? "gemm" : "softmax", step + 1, 0, at + 5 * MS, at + 8 * MS);
    }
    TOUR(START(export_finish(&file)), "6", "as", "j<Enter>", "<Enter>", "u");
}

TEST(the_scope_and_the_noise_reopen) {
    TOUR(START("--rules=loop", "--sort=max", "--top=3", CAPTURE("kit-v1")), "3p", "p", "x", "xXj <Esc>", "jd",
         "Xjjjj <Esc>", "tj<Enter>", "mgj<Enter>", "mG<Enter>");
    TOUR(START("--frames=5:", "--only=Rtx*", CAPTURE("kit-v1")), "3", "c");
}

TEST(hostile_names_reopen_and_run_nothing) {
    static const char *const names[] = {"$(touch pwned) `id` !!",
                                        "it's \"so\" \\",
                                        "a\nb\033]52;c;x\a",
                                        "\xff\xfe",
                                        "--help",
                                        "*",
                                        "[a]",
                                        "mod",
                                        "µs × \xe2\x80\xae\xe2\x80\xac"};
    struct export_file file = export_create(scratch_path("it's $HOME.sqlite"));
    for (int64_t i = 0; i < (int64_t)COUNT_OF(names); i++)
        export_range(&file, names[i], i * 100 * MS, (i * 99 + 90) * MS);
    export_range(&file, "mod.inner", 2000 * MS, 2010 * MS);
    struct program *program = START("--no-marker", export_finish(&file));
    program_press(program, "3");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        program_press(program, "gd");
        check_reopens_in(program, (struct config_places){0}, true);
    }
    assert_contains(program_press(program, ""), "mod.inner");

    /* As the mouse would copy it from a narrow screen. */
    program_view(program, SMALLEST_WIDTH, 40);
    char *command = copy_command(program),
         *shown = memory_string(strstr(program_press(program, "Y"), "\nnvtop-report") + 1);
    *strstr(shown, "\n Offered") = '\0';
    const struct reopened whole = run_command(command, (struct config_places){0}),
                          broken = run_command(shown, (struct config_places){0});
    assert_int_equal(whole.words.length, broken.words.length);
    assert_memory_equal(whole.words.text, broken.words.text, whole.words.length);
    end(whole);
    end(broken);
    free(command);
    free(shown);
    program_end(program);
}

TEST(what_was_taken_back_stays_so_under_a_settings_file) {
    const struct config_places places = {
        .user_file = scratch_write_text(
            "user.ini", "marker = PhysX*\nframes = 3:9\nshow-noise\nhide = Rtx*\npane = zones\n"
                        "[noise]\ngizmos = Gizmo*\n")};
    struct program *program = program_start_in(places, 2, (const char *const[]){CAPTURE("kit-v1"), NULL});
    for (const char *const *keys = (const char *const[]){"", "c", "mg<Enter>", "XG <Esc>", "x", "x", NULL};
         *keys; keys++) {
        program_press(program, *keys);
        check_reopens_in(program, places, true);
    }
    program_end(program);
}

/* Folds made by hand and a selection that is under way are no part of a command. */
static bool shows_only_what_is_kept(struct program *program) {
    const char *screen = program_press(program, "");
    return !strstr(screen, "▾") && !strstr(screen, "▸") && !strstr(screen, "elected");
}

TEST(views_reached_by_random_keys_reopen) {
    enum { ROUNDS = 30, KEYS_A_ROUND = 8 };
    const char *chosen = getenv("KEYS_SEED");
    uint64_t seed = chosen ? strtoull(chosen, NULL, 10) << 32 : 0;
    struct program *program = START(CAPTURE("sim"));
    program_view(program, 100, 30);
    for (int round = 0; round < ROUNDS; round++) {
        program_press_key(program, '1' + (int)random_below(&seed, PANE_COUNT));
        for (int i = 0; i < KEYS_A_ROUND; i++) {
            const int key = program_key_for((uint64_t)random_below(&seed, INT32_MAX));
            if (key != 'v') program_press_key(program, key);
            while (program->app.mode != MODE_BROWSING) program_press_key(program, PRESS_ESCAPE);
        }
        check_reopens_in(program, (struct config_places){0}, shows_only_what_is_kept(program));
    }
    program_end(program);
}

static void check_opens(struct program *program, const char *part) {
    assert_contains(program_press(program, ""), part);
    program_end(program);
}

TEST(the_flags_can_be_typed) {
    check_opens(START("--pane=Zones:Tree", CAPTURE("sim")), "[tree]");
    check_opens(START("--at=1.5s", CAPTURE("sim")), "[4 Timeline]");
    check_opens(START("--pane=steps", "--at=1.5s", CAPTURE("sim")), "[2 Frames]");
    check_opens(START("--pane=zones:page", "--select=App Update", CAPTURE("sim")), "In Kit: one frame.");
    check_opens(START("--pane=zones:tre", CAPTURE("sim")), "this pane has no tre.");
    check_opens(START("--select=nothing", CAPTURE("sim")), "this view has no nothing.");
    check_opens(START("--at=9min", CAPTURE("sim")), "outside the capture");
    check_opens(START("--pane=timeline", "--at=1s", TRACY("v1")), "[4 Timeline]");
    assert_refused(START("--pane=zone", CAPTURE("sim")),
                   "--pane cannot be \"zone\". Give overview, frames, zones,");
    assert_refused(START("--at=1.5", CAPTURE("sim")), "a time with its unit");
}

TEST(any_number_in_a_word_is_safe) {
    static const char *const keys[] = {"row",    "top",   "match", "node",  "zoom",      "lane",
                                       "range",  "call",  "frame", "focus", "through",   "sample",
                                       "weight", "shown", "after", "run",   "path-from", "skip"};
    static const char *const views[] = {
        "overview:",           "frames:causes", "frames:bins,by-gpu",
        "zones:page",          "zones:flame",   "timeline:path=1s:2s,view=-9min:999999min",
        "stacks:sample,chain", "stacks:flat",   "stacks:flame",
        "gpu:counters",        "capture:",      "compare:"};
    uint64_t seed = 0;
    struct program *program = START("--select=App Update", CAPTURE("sim"));
    for (size_t i = 0; i < 20 * COUNT_OF(views); i++) {
        struct buffer pane = {0};
        buffer_add(&pane, views[i % COUNT_OF(views)]);
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            if (random_below(&seed, 2))
                buffer_printf(&pane, ",%s=%d", keys[key],
                              (int)random_below(&seed, random_below(&seed, 4) ? 30 : 99999));
        program->options.bookmark.pane = pane.text;
        program_press(program, "jl<Enter>");
        app_free(&program->app);
        program->viewing = false;
        free(pane.text);
    }
    program_end(program);
}

static size_t check_commands(struct program *program, const char *part) {
    size_t count = 0;
    for (const char *at = program_report(program, REPORT_MARKDOWN); (at = strstr(at, "```\nnvtop-report "));
         count++) {
        at += strlen("```\n");
        char *command = string_printf("%.*s", (int)strcspn(at, "\n"), at);
        const struct reopened reopened = run_command(command, (struct config_places){0});
        assert_contains(program_press(reopened.program, ""), part);
        assert_null(reopened.program->app.message);
        end(reopened);
        free(command);
    }
    return count;
}

TEST(markdown_has_a_command_under_each_problem) {
    struct program *one = START("--phase=all", CAPTURE("sim")),
                   *two = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    size_t problems = 0;
    for (const cJSON *finding = program_json(one, "findings")->child; finding; finding = finding->next)
        problems += !strcmp(cJSON_GetObjectItem(finding, "severity")->valuestring, "problem");
    assert_true(problems > 0);
    assert_int_equal(check_commands(one, "[all]"), problems);
    assert_lacks(program_report(one, REPORT_TEXT), "--pane");
    assert_int_equal(check_commands(two, text_at(two, "comparison.cause.zone")), 1);
    program_end(one);
    program_end(two);
}

TEST(the_completions_know_every_pane) {
    const struct buffer bash = file_contents("scripts/completions/nvtop-report.bash"),
                        zsh = file_contents("scripts/completions/_nvtop-report");
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        const char *name = app_pane(id)->name, *in_bash = strstr(bash.text, "--pane)"),
                   *in_zsh = strstr(zsh.text, "--pane=");
        assert_true(text_contains(in_bash, name) && strcasestr(in_bash, name) < strchr(in_bash, '\n'));
        assert_true(text_contains(in_zsh, name) && strcasestr(in_zsh, name) < strchr(in_zsh, '\n'));
    }
    free(bash.text);
    free(zsh.text);
}

RUN_TESTS(CASE(the_completions_know_every_pane), CASE(every_pane_reopens), CASE(places_within_panes_reopen),
          CASE(ranks_and_series_reopen), CASE(kernels_reopen), CASE(the_scope_and_the_noise_reopen),
          CASE(hostile_names_reopen_and_run_nothing),
          CASE(what_was_taken_back_stays_so_under_a_settings_file), CASE(views_reached_by_random_keys_reopen),
          CASE(the_flags_can_be_typed), CASE(any_number_in_a_word_is_safe),
          CASE(markdown_has_a_command_under_each_problem))
