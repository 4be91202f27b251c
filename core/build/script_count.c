#include "core/build/script_count.h"

#include <math.h>
#include <string.h>

#include "core/build/script_names.h"

/* An answer may take so many expressions, in a script of this size. */
enum { MOST_EXPRESSIONS = 300, MOST_STATEMENTS = 5000 };
static const double MOST_TURNS = 1e9;

/* Arithmetic keeps an array's length. A stream can be gone through only once. */
enum value_kind { NUMBER, LIST, NUMBER_ARRAY, STREAM };

struct value {
    enum value_kind kind;
    double amount; /* the number, or how many items; NAN if it is not known */
};

static const struct value UNKNOWN = {NUMBER, NAN};

struct call;

/* Where an expression stands. */
struct site {
    const struct script_run *run;
    int *expressions_left;
    const struct statement *statement;
    const struct call *call; /* that is being followed, if any */
};

struct call {
    const struct statement *function;
    struct code arguments;
    struct site from;
};

/* NOLINTBEGIN(misc-no-recursion): MOST_EXPRESSIONS bounds the depth, whatever the script. */
static struct value evaluate(struct site site, struct code code);

static struct site site_at(struct site site, const struct statement *statement) {
    site.statement = statement;
    return site;
}

static double number_of(struct site site, struct code code) {
    const struct value value = evaluate(site, code);
    return value.kind == NUMBER ? value.amount : NAN;
}

static double number_or(struct site site, struct code code, double fallback) {
    return code.at == code.end ? fallback : number_of(site, code);
}

static double items_of(struct site site, struct code code) {
    const struct value value = evaluate(site, code);
    return value.kind != NUMBER && value.amount >= 0 ? value.amount : NAN;
}

static struct code positional(struct code arguments, size_t position) {
    return script_argument(arguments, position, (struct code){0});
}

