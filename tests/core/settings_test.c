/* The manual and the completions against the table of settings, in both directions. */
#include <stdio.h>

#include "core/command/settings.h"
#include "tests/support/check.h"

/* Without the backslashes that roff puts before dashes. */
static char *read_text(const char *path) {
    struct buffer text = {0};
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    for (int c = getc(file); c != EOF; c = getc(file))
        if (c != '\\') buffer_printf(&text, "%c", c);
    fclose(file);
    return buffer_take(&text);
}

static void check_mentions(const char *path) {
    char *text = read_text(path);
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        char *flag = string_printf("--%s", setting->name);
        assert_contains(text, flag);
        for (size_t i = 0; setting->choice_at && setting->choice_at(i); i++)
            assert_contains(text, setting->choice_at(i));
        free(flag);
    }
    free(text);
}

/* Each flag that follows `lead`, between `from` and `to`, is a setting. */
static void check_no_others(const char *path, const char *from, const char *to, const char *lead) {
    char *text = read_text(path), *start = strstr(text, from);
    REQUIRE(start);
    const char *end = to ? strstr(start + 1, to) : strchr(start, '\0');
    size_t found = 0;
    for (const char *at = strstr(start, lead); at && at < end; at = strstr(at, lead), found++) {
        at += strlen(lead);
        const size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz-");
        const struct setting *setting = SETTINGS;
        while (length && setting->name &&
               (strlen(setting->name) != length || strncmp(setting->name, at, length) != 0))
            setting++;
        if (!setting->name) fail_msg("%s has --%.*s, which is no setting", path, (int)length, at);
    }
    assert_true(found > 10);
    free(text);
}

TEST(the_manual_agrees) {
    check_mentions("docs/nvtop-report.1");
    check_no_others("docs/nvtop-report.1", ".SH OPTIONS", "\n.SH", " --");
}

TEST(the_completions_agree) {
    static const char *const paths[] = {"scripts/completions/nvtop-report.bash",
                                        "scripts/completions/_nvtop-report"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        check_mentions(paths[i]);
        check_no_others(paths[i], "", NULL, "--");
    }
}

RUN_TESTS(CASE(the_manual_agrees), CASE(the_completions_agree))
