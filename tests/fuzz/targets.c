#include "tests/fuzz/targets.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"
#include "core/build/folding.h"
#include "core/command/ini_text.h"
#include "core/model/names.h"
#include "core/read/nsys/python_reader.h"
#include "core/read/secrets.h"
#include "tests/support/basics.h"
#include "tests/support/export_file.h"
#include "tests/support/program.h"
#include "tests/support/tracy_file.h"

static char *as_string(const uint8_t *bytes, size_t length) {
    struct buffer text = {0};
    buffer_add_bytes(&text, (const char *)bytes, length);
    return text.text;
}

static void require_harmless(const char *text) {
    REQUIRE(text_is_utf8(text));
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        REQUIRE((*at >= ' ' || *at == '\n' || *at == '\t') && *at != 0x7f && !(*at == 0xc2 && at[1] < 0xa0));
}

static struct program *start_without_csvexport(const char *path, bool twice) {
    REQUIRE(setenv("NVTOP_REPORT_CSVEXPORT", "/dev/null", true) == 0);
    return program_start(1, (const char *const[]){path, twice ? path : NULL, NULL});
}

/* Whatever loads must report in every format and survive some keys; whatever does not must say why. */
static void exercise(struct program *program, const uint8_t *keys, size_t key_count) {
    REQUIRE(program->loaded || *program->error.text);
    for (enum report_format format = REPORT_TEXT; program->loaded && format < REPORT_FORMAT_COUNT; format++)
        if (program_report(program, format)) require_harmless(program->text);
    if (program->loaded) REQUIRE(cJSON_IsNumber(program_json(program, "format")));
    if (program->loaded && key_count) program_view(program, 80, 24);
    for (size_t i = 0; program->loaded && i < key_count; i++)
        program_press_key(program, program_key_for(keys[i]));
    if (program->viewing) require_harmless(program_press(program, ""));
    program_end(program);
}

static void fuzz_csv(const uint8_t *bytes, size_t length) {
    const char *path = scratch_write("fuzz.csv", bytes, length);
    /* The report format is recognised by content too, and would start nsys. */
    if (length && *bytes != 'N') exercise(start_without_csvexport(path, length % 4 == 0), NULL, 0);
}

static void fuzz_chrome(const uint8_t *bytes, size_t length) {
    const char *path = scratch_write("fuzz.json", bytes, length);
    if (length && *bytes != 'N')
        exercise(start_without_csvexport(path, length % 4 == 0), bytes + length / 2, length / 2 % 8);
}

/* An input that begins as the unpacked contents do is packed first, or few changes would get past zstd. */
static void fuzz_tracy(const uint8_t *bytes, size_t length) {
    if (length < 3 || *bytes != 't') return;
    const char *path = bytes[2] == 'a' ? tracy_pack(scratch_path("fuzz.tracy"), bytes, length,
                                                    (struct tracy_packing){.streams = 1})
                                       : scratch_write("fuzz.tracy", bytes, length);
    exercise(start_without_csvexport(path, length % 4 == 0), bytes + length / 2, length / 2 % 8);
}

static void fuzz_stacks(const uint8_t *bytes, size_t length) {
    static const char *const names[] = {"main", "&lt;module&gt;", "a.py", "&amp", ""};
    struct stacks stacks = {0};
    struct string_table strings = {0};
    struct python_cache cache = {0};
    for (size_t id = 0; id < COUNT_OF(names); id++) string_table_add(&strings, (int64_t)id, names[id]);
    struct python_reader reader = PYTHON_READER_INIT(&stacks, &strings);
    ARRAY_PUSH(reader.layouts, (struct python_layout){1, 2, STACKS_PYTHON, 0, 4, 8, 16});
    char *exact = memory_copy(bytes, length, 1);
    for (int as_json = 0; length && as_json < 2; as_json++) {
        const struct python_sample sample = as_json ? python_read_json(&reader, &cache, exact, length)
                                                    : python_read_blob(&reader, &cache, exact, length);
        REQUIRE(sample.state <= SAMPLE_UNINTERRUPTIBLE && sample.source <= STACK_SOURCE_COUNT);
        REQUIRE(sample.outcome != PYTHON_READ || sample.stack == NO_ID || sample.stack < stacks.levels.count);
        python_cache_free(&cache);
    }
    free(exact);
    python_reader_free(&reader);
    string_table_free(&strings);
    stacks_free(&stacks);
}

