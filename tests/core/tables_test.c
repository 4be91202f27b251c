/* A table is defined once, so every format must tell the same. */
#include "core/base/text.h"
#include "core/report/writers/sheet_writer.h"
#include "tests/support/check.h"
#include "tui/widgets/sheet_view.h"

static const char *next_line(const char *text) {
    const char *end = strchrnul(text, '\n');
    return end + (*end != '\0');
}

static char *copy_line(const char *text) {
    return string_printf("%.*s", (int)strcspn(text, "\n"), text);
}

TEST(top_lists_the_same_functions_in_text_and_json) {
    struct program *program = START(CAPTURE("kit-native-samples"), "--top", "2");
    assert_rows(program, "stacks.functions", 2);
    const char *report = program_report(program, REPORT_TEXT);
    assert_contains(report, "\nStacks\n");
    assert_contains(strstr(report, "\nStacks\n"), "Function");
    const char *row = next_line(strstr(strstr(report, "\nStacks\n"), "Function"));
    for (const cJSON *item = program_json(program, "stacks.functions")->child; item; item = item->next) {
        char *line = copy_line(row),
             *cells = string_printf(" %.0f  %s ", cJSON_GetNumberValue(cJSON_GetObjectItem(item, "total")),
                                    cJSON_GetStringValue(cJSON_GetObjectItem(item, "function")));
        assert_contains(line, cells);
        free(line);
        free(cells);
        row = next_line(row);
    }
    char *after = copy_line(row);
    assert_lacks(after, "%");
    free(after);
    program_end(program);
}

enum { WIDE_COLUMNS = 40, WIDE_ROWS = 2 };

struct wide_table {
    char titles[WIDE_COLUMNS][16];
    struct sheet sheet;
};

/* Cell 7 of line 2 reads "2:07", and the head is line 0. */
static void fill_wide_table(struct wide_table *table) {
    struct column columns[WIDE_COLUMNS];
    for (int i = 0; i < WIDE_COLUMNS; i++) {
        snprintf(table->titles[i], sizeof table->titles[i], "0:%02d", i);
        columns[i] = (struct column){table->titles[i], i % 2 ? COLUMN_NUMBER : COLUMN_WORD, i};
    }
    sheet_table(&table->sheet, columns, WIDE_COLUMNS);
    for (int row = 1; row <= WIDE_ROWS; row++) {
        sheet_row(&table->sheet, TONE_PLAIN, NO_LINK);
        for (int i = 0; i < WIDE_COLUMNS; i++) sheet_cellf(&table->sheet, "%d:%02d", row, i);
    }
}

/* Each line has all of its cells, in order, each under its title. */
static void check_wide_table(const char *text) {
    size_t places[WIDE_COLUMNS] = {0};
    for (int row = 0; row <= WIDE_ROWS; row++, text = next_line(text)) {
        if (text_starts_with(text, "| ---")) text = next_line(text);
        char *line = copy_line(text);
        for (int i = 0; i < WIDE_COLUMNS; i++) {
            char cell[32];
            snprintf(cell, sizeof cell, "%d:%02d", row, i);
            assert_contains(line, cell);
            const size_t place = (size_t)(strstr(line, cell) - line);
            if (!row) places[i] = place;
            assert_int_equal(place, places[i]);
            assert_true(!i || place > places[i - 1]);
        }
        free(line);
    }
}

TEST(forty_columns_are_written_whole) {
    struct wide_table table = {0};
    fill_wide_table(&table);
    for (int markdown = 0; markdown < 2; markdown++) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&text, &length);
        (markdown ? sheet_write_markdown : sheet_write_text)(out, &table.sheet, false);
        fclose(out);
        check_wide_table(text);
        free(text);
    }
    sheet_free(&table.sheet);
}

TEST(forty_columns_are_drawn_whole) {
    struct wide_table table = {0};
    fill_wide_table(&table);
    struct sheet_view view = {.sheet = table.sheet, .filled = true};
    struct grid grid = {0};
    struct buffer screen = {0};
    sheet_view_draw(&view, &(struct sheet_place){0}, grid_begin(&grid, 8 * WIDE_COLUMNS, WIDE_ROWS + 1),
                    NULL);
    for (int y = 0; y < grid.height; y++) {
        grid_add_line(&grid, y, &screen);
        buffer_add(&screen, "\n");
    }
    check_wide_table(buffer_text(&screen));
    free(screen.text);
    grid_free(&grid);
    sheet_view_free(&view);
}

