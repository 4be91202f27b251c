/* Tracy's CSV, as Tracy writes it and as other programs leave it. */
#include "core/base/limits.h"
#include "core/read/tracy/tracy_table.h"
#include "tests/support/check.h"

#define SUMMARY_HEADER "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns"
#define SUMMARY_ROW "Map<int, 2>::\"é\",a.cpp,5,3000000,1.5,2,1500000,1000000,2000000,707106.8"

#define EVENTS_HEADER "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\n"
#define ROW_WITH_TEXT "load,a.cpp,3,0,2000000,1,mesh.obj\n"

TEST(summary_and_events_give_the_same_totals) {
    static const char *const paths[] = {TRACY("v1-semicolon"), TRACY("v1-events"), TRACY("v1-truncated-mean"),
                                        TRACY("v1-events-with-plots")};
    struct program *summary = START("--phase=all", "--top=0", "--show-noise", TRACY("v1"));
    assert_number(summary, "zones.=App Update.total_ms", 459.408704);
    assert_number(summary, "zones.=UsdContext::sync.count", 240);
    assert_number(summary, "zones.=UsdContext::sync.total_ms", 30.160167);
    assert_number(summary, "frames.count", 120);
    assert_not_recorded(summary, "zones.0.self_ms");
    assert_not_recorded(summary, "phases");
    const cJSON *zones = program_json(summary, "zones");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct program *other = START("--phase=all", "--top=0", "--show-noise", paths[i]);
        assert_rows(other, "zones", cJSON_GetArraySize(zones));
        const cJSON *found = program_json(other, "zones.0");
        for (const cJSON *wanted = zones->child; wanted; wanted = wanted->next, found = found->next)
            for (const cJSON *key = wanted->child; strcmp(key->string, "self_ms") != 0; key = key->next)
                assert_true(cJSON_Compare(key, cJSON_GetObjectItem(found, key->string), true));
        program_end(other);
    }
    program_end(summary);
}

TEST(both_kinds_of_pair_find_the_new_zone) {
    struct program *const pairs[] = {START(TRACY("v1"), TRACY("v2")),
                                     START(TRACY("v1-events"), TRACY("v2-events"))};
    assert_contains(text_at(pairs[0], "comparison.cause.text"), "likely");
    assert_lacks(text_at(pairs[1], "comparison.cause.text"), "likely");
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_text(pairs[i], "comparison.contributors.0.name", "rtUpdatePipeline");
        assert_text(pairs[i], "comparison.new.0.name", "rtUpdatePipeline");
        assert_text(pairs[i], "comparison.removed.0.name", "LegacyCulling");
        program_end(pairs[i]);
    }
}

static void check_one_zone(const char *path) {
    struct program *program = START(path);
    assert_rows(program, "zones", 1);
    assert_text(program, "zones.0.name", "Map<int, 2>::\"é\"");
    assert_number(program, "zones.0.count", 2);
    assert_number(program, "zones.0.total_ms", 3);
    program_end(program);
}

