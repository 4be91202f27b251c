/* The summary as a file: version 1 for good, what it refuses, and what it keeps secret. */
#include <unistd.h>

#include "core/analysis/output.h"
#include "core/base/packed.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"
#include "tests/support/summaries.h"

TEST(version_1_is_read_for_good) {
    struct program *program = START(SUMMARY_V1);
    assert_text(program, "capture.summary_of", "c-mutex.sqlite");
    assert_text(program, "frames.marker", "Frame");
    assert_number(program, "frames.count", 110);
    assert_number(program, "frames.step_p99_ms", 45.270233);
    assert_number(program, "frames.hitches.0.causes.0.extra_ms", 34.660787);
    assert_number(program, "budget.thread_wait_ms", 0.899063);
    assert_number(program, "calls.0.total_ms", 1334.102966);
    assert_number(program, "stacks.samples", 754);
    assert_number(program, "zones.=Scene.count", 110);
    assert_number(program, "zones.=Scene.self_ms", 210.26261);
    assert_number(program, "zones.=Scene.waiting_ms", 99.394758);
    assert_contains(text_at(program, "findings.0.text"),
                    "Scene waits for a lock that streamer holds in CommitTiles");
    program_end(program);
    program = START("--statistic=p99", CAPTURE("diagnosis/c-limiter"), SUMMARY_V1);
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.cause.zone", "CommitTiles");
    program_end(program);
}

TEST(so_are_the_ranks_of_version_1) {
    struct program *program = START("tests/captures/summaries/halo.v1");
    assert_number(program, "ranks.0.offset_ms", 79.318888);
    assert_number(program, "ranks.0.collective_ms", 272.679666);
    assert_number(program, "findings.0.saving_ms", 6.794662);
    assert_contains(text_at(program, "findings.0.text"),
                    "Rank 2 holds the job back by 20.58 ms in steps 11 to 20: compute");
    program_end(program);
}

/* The version 1 file with the first `old` replaced. */
static struct program *start_changed(const char *old, const char *replacement) {
    const struct buffer text = file_contents(SUMMARY_V1);
    const char *at = strstr(text.text, old);
    assert_non_null(at);
    char *changed =
        string_printf("%.*s%s%s", (int)(at - text.text), text.text, replacement, at + strlen(old));
    const char *path = scratch_write_text("changed.json", changed);
    free(changed);
    free(text.text);
    return START(path);
}

TEST(a_newer_version_is_refused_and_a_new_key_is_not) {
    assert_refused(start_changed("\"version\":1", "\"version\":3"), "has version 3 of the format");
    struct program *program = start_changed("\"version\":1", "\"version\":1,\"later\":{\"a\":[1]}");
    assert_true(program->loaded);
    program_end(program);
}

TEST(a_file_that_is_cut_short_or_too_large_is_refused) {
    const struct buffer text = file_contents(SUMMARY_V1);
    for (size_t length = 40; length < text.length - 1; length += text.length / 23)
        assert_refused(START(scratch_write("cut.json", text.text, length)), "cut short");
    const char *path = scratch_write("large.json", text.text, text.length);
    assert_int_equal(truncate(path, (off_t)text.length + 9), 0);
    assert_refused(START(path), "cut short or damaged");
    assert_int_equal(truncate(path, LIMIT_SUMMARY_BYTES + 1), 0);
    assert_refused(START(path), "past the limit");
    free(text.text);
}

TEST(it_may_be_gzipped) {
    const struct buffer text = file_contents(SUMMARY_V1);
    const char *path = chrome_write_gzip("packed.json.gz", "", text.text, 1);
    struct program *program = START(path);
    assert_number(program, "frames.step_p99_ms", 45.270233);
    program_end(program);
    const struct buffer packed = file_contents(path);
    assert_refused(START(scratch_write("cut.gz", packed.text, packed.length - 4)),
                   "gzip stream is cut short");
    assert_refused(
        START(chrome_write_gzip("endless.gz", "", text.text, LIMIT_SUMMARY_BYTES / text.length + 1)),
        "over 64 MB");
    free(packed.text);
    free(text.text);
}

