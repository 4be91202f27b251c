/* Real exports against their right answers. */
#include "tests/support/captures.h"
#include "tests/support/check.h"

static size_t values_compared;

static const cJSON *matching_row(const cJSON *rows, const cJSON *wanted, int index) {
    static const char *const keys[] = {"name", "function", "file", "zone"};
    bool is_named = false;
    for (const cJSON *row = rows->child; row; row = row->next) {
        bool same = true;
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const cJSON *key = cJSON_GetObjectItem(wanted, keys[i]);
            is_named |= key != NULL;
            same &= !key || cJSON_Compare(key, cJSON_GetObjectItem(row, keys[i]), true);
        }
        if (same && is_named) return row;
    }
    return is_named ? NULL : cJSON_GetArrayItem(rows, index);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own JSON. */
static void compare(const char *path, const cJSON *wanted, const cJSON *found) {
    int index = 0;
    for (const cJSON *part = found ? wanted->child : NULL; part; part = part->next, index++) {
        char *inner =
            part->string ? string_printf("%s.%s", path, part->string) : string_printf("%s.%d", path, index);
        compare(inner, part,
                part->string ? cJSON_GetObjectItem(found, part->string) : matching_row(found, part, index));
        free(inner);
    }
    if (found && wanted->child) return;
    const double within = wanted->string && !strcmp(wanted->string, "fps") ? 0.001 : 1.5e-6;
    const bool same = cJSON_IsNumber(wanted)
                          ? fabs(cJSON_GetNumberValue(found) - wanted->valuedouble) <= within
                          : cJSON_Compare(wanted, found, true);
    if (!same) fail_msg("%s is %s, not %s", path, cJSON_Print(found), cJSON_Print(wanted));
    values_compared++;
}

static bool nests_in_itself(const struct trace *trace, const char *name) {
    const uint32_t zone = pool_find_text(&trace->zones, name);
    for (uint32_t id = 0; id < trace->lanes.count; id++)
        for (size_t i = 0; lane_is_measured(trace_lane(trace, id)) && i < trace_lane(trace, id)->count; i++)
            for (struct range_ref at = {id, i};
                 trace_lane(trace, id)->name[i] == zone && (at = trace_parent(trace, at)).lane != NO_ID;)
                if (trace_lane(trace, at.lane)->name[at.index] == zone) return true;
    return false;
}

/* The answers count a kernel at each level of a recursion, and we count it once. */
static void drop_recursive_gpu_time(const struct trace *trace, cJSON *zones) {
    for (cJSON *row = zones ? zones->child : NULL; row; row = row->next)
        if (cJSON_HasObjectItem(row, "gpu_ms") &&
            nests_in_itself(trace, cJSON_GetStringValue(cJSON_GetObjectItem(row, "name"))))
            cJSON_DeleteItemFromObject(row, "gpu_ms");
}

static void check_answers(const char *path, const char *expected) {
    const struct buffer text = expected ? file_contents(expected) : (struct buffer){0};
    cJSON *wanted = expected ? cJSON_Parse(text.text) : NULL;
    /* The right answers follow Kit's rules, with the marker that they name. */
    const char *marker =
        cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(wanted, "frames"), "marker"));
    struct program *program = marker ? START("--top=0", "--rules=kit", "--marker", marker, path)
                                     : START("--top=0", expected ? "--no-marker" : "--top=0", path);
    assert_number(program, "format", 1);
    if (expected) {
        assert_non_null(wanted);
        drop_recursive_gpu_time(program->study.runs[0].trace, cJSON_GetObjectItem(wanted, "zones"));
        compare(path, wanted, program->json);
        cJSON_Delete(wanted);
        free(text.text);
    }
    for (enum report_format format = REPORT_TEXT; format < REPORT_FORMAT_COUNT; format++)
        if (program_report(program, format)) assert_lacks(program->text, "made-up-secret-4711");
    if (!strstr(path, "hooked") && !strstr(path, "no-json") && !strstr(path, "train-nsys2023"))
        assert_lacks(program_report(program, REPORT_JSON), "\"python-");
    program_end(program);
}

TEST(every_capture_gives_its_right_answers) {
    captures_visit(check_answers);
    assert_true(values_compared > 1000);
}

TEST(captures_get_their_notices) {
    static const struct {
        const char *path, *notice, *part;
    } cases[] = {
        {CAPTURE("train-no-json"), "notices.=python-json-missing.text",
         "--include-json true --force-overwrite true -o tests/captures/train-no-json.sqlite "
         "tests/captures/train-no-json.nsys-rep"},
        {CAPTURE("train-nsys2023"), "notices.=python-json-missing.text", "newer nsys"},
        {CAPTURE("hooked-clobbered"), "notices.=python-hook-lost.text", "importlib.reload(sitecustomize)"},
        {CAPTURE("no-nvtx"), "notices.=no-nvtx.text", "nvtx.annotate"},
        {CAPTURE("oddities"), "notices.=unfinished-ranges.text", "in no statistic"},
        {CAPTURE("kit-v1"), "notices.=kit-no-kernels.text", "normal"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = START(cases[i].path);
        assert_contains(text_at(program, cases[i].notice), cases[i].part);
        program_end(program);
    }
    struct program *hooked = START(CAPTURE("hooked"));
    assert_null(program_json(hooked, "notices.=python-hook-lost"));
    program_end(hooked);
}

TEST(blobs_give_the_same_stacks_as_json) {
    struct program *json = START("--top=0", CAPTURE("train")),
                   *blobs = START("--top=0", CAPTURE("train-blobs"));
    assert_true(number_at(json, "stacks.samples") > 100);
    assert_true(cJSON_Compare(program_json(json, "stacks"), program_json(blobs, "stacks"), true));
    program_end(json);
    program_end(blobs);
}

TEST(old_and_native_stacks_are_read) {
    struct program *old = START(CAPTURE("train-reexported")), *native = START(CAPTURE("kit-native-samples"));
    assert_text(old, "stacks.source", "python");
    assert_text(old, "stacks.functions.=<module>.function", "<module>");
    assert_text(native, "stacks.source", "native");
    assert_number(native, "stacks.functions.=work.self", 26);
    program_end(old);
    program_end(native);
}

TEST(hitches_name_their_zone_and_function) {
    struct program *program = START(CAPTURE("sim"));
    assert_number(program, "frames.hitches.0.frame", 31);
    assert_text(program, "frames.hitches.0.causes.0.zone", "ScriptComponent::onUpdate");
    assert_contains(text_at(program, "findings.=hitches.text"), "log_episode");
    program_end(program);
}

RUN_TESTS(CASE(every_capture_gives_its_right_answers), CASE(captures_get_their_notices),
          CASE(blobs_give_the_same_stacks_as_json), CASE(old_and_native_stacks_are_read),
          CASE(hitches_name_their_zone_and_function))
