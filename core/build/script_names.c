#include "core/build/script_names.h"

#include <string.h>

#define RESIZING_METHODS "append extend insert pop remove clear resize send close"

/* What follows a word that was found in some code. */
static struct code after(struct code code, const char *word) {
    return code_between(code_first_word((struct code){word, code.end}).end, code.end);
}

/* The last = that assigns, or NULL. */
static const char *find_assignment(struct code code) {
    const char *found = NULL;
    for (const char *at = code.at; (at = code_find_outside((struct code){at, code.end}, "=")); at++)
        if (at > code.at && !strchr("=<>!", at[-1]) && at[1] != '=') found = at;
    return found;
}

/* What is left of a target after the name, if it is the name that is set. */
static struct code rest_of_target(struct code target, struct code name, bool is_attribute) {
    const struct code owner = is_attribute ? code_take(&target, ".") : target;
    if (owner.at == owner.end || !code_equals(code_first_word(target), name)) return (struct code){0};
    const struct code rest = after(target, target.at);
    return code_starts_with(rest, ".") || code_starts_with(rest, "[") ? (struct code){0} : rest;
}

static bool assigns(const struct statement *statement, struct code name, bool is_attribute,
                    struct settings *found) {
    const char *sign = find_assignment(statement->code);
    for (struct code chain = sign ? code_between(statement->code.at, sign) : (struct code){0}; chain.at;) {
        struct code targets = code_take(&chain, "=");
        for (int element = 0; targets.at; element++) {
            const struct code target = code_take(&targets, ",");
            if (target.at != target.end && strchr("([*", *target.at) && code_find(target, name)) return true;
            const struct code rest = rest_of_target(target, name, is_attribute);
            if (!rest.at) continue;
            if (rest.at == rest.end || *rest.at == ':')
                found->value = code_between(sign + 1, statement->code.end);
            found->element = element || targets.at ? element : WHOLE_VALUE;
            return true;
        }
    }
    return false;
}

/* As by `for`, `as`, `import` or `:=`. */
static bool binds(struct code code, struct code name) {
    bool in_targets = code_is_among(code_first_word(code), "import from global nonlocal");
    for (struct code last = {0}; code.at < code.end;) {
        const struct code word = code_first_word(code);
        code.at = MAX(word.end, code.at + 1);
        if (word.at == word.end) continue;
        if (code_equals(word, name) && (in_targets || code_is_among(last, "as def class") ||
                                        code_starts_with(code_between(code.at, code.end), ":=")))
            return true;
        if (code_is_among(word, "for in")) in_targets = code_is(word, "for");
        last = word;
    }
    return false;
}

struct settings script_settings(const struct statement *scope, struct code name, bool is_attribute) {
    struct settings all = {0};
    for (const struct statement *statement = scope + 1; statement < scope->end; statement++) {
        struct settings one = {.first = statement};
        if (!code_find(statement->code, name) ||
            !(is_attribute || statement->scope == scope ||
              code_is_among(code_first_word(statement->code), "global nonlocal")))
            continue;
        if (!assigns(statement, name, is_attribute, &one) && (is_attribute || !binds(statement->code, name)))
            continue;
        if (!all.count) all = one;
        all.last = statement;
        all.count++;
    }
    return all;
}

struct code script_defined_name(const struct statement *header) {
    return code_first_word(after(header->code, header->code.at));
}

const struct statement *script_function(const struct script *script, struct code name, bool is_method) {
    const struct statement *module = script->statements.items, *found = NULL;
    for (const struct statement *statement = module; statement < module->end; statement++) {
        if (!statement_is(statement, "def") || !code_equals(script_defined_name(statement), name) ||
            statement_is(statement->scope, "class") != is_method)
            continue;
        if (found) return NULL;
        found = statement;
    }
    return found;
}

static struct code parameters_of(const struct statement *function) {
    const char *bracket = code_find_outside(function->code, "(");
    return bracket && code_has(function->code, "def") ? code_inside(bracket, function->code.end)
                                                      : (struct code){0};
}

bool script_parameter(const struct statement *function, struct code name, size_t *position,
                      struct code *fallback) {
    *position = 0;
    for (struct code rest = parameters_of(function); rest.at;) {
        *fallback = code_take(&rest, ",");
        const struct code parameter = code_take(fallback, "=");
        if (code_starts_with(parameter, "*")) *position = SIZE_MAX / 2;
        if (code_equals(code_first_word(parameter), name)) return true;
        *position += !code_is_among(code_first_word(parameter), "self cls") && !code_is(parameter, "/");
    }
    return false;
}

struct code script_argument(struct code arguments, size_t position, struct code keyword) {
    for (size_t index = 0; arguments.at != arguments.end; index++) {
        const struct code argument = code_take(&arguments, ",");
        if (code_starts_with(argument, "*")) return argument;
        const struct code rest = after(argument, argument.at);
        const bool is_named = code_starts_with(rest, "=") && !code_starts_with(rest, "==");
        if (is_named && code_equals(code_first_word(argument), keyword))
            return code_between(rest.at + 1, rest.end);
        if (!is_named && index == position) return argument;
    }
    return (struct code){0};
}

struct code script_call_in(struct code code, struct code name) {
    if (code_count(code, name) != 1) return (struct code){0};
    const struct code rest = after(code, code_find(code, name));
    return code_starts_with(rest, "(") ? code_inside(rest.at, rest.end) : (struct code){0};
}

size_t script_count_uses(const struct statement *header, struct code word) {
    size_t uses = 0;
    for (const struct statement *statement = header + 1; statement < header->end; statement++)
        uses += code_count(statement->code, word);
    return uses;
}

bool script_appends(const struct statement *statement, struct code name) {
    return code_equals(code_first_word(statement->code), name) &&
           code_starts_with(after(statement->code, statement->code.at), ".append(");
}

static bool resizes(const struct statement *statement, struct code name) {
    for (struct code rest = statement->code; (rest.at = code_find(rest, name));) {
        rest = after(rest, rest.at);
        if (statement_is(statement, "del") || code_starts_with(rest, "[:] =") ||
            code_starts_with(rest, "+=") || code_has(statement->code, "heappop") ||
            code_has(statement->code, "heappush") ||
            (code_starts_with(rest, ".") &&
             code_is_among(code_first_word((struct code){rest.at + 1, rest.end}), RESIZING_METHODS)))
            return true;
    }
    return false;
}

static bool resizes_argument(const struct statement *function, struct code arguments, struct code name) {
    for (struct code rest = parameters_of(function), fallback; rest.at;) {
        const struct code parameter = code_first_word(code_take(&rest, ","));
        size_t position;
        if (!script_parameter(function, parameter, &position, &fallback) ||
            !code_equals(script_argument(arguments, position, parameter), name))
            continue;
        for (const struct statement *statement = function + 1; statement < function->end; statement++)
            if (resizes(statement, parameter)) return true;
    }
    return false;
}

bool script_may_resize(const struct script *script, const struct statement *statement, struct code name) {
    const struct code code = statement->code;
    if (!code_find(code, name)) return false;
    const char *sign = find_assignment(code);
    if (resizes(statement, name) ||
        (sign && code_equals(code_between(sign + 1, code.end), name) && !code_starts_with(code, "self.")))
        return true;
    for (const struct statement *function = script->statements.items;
         function < ARRAY_END(script->statements); function++)
        if (statement_is(function, "def") &&
            resizes_argument(function, script_call_in(code, script_defined_name(function)), name))
            return true;
    return false;
}