static double least(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

/* Loops */

static bool may_end_early(const struct statement *loop) {
    for (const struct statement *statement = loop + 1; statement < loop->end; statement++)
        if (statement_is(statement, "return") || code_has(statement->code, "exit") ||
            (statement_is(statement, "break") && statement_loop(statement) == loop))
            return true;
    return false;
}

/* Of `while i < n`, where i is set before it and raised once in each turn. */
static double while_turns(struct site site) {
    const struct statement *loop = site.statement;
    struct code limit = code_between(loop->code.at + strlen("while"), loop->code.end);
    const bool is_inclusive = code_find_outside(limit, "<=") != NULL;
    const struct code name = code_take(&limit, is_inclusive ? "<=" : "<");
    const struct settings set = script_settings(loop->scope, name, false);
    if (set.count != 2 || set.first > loop || set.first->parent != loop->parent || set.last->parent != loop ||
        statement_holds(loop, "continue"))
        return NAN;
    struct code step = set.last->code;
    code_take(&step, "+=");
    const struct code start =
        set.element == WHOLE_VALUE ? set.value : positional(set.value, (size_t)set.element);
    const double turns = (number_of(site, limit) - number_of(site, start)) / number_of(site, step);
    return is_inclusive ? floor(turns) + 1 : ceil(turns);
}

static double loop_turns(struct site site) {
    if (may_end_early(site.statement)) return NAN;
    if (statement_is(site.statement, "while")) return while_turns(site);
    struct code items = site.statement->code;
    code_take(&items, " in ");
    return items_of(site, items);
}

/* How often the statement runs each time that the block under a header does. */
static double times_run(struct site site, const struct statement *block) {
    double times = 1;
    for (const struct statement *header = site.statement->parent; header != block; header = header->parent) {
        if (statement_is(header, "with")) continue;
        if (!code_is_among(code_first_word(header->code), "for while") || statement_holds(header, "continue"))
            return NAN;
        times *= loop_turns(site_at(site, header));
    }
    return times;
}

/* Functions */

static struct value evaluate_element(struct site site, struct code code, int element);

static struct value yielded(struct site site, const struct statement *function) {
    double items = statement_holds(function, "return") ? NAN : 0;
    for (site.statement = function + 1; site.statement < function->end; site.statement++) {
        struct code code = site.statement->code;
        if (site.statement->scope != function || !code_has(code, "yield")) continue;
        const double each = code_starts_with(code, "yield from ")
                                ? items_of(site, code_between(code.at + strlen("yield from "), code.end))
                                : 1;
        items += each * times_run(site, function);
    }
    return (struct value){STREAM, items};
}

static struct value result_of(const struct call *call, int element) {
    const struct statement *function = call->function, *last = function->end - 1;
    struct site site = site_at(call->from, last);
    site.call = call;
    if (code_starts_with(function[-1].code, "@")) return UNKNOWN;
    if (script_count_uses(function, code_of("yield")))
        return element == WHOLE_VALUE ? yielded(site, function) : UNKNOWN;
    if (!statement_is(last, "return") || last->parent != function ||
        script_count_uses(function, code_of("return")) != 1)
        return UNKNOWN;
    return evaluate_element(site, code_between(last->code.at + strlen("return"), last->code.end), element);
}

/* The name in front of a call's bracket, without what it is a member of. */
static struct code last_name(struct code code) {
    for (struct code name = code_take(&code, ".");; name = code_take(&code, "."))
        if (!code.at) return name;
}

/* Without a function if the code is no call of one that the script defines. */
static struct call own_call(struct site site, struct code code) {
    const char *bracket = code_last_bracket(code);
    if (!bracket || *bracket != '(') return (struct call){0};
    const struct code name = last_name(code_between(code.at, bracket));
    return (struct call){script_function(site.run->script, name, name.at != code.at),
                         code_inside(bracket, code.end), site};
}

static struct value evaluate_element(struct site site, struct code code, int element) {
    if (element == WHOLE_VALUE) return evaluate(site, code);
    if (code_find_outside(code, " if ") || --*site.expressions_left < 0) return UNKNOWN;
    if (code_find_outside(code, ",")) return evaluate(site, positional(code, (size_t)element));
    const struct call call = own_call(site, code);
    return call.function ? result_of(&call, element) : UNKNOWN;
}

/* The call that is being followed, or that was sampled, or else the only one in the program's main file. */
static struct call find_call(struct site site, const struct statement *function) {
    for (const struct call *call = site.call; call; call = call->from.call)
        if (call->function == function) return *call;
    const struct statement *module = site.run->script->statements.items,
                           *named = code_is(script_defined_name(function), "__init__") ? function->scope
                                                                                       : function;
    const struct code name = script_defined_name(named);
    site.call = NULL;
    for (size_t i = site.run->caller_count; i--;) {
        const struct code arguments = script_call_in(site.run->callers[i]->code, name);
        if (arguments.at) return (struct call){function, arguments, site_at(site, site.run->callers[i])};
    }
    if (!site.run->arguments || script_count_uses(module, name) != 2) return (struct call){0};
    for (site.statement = module; site.statement < module->end; site.statement++) {
        const struct code arguments = script_call_in(site.statement->code, name);
        if (arguments.at && site.statement != named) return (struct call){function, arguments, site};
    }
    return (struct call){0};
}

/* Names */

/* A value, after what the statements of a scope do to it. `set` is the one that gave it the name. */
static struct value after_changes(struct site site, const struct statement *scope,
                                  const struct statement *set, struct code name, struct value value) {
    const struct statement *use = site.statement;
    if (value.kind == STREAM && script_count_uses(scope, name) > (set == scope ? 1 : 2)) return UNKNOWN;
    for (site.statement = scope + 1; value.kind != NUMBER && site.statement < scope->end; site.statement++) {
        if (script_appends(site.statement, name) && set < site.statement && site.statement < use &&
            set != scope)
            value.amount += times_run(site, set->parent);
        else if (site.statement != set && script_may_resize(site.run->script, site.statement, name))
            return UNKNOWN;
        if (isnan(value.amount)) break;
    }
    return value;
}

static struct value evaluate_setting(struct site site, const struct statement *scope, struct code name,
                                     struct settings set) {
    if (set.count != 1) return UNKNOWN;
    return after_changes(site, scope, set.first, name,
                         evaluate_element(site_at(site, set.first), set.value, set.element));
}

static struct value evaluate_name(struct site site, struct code name) {
    for (const struct statement *scope = site.statement->scope; scope; scope = scope->scope) {
        if (statement_is(scope, "class") && scope != site.statement->scope) continue;
        const struct settings set = script_settings(scope, name, false);
        size_t position;
        struct code fallback;
        if (!script_parameter(scope, name, &position, &fallback)) {
            if (set.count) return evaluate_setting(site, scope, name, set);
            continue;
        }
        const struct call call = find_call(site, scope);
        if (set.count || !call.function) return UNKNOWN;
        const struct code argument = script_argument(call.arguments, position, name);
        /* A decorator may fill in what the call leaves out. */
        if (!argument.at && code_starts_with(scope[-1].code, "@")) return UNKNOWN;
        return after_changes(site, scope, scope, name,
                             argument.at ? evaluate(call.from, argument)
                                         : evaluate(site_at(site, scope), fallback));
    }
    return UNKNOWN;
}

static double read_number(struct code code) {
    char digits[32];
    size_t length = 0;
    for (; code.at != code.end && length + 1 < sizeof digits; code.at++)
        if (*code.at != '_') digits[length++] = *code.at;
    digits[length] = 0;
    char *end;
    const double number = strtod(digits, &end);
    return length && !*end && code.at == code.end ? number : NAN;
}

/* Whether a word is --name, in a command or as a string. */
static bool is_option(struct code word, struct code name) {
    const size_t quotes = code_starts_with(word, "\"");
    if ((size_t)(word.end - word.at) != (size_t)(name.end - name.at) + 2 + 2 * quotes) return false;
    for (const char *at = word.at + quotes; at < word.end - quotes; at++)
        if ((*at == '-' ? '_' : *at) != (at < word.at + quotes + 2 ? '_' : *name.at++)) return false;
    return true;
}

/* The default holds only if the command has no arguments: any other may be short for this one, or name a file
 * of settings. */
static struct value evaluate_option(struct site site, struct code declaration, struct code name) {
    const struct code fallback = script_argument(declaration, SIZE_MAX, code_of("default"));
    struct code words = code_between(site.run->arguments, strchr(site.run->arguments, 0));
    if (words.at == words.end) return evaluate(site, fallback);
    struct value value = UNKNOWN;
    while (words.at) {
        struct code joined = code_take(&words, " "), next = words;
        if (is_option(code_take(&joined, "="), name))
            value.amount = read_number(joined.at ? joined : code_take(&next, " "));
    }
    return value;
}

/* Whether each call of a class leaves its fields at their defaults. */
static bool keeps_defaults(const struct statement *module, const struct statement *class) {
    for (const struct statement *statement = module; statement < module->end; statement++) {
        const struct code arguments = script_call_in(statement->code, script_defined_name(class));
        if (statement != class && !statement_is(statement, "def") &&
            code_find(statement->code, script_defined_name(class)) &&
            (!arguments.at || arguments.at != arguments.end))
            return false;
    }
    return true;
}

/* Of anything.name, if the main file has one source for that: an assignment, a field or an option.
 * `is_own` is for self.name. */
static struct value evaluate_attribute(struct site site, struct code name, bool is_own) {
    static const char *const SETTERS[] = {"setattr", "set_defaults", "replace", "__dict__", "dest"};
    const struct statement *module = site.run->script->statements.items;
    if (!site.run->arguments || code_is_among(name, "size shape")) return UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(SETTERS); i++)
        if (script_count_uses(module, code_of(SETTERS[i]))) return UNKNOWN;
    struct settings set = script_settings(module, name, true);
    struct code option = {0};
    /* An object's `self.steps` is not the `args.steps` that it may come from. */
    if (!is_own && set.count == 1 && code_starts_with(set.first->code, "self.")) set.count = 0;

    for (const struct statement *statement = module; statement < module->end; statement++) {
        const struct code parsed = script_call_in(statement->code, code_of("parse_args")),
                          declared = script_call_in(statement->code, code_of("add_argument"));
        if (parsed.at != parsed.end) return UNKNOWN;
        if (!is_own &&
            (is_option(positional(declared, 0), name) || is_option(positional(declared, 1), name))) {
            option = declared;
            set = (struct settings){.count = set.count + 1, .first = statement};
        }
        const struct settings field =
            statement_is(statement, "class") ? script_settings(statement, name, false) : (struct settings){0};
        if (field.count && (set.count || !keeps_defaults(module, statement))) return UNKNOWN;
        if (field.count) set = field;
    }
    return option.at && set.count == 1 ? evaluate_option(site_at(site, set.first), option, name)
                                       : evaluate_setting(site, module, name, set);
}