static void fuzz_names(const uint8_t *bytes, size_t length) {
    struct trace trace = {0};
    struct buffer pattern = {0};
    char *text = as_string(bytes, length);
    for (char *rest = text, *name = NULL; (name = strsep(&rest, "\n"));) {
        const size_t kept = name_length_without_suffix(name, strlen(name));
        REQUIRE(kept <= strlen(name) && name_length_without_suffix(name, kept) == kept);
        REQUIRE(name_pattern(name, &pattern) ? !strpbrk(pattern.text, "0123456789")
                                             : !name_counts_steps(name));
        pool_add(&trace.zones, name, kept);
    }
    const uint32_t before = pool_count(&trace.zones);
    folding_apply(&trace, &(struct task){0});
    REQUIRE(pool_count(&trace.zones) >= 1 && pool_count(&trace.zones) <= before);
    trace_free(&trace);
    free(pattern.text);
    free(text);
}

static void fuzz_text(const uint8_t *bytes, size_t length) {
    char *text = as_string(bytes, length);
    const int cells = (int)(length % 40);
    struct buffer clean = {0}, again = {0}, fitted = {0};
    text_add_clean(&clean, text);
    text_add_clean(&again, clean.text);
    text_add_fitted(&fitted, text, cells);
    require_harmless(clean.text);
    REQUIRE(!strpbrk(clean.text, "\t\n") && !strcmp(clean.text, again.text) &&
            text_cells(buffer_text(&fitted)) <= cells);
    REQUIRE(!*clean.text ||
            (text_line_length(clean.text, cells) > 0 && text_line_length(clean.text, cells) <= clean.length));
    struct secrets secrets = {0};
    secrets_learn(&secrets, text);
    free(secrets_mask_argument(&secrets, text, text));
    secrets_free(&secrets);
    free(clean.text);
    free(again.text);
    free(fitted.text);
    free(text);
}

static void fuzz_options(const uint8_t *bytes, size_t length) {
    char *text = as_string(bytes, length), *rest = text, *argv[16] = {"nvtop-report"};
    int argc = 1;
    while (rest && argc < 15) argv[argc++] = strsep(&rest, "\n");
    struct options options;
    struct error error = {0};
    if (options_parse(&options, argc, argv, &error)) {
        const struct limit last = query_limit(&options.query, 1), *limit = &last;
        REQUIRE(options.action != RUN_PROGRAM || options.file_count >= 1 || options.record.command.count);
        REQUIRE(options.query.spike_factor >= 1 && limit->first_frame <= limit->last_frame &&
                span_length(limit->span) >= 0);
    } else {
        REQUIRE(*error.text);
    }
    options_free(&options);
    free(text);
}

/* A file is refused with its line, or gives options that hold. Any name that can be written reads back. */
static void fuzz_settings(const uint8_t *bytes, size_t length) {
    const char *path = scratch_write("fuzz.ini", bytes, length);
    struct options options;
    struct error error = {0};
    REQUIRE(
        options_parse(&options, 4, (char *[]){"nvtop-report", "--config", (char *)path, "x", NULL}, &error));
    if (config_load_from(&options, (struct config_places){0}, &error))
        REQUIRE(options.action == RUN_PROGRAM && !options.prints && options.config_file == path &&
                !(options.query.marker && options.query.no_marker) &&
                noise_group_count() <= NOISE_GROUP_COUNT && *family_name(family_of("kernel")));
    else
        REQUIRE(text_starts_with(error.text, path) || strstr(error.text, "has none to check"));
    options_free(&options);

    char *name = as_string(bytes, length);
    struct buffer line = {0};
    struct ini_file file = {0};
    struct config config = {0};
    buffer_add(&line, "hide = ");
    if (*name && ini_text_write(&line, name))
        REQUIRE(ini_file_parse(&file, path, &line, &error) && config_add_file(&config, &file, &error) &&
                config_file_of(&config, "hide", name));
    config_free(&config);
    ini_file_free(&file);
    free(line.text);
    free(name);
}

/* Mostly a small time, so that rows interact; sometimes what no exporter writes. */
static struct figure odd_value(uint8_t choice, uint8_t scale) {
    static const char *const odd[] = {"NULL",
                                      "'text'",
                                      "1.5",
                                      "1e300",
                                      "x'00'",
                                      "9223372036854775807",
                                      "-9223372036854775807",
                                      "72057594037927935",
                                      "-72057594037927935",
                                      "-1",
                                      "3600000000000",
                                      "9000000001000"};
    struct figure value;
    if (choice >= 256 - COUNT_OF(odd))
        snprintf(value.text, sizeof value.text, "%s", odd[255 - choice]);
    else
        snprintf(value.text, sizeof value.text, "%" PRId64, (int64_t)choice << scale % 4 * 10);
    return value;
}

