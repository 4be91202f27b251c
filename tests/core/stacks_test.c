/* Python samples, traced Python calls, and the secrets that come with a capture. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/model/source.h"
#include "core/read/secrets.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"

/* `functions` are letters, innermost first. */
static void add_stack(struct export_file *file, int64_t time_ns, const char *state, const char *functions) {
    struct buffer json = {0};
    buffer_printf(&json, "{\"Python Periodic Sampling\":{\"Thread state\":\"%s\",\"Frames\":[", state);
    for (const char *at = functions; *at; at++)
        buffer_printf(&json, "%s{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":7}",
                      at > functions ? "," : "",
                      export_string(file, *at == 'm'   ? "&lt;module&gt;"
                                          : *at == ';' ? "a;b\nc"
                                                       : (const char[]){*at, '\0'}),
                      export_string(file, "app.py"));
    buffer_add(&json, "]}}");
    export_sample(file, time_ns, json.text);
    free(json.text);
}

TEST(self_and_total_count_each_sample_once) {
    struct export_file file = export_create(scratch_path("stacks.sqlite"));
    add_stack(&file, 1 * MS, "Running", "fffm");
    add_stack(&file, 2 * MS, "Running", "gfm");
    add_stack(&file, 3 * MS, "Blocking Wait", ";m");
    export_on_thread(&file, 100, 101);
    add_stack(&file, 3 * MS, "Blocking Wait", "w");
    const char *path = export_finish(&file);
    struct program *program = START(path);
    assert_number(program, "stacks.samples", 3);
    assert_number(program, "stacks.functions.=f.self", 1);
    assert_number(program, "stacks.functions.=f.total", 2);
    assert_number(program, "stacks.functions.=<module>.total", 3);
    const char *folded = program_report(program, REPORT_FOLDED);
    assert_contains(folded, "<module> (app.py);f (app.py);g (app.py) 1\n");
    assert_lacks(folded, "a;b");
    assert_lacks(folded, "\nc");
    program_end(program);
    program = START("--show-noise", "--range=2ms:9ms", path);
    assert_number(program, "stacks.samples", 3);
    assert_number(program, "stacks.functions.=w.self", 1);
    program_end(program);
}

TEST(a_bad_sample_costs_only_itself) {
    struct export_file file = export_create(scratch_path("bad.sqlite"));
    char deep[LIMIT_STACK_DEPTH + 2] = "";
    memset(deep, 'f', sizeof deep - 1);
    add_stack(&file, 1 * MS, "Running", "fm");
    add_stack(&file, 2 * MS, "Running", deep);
    export_sample(&file, 3 * MS, "{\"Python Periodic Sampling\":{\"Frames\":[{\"Func");
    export_sample(&file, 4 * MS,
                  "{\"Python Periodic Sampling\":{\"Frames\":[{\"Function\":99,\"File\":200}]}}");
    export_sample(&file, 5 * MS, NULL);
    export_sql(&file, "UPDATE NVTX_EVENTS SET binaryData = x'0900000000000000010000' WHERE start = 5000000");
    struct program *program = START(export_finish(&file));
    assert_number(program, "stacks.samples", 1);
    assert_contains(text_at(program, "notices.=bad-samples.text"), "4 stack samples");
    program_end(program);
}

static const char *write_traced_calls(int64_t apart_ns, const char *first) {
    struct export_file file = export_create(scratch_path("traced.sqlite"));
    export_range(&file, first, 1, 2);
    for (int64_t i = 1; i <= 3000; i++)
        export_range(&file, i % 3 ? "json.encoder.encode" : "__main__.step", i * apart_ns,
                     i * apart_ns + 100);
    export_sql(&file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64, 3001 * apart_ns);
    return export_finish(&file);
}

TEST(a_flood_names_its_modules_and_the_filter) {
    struct program *program = START(write_traced_calls(10000, "re.compile"));
    const char *notice = text_at(program, "notices.=python-flood.text");
    assert_contains(notice, "json (67 %), __main__ (33 %).");
    assert_string_equal(strrchr(notice, '='), "=importlib,json");
    program_end(program);
    program = START("--top=0", "--only=json", write_traced_calls(100000, "nvtx.nvtx.__enter__"));
    assert_null(program_json(program, "notices.=python-flood"));
    assert_contains(text_at(program, "notices.=python-hook-traces-nvtx.text"), "EXCLUDE=importlib,nvtx");
    assert_rows(program, "zones", 1);
    assert_text(program, "zones.0.name", "json.encoder.encode");
    program_end(program);
}

