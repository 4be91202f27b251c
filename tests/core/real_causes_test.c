/* Recordings with a planted cause. A folder's truth.json says which words the first statement needs and must
 * lack. */
#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "tests/support/check.h"

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* In any case, and not as a part of a longer word or of a decimal number. */
static bool has_word(const char *text, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = text; *at; at++) {
        if (strncasecmp(at, word, length) != 0 || (at > text && is_in_word(at[-1])) || is_in_word(at[length]))
            continue;
        const bool follows_point = at > text + 1 && at[-1] == '.' && isdigit((unsigned char)at[-2]);
        if (!follows_point && !(at[length] == '.' && isdigit((unsigned char)at[length + 1]))) return true;
    }
    return false;
}

static bool has_any(const char *text, const cJSON *words) {
    for (const cJSON *word = words->child; word; word = word->next)
        if (has_word(text, word->valuestring)) return true;
    return false;
}

static void check_statement(struct program *program, const cJSON *truth) {
    const bool is_pair = program->study.run_count == SIDES;
    const struct findings *findings = collection_has_jobs(&program->collection)
                                          ? &program->collection.groups[0].findings
                                          : run_findings(program->study.runs);
    const char *text = is_pair ? study_comparison(&program->study)->sentence : findings->items->text,
               *verdict = cJSON_GetStringValue(cJSON_GetObjectItem(truth, "verdict"));
    bool is_right = !has_any(text, cJSON_GetObjectItem(truth, "must_not"));
    for (const cJSON *words = cJSON_GetObjectItem(truth, "must")->child; words; words = words->next)
        is_right &= has_any(text, words);
    if (verdict) is_right &= !strcmp(verdict, verdict_name(study_comparison(&program->study)->verdict));
    if (cJSON_IsTrue(cJSON_GetObjectItem(truth, "healthy")))
        is_right &= findings->items->severity == SEVERITY_NOTE;
    if (!is_right) fail_msg("%s: %s", cJSON_GetStringValue(cJSON_GetObjectItem(truth, "name")), text);
}

/* Returns how many cases there are. */
static size_t check_folder(const char *root) {
    char *path = string_printf("%s/diagnosis/truth.json", root);
    const struct buffer text = file_contents(path);
    cJSON *truths = cJSON_Parse(text.text);
    size_t count = 0;
    assert_non_null(truths);
    for (const cJSON *truth = truths->child; truth; truth = truth->next) {
        const cJSON *files = cJSON_GetObjectItem(truth, "files");
        char *paths[4] = {0};
        assert_in_range(cJSON_GetArraySize(files), 1, COUNT_OF(paths));
        for (int i = 0; i < cJSON_GetArraySize(files); i++)
            paths[i] = string_printf("%s/diagnosis/%s", root, cJSON_GetArrayItem(files, i)->valuestring);
        struct program *program = START(paths[0], paths[1], paths[2], paths[3]);
        assert_true(program->loaded);
        check_statement(program, truth);
        program_end(program);
        for (size_t i = 0; i < COUNT_OF(paths); i++) free(paths[i]);
        count++;
    }
    cJSON_Delete(truths);
    free(text.text);
    free(path);
    return count;
}

TEST(the_first_statement_is_the_cause) {
    assert_int_equal(check_folder("tests/captures"), 5);
}

TEST(so_it_is_in_the_whole_recordings) {
    const char *root = getenv("MORE_CAPTURES");
    char *folder = string_printf("%s/diagnosis", root ? root : "");
    const bool is_there = root && access(folder, R_OK) == 0;
    free(folder);
    if (!is_there) skip();
    assert_in_range(check_folder(root), 28, SIZE_MAX);
}

RUN_TESTS(CASE(the_first_statement_is_the_cause), CASE(so_it_is_in_the_whole_recordings))
