/* Where a script sets its names, calls its functions and changes its lists. A search that finds more than one
 * answer gives none. */
#pragma once

#include "core/build/script.h"

enum { WHOLE_VALUE = -1 };

/* The statements that give a name a value. */
struct settings {
    size_t count;
    const struct statement *first, *last;
    struct code value; /* of the first, if that is a plain assignment */
    int element;       /* which of the value's elements the name gets, or WHOLE_VALUE */
};

/* Of a name in one scope; with `is_attribute`, of anything.name in the whole of it. */
struct settings script_settings(const struct statement *scope, struct code name, bool is_attribute);
/* The name after `def` or `class`. */
struct code script_defined_name(const struct statement *header);
const struct statement *script_function(const struct script *script, struct code name, bool is_method);
/* Finds a parameter's position among a call's arguments, and its default. False if there is none so named. */
bool script_parameter(const struct statement *function, struct code name, size_t *position,
                      struct code *fallback);
/* A call's argument, by its keyword or else its position. */
struct code script_argument(struct code arguments, size_t position, struct code keyword);
/* The arguments, if the code uses the name once, to call it. */
struct code script_call_in(struct code code, struct code name);
/* Uses of a word under a header. */
size_t script_count_uses(const struct statement *header, struct code word);
/* Whether the statement begins with name.append(. */
bool script_appends(const struct statement *statement, struct code name);
/* Whether a statement can add items to a list or take some away: itself, in a function that it hands the list
 * to, or by giving it another name. */
bool script_may_resize(const struct script *script, const struct statement *statement, struct code name);
