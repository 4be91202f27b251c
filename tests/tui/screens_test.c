/* Whole 80x24 screens and whole reports, against the files in tests/screens. `make screens` remakes those
 * files; read their diff before you commit it. */
#include <locale.h>
#include <stdio.h>

#include "tests/support/check.h"

/* A file of screens. Each script of keys carries on from the one before. */
struct tour {
    const char *name;
    const char *arguments[4], *scripts[12];
};

static const struct tour TOURS[] = {
    {"kit", {CAPTURE("kit-v1")}, {"1", "2", "3", "a", "a", "4", "7", "m"}},
    {"python", {CAPTURE("sim")}, {"1", "5", "a", "a", "a", "a", "6"}},
    {"compare", {CAPTURE("kit-v1"), CAPTURE("kit-v2")}, {"8", "<Enter>"}},
    {"ranks", {HALO}, {"9", "<Enter>", "<Esc>o", "<Esc>a", "<Enter>", "<Esc>aa"}},
    {"series", {CAPTURE("kit-v1"), CAPTURE("kit-v1-rerun"), CAPTURE("kit-v2")}, {"8", "<Enter>"}},
    {"tracy-summary", {TRACY("v1")}, {"1", "2", "3"}},
};

static void check_pinned(const char *name, const char *text) {
    char *path = string_printf("tests/screens/%s.txt", name), *pinned = NULL;
    FILE *file = fopen(path, getenv("REMAKE_SCREENS") ? "w+" : "r");
    size_t capacity = 0;
    REQUIRE(file);
    if (getenv("REMAKE_SCREENS")) REQUIRE(fputs(text, file) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    REQUIRE(getdelim(&pinned, &capacity, '\0', file) > 0);
    fclose(file);
    const bool same = !strcmp(text, pinned);
    if (!same) print_error("%s differs. To see how: make screens && git diff tests/screens\n", path);
    free(pinned);
    free(path);
    assert_true(same);
}

static void add_tour(struct buffer *text, const struct tour *tour) {
    struct program *program = program_start(2, tour->arguments);
    for (const char *const *script = tour->scripts; *script; script++)
        buffer_printf(text, "==== %s\n%s", *script, program_press(program, *script));
    program_end(program);
}

TEST(screens_are_as_pinned) {
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"));
    for (size_t i = 0; i < COUNT_OF(TOURS); i++) {
        struct buffer text = {0};
        add_tour(&text, &TOURS[i]);
        check_pinned(TOURS[i].name, buffer_text(&text));
        free(text.text);
    }
}

static const char *write_gpu_loop(void) {
    struct export_file file = export_create(scratch_path("gpu.sqlite"));
    for (int64_t step = 0, at = 10 * MS; step < 20; step++, at += 10 * MS) {
        export_range(&file, "step", at, at + 10 * MS - 1000);
        export_range(&file, "load", at + 1000, at + 4 * MS);
        export_range(&file, "forward", at + 4 * MS, at + 9 * MS);
        export_call(&file, "cudaLaunchKernel", step + 1, at + 4 * MS + 1000, at + 4 * MS + 9000);
        export_kernel(&file, step % 4 ? "gemm" : "softmax", step + 1, 0, at + 5 * MS, at + 8 * MS);
        export_call(&file, "cudaStreamSynchronize", 0, at + 5 * MS, at + 8 * MS + 5000);
    }
    return export_finish(&file);
}

TEST(gpu_screens_are_as_pinned) {
    struct buffer text = {0};
    add_tour(&text, &(struct tour){.arguments = {write_gpu_loop()}, .scripts = {"1", "6", "<Enter>", "4u"}});
    check_pinned("gpu", buffer_text(&text));
    free(text.text);
}

TEST(reports_are_as_pinned) {
    struct program *programs[] = {START("--top=2", CAPTURE("sim")),
                                  START("--top=2", CAPTURE("kit-v1"), CAPTURE("kit-v2"))};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        buffer_printf(&text, "==== text\n%s", program_report(programs[i], REPORT_TEXT));
        buffer_printf(&text, "==== csv\n%s", program_report(programs[i], REPORT_CSV));
        if (i) buffer_printf(&text, "==== markdown\n%s", program_report(programs[i], REPORT_MARKDOWN));
        if (!i) buffer_printf(&text, "==== json\n%s", program_report(programs[i], REPORT_JSON));
        program_end(programs[i]);
    }
    check_pinned("reports", buffer_text(&text));
    free(text.text);
}

RUN_TESTS(CASE(screens_are_as_pinned), CASE(gpu_screens_are_as_pinned), CASE(reports_are_as_pinned))
