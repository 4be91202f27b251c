/* Which function of one run is which of the other. They match by name and by the base name of their file, as
 * lines shift and checkouts move. The two main programs are one file, whatever they are called. */
#pragma once

#include "core/analysis/stacks/profile.h"
#include "core/diagnose/compare/pace.h"

/* Names are borrowed from the traces: from the later one, if it has the function. */
struct function_pair {
    const char *name, *file;
    uint32_t keys[SIDES]; /* in each profile, by function; NO_ID where the run has none */
};

struct function_pairs {
    ARRAY(struct function_pair) all;
    struct map ids; /* by side and key */
};

/* Pairs the rows of the two profiles, which are those of a view by function. */
void function_pairs_build(struct function_pairs *pairs, const struct profile profiles[SIDES],
                          const struct profile_rows rows[SIDES]);
void function_pairs_free(struct function_pairs *pairs);

/* The index of the pair that a row's key belongs to. */
static inline uint32_t function_pairs_find(const struct function_pairs *pairs, size_t side, uint32_t key) {
    return map_find(&pairs->ids, map_pair((uint32_t)side, key));
}

/* The part of a path that files match by: its base name, or "torch/__init__.py". It lies in `file`. */
const char *function_pairs_file_name(const char *file);

/* Whether a change in what this many samples measured, in both runs together, is more than chance. */
bool samples_show_change(const double amounts[SIDES], int64_t samples);