/* Records every column, and its zones differ in each. */
static const char *write_zones(void) {
    static const char *const names[] = {"b", "d", "a", "c"};
    static const int64_t lengths_ms[][4] = {{1, 9, 3, 7}, {2, 8, 9, 0}, {1, 0, 4, 6}, {12, 0, 0, 5}};
    struct export_file file = export_create(scratch_path("zones.sqlite"));
    for (int frame = 0, correlation = 1; frame < 4; frame++) {
        export_range(&file, "App Update", frame * 100 * MS, (frame + 1) * 100 * MS);
        for (int zone = 0; zone < 4; zone++, correlation++) {
            const int64_t at_ns = (frame * 100 + zone * 20 + 1) * MS;
            if (!lengths_ms[frame][zone]) continue;
            export_range(&file, names[zone], at_ns, at_ns + lengths_ms[frame][zone] * MS);
            export_call(&file, "cudaLaunchKernel", correlation, at_ns + 1, at_ns + 2);
            export_kernel(&file, "gemm", correlation, 0, at_ns + 2, at_ns + (4 - zone) * MS);
        }
    }
    return export_finish(&file);
}

/* The names and numbers here need no quotes. The caller frees the result. */
static char *copy_field(const char *line, size_t index) {
    for (; index && *line != '\n'; index--) {
        line += strcspn(line, ",\n");
        line += *line == ',';
    }
    return string_printf("%.*s", (int)strcspn(line, ",\n"), line);
}

static size_t field_named(const char *head, const char *key) {
    for (size_t index = 0;; index++) {
        char *field = copy_field(head, index);
        const bool found = !strcmp(field, key), ended = !*field;
        free(field);
        if (ended) fail_msg("the CSV has no column %s", key);
        if (found || ended) return index;
    }
}

static void check_sorted_column(const char *path, enum zone_column id) {
    const struct row_cell cell = {.key = ZONE_COLUMNS[id].key,
                                  .value.type = id == ZONE_NAME    ? VALUE_NAME
                                                : id == ZONE_COUNT ? VALUE_COUNT
                                                                   : VALUE_TIME},
                          *column = &cell;
    struct program *program = START(path, "--sort", column->key, "--top", "0");
    assert_rows(program, "zones", 5);
    const char *line = program_report(program, REPORT_CSV);
    const size_t index = field_named(line, cell_key(column, true).text);
    const cJSON *last = NULL;
    for (const cJSON *zone = program_json(program, "zones")->child; zone; zone = zone->next) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(zone, cell_key(column, false).text);
        char *field = copy_field(line = next_line(line), index);
        if (id == ZONE_NAME) {
            assert_true(cJSON_IsString(value));
            assert_string_equal(field, value->valuestring);
            assert_true(!last || strcasecmp(last->valuestring, field) <= 0);
        } else {
            assert_true(cJSON_IsNumber(value) && *field);
            assert_near(strtod(field, NULL), value->valuedouble, 1e-9);
            assert_true(!last || last->valuedouble >= value->valuedouble);
        }
        last = value;
        free(field);
    }
    assert_string_equal(next_line(line), "");
    program_end(program);
}

TEST(every_zone_column_is_in_json_and_csv_and_sorts_both) {
    const char *path = write_zones();
    for (enum zone_column column = 0; column < ZONE_BAR; column++) {
        assert_non_null(ZONE_COLUMNS[column].key);
        check_sorted_column(path, column);
    }
}

TEST(rows_share_a_head_until_their_titles_change) {
    struct sheet sheet = {0};
    const char *const titles[] = {"Zone", "Zone", "Thread"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        SHEET_ROW(&sheet, TONE_PLAIN, NO_LINK, SHOWN(titles[i], 0, AS_NAME("a")), KEYED("unseen", AS_ID(7)),
                  SHOWN("Count", 0, dash_unless(i > 0, AS_COUNT(i))));
    const enum entry_kind kinds[] = {ENTRY_TABLE, ENTRY_ROW, ENTRY_ROW, ENTRY_TABLE, ENTRY_ROW};
    assert_int_equal(sheet.entries.count, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        assert_int_equal(sheet.entries.items[i].kind, kinds[i]);
        assert_int_equal(sheet.entries.items[i].cell_count, 2);
    }
    assert_string_equal(sheet_text_at(&sheet, &sheet.entries.items[1], 1), "-");
    assert_string_equal(sheet_text_at(&sheet, &sheet.entries.items[2], 1), "1");
    sheet_free(&sheet);
}

RUN_TESTS(CASE(rows_share_a_head_until_their_titles_change),
          CASE(top_lists_the_same_functions_in_text_and_json), CASE(forty_columns_are_written_whole),
          CASE(forty_columns_are_drawn_whole), CASE(every_zone_column_is_in_json_and_csv_and_sorts_both))