TEST(every_spelling_gives_the_clean_result) {
    static const char *const texts[] = {
        SUMMARY_HEADER "\n" SUMMARY_ROW "\n",
        "\xef\xbb\xbf" SUMMARY_HEADER "\r\n" SUMMARY_ROW "\r\n\r\n,,,,,,,,,\r\n",
        "Nightly run, 3 May\n\n" SUMMARY_HEADER "\n" SUMMARY_ROW "\n",
        "Count\tZone_Name\tTotal_Time\tMean\n2\tMap<int, 2>::\"é\"\t3000000\t1500000\n",
        "zone_name,total_time,count,mean\nMap<int, 2>::\"\xe9\",1000000,1,1000000\nMap<int, "
        "2>::\"\xe9\",2000000,1,-nan\n",
        "name;total_ns;counts;mean_ns;std_ns\n\"Map<int, 2>::\"\"é\"\"\";3.000.000;2;1500000,0;707106,8\n",
        "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\nMap<int, "
        "2>::\"é\",a.cpp,5,9000000,2000000,1,x, y\nMap<int, 2>::\"é\",a.cpp,5,100,1000000,1,\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) check_one_zone(scratch_write_text("run.sqlite", texts[i]));
    static const uint16_t wide[] = u"\uFEFF" SUMMARY_HEADER "\r\n" SUMMARY_ROW "\r\n";
    check_one_zone(scratch_write("wide.csv", wide, sizeof wide - 2));
}

TEST(what_cannot_be_read_is_named_with_its_line) {
    static const char *const cases[][2] = {
        {SUMMARY_HEADER "\n" SUMMARY_ROW "\nb,a.cpp,5,4.59E+08,1.5,2,1,1,2,7\n", "line 3"},
        {SUMMARY_HEADER "\n" SUMMARY_ROW "\nb,a.cpp,5,30", "line 3"},
        {SUMMARY_HEADER "\nb,a.cpp,5,many,1.5,2,1,1,2,7\n", "line 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(START(scratch_write_text("bad.csv", cases[i][0])), cases[i][1]);
    char *endless = string_printf(SUMMARY_HEADER "\n%*s\n", LIMIT_CSV_LINE_BYTES + 1, "x");
    assert_refused(START(scratch_write_text("long.csv", endless)), "line 2");
    free(endless);
    assert_refused(START(TRACY("messages")), "tracy-csvexport -u");
    assert_refused(START("--phase=runtime", TRACY("v1")), "tracy-csvexport -u");
}

TEST(utf16_of_either_byte_order_keeps_every_character) {
    uint16_t wide[] = u"name,total_ns,counts\r\n更新 \U0001F680,3000000,2\r\n";
    for (int order = 0; order < 2; order++) {
        struct program *program = START(scratch_write("wide.csv", wide, sizeof wide - sizeof *wide));
        assert_text(program, "zones.0.name", "更新 \U0001F680");
        assert_number(program, "zones.0.total_ms", 3);
        program_end(program);
        for (size_t i = 0; i < COUNT_OF(wide); i++) wide[i] = (uint16_t)(wide[i] << 8 | wide[i] >> 8);
    }
}

TEST(a_zone_may_have_several_lines_of_text) {
    struct program *program = START("--phase=all", "tests/captures/faults/tracy-two-texts.csv");
    assert_rows(program, "zones", 1);
    assert_number(program, "zones.=load.count", 5);
    assert_number(program, "zones.=load.total_ms", 10);
    program_end(program);
    program = START("--phase=all", "--top=0",
                    scratch_write_text("texts.csv", EVENTS_HEADER ROW_WITH_TEXT
                                       "load\n\n42\nat 1,2,3\n[1, 2, 3, 4]x, \"y\nb.obj,7\n"
                                       "7 [0x7],,,,,,\ndraw,b.cpp,7,5000000,1000000,1,\n"));
    assert_rows(program, "zones", 2);
    assert_number(program, "zones.=load.total_ms", 2);
    assert_number(program, "zones.=draw.total_ms", 1);
    program_end(program);
}

TEST(a_damaged_row_is_not_taken_for_text) {
    static const char *const damaged[] = {
        "load,a.c\n",
        "load,a.cpp,3,9000000\n",
        "draw,b.cpp,7,90\n",
        "draw,b.cpp,7,9000000,2x00,1,text\n",
        "draw,b.cpp,seven,9000000,N/A,1,\n",
        "draw,b.cpp,7,9.1E+08,2000,1,\n",
        "\"draw\",\"b.cpp\",\"7\",\"soon\",\"2000\",\"1\",\"\"\n",
        "draw,7,9000000,2000,1,\n",
        "dra",
        EVENTS_HEADER,
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        char *text = string_printf(EVENTS_HEADER ROW_WITH_TEXT "more text\n%s", damaged[i]);
        assert_refused(START(scratch_write_text("bad.csv", text)), "line 4");
        free(text);
    }
    /* Only a zone's text can go on. */
    static const char *const without_text[] = {EVENTS_HEADER "load,a.cpp,3,0,2000000,1,\nmore\n",
                                               EVENTS_HEADER "plot,,,100,,,0.5\nmore\n",
                                               SUMMARY_HEADER "\n" SUMMARY_ROW "\nmore\n"};
    for (size_t i = 0; i < COUNT_OF(without_text); i++)
        assert_refused(START(scratch_write_text("bad.csv", without_text[i])), "line 3");
}

TEST(gpu_zones_are_told_from_an_old_export) {
    struct tracy_table table = {0};
    tracy_table_read_header(&table, "name;src_file;Time from start of program;GPU execution time");
    assert_true(table.mode == TRACY_EVENTS && table.of_gpu);
    tracy_table_read_header(&table, "name,src_file,src_line,ns_since_start,exec_time_ns");
    assert_true(table.mode == TRACY_EVENTS && !table.of_gpu);
    tracy_table_free(&table);
    struct program *program = START("--phase=all", "tests/captures/faults/tracy-gpu.csv");
    assert_number(program, "zones.=shadows.count", 5);
    assert_number(program, "zones.=shadows.total_ms", 15);
    program_end(program);
}

TEST(a_deviation_that_overflowed_is_not_recorded) {
    struct program *program = START(TRACY("nan-stddev"));
    assert_contains(program_report(program, REPORT_JSON), "\"stddev_ms\":\tnull");
    assert_lacks(strchr(program_report(program, REPORT_TEXT), '\n'), "nan");
    program_end(program);
}

RUN_TESTS(CASE(summary_and_events_give_the_same_totals), CASE(both_kinds_of_pair_find_the_new_zone),
          CASE(every_spelling_gives_the_clean_result), CASE(what_cannot_be_read_is_named_with_its_line),
          CASE(utf16_of_either_byte_order_keeps_every_character), CASE(a_zone_may_have_several_lines_of_text),
          CASE(a_damaged_row_is_not_taken_for_text), CASE(gpu_zones_are_told_from_an_old_export),
          CASE(a_deviation_that_overflowed_is_not_recorded))