static void add_odd_row(struct export_file *file, const uint8_t *row) {
    static const int types[] = {59, 59, 59, 59, 59, 60, 34, 39, 75, 70};
    const struct figure start = odd_value(row[1], row[0] / 64), end = odd_value(row[2], row[0] / 64),
                        name =
                            odd_value((uint8_t)(row[3] % 16 < 15 ? 200 + row[3] % 16 : 255 - row[3] / 22), 0);
    const int kind = row[0] % 16;
    export_on_thread(file, 100 + row[4] % 2, 100 + row[4] / 2 % 3);
    if (kind < 10)
        export_sql(file,
                   "INSERT INTO NVTX_EVENTS (start, end, eventType, textId, globalTid) VALUES (%s, %s, %d, "
                   "%s, %" PRId64 ")",
                   start.text, end.text, types[kind], name.text, file->thread);
    else if (kind < 12)
        export_sql(file,
                   "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, nameId, correlationId, globalTid) "
                   "VALUES (%s, %s, %s, %d, %" PRId64 ")",
                   start.text, end.text, name.text, row[4] / 32, file->thread);
    else if (kind < 14)
        export_sql(file,
                   "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, shortName, correlationId, globalPid, "
                   "deviceId) VALUES (%s, %s, %s, %d, nullif(%" PRId64 " * %d, 0), %d)",
                   start.text, end.text, name.text, row[4] / 32, file->thread, row[3] < 240, kind % 2);
    else if (kind < 15)
        export_sql(file,
                   "INSERT INTO NVTX_EVENTS (start, eventType, globalTid, jsonText) VALUES (%s, 34, %" PRId64
                   ", '{\"Python "
                   "%s\":{\"Frames\":[{\"Function\":%d,\"File\":200,\"Line\":1},{\"Function\":201,\"File\":"
                   "200}]}}')",
                   start.text, file->thread, row[2] % 2 ? "Periodic Sampling" : "Backtrace on CUDA",
                   200 + row[3] % 16);
    else
        export_sql(file, "UPDATE ANALYSIS_DETAILS SET duration = %s, startTime = %s", start.text, end.text);
}

/* A count of keys, the keys, and then five bytes for each row of an export. */
static void fuzz_model(const uint8_t *bytes, size_t length) {
    static const char *const names[] = {"App Update",
                                        "a",
                                        "b",
                                        "step 1",
                                        "step 2",
                                        "step 3",
                                        "Thread waiting",
                                        "Holding GIL",
                                        "",
                                        "__main__.f",
                                        "nccl",
                                        "cudaStreamSynchronize",
                                        "autograd::engine",
                                        "\033[2J|\"\n=\xff",
                                        "m.g"};
    if (length < 2) return;
    const size_t key_count = MIN((size_t)bytes[0] % 32, length - 1);
    struct export_file file = export_create(scratch_path("fuzz.sqlite"));
    for (size_t i = 0; i < COUNT_OF(names); i++) export_string(&file, names[i]);
    for (size_t at = 1 + key_count; at + 5 <= length; at += 5) add_odd_row(&file, bytes + at);
    const char *path = export_finish(&file);
    /* A second run, for the comparison, has every other row. */
    const char *other = NULL;
    if (bytes[0] & 32) {
        file = export_create(scratch_path("other.sqlite"));
        for (size_t i = 0; i < COUNT_OF(names); i++) export_string(&file, names[i]);
        for (size_t at = 1 + key_count; at + 5 <= length; at += 10) add_odd_row(&file, bytes + at);
        other = export_finish(&file);
    }
    exercise(program_start(1, (const char *const[]){"--top=0", path, other, NULL}), bytes + 1, key_count);
}

/* An input that begins as JSON does is the file itself. */
static void fuzz_summary(const uint8_t *bytes, size_t length) {
    if (!length) return;
    const char *path = *bytes == '{' ? scratch_write("fuzz.json", bytes, length)
                                     : fuzz_edited_summary(bytes, length),
               *other = *bytes & 0x40 ? fuzz_sound_summary(*bytes + (*bytes >> 4 & 1)) : NULL;
    const bool is_after = other && *bytes & 0x20;
    struct program *program =
        program_start(1, (const char *const[]){*bytes & 0x80 ? "--statistic=p99" : "--top=0",
                                               is_after ? other : path, is_after ? path : other, NULL});
    if (program->loaded) {
        program_view(program, 100, 40);
        require_harmless(program_press(program, "1<Enter>2<Enter>3<Enter>aa6aaa78<Down><Enter>"));
    }
    exercise(program, bytes, MIN(length, 16));
}

const struct fuzz_target FUZZ_TARGETS[] = {
    {"csv", fuzz_csv},
    {"tracy", fuzz_tracy},
    {"chrome", fuzz_chrome},
    {"stacks", fuzz_stacks},
    {"names", fuzz_names},
    {"text", fuzz_text},
    {"options", fuzz_options},
    {"settings", fuzz_settings},
    {"model", fuzz_model},
    {"summary", fuzz_summary},
    {NULL, NULL},
};
