#include "core/build/source_loop.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include "core/model/source.h"

enum { MOST_TURNS = 1000000000 };
#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789abcdefghijklmnopqrstuvwxyz"
#define CONSTANT_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

struct script_line {
    const char *code; /* without its indent and its comment */
    size_t indent;
};

/* By line number, from 1. */
NAMED_ARRAY(script, struct script_line);

/* Cuts the text up. A # in a string also ends its line, which loses nothing that is looked for. */
static struct script script_of(const struct source *source) {
    struct script script = {0};
    ARRAY_PUSH(script, (struct script_line){"", 0});
    for (size_t i = 0; i < source->lines.count; i++) {
        char *line = source->text + (source->lines.items[i] - source->text);
        const size_t indent = strspn(line, " ");
        size_t length = strcspn(line, "#");
        while (length > indent && line[length - 1] == ' ') length--;
        line[length] = 0;
        ARRAY_PUSH(script, (struct script_line){line + indent, indent});
    }
    return script;
}

/* The first use of a whole word, or NULL. */
static const char *find_word(const char *code, const char *word, size_t length) {
    for (const char *at = code; *at; at += MAX(strspn(at, WORD_LETTERS), 1))
        if (strspn(at, WORD_LETTERS) == length && !strncmp(at, word, length)) return at;
    return NULL;
}

static bool has_word(const char *code, const char *word) {
    return find_word(code, word, strlen(word)) != NULL;
}

/* The line that closes a header's brackets may be no further in than the header. */
static bool begins_statement(const struct script_line *line) {
    return *line->code && !strchr(")]}", *line->code);
}

/* The header of the innermost loop around a line, in the same function; or 0. */
static uint32_t loop_around(const struct script *script, uint32_t number) {
    for (size_t indent = script->items[number].indent; indent && --number;) {
        const struct script_line *line = &script->items[number];
        if (!begins_statement(line) || line->indent >= indent) continue;
        if (text_starts_with(line->code, "for ") || text_starts_with(line->code, "while ")) return number;
        if (has_word(line->code, "def")) break;
        indent = line->indent;
    }
    return 0;
}

static struct line_range block_of(const struct script *script, uint32_t header) {
    uint32_t end = header + 1;
    while (end < script->count && (!begins_statement(&script->items[end]) ||
                                   script->items[end].indent > script->items[header].indent))
        end++;
    return (struct line_range){header, end - 1};
}

static bool skip(const char **at, const char *text) {
    *at += strspn(*at, " ");
    if (!text_starts_with(*at, text)) return false;
    *at += strlen(text);
    return true;
}

static bool read_digits(const char **at, int64_t *value) {
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at)) return false;
    for (*value = 0; (isdigit((unsigned char)**at) || **at == '_') && *value <= MOST_TURNS; ++*at)
        if (**at != '_') *value = *value * 10 + **at - '0';
    return *value <= MOST_TURNS;
}

/* Of `N = 80`, or of `WIDTH, N = 64, 80`, where `name` points into the line. */
static bool read_assigned(const char *code, const char *name, int64_t *value) {
    const char *at = code + strspn(code, WORD_LETTERS ", ");
    if (!skip(&at, "=")) return false;
    for (; code < name; code++) {
        if (*code != ',') continue;
        at += strcspn(at, ",([{\"'");
        if (!skip(&at, ",")) return false;
    }
    return read_digits(&at, value) && (skip(&at, ",") || !*at);
}

/* A number, or a name in capitals that is set to one at the top level and nowhere else. */
static bool read_term(const struct script *script, const char **at, int64_t *value) {
    if (read_digits(at, value)) return true;
    const size_t length = strspn(*at, CONSTANT_LETTERS);
    size_t settings = 0;
    bool is_known = false;
    for (const struct script_line *line = script->items; length && line < ARRAY_END(*script); line++) {
        const char *name = find_word(line->code, *at, length);
        if (!name || name >= line->code + strspn(line->code, WORD_LETTERS ", ") || !strchr(name, '=') ||
            line->code[strspn(line->code, WORD_LETTERS ", +-*/:")] != '=')
            continue;
        settings++;
        is_known = !line->indent && read_assigned(line->code, name, value);
    }
    *at += length;
    return settings == 1 && is_known;
}

static bool read_sum(const struct script *script, const char **at, int64_t *value) {
    int64_t more = 0;
    if (!read_term(script, at, value) || (skip(at, "+") && !read_term(script, at, &more))) return false;
    *value += more;
    return true;
}

/* The length of `range(...)`, which is skipped; else 0. */
static size_t read_range(const struct script *script, const char **at) {
    int64_t from = 0, to = 0, step = 1;
    if (!(skip(at, "range(") || skip(at, "trange(")) || !read_sum(script, at, &to)) return 0;
    if (skip(at, ",")) {
        from = to;
        if (!read_sum(script, at, &to) || (skip(at, ",") && !read_sum(script, at, &step))) return 0;
    }
    return skip(at, ")") && step && to > from ? (size_t)((to - from + step - 1) / step) : 0;
}

