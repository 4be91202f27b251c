#include "core/model/kernel_names.h"

#include <ctype.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

const char *kernel_short_name(const char *name, size_t *length) {
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = name, *end = NULL, *at = name;
    const bool is_signature = strpbrk(name, "(<") != NULL || strstr(name, "::") != NULL;
    for (int depth = 0, parentheses = 0; is_signature && *at; at++) {
        if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (parentheses || (depth && *at == '(')) {
            /* In an expression among template arguments, < and > are operators. */
            parentheses += (*at == '(') - (*at == ')');
        } else if (*at == '<' || *at == '>') {
            if (!end) end = at;
            depth += *at == '<' ? 1 : -1;
        } else if (!depth && *at == '(') {
            break;
        } else if (!depth && (*at == ':' || *at == ' ')) {
            start = at + 1;
            end = NULL;
        }
    }
    *length = (size_t)((end ? end : at) - start);
    if (*length) return start;
    *length = strlen(name);
    return name;
}

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* What stands between the angle brackets after the kernel's own name, or NULL. The caller frees it. */
static char *template_arguments(const char *short_name, const char *full_name) {
    const size_t length = strlen(short_name);
    const char *at = length ? strstr(full_name, short_name) : NULL;
    while (at && (at[length] != '<' || (at > full_name && is_in_word(at[-1]))))
        at = strstr(at + 1, short_name);
    if (!at) return NULL;
    const char *first = at + length + 1, *end = first;
    for (int depth = 1; *end && (*end != '>' || depth > 1); end++) depth += (*end == '<') - (*end == '>');
    return string_printf("%.*s", (int)(end - first), first);
}

/* Namespaces and numbers are passed over. The caller frees it. */
static char *first_telling_word(const char *text) {
    while (*text) {
        size_t length = 0;
        while (is_in_word(text[length])) length++;
        if (length && !isdigit((unsigned char)*text) && text[length] != ':') {
            char *word = string_printf("%.*s", (int)length, text);
            if (!known_name_find(WRAPPER_PLUMBING, word)) return word;
            free(word);
        }
        text += MAX(length, 1);
    }
    return NULL;
}

/* Returns a part of the word, which is never empty. */
static const char *trim(char *word) {
    for (const struct known_name *prefix = known_names(WRAPPED_PREFIXES); prefix->text; prefix++)
        if (text_starts_with(word, prefix->text) && word[strlen(prefix->text)]) word += strlen(prefix->text);
    for (const struct known_name *suffix = known_names(WRAPPED_SUFFIXES); suffix->text; suffix++)
        if (text_ends_with(word, suffix->text) && strlen(word) > strlen(suffix->text))
            word[strlen(word) - strlen(suffix->text)] = '\0';
    return word;
}

/* "deep_ep::dispatch" for a kernel whose own name is in a namespace that we keep, or NULL. */
static char *qualified_name(const char *short_name, const char *full_name) {
    for (const struct known_name *space = known_names(KEPT_NAMESPACES); space->text; space++) {
        const char *at = strstr(full_name, space->text);
        if (at && at < full_name + strcspn(full_name, "<("))
            return string_printf("%s%s", space->text, short_name);
    }
    return NULL;
}

/* A name such as "kernel" says nothing, so it is known by the namespace of its first template argument, where
 * that has one, or else by its own: "gemvx::kernel". NULL if it has neither. */
static char *name_by_namespace(const char *short_name, const char *full_name) {
    char *arguments = template_arguments(short_name, full_name), *own = string_printf("::%s", short_name);
    const char *text = arguments,
               *end = arguments ? memrchr(arguments, ':', strcspn(arguments, "<,(")) : NULL;
    if (end && end > arguments)
        end--;
    else
        end = strstr(text = full_name, own);
    const char *start = end;
    while (start && start > text && is_in_word(start[-1])) start--;
    char *name = start == end ? NULL : string_printf("%.*s%s", (int)(end - start), start, own);
    free(arguments);
    free(own);
    return name;
}

char *kernel_wrapped_name(const char *short_name, const char *full_name) {
    if (known_name_find(NAMELESS_KERNELS, short_name) && !strstr(full_name, "lambda"))
        return name_by_namespace(short_name, full_name);
    char *qualified = qualified_name(short_name, full_name);
    if (qualified) return qualified;
    char *arguments = template_arguments(short_name, full_name);
    if (!arguments) return NULL;
    const struct known_name *wrapper = known_name_find(WRAPPER_KERNELS, short_name);
    /* Any kernel that is given a lambda is a wrapper, and the lambda is known by the function that holds it.
     */
    const bool wraps = wrapper || strstr(arguments, "::[lambda") || strstr(arguments, "::{lambda");
    char *word = wraps ? first_telling_word(arguments) : NULL;
    const char *tag = wrapper ? wrapper->short_name : short_name;
    char *name = !word ? NULL : tag ? string_printf("%s [%s]", trim(word), tag) : memory_string(word);
    free(word);
    free(arguments);
    return name;
}
