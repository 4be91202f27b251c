#include "core/build/source_loop.h"

#include <string.h>

#include "core/base/text.h"
#include "core/build/script_count.h"
#include "core/build/script_names.h"
#include "core/knowledge/knowledge.h"

/* A walk down the busiest lines. */
struct descent {
    const struct call_tree *tree;
    const struct capture *capture;
    size_t depth;
    const char *file; /* of the script */
    struct script script;
    const struct statement *callers[MOST_BUSIEST]; /* in that script */
    size_t caller_count;
    bool runs_once; /* the call at this depth: in the program, and below the loop in each of its turns */
    struct source_loop loop;
};

static const struct tree_line *line_at(const struct descent *descent, size_t depth) {
    return &descent->tree->lines.items[descent->tree->busiest[depth]];
}

static const struct statement *find_statement(struct descent *descent) {
    const struct tree_line *line = line_at(descent, descent->depth);
    const char *file = call_tree_file(descent->tree, line->call);
    if (!descent->file || strcmp(file, descent->file) != 0) {
        struct source source;
        source_read_unchanged(&source, descent->capture, file);
        script_free(&descent->script);
        script_read(&descent->script, &source);
        source_free(&source);
        descent->file = file;
        descent->caller_count = 0;
    }
    return script_at_line(&descent->script, line->number);
}

/* The name of the function that the busiest line calls, unless that is a library's. */
static struct code own_callee(const struct descent *descent, size_t depth) {
    const struct call_tree *tree = descent->tree;
    return depth + 1 < tree->busiest_count &&
                   !(call_tree_traits(tree, line_at(descent, depth + 1)->call) & CODE_LIBRARY)
               ? code_of(call_tree_name(tree, line_at(descent, depth + 1)->call))
               : (struct code){0};
}

static size_t count_comprehensions(const struct statement *statement) {
    return code_count(statement->code, code_of("for")) - statement_is(statement, "for");
}

/* Whether one run of the statement may make its busiest call more than once. */
static bool may_call_again(const struct descent *descent, const struct statement *statement) {
    const struct code code = statement->code, callee = own_callee(descent, descent->depth);
    return count_comprehensions(statement) || code_has(code, "map") || code_has(code, "lambda") ||
           statement_is(statement, "while") || (code_find(code, callee) && !script_call_in(code, callee).at);
}

/* Whether the work is that of the statement's own loop: in the generator that a `for` draws on, or in the
 * elements of a comprehension. Else it may be what makes their items, before the first turn. */
static bool works_in_turns(const struct descent *descent, const struct statement *statement) {
    struct code callee = own_callee(descent, descent->depth);
    if (statement_is(statement, "for")) {
        const struct statement *function = script_function(&descent->script, callee, false);
        return function && script_count_uses(function, code_of("yield")) &&
               !code_has(statement->code, "list") && !code_has(statement->code, "sorted");
    }
    if (count_comprehensions(statement) != 1 || statement->end > statement + 1) return false;
    const char *use = code_find(statement->code, callee);
    return code_is(callee, "<listcomp>") || code_is(callee, "<dictcomp>") || code_is(callee, "<genexpr>") ||
           (use && use < code_find(statement->code, code_of("for")));
}

/* What follows the script in the recorded command, or NULL if that does not name it. */
static const char *script_arguments(const struct descent *descent) {
    const char *name = text_base_name(descent->file), *command = descent->capture->command;
    for (struct code words = command ? code_of(command) : (struct code){0}; words.at;) {
        const struct code word = code_take(&words, " ");
        const char *base = word.end;
        while (base > word.at && base[-1] != '/') base--;
        if (code_is((struct code){base, word.end}, name)) return word.end;
    }
    return NULL;
}

static size_t count_turns(const struct descent *descent, const struct statement *loop) {
    const struct script_run run = {&descent->script, script_arguments(descent), descent->callers,
                                   descent->caller_count};
    return descent->runs_once && !script_count_uses(loop, code_of("yield")) ? script_count_turns(&run, loop)
                                                                            : 0;
}

/* The outermost loop around a statement that is inside `outer`, or anywhere if that is NULL. */
static const struct statement *outermost_loop(const struct statement *statement,
                                              const struct statement *outer) {
    const struct statement *found = NULL;
    while (statement != outer && (statement = statement_loop(statement)) != outer) found = statement;
    return found;
}

static bool is_guarded(const struct statement *statement) {
    for (const struct statement *header = statement->parent; header; header = header->parent)
        if (statement_is(header, "try") && header->end < header->scope->end &&
            statement_is(header->end, "except"))
            return true;
    return false;
}

