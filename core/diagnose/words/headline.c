#include "core/diagnose/words/headline.h"

#include <stdio.h>

#include "core/base/text.h"
#include <ctype.h>
#include <string.h>

/* It stands on both sides of a name, until the headline is fitted. Clean text never has it. */
#define NAME_MARK "\1"

enum { SHORTEST_NAME_CELLS = 8 };

void headline_add(struct finding *finding, const char *format, ...) {
    struct buffer headline = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_add(&headline, finding->headline ? finding->headline : "");
    buffer_vprintf(&headline, format, arguments);
    va_end(arguments);
    free(finding->headline);
    finding->headline = buffer_take(&headline);
}

struct short_name headline_name(const char *name) {
    struct short_name marked;
    snprintf(marked.text, sizeof marked.text, NAME_MARK "%.316s" NAME_MARK, short_name(name).text);
    return marked;
}

bool headline_take_if_short(struct finding *finding, const char *clause) {
    if (text_cells(clause) > HEADLINE_CELLS) return false;
    headline_add(finding, NAME_MARK "%s" NAME_MARK, clause);
    return true;
}

void figures_start(struct finding *finding, const struct buffer *text) {
    finding->figures_at = text->length;
}

/* A name loses what it has in brackets at its end, then its qualifiers, and only then letters. */
static void add_name(struct buffer *out, char *name, int cells) {
    char *bracket = strstr(name, " (");
    if (text_cells(name) > cells && bracket && text_ends_with(name, ")")) *bracket = '\0';
    text_add_fitted(out, without_qualifiers(name, cells), cells);
}

static char *with_names_within(const char *marked, int cells) {
    struct buffer out = {0};
    char *copy = memory_string(marked), *rest = copy;
    for (bool is_name = false; rest; is_name = !is_name) {
        char *piece = strsep(&rest, NAME_MARK);
        if (is_name)
            add_name(&out, piece, cells);
        else
            buffer_add(&out, piece);
    }
    free(copy);
    return buffer_take(&out);
}

static char *fitted_headline(const char *marked) {
    for (int cells = HEADLINE_CELLS;; cells--) {
        char *headline = with_names_within(marked, cells);
        if (*marked != *NAME_MARK) *headline = (char)toupper((unsigned char)*headline);
        if (text_cells(headline) <= HEADLINE_CELLS) return headline;
        char *cut = cells == SHORTEST_NAME_CELLS ? headline_from_text(headline) : NULL;
        free(headline);
        if (cut) return cut;
    }
}

char *headline_from_text(const char *text) {
    struct buffer clean = {0};
    text_add_clean(&clean, text);
    if (text_cells(buffer_text(&clean)) <= HEADLINE_CELLS) return buffer_take(&clean);
    char *start = string_printf("%.*s…", (int)text_line_length(clean.text, HEADLINE_CELLS - 1), clean.text);
    free(clean.text);
    return start;
}

void finding_finish_words(struct finding *finding, char *text) {
    char *marked = finding->headline;
    finding->headline = fitted_headline(marked);
    finding->figures = statement_of(memory_string(text + finding->figures_at));
    finding->text = statement_of(text);
    free(marked);
}
