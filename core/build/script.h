/* A Python file as statements, and searches in their code. Nothing is ever run. */
#pragma once

#include "core/model/source.h"

/* A piece of a statement, without spaces at its ends. A search that fails gives a zeroed one. */
struct code {
    const char *at, *end;
};

struct line_range {
    uint32_t first, last;
};

/* Its lines are joined and its comments are gone. A string is one word in double quotes, with _ for each
 * sign or space in it. A header ends before its colon. */
struct statement {
    struct code code;
    struct line_range lines;
    const struct statement *parent; /* the header that it is under */
    const struct statement *scope;  /* the innermost def or class that it is in, or the module */
    const struct statement *end;    /* the first that is not under it */
};

/* The first statement is the module, which is empty and has all others under it. */
struct script {
    char *text;
    ARRAY(struct statement) statements;
};

void script_read(struct script *script, const struct source *source);
void script_free(struct script *script);
/* The last statement on a line, or NULL. */
const struct statement *script_at_line(const struct script *script, uint32_t number);

/* Whether it begins with this word. */
bool statement_is(const struct statement *statement, const char *keyword);
/* The innermost `for` or `while` around it, in the same function; or NULL. */
const struct statement *statement_loop(const struct statement *statement);
/* The lines of a header and of all that is under it. */
struct line_range statement_block(const struct statement *header);
/* Whether a statement under the header begins with this word. */
bool statement_holds(const struct statement *header, const char *keyword);

struct code code_of(const char *text);
struct code code_between(const char *at, const char *end);
bool code_is(struct code code, const char *text);
bool code_equals(struct code a, struct code b);
bool code_starts_with(struct code code, const char *text);
/* Whether it is one of some words that are parted by spaces. */
bool code_is_among(struct code code, const char *words);
/* The word that it begins with. */
struct code code_first_word(struct code code);
/* The first use of a whole word, be it after a dot or not; or NULL. */
const char *code_find(struct code code, struct code word);
bool code_has(struct code code, const char *word);
size_t code_count(struct code code, struct code word);
/* The first place outside all brackets that begins with this text, or NULL. */
const char *code_find_outside(struct code code, const char *text);
/* Takes what comes before a separator that is outside all brackets, or else all. */
struct code code_take(struct code *rest, const char *separator);
/* The bracket that the last character closes, or NULL. */
const char *code_last_bracket(struct code code);
/* What is inside the bracket that opens here. */
struct code code_inside(const char *bracket, const char *end);