TEST(gil_ranges_are_nobodys_children_and_not_the_programs_own) {
    struct export_file file = export_create(scratch_path("gil.sqlite"));
    export_range(&file, "Waiting for GIL", 1 * MS, 3 * MS);
    export_range(&file, "Holding GIL", 3 * MS, 8 * MS);
    struct program *program = START(export_finish(&file));
    assert_number(program, "gil.0.waiting_ms", 2);
    assert_number(program, "gil.0.holding_ms", 5);
    assert_non_null(program_json(program, "notices.=no-nvtx"));
    program_end(program);
}

TEST(secrets_are_masked_and_measurements_are_not) {
    static const char *const cases[][3] = {
        {"--password", "hunter2", "***"},
        {"", "--api-key=abc def", "--api-key=***"},
        {"", "HF_TOKEN=abc", "HF_TOKEN=***"},
        {"", "postgres://me:pw@db/x", "postgres://me:***@db/x"},
        {"", "using hf_AbCdEfGh12345678xyz now", "using *** now"},
        {"", "leaked from-the-environment!", "leaked ***!"},
        {"--max-tokens", "512", "512"},
        {"", "forward pass: 3 ms", "forward pass: 3 ms"},
    };
    struct secrets secrets = {0};
    secrets_learn(&secrets, "HOME=/home/me;WANDB_API_KEY=from-the-environment");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *masked = secrets_mask_argument(&secrets, cases[i][0], cases[i][1]);
        assert_string_equal(masked, cases[i][2]);
        free(masked);
    }
    secrets_free(&secrets);
}

TEST(only_python_source_is_opened) {
    struct source source = {0};
    const char *key = scratch_write_text("id_rsa", "private\n"), *link = scratch_path("link.py");
    assert_int_equal(symlink(key, link), 0);
    assert_false(source_read(&source, key));
    assert_false(source_read(&source, link));
    assert_true(source_read(&source, scratch_write_text("app.py", "one\ntwo\n")));
    assert_string_equal(source.lines.items[1], "two");
    source_free(&source);
}

TEST(traced_calls_of_any_depth_are_sampled_in_the_deepest_one_that_a_stack_holds) {
    enum { DEPTH = 20000, STEP_US = 5 };
    struct buffer text = {0};
    for (int i = 0; i < DEPTH; i++)
        buffer_printf(
            &text,
            "%c{'ph':'X','cat':'python_function','name':'m.py(1): f%d','pid':1,'tid':1,'ts':%d,'dur':%d}",
            i ? ',' : '[', i, i * STEP_US, 2 * (DEPTH - i) * STEP_US);
    buffer_add(&text, "]");
    struct program *program = START(chrome_write("deep.json", text.text));
    const struct trace *trace = program->study.runs->trace;
    const struct samples *samples = &trace->tracks.items[0].samples[STACKS_PYTHON];
    assert_int_equal(samples->count, 2 * DEPTH);
    for (size_t i = 0; i < samples->count; i++) {
        const char *name = stacks_function_name(
            &trace->stacks, stacks_site_of(&trace->stacks, samples->items[i].stack)->function);
        const size_t depth = MIN(i, samples->count - 1 - i);
        assert_int_equal(strtol(name + 1, NULL, 10), MIN(depth, (size_t)LIMIT_STACK_DEPTH - 1));
    }
    assert_non_null(program_report(program, REPORT_SUMMARY));
    program_end(program);
    free(text.text);
}

RUN_TESTS(CASE(traced_calls_of_any_depth_are_sampled_in_the_deepest_one_that_a_stack_holds),
          CASE(self_and_total_count_each_sample_once), CASE(a_bad_sample_costs_only_itself),
          CASE(a_flood_names_its_modules_and_the_filter),
          CASE(gil_ranges_are_nobodys_children_and_not_the_programs_own),
          CASE(secrets_are_masked_and_measurements_are_not), CASE(only_python_source_is_opened))
