#include "core/build/late_samples.h"

#include "core/base/buffer.h"
#include "core/build/script_names.h"
#include "core/knowledge/knowledge.h"
#include "core/model/python_code.h"

/* A Python stack is moved if most of at least so many native stacks before its samples are in a scan, within
 * so many levels of their leaf. */
enum { FEWEST_NATIVE = 20, SCAN_LEVELS = 4 };
/* So many stacks are tried. From each, so many calls are followed, in a search of so many statements. */
enum { MOST_MOVED = 16, MOST_NESTED = 4, MOST_SEARCHED = 500 };

struct stack_tally {
    size_t native, scans;
    uint32_t moved_to;
};

/* An `in` test, and the calls that lead to it. */
struct route {
    const struct statement *statements[MOST_NESTED];
    size_t count;
};

NAMED_ARRAY(routes, struct route);

/* Adds a route to each statement of a block, but for those of the functions that it defines. */
static void add_block(struct routes *routes, struct route route, const struct statement *block,
                      const struct statement *scope) {
    route.count++;
    for (const struct statement *statement = block; statement < block->end; statement++) {
        route.statements[route.count - 1] = statement;
        if (statement->scope == scope && !statement_is(statement, "def")) ARRAY_PUSH(*routes, route);
    }
}

/* Counts the tests in a block and in what it calls, and finds the last. SIZE_MAX if that is too much code. */
static size_t find_tests(const struct script *script, const struct statement *block,
                         const struct statement *scope, struct route *found) {
    const struct statement *module = script->statements.items;
    struct routes routes = {0};
    size_t tests = 0;
    add_block(&routes, (struct route){0}, block, scope);
    for (size_t i = 0; i < routes.count && routes.count <= MOST_SEARCHED; i++) {
        const struct route route = routes.items[i];
        const struct code code = route.statements[route.count - 1]->code;
        if (code_count(code, code_of("in")) > code_count(code, code_of("for"))) {
            *found = route;
            tests++;
        }
        for (const struct statement *callee = module; route.count < MOST_NESTED && callee < module->end;
             callee++)
            if (statement_is(callee, "def") && script_call_in(code, script_defined_name(callee)).at)
                add_block(&routes, route, callee, callee);
    }
    free(routes.items);
    return routes.count <= MOST_SEARCHED ? tests : SIZE_MAX;
}

/* The stack that a route from a level leads to. */
static uint32_t add_route(struct stacks *stacks, uint32_t level, const struct route *route) {
    const uint32_t function = stacks_site_of(stacks, level)->function;
    char *file = memory_string(stacks_function_file(stacks, function));
    level = stacks_add_level(stacks, stacks->levels.items[level].caller, function,
                             route->statements[0]->lines.first);
    for (size_t i = 1; i < route->count; i++) {
        const struct code code = script_defined_name(route->statements[i]->scope);
        char *name = string_printf("%.*s", (int)(code.end - code.at), code.at);
        level = stacks_add_level(stacks, level, stacks_add_function(stacks, name, file),
                                 route->statements[i]->lines.first);
        free(name);
    }
    free(file);
    return level;
}

/* The header of the loop around a level's line, or else of its function. A jump may have no line. */
static const struct statement *block_at(const struct stacks *stacks, const struct script *script,
                                        const struct stack_site *site) {
    const struct code name = code_of(stacks_function_name(stacks, site->function));
    const bool is_module = stacks->functions.items[site->function].traits & CODE_MODULE;
    const struct statement *statement = script_at_line(script, site->line);
    if (*name.at == '<' && !is_module) return NULL;
    if (!statement) {
        const struct statement *function = script_function(script, name, false);
        return is_module  ? script->statements.items
               : function ? function
                          : script_function(script, name, true);
    }
    if (code_is_among(code_first_word(statement->code), "for while def")) return statement;
    return statement_loop(statement) ? statement_loop(statement) : statement->scope;
}

/* Searches the loop around a level's line, or else its function and then its caller's. A sample on a `def` is
 * of what came before that call. Returns the stack itself if there is not just one test. */
