#include "tests/support/sampled_program.h"

#include <inttypes.h>
#include <string.h>

#include "tests/support/basics.h"

static void add_level(struct sampled_program *program, struct buffer *json, char *word) {
    char *line = strrchr(word, ':'), *slash = strrchr(word, '/');
    REQUIRE(line != NULL);
    *line++ = 0;
    char *file =
        slash ? string_printf("%s%.*s", *word == '/' ? "" : "/env/site-packages/", (int)(slash - word), word)
              : memory_string(program->script ? program->script : "/app/app.py");
    const int64_t name_id = export_string(&program->file, slash ? slash + 1 : word),
                  file_id = export_string(&program->file, file);
    buffer_printf(json, "{\"Function\":%" PRId64 ",\"File\":%" PRId64 ",\"Line\":%s}", name_id, file_id,
                  line);
    free(file);
}

static char *json_of(struct sampled_program *program, const char *stack) {
    struct buffer json = {0};
    char *words = memory_string(stack);
    buffer_add(&json, "{\"Python Periodic Sampling\":{\"Thread state\":\"Running\",\"Frames\":[");
    for (char *space = strrchr(words, ' '); space; space = strrchr(words, ' ')) {
        *space = 0;
        add_level(program, &json, space + 1);
        buffer_add(&json, ",");
    }
    add_level(program, &json, words);
    buffer_add(&json, "]}}");
    free(words);
    return json.text;
}

void sampled_spend(struct sampled_program *program, int64_t ns, const char *stack) {
    enum { JITTER_NS = 100000 };
    program->next_sample_ns = MAX(program->next_sample_ns, program->now_ns);
    program->now_ns += ns;
    char *json = program->next_sample_ns < program->now_ns ? json_of(program, stack) : NULL;
    for (; program->next_sample_ns < program->now_ns;
         program->next_sample_ns += MS - JITTER_NS / 2 + random_below(&program->seed, JITTER_NS))
        export_sample(&program->file, program->next_sample_ns, json);
    free(json);
}

void sampled_spend_about(struct sampled_program *program, int64_t ns, const char *stack) {
    sampled_spend(program, ns - ns / 10 + random_below(&program->seed, ns / 5), stack);
}

void sampled_hold_gil(struct sampled_program *program, int64_t ns, const char *stack) {
    program->next_sample_ns = program->now_ns + ns - 1;
    sampled_spend(program, ns, stack);
}
