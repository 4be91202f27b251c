/* What running a program once costs. */
#pragma once

#include <stdbool.h>

struct bench {
    const char *program, *folder;
};

struct cost {
    double seconds, bytes, floor_seconds;
    bool ok;
};

/* `arguments` end in NULL. Its output goes to that file. */
struct cost run_into(const char *output, const char *const *arguments);
/* The same, with the output dropped. */
struct cost run_once(const char *const *arguments);
/* The quickest of a few such rounds. */
struct cost quickest(const char *const *arguments);
