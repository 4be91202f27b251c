#include "core/diagnose/words/names.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

char *statement_of(char *text) {
    if (text_cells(text) <= STATEMENT_CELLS) return text;
    struct buffer fitted = {0};
    text_add_fitted(&fitted, text, STATEMENT_CELLS);
    free(text);
    return fitted.text;
}

struct short_name short_name(const char *name) {
    enum { CELLS = 64 };
    return name_within(name, CELLS);
}

struct short_name name_within(const char *name, int cells) {
    struct buffer fitted = {0};
    struct short_name result;
    const struct known_name *known = known_name_find(SHORT_NAMES, name);
    text_add_fitted(&fitted, known ? known->short_name : name, cells);
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&fitted));
    free(fitted.text);
    return result;
}