TEST(what_would_take_far_more_memory_than_its_size_is_refused) {
    enum { REPEATS = 6000000 };
    static const struct {
        const char *after, *opening, *item, *closing;
    } floods[] = {
        {"\"version\":1", ",\"later\":[", "0,", "0]"},
        {"\"results\":{\"frames\":{",
         "\"count\":6000000,\"pauses_ns\":\"@\",\"tails_ns\":\"@\",\"marker_ns\":\"", "C", "\","},
    };
    for (size_t i = 0; i < COUNT_OF(floods); i++) {
        struct buffer flood = {0}, text = {0};
        for (size_t at = 0; at < REPEATS; at++) buffer_add(&flood, floods[i].item);
        buffer_add(&text, floods[i].after);
        for (const char *at = floods[i].opening; *at; at++)
            buffer_add(&text, *at == '@' ? flood.text : (const char[]){*at, '\0'});
        buffer_add(&text, flood.text);
        buffer_add(&text, floods[i].closing);
        assert_refused(start_changed(floods[i].after, text.text),
                       "more values than a summary of its size may");
        free(flood.text);
        free(text.text);
    }
}

/* Steps, ranges, launches and waits that nest, cross and tie, in units from a nanosecond to hours. */
static const char *write_odd_run(uint64_t seed) {
    static const char *const names[] = {"step", "",           "a\033[2J\xff", "two\nlines",
                                        "\"\\", "all_reduce", "item 1",       "item 2"};
    static const int64_t units_ns[] = {1, 1000, MS, 10000000 * MS};
    struct export_file file = export_create(scratch_path("odd.sqlite"));
    export_sql(&file, "DELETE FROM ANALYSIS_DETAILS");
    const int64_t unit_ns = units_ns[random_below(&seed, COUNT_OF(units_ns))];
    for (int64_t thread = 1 + random_below(&seed, 4), id = 1; thread > 0; thread--) {
        export_on_thread(&file, 100 + thread / 2, 100 + thread);
        const char *marker = names[random_below(&seed, 4)];
        for (int64_t step = random_below(&seed, 30), at = -50 * random_below(&seed, 2); step >= 0;
             step--, id++) {
            const int64_t length = random_below(&seed, 9) ? 50 : 1 + random_below(&seed, 400),
                          start_ns = (at + random_below(&seed, length)) * unit_ns,
                          end_ns = start_ns + random_below(&seed, length) * unit_ns;
            const char *name = names[random_below(&seed, COUNT_OF(names))];
            export_range(&file, marker, at * unit_ns, (at + length) * unit_ns);
            export_range(&file, name, start_ns, end_ns);
            export_call(&file, id % 3 ? "cudaLaunchKernel" : "cudaStreamSynchronize", id, start_ns, end_ns);
            if (id % 3)
                export_kernel(&file, id % 2 ? name : "ncclKernel_AllReduce", id, 0, end_ns,
                              end_ns + 20 * unit_ns);
            if (id % 5 == 0) export_os_call(&file, "pthread_cond_wait", start_ns, end_ns);
            at += length + random_below(&seed, 3);
        }
    }
    return export_finish(&file);
}

TEST(the_summary_of_any_run_opens) {
    static const char *const options[] = {"--rules=loop", "--rules=kit", "--phase=all", "--no-marker"};
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct program *program = START(options[seed % COUNT_OF(options)], write_odd_run(seed << 32));
        const size_t ranges = program->study.runs->trace->range_count;
        if (!program_report(program, REPORT_SUMMARY)) fail_msg("%s", program->error.text);
        program = START(summary_of(program, "odd.json"));
        assert_true(program->loaded);
        assert_int_equal(program->study.runs->trace->range_count, ranges);
        program_end(program);
    }
}

