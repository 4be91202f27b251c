/* Secrets are masked wherever a capture's text is shown, and ordinary text is not. */
#include <unistd.h>

#include "core/read/secrets.h"
#include "tests/support/check.h"

static void check_masked(const char *environment, const char *text, const char *wanted) {
    struct secrets secrets = {0};
    secrets_learn(&secrets, environment);
    char *masked = secrets_mask_text(&secrets, text);
    assert_string_equal(masked, wanted);
    free(masked);
    secrets_free(&secrets);
}

/* LEAK16 follows two dashes, so it could be a flag. One value is "LE/AK09", and two have a head. */
static void check_no_leak(const char *text) {
    for (const char *at = strstr(text, "LEAK"); at; at = strstr(at + 1, "LEAK"))
        if (strncmp(at, "LEAK16", strlen("LEAK16")) != 0) fail_msg("a secret shows: %.40s", at);
    static const char *const parts[] = {"AK09", "semi;", "longhead", "-tail"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) assert_lacks(text, parts[i]);
}

TEST(no_report_shows_a_secret) {
    struct program *program = START("--top=0", CAPTURE("faults/secrets"));
    for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
        const char *report = program_report(program, format);
        if (report) check_no_leak(report);
    }
    assert_contains(program_report(program, REPORT_JSON), "train.py --password '***'");
    program_end(program);
}

TEST(no_pane_shows_a_secret) {
    enum { LINES_TO_SCROLL = 80 }; /* more than either page of the Capture pane has */
    struct program *program = START(CAPTURE("faults/secrets"));
    for (char pane[] = "1"; *pane <= '8'; ++*pane) check_no_leak(program_press(program, pane));
    static const char *const pages[] = {"7", "a"};
    for (size_t page = 0; page < COUNT_OF(pages); page++) {
        struct buffer seen = {0};
        buffer_add(&seen, program_press(program, pages[page]));
        for (int i = 0; i < LINES_TO_SCROLL; i++) buffer_add(&seen, program_press(program, "<Down>"));
        check_no_leak(seen.text);
        assert_contains(seen.text, "logging in with ***");
        assert_contains(seen.text, "pass=***");
        free(seen.text);
    }
    program_end(program);
}

TEST(no_written_file_shows_a_secret) {
    struct program *program = START(CAPTURE("faults/secrets"));
    const char *const paths[] = {scratch_path("secrets-capture.txt"), scratch_path("secrets-capture-2.txt")};
    program_press(program, "7EvE");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct buffer written = file_contents(paths[i]);
        check_no_leak(written.text);
        assert_contains(written.text, "pw only ***");
        free(written.text);
    }

    program_end(program);
}

