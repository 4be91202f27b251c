/* What the names and files in Python stacks tell: whose code a function is, and what a thread is doing. */
#pragma once

#include "core/model/stacks.h"

enum code_trait {
    CODE_LIBRARY = 1 << 0,  /* of the standard library or an installed package */
    CODE_MODULE = 1 << 1,   /* the top level of a file */
    CODE_IMPORTER = 1 << 2, /* of Python's import machinery */
    CODE_LAUNCHER = 1 << 3, /* runs a module as the main program */
    CODE_WRAPPER = 1 << 4,  /* only passes a call on, or has no name of its own */
    CODE_WAITS = 1 << 5,    /* waits for other threads, processes or clients */
};

unsigned code_traits(const char *name, const char *file);

static inline unsigned level_traits(const struct stacks *stacks, uint32_t level) {
    return level == NO_ID ? 0 : stacks->functions.items[stacks_site_of(stacks, level)->function].traits;
}

/* Whether a call of a function with these traits begins an import. `caller` is 0 at the root, and
 * `under_own_code` says that some caller is no library's. */
static inline bool python_begins_import(unsigned traits, unsigned caller, bool under_own_code) {
    return traits & CODE_IMPORTER ||
           (traits & CODE_MODULE &&
            (under_own_code || (traits & CODE_LIBRARY && caller && !(caller & CODE_LAUNCHER))));
}

enum activity {
    ACTIVITY_LIBRARY, /* runs with none of the program's own code on the stack */
    ACTIVITY_OWN,     /* runs the program's code, or what that calls */
    ACTIVITY_WAIT,    /* waits for other threads, processes or clients */
    ACTIVITY_IMPORT,
};

/* By stack: what a thread that has it is doing, as an enum activity. The caller frees the array. */
uint8_t *python_activities(const struct stacks *stacks);
/* Whether most of a thread's samples, imports aside, are in a wait for others, as a server's main thread's
 * are. */
bool python_mostly_waits(const struct stacks *stacks, const struct samples *samples);

/* A part of a path, with no NUL after it. */
struct path_part {
    const char *text;
    int length;
};

/* "adam" of torch/optim/adam.py, and "json" of json/__init__.py. */
struct path_part python_module_of(const char *file);
/* What a library's file is imported with: "torch" of torch/optim/adam.py. For any other file, its module. */
struct path_part python_package_of(const char *file);
/* What a stack is importing: the outermost library, or else the program's own module. The text is NULL if it
 * imports nothing, and empty while the module is still being sought. */
struct path_part python_import_of(const struct stacks *stacks, uint32_t stack);