/* Takes the outermost loop around the statement, or the statement itself if it is a counted loop. */
static const struct statement *take_loop(struct descent *descent, const struct statement *statement) {
    const struct statement *header = outermost_loop(statement, NULL);
    const size_t turns =
        header || works_in_turns(descent, statement) ? count_turns(descent, header ? header : statement) : 0;
    if (!header && !turns) return NULL;
    if (!header) header = statement;
    struct source_loop *loop = &descent->loop;
    loop->call = line_at(descent, descent->depth)->call;
    loop->depth = descent->depth;
    loop->lines = statement_block(header);
    loop->header_end = header == statement ? 0 : header->lines.last;
    loop->turns = turns;
    loop->is_epochs = known_name_find(EPOCH_WORDS, header->code.at) != NULL;
    descent->runs_once = true;
    return header;
}

/* Of a statement in the loop, or in a function that it calls; `header` is NULL for those. */
static void enter_loop(struct descent *descent, const struct statement *statement,
                       const struct statement *header) {
    struct source_loop *loop = &descent->loop;
    const struct statement *inner = outermost_loop(statement, header),
                           *block = header ? header : statement->scope;
    const struct line_range lines = inner ? statement_block(inner) : statement->lines;
    if (header) loop->inner = lines;
    if (descent->runs_once) {
        loop->core = lines;
        loop->core_depth = descent->depth;
        loop->has_branch |= statement_holds(block, "if") || statement_holds(block, "except");
    }
    /* A comprehension that is the loop has a frame of its own on the same line, before Python 3.12. */
    const bool is_loop =
        loop->call != NO_ID && !loop->header_end && statement->lines.first == loop->lines.first;
    loop->has_inner_loop |= inner || (!is_loop && count_comprehensions(statement));
    descent->runs_once &=
        is_loop ? !statement_is(statement, "for") : !inner && !may_call_again(descent, statement);
}

static void read_line(struct descent *descent) {
    const unsigned traits = call_tree_traits(descent->tree, line_at(descent, descent->depth)->call);
    const struct statement *statement = traits & CODE_LIBRARY ? NULL : find_statement(descent),
                           *header = NULL;
    if (!statement) {
        descent->runs_once &= traits & CODE_LIBRARY && traits & CODE_LAUNCHER;
    } else if (descent->loop.call != NO_ID) {
        enter_loop(descent, statement, NULL);
    } else {
        descent->loop.is_guarded |= is_guarded(statement);
        if ((header = take_loop(descent, statement)))
            enter_loop(descent, statement, header);
        else
            descent->runs_once &= !may_call_again(descent, statement);
        descent->callers[descent->caller_count++] = statement;
    }
}

static bool is_in_loop(const struct call_tree *tree, const struct source_loop *loop, size_t sample) {
    uint32_t id = tree->line_of[sample];
    while (id != NO_ID && tree->lines.items[id].call != loop->call)
        id = tree->calls.items[tree->lines.items[id].call].from;
    return id != NO_ID && loop->lines.first <= tree->lines.items[id].number &&
           tree->lines.items[id].number <= loop->lines.last;
}

static bool printed_traceback(const struct capture *capture) {
    const struct output *output = capture_output(capture, &(struct task){0});
    for (size_t i = 0; i < output->count; i++)
        if (output->streams[i].text && strstr(output->streams[i].text, "Traceback (most recent call last)"))
            return true;
    return false;
}

struct source_loop source_loop_find(const struct call_tree *tree, const struct capture *capture,
                                    int64_t exit_ns) {
    struct descent descent = {.tree = tree, .capture = capture, .runs_once = true, .loop = {.call = NO_ID}};
    struct source_loop *loop = &descent.loop;
    for (; descent.depth < tree->busiest_count && !loop->has_inner_loop; descent.depth++) read_line(&descent);
    script_free(&descent.script);
    loop->is_flat = loop->call != NO_ID && !loop->has_inner_loop && !loop->has_branch;
    for (size_t depth = loop->core_depth; depth < tree->busiest_count; depth++)
        loop->is_flat &= !own_callee(&descent, depth).at;
    /* The recording may have begun or ended in the loop, or the program may have died there. */
    const bool exited = exit_ns > tree->samples[tree->count - 1].time_ns;
    if (loop->turns && (is_in_loop(tree, loop, 0) || (is_in_loop(tree, loop, tree->count - 1) && !exited) ||
                        printed_traceback(capture)))
        loop->turns = 0;
    return *loop;
}