TEST(secrets_are_known_by_their_shape) {
    static const char *const cases[][2] = {
        {"password = abc and", "password = *** and"},
        {"password\t=\tabc", "password\t=\t***"},
        {"Password:\tabc", "Password:\t***"},
        {"pass = abc", "pass = ***"},
        {"password=ab'cd e", "password=*** e"},
        {"api_key: 1234", "api_key: ***"},
        {"token: 12345678", "token: ***"},
        {"'secret' => 'a b'", "'secret' => '***'"},
        {"password=b'a b'", "password=b'***'"},
        {"{\"password\" : \"a\\\"b\", \"n\": 1}", "{\"password\" : \"***\", \"n\": 1}"},
        {"{\\\"apiKey\\\": \\\"a b\\\"}", "{\\\"apiKey\\\": \\\"***\\\"}"},
        {"credentials: {\"password\": \"a b\"}", "credentials: ***\": \"***\"}"},
        {"auth=Login(password='a b') c", "auth=***') c"},
        {"['--token', 'abc', '--n']", "['--token', '***', '--n']"},
        {"run --token \t abc --n", "run --token \t *** --n"},
        {"SECRET_KEY_BASE=a HF_TOKEN_2=b SLACK_TOKEN_AL=c",
         "SECRET_KEY_BASE=*** HF_TOKEN_2=*** SLACK_TOKEN_AL=***"},
        {"db_password_prod=a token2=b PGPASSWORD=c", "db_password_prod=*** token2=*** PGPASSWORD=***"},
        {"Authorization: token abc sent", "Authorization: token *** sent"},
        {"authorization: bearer abc", "authorization: bearer ***"},
        {"{'Authorization': 'Basic abc'}", "{'Authorization': 'Basic ***'}"},
        {"-H 'Authorization: Digest a=\"b\", c=d' url", "-H 'Authorization: ***' url"},
        {"sent bearer abc1 and Bearer abc", "sent bearer *** and Bearer ***"},
        {"https://u:a/b@h/x@y", "https://u:***@h/x@y"},
        {"redis://:a@b@h:1/0", "redis://:***@h:1/0"},
        {"http://h:80/a,ftp://u:p@h", "http://h:80/a,ftp://u:***@h"},
        {"https://ghp_Abcdefghijklmnop:x@h", "https://***@h"},
        {"\033[1mtoken\033(B\033[m=\033[1;35mabc\033[0m d",
         "\033[1mtoken\033(B\033[m=\033[1;35m***\033[0m d"},
        {"\033[32mhf_Abcdefghijklmnop\033[0m", "\033[32m***\033[0m"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) check_masked("", cases[i][0], cases[i][1]);
}

TEST(ordinary_text_is_left_alone) {
    static const char environment[] = "TOKENIZERS_PARALLELISM=false;SSH_KEY_PATH=/home/me/id;PWD=/home/me;"
                                      "SSH_AUTH_SOCK=/run/agent;HF_TOKEN=;PATH=/usr/bin;USE_AUTH=true";
    static const char *const texts[] = {
        "max_tokens=5 tokenizer=gpt2 token_dropout=0.1 MAX_TOKEN_LENGTH=512 bypass=1 monkey=1",
        "forward pass: 3 ms, backward pass = 4.5ms, per token: 3 ms, Pass: 12, key: name",
        "TOKENIZERS_PARALLELISM=false SSH_KEY_PATH=/home/me/id --key-file a.pem --password-stdin x",
        "in /home/me with /run/agent and /usr/bin: true",
        "next token: hello eos_token=</s> --pad-token x",
        "KeyError: 'x' Token::next if token == end: secret.py:12: credentials.json: not found",
        "a bearer token for the bearer of hf_trainer_config.yaml",
        "http://registry:5000/image@sha256 https://h/@me ssh://git@h:22/x http://[::1]:80/a@b",
        "password:\nnext line",
        "\033[1mbold\033[0m \033[ \033",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) check_masked(environment, texts[i], texts[i]);
}

TEST(recorded_values_are_masked_wherever_they_appear) {
    static const char *const cases[][2] = {
        {"A=1;DB_PASS=ab;cd;efg;B=2", "ab;cd;efg"},
        {"A=1;DB_PASS=ab;X=cdef;B=2", "ab;X=cdef"},
        {"DB_PASS=\"a\"b\\;X=cdef\"", "a\"b\\;X=cdef"},
        {"A=x;y;OPENAI_API_KEY_ALICE=abcdef", "abcdef"},
        {"A=1;DATABASE_URL=postgres://u:ab/c%40def@h/db;B=2", "ab/c%40def"},
        {"DATABASE_URL=\"postgres://u:abc%40def@h/db\"", "abc@def"},
        {"JAVA_OPTS=\"-Xmx1g -Ddb.password=abcdef -server\"", "abcdef"},
        {"CONNECTION=\"Server=a;Password=abcdef;Port=1\"", "abcdef"},
        {"CONNECTION=\"Server=a;Password=abcdef\"", "abcdef"},
        {"CONNECTION=\"Server=a;Password=abcdef;\"", "abcdef"},
        {"PRIVATE_KEY=\"first line\nsecond line\n\"", "second line"},
        {"A_TOKEN=abcdef;B_TOKEN=abcdefghij;C_TOKEN=hijklmn", "abcdefghijklmn"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = string_printf("<%s>", cases[i][1]);
        check_masked(cases[i][0], text, "<***>");
        free(text);
    }
    check_masked("A_TOKEN=abcdef", "abc\033[1mdef abcde", "***\033[1m abcde");
}

TEST(secrets_of_any_number_and_length_are_known) {
    struct buffer environment = {0}, text = {0}, wanted = {0}, digits = {0};
    for (int i = 0; i < 1000; i++) {
        buffer_printf(&environment, "TOKEN_%d=value-%d-end;", i, i);
        buffer_printf(&text, "value-%d-end value-%d ", i, i);
        buffer_printf(&wanted, "*** value-%d ", i);
        buffer_printf(&digits, "%d", i);
    }
    buffer_printf(&environment, "LONG_TOKEN=%s", digits.text);
    buffer_add(&text, digits.text);
    buffer_add(&wanted, SECRET_MASK);
    check_masked(environment.text, text.text, wanted.text);
    free(environment.text);
    free(text.text);
    free(wanted.text);
    free(digits.text);
}

TEST(an_argument_may_hold_two_secrets) {
    char *masked = secrets_mask_argument(&(struct secrets){0}, "--url", "https://u:pw@h/x?token=a b");
    assert_string_equal(masked, "https://u:***@h/x?token=***");
    free(masked);
}

RUN_TESTS(CASE(no_report_shows_a_secret), CASE(no_pane_shows_a_secret), CASE(no_written_file_shows_a_secret),
          CASE(secrets_are_known_by_their_shape), CASE(ordinary_text_is_left_alone),
          CASE(recorded_values_are_masked_wherever_they_appear),
          CASE(secrets_of_any_number_and_length_are_known), CASE(an_argument_may_hold_two_secrets))