/* Libraries */

static double range_length(struct site site, struct code arguments) {
    const double first = number_of(site, positional(arguments, 0));
    if (!positional(arguments, 1).at) return code_has(arguments, "step") ? NAN : ceil(first);
    return ceil((number_of(site, positional(arguments, 1)) - first) /
                number_or(site, script_argument(arguments, 2, code_of("step")), 1));
}

/* The first dimension of a shape, which is a number or a tuple. */
static double rows_of(struct site site, struct code shape) {
    const bool is_tuple = shape.at && code_last_bracket(shape) == shape.at;
    return number_of(site, is_tuple ? positional(code_inside(shape.at, shape.end), 0) : shape);
}

/* Of zip(), or of product(). */
static double combined_length(struct site site, struct code arguments, bool is_product) {
    double length = script_argument(arguments, SIZE_MAX, code_of("repeat")).at
                        ? NAN
                        : items_of(site, positional(arguments, 0));
    for (size_t i = 1; !isnan(length) && positional(arguments, i).at; i++) {
        const double next = items_of(site, positional(arguments, i));
        length = is_product ? length * next : least(length, next);
    }
    return length;
}

static struct value evaluate_library(struct site site, struct code callee, struct code arguments) {
    const struct code name = last_name(callee), first = positional(arguments, 0),
                      second = positional(arguments, 1),
                      size = script_argument(arguments, SIZE_MAX, code_of("size"));
    const bool is_member = name.at != callee.at;