/* So many threads are each in one range for a year. */
static struct program *start_years(int64_t threads) {
    struct export_file file = export_create(scratch_path("years.sqlite"));
    export_sql(&file, "DELETE FROM ANALYSIS_DETAILS");
    for (int64_t thread = 0; thread < threads; thread++) {
        export_on_thread(&file, 100, 100 + thread);
        export_range(&file, "serve", 0, NS_PER_S * 3600 * 24 * 365);
    }
    return START(export_finish(&file));
}

TEST(a_total_may_pass_the_limit_of_one_time_and_what_would_not_open_is_not_written) {
    struct program *program = START(summary_of(start_years(5), "years.json"));
    assert_number(program, "zones.=serve.total_ms", 5 * 365 * 24 * 3600e3);
    program_end(program);
    program = start_years(60);
    assert_null(program_report(program, REPORT_SUMMARY));
    assert_contains(program->error.text, "so none is written");
    program_end(program);
}

TEST(damage_is_named) {
    /* The first of two equal keys counts. */
    static const struct {
        const char *after, *added, *named;
    } faults[] = {
        {"-summary\",", "\"version\":\"one\",", "\"version\""},
        {"-summary\",", "\"zones\":7,", "\"zones\""},
        {"\"recording\":{", "\"processes\":[],", "\"pid\" in \"tracks\""},
        {"\"results\":{\"frames\":{", "\"count\":281474976710000,", "\"pauses_ns\" in \"frames\""},
        {"\"results\":{\"frames\":{", "\"count\":1e300,", "\"count\" in \"frames\""},
        {"\"results\":{\"frames\":{", "\"count\":1.5,", "\"count\" in \"frames\""},
        {"\"results\":{\"frames\":{", "\"track\":999,", "\"track\" in \"frames\""},
        {"\"results\":{\"frames\":{", "\"marker_ns\":\"!\",", "\"marker_ns\" in \"frames\""},
        {"\"slowest\":[{", "\"frame\":0,", "\"frame\" in \"slowest\""},
        {"\"causes\":[{", "\"zone\":\"no such zone\",", "\"zone\" in \"causes\""},
        {"\"scope\":{", "\"rules\":0,", "\"rules\" in \"scope\""},
        {"\"scope\":{", "\"phase\":\"noon\",", "\"phase\" in \"scope\""},
        {"\"in_scope\":{", "\"total_ns\":-1,", "\"total_ns\" in \"in_scope\""},
        {"\"specimens\":{", "\"labels\":[],", "\"specimens\""},
        {"\"specimens\":{", "\"frames\":\"gggCAC\",", "\"specimens\""},
        {"\"specimens\":{", "\"stacks\":\"EAA\",", "\"specimens\""},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        char *replacement = string_printf("%s%s", faults[i].after, faults[i].added),
             *message = string_printf("damaged: %s is", faults[i].named);
        assert_refused(start_changed(faults[i].after, replacement), message);
        free(replacement);
        free(message);
    }
}

TEST(it_may_be_saved_again_by_other_tools) {
    const struct buffer text = file_contents(SUMMARY_V1);
    cJSON *tree = cJSON_Parse(text.text);
    cJSON_AddItemToObject(tree, "kind", cJSON_DetachItemFromObject(tree, "kind"));
    char *indented = cJSON_Print(tree);
    struct buffer saved = {0};
    buffer_add(&saved, "\xef\xbb\xbf");
    for (const char *at = indented; *at; at++) buffer_printf(&saved, "%s%c", *at == '\n' ? "\r" : "", *at);
    struct program *first = START(SUMMARY_V1), *second = START(scratch_write_text("saved.txt", saved.text));
    assert_string_equal(program_report(first, REPORT_CSV), program_report(second, REPORT_CSV));
    assert_int_equal(first->collection.held_traces.traces->capture.started_ns,
                     second->collection.held_traces.traces->capture.started_ns);
    program_end(first);
    program_end(second);
    cJSON_free(indented);
    cJSON_Delete(tree);
    free(saved.text);
    free(text.text);
}

