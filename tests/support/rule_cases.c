#include "tests/support/rule_cases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/words/headline.h"
#include "tests/support/basics.h"

/* A subject that is added here needs a table of cases too. */
static const char *list_about(enum rule_subject subject) {
    switch (subject) {
    case ABOUT_PROGRAM:
    case ABOUT_RANKS:
    case ABOUT_SERIES: return "findings";
    case ABOUT_JOB:
    case ABOUT_FILES:
    case ABOUT_CAPTURE: return "notices";
    case ABOUT_COMPARISON: return "comparison.notices";
    }
    return NULL;
}

static bool text_differs(const cJSON *finding, const char *code, const char *key, const char *wanted) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(finding, key);
    const char *text = cJSON_IsString(item) ? item->valuestring : NULL;
    if (wanted ? text && !strcmp(text, wanted) : cJSON_IsNull(item)) return false;
    fprintf(stderr, "%s: %s is %s, not %s\n", code, key, text ? text : "null", wanted ? wanted : "null");
    return true;
}

static bool saving_differs(const cJSON *finding, const struct rule_case *row) {
    /* Launches and waking take some microseconds, and a run's last step has no gap after it. */
    const double within_ms = 0.02 + 0.05 * row->saving_ms;
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(finding, "saving_ms");
    const double saving_ms = cJSON_IsNumber(item) ? item->valuedouble : 0;
    if (row->saving_ms > 0 ? fabs(saving_ms - row->saving_ms) <= within_ms : cJSON_IsNull(item)) return false;
    fprintf(stderr, "%s: saving_ms is %f, not %f\n", row->code, saving_ms, row->saving_ms);
    return true;
}

static size_t count_wrong_fields(const cJSON *finding, const struct rule_case *row) {
    const char *severity = row->severity == SEVERITY_PROBLEM ? "problem" : "note";
    return (size_t)text_differs(finding, row->code, "severity", severity) + saving_differs(finding, row) +
           text_differs(finding, row->code, "zone", row->zone) +
           text_differs(finding, row->code, "thread", row->thread) +
           text_differs(finding, row->code, "function", row->function);
}

/* A headline that had to be cut off at its end has too many words. */
static bool headline_is_wrong(const cJSON *finding, const struct rule_case *row) {
    const char *headline = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(finding, "headline"));
    if (headline && *headline && text_cells(headline) <= HEADLINE_CELLS && !text_ends_with(headline, "…"))
        return false;
    fprintf(stderr, "%s: the headline is %s\n", row->code, headline ? headline : "missing");
    return true;
}

static size_t count_wrong(const struct rule_case *row, const char *list, bool fires) {
    struct program *program = row->start(fires);
    char *path = string_printf("%s.=%s", list, row->code);
    REQUIRE(cJSON_IsArray(program_json(program, list)));
    const cJSON *finding = program_json(program, path);
    size_t wrong = 1;
    if (fires != (finding != NULL))
        fprintf(stderr, "%s: %s\n", row->code, fires ? "does not fire" : "fires on its near miss");
    else
        wrong = finding ? count_wrong_fields(finding, row) +
                              (!strcmp(list, "findings") && headline_is_wrong(finding, row))
                        : 0;
    free(path);
    program_end(program);
    return wrong;
}

size_t rule_cases_count_wrong(const struct rule_case *cases, size_t count, enum rule_subject subject) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += count_wrong(&cases[i], list_about(subject), true);
        wrong += count_wrong(&cases[i], list_about(subject), false);
    }
    return wrong;
}

size_t rule_cases_count_missing(const struct rule_case *cases, size_t count, enum rule_subject subject) {
    size_t missing = 0;
    for (const struct rule *rule = RULES; rule->code; rule++) {
        bool covered = rule->subject != subject && list_about(rule->subject);
        for (size_t i = 0; i < count; i++) covered |= !strcmp(cases[i].code, rule->code);
        if (!covered) fprintf(stderr, "%s: has no case. Add a row to CASES in this test\n", rule->code);
        missing += !covered;
    }
    return missing;
}

struct export_file loop_create(const char *name) {
    struct export_file file = export_create(scratch_path(name));
    export_sql(&file,
               "CREATE TABLE ThreadNames (nameId, globalTid);"
               "INSERT INTO ThreadNames VALUES (%" PRId64 ", %" PRId64 ")",
               export_string(&file, MAIN_THREAD), file.thread);
    return file;
}

void loop_add_frames(struct export_file *file, const char *marker, int count) {
    for (int i = 0; i < count; i++) export_range(file, marker, i * FRAME_NS, (i + 1) * FRAME_NS);
}

void loop_add_zone(struct export_file *file, const char *name, int64_t offset_ns, int64_t length_ns) {
    for (int i = 0; i < LOOP_FRAMES; i++)
        export_range(file, name, i * FRAME_NS + offset_ns, i * FRAME_NS + offset_ns + length_ns);
}

void loop_add_samples(struct export_file *file, const char *function, int64_t start_ns, int64_t end_ns) {
    const int64_t inner = export_string(file, function), outer = export_string(file, "main"),
                  source = export_string(file, "app.py");
    char *json = string_printf("{\"Python Periodic Sampling\":{\"Thread state\":\"Running\",\"Frames\":["
                               "{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":7},"
                               "{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":1}]}}",
                               inner, source, outer, source);
    for (int64_t at_ns = start_ns + MS / 4; at_ns < end_ns; at_ns += MS / 2) export_sample(file, at_ns, json);
    free(json);
}