    if (code_is_among(name, "range trange")) return (struct value){LIST, range_length(site, arguments)};
    if (code_is(name, "arange")) return (struct value){NUMBER_ARRAY, range_length(site, arguments)};
    if (code_is_among(name, "list tuple sorted") && !is_member)
        return (struct value){LIST, items_of(site, first)};
    if (code_is(name, "tqdm")) return evaluate(site, first);
    if (code_is_among(name, "enumerate reversed iter")) return (struct value){STREAM, items_of(site, first)};
    if (code_is_among(name, "array asarray tensor"))
        return (struct value){NUMBER_ARRAY, items_of(site, first)};
    if (code_is_among(name, "zip product"))
        return (struct value){STREAM, combined_length(site, arguments, code_is(name, "product"))};
    if (code_is(name, "map") && !positional(arguments, 2).at)
        return (struct value){STREAM, items_of(site, second)};
    if (code_is_among(name, "linspace logspace geomspace"))
        return (struct value){NUMBER_ARRAY, number_of(site, script_argument(arguments, 2, code_of("num")))};
    if (code_is_among(name, "date_range bdate_range period_range"))
        return (struct value){LIST, number_of(site, script_argument(arguments, 2, code_of("periods")))};
    if (code_is(name, "array_split")) return (struct value){LIST, number_of(site, second)};
    if (code_is_among(name, "sample choices"))
        return (struct value){LIST, number_of(site, script_argument(arguments, 1, code_of("k")))};
    if (code_is_among(name, "normal uniform integers randint choice") && is_member)
        return (struct value){NUMBER_ARRAY, rows_of(site, size.at ? size : positional(arguments, 2))};
    if (code_is_among(name, "zeros ones empty rand randn random standard_normal") && is_member)
        return (struct value){NUMBER_ARRAY, rows_of(site, size.at ? size : first)};
    if (code_is_among(name, "astype tolist copy") && is_member) {
        const struct value owner = evaluate(site, code_between(callee.at, name.at - 1));
        return code_is(name, "tolist") && owner.kind != NUMBER ? (struct value){LIST, owner.amount} : owner;
    }
    if (code_is(callee, "len")) return (struct value){NUMBER, items_of(site, first)};
    if (code_is_among(name, "int round ceil") && !second.at) {
        const double number = number_of(site, first);
        return (struct value){NUMBER, *name.at == 'i'   ? trunc(number)
                                      : *name.at == 'r' ? rint(number)
                                                        : ceil(number)};
    }
    return UNKNOWN;
}

/* Expressions */

/* Of what is inside the brackets of a list, a tuple or a comprehension. */
static double count_elements(struct site site, struct code inside) {
    double count = 0;
    if (!code_find_outside(inside, " for ")) {
        while (inside.at != inside.end) count += code_starts_with(code_take(&inside, ","), "*") ? NAN : 1;
        return count;
    }
    code_take(&inside, " for ");
    for (count = 1; inside.at;) {
        struct code items = code_take(&inside, " for ");
        code_take(&items, " in ");
        count *= items_of(site, items);
    }
    return count;
}

static struct value evaluate_slice(struct site site, struct code whole, struct code bounds) {
    const struct value value = evaluate(site, whole);
    if (value.kind == NUMBER || !code_find_outside(bounds, ":")) return UNKNOWN;
    const double from = number_or(site, code_take(&bounds, ":"), 0),
                 to = number_or(site, bounds, value.amount);
    return from >= 0 && to >= 0 ? (struct value){value.kind, least(to, value.amount) - from} : UNKNOWN;
}

