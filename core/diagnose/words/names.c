#include "core/diagnose/words/names.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include <ctype.h>
#include <string.h>

char *statement_of(char *text) {
    if (text_cells(text) <= STATEMENT_CELLS) return text;
    struct buffer fitted = {0};
    text_add_fitted(&fitted, text, STATEMENT_CELLS);
    free(text);
    return fitted.text;
}

const char *known_short_name(const char *name) {
    const struct known_name *known = known_name_find(SHORT_NAMES, name);
    return known ? known->short_name : name;
}

struct short_name short_name(const char *name) {
    enum { CELLS = 64 };
    return name_within(name, CELLS);
}

/* NVIDIA's compilers name an OpenMP kernel for its C++ function, in the mangled form, where a length comes
 * before the function's own name. NULL for any other name; the caller frees it. */
static char *offloaded_function(const char *name) {
    static const char prefix[] = "nvkernel__Z";
    char *rest = NULL;
    const long length = text_starts_with(name, prefix) ? strtol(name + strlen(prefix), &rest, 10) : 0;
    return length > 0 && (size_t)length <= strlen(rest) ? string_printf("%.*s", (int)length, rest) : NULL;
}

struct short_name name_within(const char *name, int cells) {
    struct buffer fitted = {0};
    struct short_name result;
    char *function = offloaded_function(name);
    text_add_fitted(&fitted, function ? function : known_short_name(name), cells);
    free(function);
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&fitted));
    free(fitted.text);
    return result;
}

const char *without_qualifiers(const char *name, int cells) {
    /* What is shorter than this may be a file's extension, or a word such as "step" that says little alone.
     */
    enum { SHORTEST_REST = 12 };
    while (text_cells(name) > cells) {
        const char *rest = name;
        while (isalnum((unsigned char)*rest) || *rest == '_') rest++;
        const size_t separator = rest == name ? 0 : *rest == '.' ? 1 : text_starts_with(rest, "::") ? 2 : 0;
        if (!separator || strlen(rest + separator) < SHORTEST_REST) break;
        name = rest + separator;
    }
    return name;
}