static uint32_t find_stack(struct stacks *stacks, const struct script *script, uint32_t stack) {
    const uint32_t file = stacks->functions.items[stacks_site_of(stacks, stack)->function].file;
    for (uint32_t level = stack, tried = 0; level != NO_ID && tried < MOST_NESTED;
         level = stacks->levels.items[level].caller, tried++) {
        const struct stack_site *site = stacks_site_of(stacks, level);
        const struct statement *block = block_at(stacks, script, site);
        if (stacks->functions.items[site->function].file != file || !block) break;
        if (statement_is(block, "def") && site->line == block->lines.first) continue;
        const bool is_loop = code_is_among(code_first_word(block->code), "for while");
        struct route route = {0};
        const size_t tests = find_tests(script, block, is_loop ? block->scope : block, &route);
        if (tests == 1) return add_route(stacks, level, &route);
        if (tests || is_loop || !site->line) break;
    }
    return stack;
}

static uint32_t move_stack(struct trace *trace, uint32_t stack) {
    struct stacks *stacks = &trace->stacks;
    const uint32_t function = stacks_site_of(stacks, stack)->function;
    struct source source;
    struct script script;
    if (stacks->functions.items[function].traits & CODE_LIBRARY ||
        !source_read_unchanged(&source, &trace->capture, stacks_function_file(stacks, function)))
        return stack;
    script_read(&script, &source);
    stack = find_stack(stacks, &script, stack);
    script_free(&script);
    source_free(&source);
    return stack;
}

static bool is_in_scan(const struct stacks *stacks, const bool *is_scan, uint32_t level) {
    for (int depth = 0; depth < SCAN_LEVELS && level != NO_ID;
         depth++, level = stacks->levels.items[level].caller)
        if (is_scan[stacks_site_of(stacks, level)->function]) return true;
    return false;
}

/* Counts each native stack for the thread's next Python sample. A thread's Python samples come first. */
static void tally_scans(const struct sample_list *list, const struct stacks *stacks, const bool *is_scan,
                        struct stack_tally *tallies) {
    const struct sample_record *next = list->items;
    for (const struct sample_record *sample = list->items; sample < ARRAY_END(*list); sample++) {
        if (sample->thread != next->thread) next = sample;
        if (sample->source != STACKS_NATIVE || sample->stack == NO_ID ||
            stacks->levels.items[sample->stack].caller == NO_ID)
            continue;
        while (next->source == STACKS_PYTHON && next->time_ns < sample->time_ns) next++;
        if (next->source != STACKS_PYTHON || next->stack == NO_ID) continue;
        tallies[next->stack].native++;
        tallies[next->stack].scans += is_in_scan(stacks, is_scan, sample->stack);
    }
}

static void move_samples(struct sample_list *list, struct trace *trace, const bool *is_scan) {
    const size_t levels = trace->stacks.levels.count;
    struct stack_tally *tallies = memory_zeroed(levels, sizeof *tallies);
    tally_scans(list, &trace->stacks, is_scan, tallies);
    for (uint32_t stack = 0, tried = 0; stack < levels; stack++) {
        struct stack_tally *tally = &tallies[stack];
        const bool is_late = tally->native >= FEWEST_NATIVE && 2 * tally->scans > tally->native;
        tally->moved_to = is_late && tried++ < MOST_MOVED ? move_stack(trace, stack) : stack;
    }
    for (struct sample_record *sample = list->items; sample < ARRAY_END(*list); sample++)
        if (sample->source == STACKS_PYTHON && sample->stack != NO_ID)
            sample->stack = tallies[sample->stack].moved_to;
    free(tallies);
}

void late_samples_move(struct sample_list *list, struct trace *trace) {
    const struct stacks *stacks = &trace->stacks;
    bool *is_scan = memory_alloc(stacks->functions.count, sizeof *is_scan), has_scan = false;
    for (uint32_t function = 0; function < stacks->functions.count; function++)
        has_scan |= is_scan[function] =
            known_name_find(SCAN_FUNCTIONS, stacks_function_name(stacks, function)) != NULL;
    if (has_scan && !stacks->python_is_traced) move_samples(list, trace, is_scan);
    free(is_scan);
}
