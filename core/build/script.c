#include "core/build/script.h"

#include <ctype.h>
#include <string.h>

#define HEADER_WORDS "if elif else for while try except finally with def class async"

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '"' || c & 0x80;
}

static int nesting(char c) {
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

struct code code_between(const char *at, const char *end) {
    while (at < end && *at == ' ') at++;
    while (at < end && end[-1] == ' ') end--;
    return (struct code){at, MAX(at, end)};
}

struct code code_of(const char *text) {
    return (struct code){text, text + strlen(text)};
}

bool code_equals(struct code a, struct code b) {
    return a.at != a.end && a.end - a.at == b.end - b.at && !memcmp(a.at, b.at, (size_t)(a.end - a.at));
}

bool code_is(struct code code, const char *text) {
    return code_equals(code, code_of(text));
}

bool code_starts_with(struct code code, const char *text) {
    return code.at != code.end && (size_t)(code.end - code.at) >= strlen(text) &&
           !memcmp(code.at, text, strlen(text));
}

struct code code_first_word(struct code code) {
    const char *end = code.at;
    while (end != code.end && is_letter(*end)) end++;
    return (struct code){code.at, end};
}

const char *code_find(struct code code, struct code word) {
    while (code.at != code.end) {
        const struct code next = code_first_word(code);
        if (code_equals(next, word)) return next.at;
        code.at = MAX(next.end, code.at + 1);
    }
    return NULL;
}

bool code_is_among(struct code code, const char *words) {
    return code_find(code_of(words), code) != NULL;
}

bool code_has(struct code code, const char *word) {
    return code_find(code, code_of(word)) != NULL;
}

size_t code_count(struct code code, struct code word) {
    size_t count = 0;
    for (; (code.at = code_find(code, word)); code.at += word.end - word.at) count++;
    return count;
}

const char *code_find_outside(struct code code, const char *text) {
    for (int depth = 0; code.at != code.end; depth += nesting(*code.at++))
        if (!depth && *code.at == *text && code_starts_with(code, text)) return code.at;
    return NULL;
}

struct code code_take(struct code *rest, const char *separator) {
    const struct code all = *rest;
    const char *found = code_find_outside(all, separator);
    *rest = found ? code_between(found + strlen(separator), all.end) : (struct code){0};
    return found ? code_between(all.at, found) : all;
}

const char *code_last_bracket(struct code code) {
    if (code.at == code.end || nesting(code.end[-1]) >= 0) return NULL;
    for (int depth = 0; code.end > code.at;)
        if (!(depth += nesting(*--code.end))) return code.end;
    return NULL;
}

struct code code_inside(const char *bracket, const char *end) {
    const char *at = bracket + 1;
    for (int depth = 1; at < end && (depth += nesting(*at));) at++;
    return code_between(bracket + 1, at);
}

struct scanner {
    struct script *script;
    ARRAY(size_t) indents; /* by statement, from 1 */
    char *start, *out;     /* of the statement that is being written */
    size_t indent;
    uint32_t first_line, line;
    int depth;
    char quote[4]; /* what ends the string that is open */
};

static void end_statement(struct scanner *scanner) {
    const struct code code = code_between(scanner->start, scanner->out);
    if (code.at != code.end) {
        ARRAY_PUSH(scanner->script->statements,
                   (struct statement){.code = code, .lines = {scanner->first_line, scanner->line}});
        ARRAY_PUSH(scanner->indents, scanner->indent);
    }
    *scanner->out++ = 0;
    scanner->start = scanner->out;
    scanner->first_line = scanner->line;
}

/* These two return how many characters they took. */
static size_t scan_string(struct scanner *scanner, const char *at) {
    const size_t length = strlen(scanner->quote);
    if (strncmp(at, scanner->quote, length) != 0) {
        *scanner->out++ = is_letter(*at) && *at != '"' ? *at : (char)'_';
        return *at == '\\' && at[1] ? 2 : 1;
    }
    *scanner->out++ = '"';
    *scanner->quote = 0;
    return length;
}

static size_t scan_code(struct scanner *scanner, const char *at) {
    if (*at == '#') return strlen(at);
    if (*at == '"' || *at == '\'') {
        const size_t length = at[1] == *at && at[2] == *at ? 3 : 1;
        memcpy(scanner->quote, at, length);
        scanner->quote[length] = 0;
        *scanner->out++ = '"';
        return length;
    }
    const bool ends_header =
        !scanner->depth && *at == ':' && at[1] != '=' &&
        code_is_among(code_first_word(code_between(scanner->start, scanner->out)), HEADER_WORDS);
    scanner->depth = MAX(scanner->depth + nesting(*at), 0);
    if (ends_header || *at == ';')
        end_statement(scanner);
    else
        *scanner->out++ = *at;
    scanner->indent += ends_header;
    return 1;
}

static void scan_line(struct scanner *scanner, const char *at) {
    scanner->line++;
    if (scanner->start == scanner->out) {
        scanner->indent = strspn(at, " ") + 1;
        scanner->first_line = scanner->line;
    }
    while (*at) at += *scanner->quote ? scan_string(scanner, at) : scan_code(scanner, at);
    if (*scanner->quote) return;
    if (scanner->depth)
        *scanner->out++ = ' ';
    else if (scanner->out > scanner->start && scanner->out[-1] == '\\')
        scanner->out[-1] = ' ';
    else
        end_statement(scanner);
}

static void link_statements(struct statement *all, const size_t *indents, size_t count) {
    for (size_t i = 0; i < count; i++) all[i].end = all + count;
    for (size_t i = 1; i < count; i++) {
        size_t parent = i - 1;
        for (; indents[parent] >= indents[i]; parent = (size_t)(all[parent].parent - all))
            all[parent].end = &all[i];
        const struct statement *header = all[i].parent = &all[parent];
        const bool is_scope = !parent || statement_is(header, "class") || code_has(header->code, "def");
        all[i].scope = is_scope ? header : header->scope;
    }
}

void script_read(struct script *script, const struct source *source) {
    size_t bytes = 1;
    for (size_t i = 0; i < source->lines.count; i++) bytes += strlen(source->lines.items[i]) + 1;
    *script = (struct script){.text = memory_zeroed(bytes, 1)};
    struct scanner scanner = {.script = script, .start = script->text, .out = script->text};
    ARRAY_PUSH(script->statements, (struct statement){.code = code_of("")});
    ARRAY_PUSH(scanner.indents, 0);
    for (size_t i = 0; i < source->lines.count; i++) scan_line(&scanner, source->lines.items[i]);
    link_statements(script->statements.items, scanner.indents.items, script->statements.count);
    free(scanner.indents.items);
}

void script_free(struct script *script) {
    free(script->text);
    free(script->statements.items);
}

const struct statement *script_at_line(const struct script *script, uint32_t number) {
    for (size_t i = script->statements.count; --i;) {
        const struct statement *statement = &script->statements.items[i];
        if (statement->lines.first <= number) return number <= statement->lines.last ? statement : NULL;
    }
    return NULL;
}

bool statement_is(const struct statement *statement, const char *keyword) {
    return code_is(code_first_word(statement->code), keyword);
}

const struct statement *statement_loop(const struct statement *statement) {
    for (const struct statement *header = statement->parent; header != statement->scope;
         header = header->parent)
        if (statement_is(header, "for") || statement_is(header, "while")) return header;
    return NULL;
}

struct line_range statement_block(const struct statement *header) {
    return (struct line_range){header->lines.first, header->end[-1].lines.last};
}

bool statement_holds(const struct statement *header, const char *keyword) {
    for (const struct statement *statement = header + 1; statement < header->end; statement++)
        if (statement_is(statement, keyword)) return true;
    return false;
}
