#include "core/read/chrome/python_names.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/names.h"

#define KIT_SUFFIX " (Python)"
#define MODULE_PREFIX "nn.Module: "
#define FUNCTION_PREFIX "<built-in function "
#define METHOD_PREFIX "<built-in method "

/* Its strings point into a copy of the name, which the parsers cut up. */
struct place {
    const char *function, *file;
    uint32_t line;
};

enum python_spelling python_spelling_of(const struct fields *event) {
    const char *category = fields_text(event, FIELD_CATEGORY), *name = fields_text(event, FIELD_NAME);
    if (!strcmp(category, "python_function")) return PYTHON_PYTORCH;
    if (!strcmp(category, "FEE") || !strcmp(category, "fee")) return PYTHON_VIZTRACER;
    if (*name == '$' && !*category && strchr(name, ' ')) return PYTHON_JAX;
    return text_ends_with(name, KIT_SUFFIX) ? PYTHON_KIT : PYTHON_NONE;
}

size_t python_length_without_address(const char *name, size_t length) {
    const char *address = *name == '<' ? strstr(name, " at 0x") : NULL;
    return address ? (size_t)(address - name) : length;
}

/* Cuts the text at the last `sign`, and returns the number after it. */
static uint32_t cut_line(char *text, char sign) {
    char *at = strrchr(text, sign);
    if (!at) return 0;
    *at = '\0';
    return (uint32_t)strtoul(at + 1, NULL, 10);
}

/* "<built-in method acquire of _thread.lock object at 0x7f>" is lock.acquire. */
static struct place parse_method(char *name) {
    char *method = name + strlen(METHOD_PREFIX), *type = strstr(method, " of ");
    method[strcspn(method, " >")] = '\0';
    if (!type) return (struct place){method, BUILT_IN_FILE, 0};
    type += strlen(" of ");
    type[strcspn(type, " >")] = '\0';
    /* These hold the functions of an extension module, and say nothing. */
    if (!strcmp(type, "type") || !strcmp(type, "PyCapsule") || text_starts_with(type, "pybind11"))
        return (struct place){method, BUILT_IN_FILE, 0};
    if (strrchr(type, '.')) type = strrchr(type, '.') + 1;
    char *joined = string_printf("%s.%s", type, method);
    memcpy(name, joined, strlen(joined) + 1);
    free(joined);
    return (struct place){name, BUILT_IN_FILE, 0};
}

static struct place parse_pytorch(char *name) {
    if (text_starts_with(name, METHOD_PREFIX)) return parse_method(name);
    if (text_starts_with(name, MODULE_PREFIX))
        return (struct place){name + strlen(MODULE_PREFIX), MODULE_CALL_FILE, 0};
    if (text_starts_with(name, FUNCTION_PREFIX)) {
        name[strcspn(name, ">")] = '\0';
        return (struct place){name + strlen(FUNCTION_PREFIX), BUILT_IN_FILE, 0};
    }
    char *end = strstr(name, "): ");
    if (!end) return (struct place){name, BUILT_IN_FILE, 0};
    *end = '\0';
    return (struct place){end + strlen("): "), name, cut_line(name, '(')};
}

static struct place parse_jax(char *name) {
    char *space = strrchr(name, ' ');
    *space = '\0';
    const uint32_t line = cut_line(name, ':');
    return (struct place){space + 1, line ? name + 1 : BUILT_IN_FILE, line};
}

static struct place parse_viztracer(char *name) {
    char *file = strstr(name, " (");
    if (!file) return (struct place){name, BUILT_IN_FILE, 0};
    *file = '\0';
    file += strlen(" (");
    return (struct place){name, file, cut_line(file, ':')};
}

static struct place parse_kit(char *name, const struct fields *event) {
    name[strlen(name) - strlen(KIT_SUFFIX)] = '\0';
    return (struct place){name, fields_text(event, FIELD_FILE),
                          (uint32_t)fields_integer(event, FIELD_LINE, 0)};
}

static uint32_t function_at(struct stacks *stacks, struct place place) {
    return stacks_add_function(stacks, *place.function ? place.function : UNNAMED_ZONE, place.file);
}

struct traced_call python_call_of(struct stacks *stacks, const struct fields *event,
                                  enum python_spelling spelling) {
    char *name = memory_string(fields_text(event, FIELD_NAME));
    const struct place place = spelling == PYTHON_PYTORCH     ? parse_pytorch(name)
                               : spelling == PYTHON_JAX       ? parse_jax(name)
                               : spelling == PYTHON_VIZTRACER ? parse_viztracer(name)
                                                              : parse_kit(name, event);
    const struct traced_call call = {function_at(stacks, place), place.line, NO_ID};
    free(name);
    return call;
}

uint32_t python_stack_of(struct stacks *stacks, const char *text) {
    char *copy = memory_string(text), *rest = NULL;
    ARRAY(char *) levels = {0};
    for (char *level = strtok_r(copy, ";", &rest); level; level = strtok_r(NULL, ";", &rest))
        ARRAY_PUSH(levels, level);
    /* A user's range has the stack of the profiler's code that opened it, which is not where it runs. */
    size_t skipped = 0;
    while (skipped + 1 < levels.count && known_name_find(PROFILER_FILES, levels.items[skipped])) skipped++;
    uint32_t stack = NO_ID;
    for (size_t i = levels.count <= LIMIT_STACK_DEPTH ? levels.count : 0; i > skipped; i--) {
        const struct place place = parse_pytorch(levels.items[i - 1]);
        stack = stacks_add_level(stacks, stack, function_at(stacks, place), place.line);
    }
    free(levels.items);
    free(copy);
    return stack;
}