TEST(what_needs_the_events_names_the_capture) {
    static const char *const options[] = {"--marker=Scene",   "--no-marker",      "--rules=kit",
                                          "--spike-factor=3", "--phase=all",      "--frames=1:5",
                                          "--range=1s:2s",    "--thread=streamer"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_refused(START(options[i], SUMMARY_V1), "use its capture, c-mutex.sqlite");
    assert_refused(START(summary_of(START("--phase=all", CAPTURE("kit-v1")), "all.json"), SUMMARY_V1),
                   "made with --phase runtime");
    assert_refused(START("--raw-names", summary_of(START(CAPTURE("oddities")), "odd.json")),
                   "made without --raw-names");
    struct program *program = START(summary_of(START(CAPTURE("train")), "train.json"));
    assert_null(program_report(program, REPORT_FOLDED));
    assert_contains(program->error.text, "Use its capture, tests/captures/train.sqlite");
    program_end(program);
    program = START(CAPTURE("kit-v1"), CAPTURE("kit-v2"));
    assert_null(program_report(program, REPORT_SUMMARY));
    assert_contains(program->error.text, "takes one file");
    program_end(program);
}

TEST(it_holds_no_secret_and_no_output) {
    static const char *const paths[] = {CAPTURE("faults/secrets"), CAPTURE("no-nvtx"), CAPTURE("sim")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct program *program = START(paths[i]);
        const char *text = program_report(program, REPORT_SUMMARY);
        assert_lacks(text, "made-up");
        assert_lacks(text, "PATH=");
        const struct output *output = run_output(program->study.runs);
        for (size_t at = 0; at < output->count; at++) {
            const char *printed = output->streams[at].text ? output->streams[at].text : "";
            char *line = string_printf("%.*s", (int)strcspn(printed, "\n\"\\"), printed);
            if (strlen(line) > 8) assert_lacks(text, line);
            free(line);
        }
        program_end(program);
    }
}

TEST(a_name_of_any_bytes_comes_back) {
    static const char name[] = "\033[2J\xff\xe2\x80\xae\xe2\x80\xac";
    struct export_file file = export_create(scratch_path("bytes.sqlite"));
    export_range(&file, name, 0, MS);
    struct program *program = START(summary_of(START(export_finish(&file)), "bytes.json"));
    assert_string_equal(run_zone_name(program->study.runs, 0), name);
    assert_contains(program_report(program, REPORT_SUMMARY), "{\"hex\":\"1b5b324affe280aee280ac\"}");
    program_end(program);
}

TEST(numbers_are_packed_as_in_source_maps) {
    static const int64_t numbers[] = {0, 1, -1, 16, 123456, INT64_C(1) << 61, -(INT64_C(1) << 61)};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) packed_add(&text, numbers[i]);
    assert_memory_equal(text.text, "ACDgBgkxH", 9);
    struct unpacker unpacker = {.at = text.text};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        assert_int_equal(packed_take(&unpacker, INT64_MIN, INT64_MAX), numbers[i]);
    assert_false(unpacker.damaged || packed_has_more(&unpacker));
    packed_take(&unpacker, INT64_MIN, INT64_MAX);
    assert_true(unpacker.damaged);
    free(text.text);
}

RUN_TESTS(CASE(it_may_be_gzipped), CASE(what_would_take_far_more_memory_than_its_size_is_refused),
          CASE(the_summary_of_any_run_opens),
          CASE(a_total_may_pass_the_limit_of_one_time_and_what_would_not_open_is_not_written),
          CASE(version_1_is_read_for_good), CASE(so_are_the_ranks_of_version_1),
          CASE(a_newer_version_is_refused_and_a_new_key_is_not),
          CASE(a_file_that_is_cut_short_or_too_large_is_refused), CASE(damage_is_named),
          CASE(it_may_be_saved_again_by_other_tools), CASE(what_needs_the_events_names_the_capture),
          CASE(it_holds_no_secret_and_no_output), CASE(a_name_of_any_bytes_comes_back),
          CASE(numbers_are_packed_as_in_source_maps))