/* The length of `[... for i in range(...)]`; else 0. */
static size_t read_comprehension(const struct script *script, const char *at) {
    if (!skip(&at, "[")) return 0;
    for (int depth = 0; *at && depth >= 0 && (depth || !text_starts_with(at, " for ")); at++)
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    if (!skip(&at, "for ") || !(at = strstr(at, " in ")) || !skip(&at, "in")) return 0;
    const size_t length = read_range(script, &at);
    return skip(&at, "]") && !*at ? length : 0;
}

/* The length of a list that one comprehension makes, and that only the loop's header uses; else 0. */
static size_t read_list(const struct script *script, const char *header, const char **at) {
    const size_t length = strspn(*at, WORD_LETTERS);
    size_t uses = 0, items = 0;
    for (const struct script_line *line = script->items; length && line < ARRAY_END(*script); line++) {
        const char *name = line->code == header ? NULL : find_word(line->code, *at, length);
        if (!name) continue;
        const char *value = name + length;
        items = name == line->code && skip(&value, "=") ? read_comprehension(script, value) : 0;
        uses++;
    }
    *at += length;
    return uses == 1 ? items : 0;
}

/* Of a `for` over either, with or without a progress bar; else 0. */
static size_t count_turns(const struct script *script, const char *header) {
    const char *at = strstr(header, " in ");
    if (!text_starts_with(header, "for ") || !at || !skip(&at, "in")) return 0;
    skip(&at, "tqdm.");
    const bool is_wrapped = skip(&at, "tqdm(") || skip(&at, "enumerate(");
    at += strspn(at, " ");
    const size_t turns =
        at[strspn(at, WORD_LETTERS)] == '(' ? read_range(script, &at) : read_list(script, header, &at);
    return (is_wrapped ? skip(&at, ")") || skip(&at, ",") : skip(&at, ":")) ? turns : 0;
}

static bool may_end_early(const struct script *script, struct line_range lines) {
    for (uint32_t number = lines.first; number <= lines.last; number++) {
        const char *code = script->items[number].code;
        if (has_word(code, "return") || has_word(code, "raise") || has_word(code, "exit") ||
            has_word(code, "yield") ||
            (has_word(code, "break") && loop_around(script, number) == lines.first))
            return true;
    }
    return false;
}

static bool has_comprehension(const struct script *script, uint32_t number) {
    return has_word(script->items[number].code, "for") &&
           !text_starts_with(script->items[number].code, "for ");
}

/* Takes the outermost loop around the line, if there is one. */
static void take_loop(struct source_loop *loop, const struct script *script,
                      const struct tree_line *busiest) {
    uint32_t outer = 0, inner = 0;
    for (uint32_t header = busiest->number; (header = loop_around(script, header)); outer = header)
        inner = outer;
    if (!outer) return;
    const char *header = script->items[outer].code;
    *loop = (struct source_loop){.call = busiest->call,
                                 .lines = block_of(script, outer),
                                 .inner = inner ? block_of(script, inner)
                                                : (struct line_range){busiest->number, busiest->number},
                                 .has_inner_loop = inner || has_comprehension(script, busiest->number),
                                 .calls_once = !inner && !has_comprehension(script, busiest->number),
                                 .is_epochs = known_name_find(EPOCH_WORDS, header) != NULL};
    if (!may_end_early(script, loop->lines)) loop->turns = count_turns(script, header);
}

static bool is_in_loop(const struct call_tree *tree, const struct source_loop *loop, size_t sample) {
    uint32_t id = tree->line_of[sample];
    while (id != NO_ID && tree->lines.items[id].call != loop->call)
        id = tree->calls.items[tree->lines.items[id].call].from;
    return id != NO_ID && loop->lines.first <= tree->lines.items[id].number &&
           tree->lines.items[id].number <= loop->lines.last;
}

/* Returns whether what the line calls may be called again and again. */
static bool read_line(struct source_loop *loop, const struct call_tree *tree, const struct capture *capture,
                      const struct tree_line *line) {
    const unsigned traits = call_tree_traits(tree, line->call);
    if (traits & CODE_LIBRARY) return !(traits & CODE_LAUNCHER);
    struct source source;
    source_read_unchanged(&source, capture, call_tree_file(tree, line->call));
    struct script script = script_of(&source);
    const bool is_known = line->number && line->number < script.count;
    const bool repeats =
        is_known && (loop_around(&script, line->number) || has_comprehension(&script, line->number));
    if (loop->call != NO_ID)
        loop->has_inner_loop |= repeats;
    else if (is_known)
        take_loop(loop, &script, line);
    const bool may_repeat = repeats || !is_known || has_word(script.items[line->number].code, "map");
    free(script.items);
    source_free(&source);
    return may_repeat;
}

struct source_loop source_loop_find(const struct call_tree *tree, const struct capture *capture) {
    struct source_loop loop = {.call = NO_ID};
    for (size_t depth = 0, runs_once = true; depth < tree->busiest_count && !loop.has_inner_loop; depth++) {
        const bool was_outside = loop.call == NO_ID;
        const bool may_repeat = read_line(&loop, tree, capture, &tree->lines.items[tree->busiest[depth]]);
        if (was_outside) loop.depth = depth;
        if (was_outside && !runs_once) loop.turns = 0;
        runs_once &= !may_repeat;
    }
    if (loop.turns && (is_in_loop(tree, &loop, 0) || is_in_loop(tree, &loop, tree->count - 1)))
        loop.turns = 0;
    return loop;
}
