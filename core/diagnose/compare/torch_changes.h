/* What changed between two runs in their operators, modules, collectives and memory. */
#pragma once

#include "core/diagnose/compare/compare.h"

enum torch_list { LIST_OPERATORS, LIST_MODULES, LIST_COLLECTIVES, LIST_MEMORY, TORCH_LIST_COUNT };

struct torch_change {
    const char *name;
    const char *detail;     /* an operator's shapes and type, or a collective's size; else "" */
    int64_t amounts[SIDES]; /* time on the comparison's basis; for memory, the bytes at the peak */
};

/* Its strings are in `texts`. */
struct torch_changes {
    ARRAY(struct torch_change) rows; /* those that differ, the largest difference first */
    struct pool texts;
};

/* Empty unless both runs have such a list. */
struct torch_changes torch_changes_make(const struct comparison *comparison, enum torch_list list);
void torch_changes_free(struct torch_changes *changes);