static struct value evaluate_brackets(struct site site, struct code code, const char *bracket) {
    const struct code before = code_between(code.at, bracket), inside = code_inside(bracket, code.end);
    if (*bracket == '{') return UNKNOWN;
    if (bracket == code.at)
        return *bracket == '(' ? evaluate(site, inside) : (struct value){LIST, count_elements(site, inside)};
    if (*bracket == '[') return evaluate_slice(site, before, inside);
    const struct call call = own_call(site, code);
    return call.function ? result_of(&call, WHOLE_VALUE) : evaluate_library(site, before, inside);
}

static struct value operate(struct value left, const char *sign, struct value right) {
    const double a = left.amount, b = right.amount;
    if (isnan(a) || isnan(b)) return UNKNOWN;
    if (left.kind == NUMBER_ARRAY && right.kind == NUMBER) return left;
    if (left.kind == NUMBER && right.kind == NUMBER_ARRAY) return right;
    if (left.kind == LIST && right.kind == NUMBER && *sign == '*') return (struct value){LIST, a * b};
    if (left.kind != NUMBER || right.kind != NUMBER) return UNKNOWN;
    return (struct value){NUMBER, *sign == '+'     ? a + b
                                  : *sign == '-'   ? a - b
                                  : *sign == '*'   ? a * b
                                  : sign[1] == '/' ? floor(a / b)
                                                   : a / b};
}

/* The last of these signs that is outside all brackets and follows an operand, or NULL. */
static const char *find_operator(struct code code, const char *signs) {
    const char *found = NULL;
    for (; *signs; signs++)
        for (const char *at = code.at;
             (at = code_find_outside((struct code){at, code.end}, (char[]){*signs, 0})); at++) {
            const struct code left = code_between(code.at, at);
            if (left.at != left.end && !strchr("+-*/", left.end[-1]) && (!found || at > found)) found = at;
        }
    return found;
}

static struct value evaluate(struct site site, struct code code) {
    if (code.at == code.end || --*site.expressions_left < 0) return UNKNOWN;
    if (code_find_outside(code, " for ")) return (struct value){STREAM, count_elements(site, code)};
    if (code_find_outside(code, " if ") || code_find_outside(code, " or ") ||
        code_find_outside(code, " and "))
        return UNKNOWN;
    const double number = read_number(code);
    if (isfinite(number)) return (struct value){NUMBER, number};
    if (code_find_outside(code, ",")) return (struct value){LIST, count_elements(site, code)};
    const char *sign = find_operator(code, "+-"), *bracket = code_last_bracket(code);
    if (sign || (sign = find_operator(code, "*/")))
        return operate(evaluate(site, code_between(code.at, sign)), sign,
                       evaluate(site, code_between(sign + (strncmp(sign, "//", 2) ? 1 : 2), code.end)));
    if (code_find_outside(code, " ") || code_starts_with(code, "*") || code_starts_with(code, "-"))
        return UNKNOWN;
    if (bracket) return evaluate_brackets(site, code, bracket);
    const struct code name = last_name(code);
    if (!code_equals(code_first_word(name), name)) return UNKNOWN;
    return name.at == code.at
               ? evaluate_name(site, name)
               : evaluate_attribute(site, name,
                                    code_starts_with(code, "self.") && name.at == code.at + strlen("self."));
}

/* NOLINTEND(misc-no-recursion) */

/* What is inside the brackets around a statement's `for`. */
static struct code comprehension_of(struct code code) {
    const char *word = code_find(code, code_of("for"));
    for (const char *at = word; at && at-- > code.at;)
        if (strchr("([{", *at) && code_inside(at, code.end).end > word) return code_inside(at, code.end);
    return (struct code){0};
}

size_t script_count_turns(const struct script_run *run, const struct statement *loop) {
    int expressions_left = run->script->statements.count <= MOST_STATEMENTS ? MOST_EXPRESSIONS : 0;
    const struct site site = {run, &expressions_left, loop, NULL};
    const double turns =
        loop->end > loop + 1 ? loop_turns(site) : count_elements(site, comprehension_of(loop->code));
    return turns >= 1 && turns <= MOST_TURNS && expressions_left >= 0 ? (size_t)turns : 0;
}
