/* The parts of a step, as the samples show them: what the lines of its function call, down through the
 * program's own functions to the first of a library. They are named without line numbers where they can be,
 * so that they keep their names when the program is edited. */
#pragma once

#include "core/build/call_tree.h"
#include "core/build/draft.h"

enum { MOST_PART_DEPTH = 4 };

struct sample_parts {
    const struct call_tree *tree;
    struct draft *draft;
    struct batch *batch;
    struct part_path *paths;           /* by line */
    uint32_t *line_names, *call_names; /* in the builder; NO_ID until they are needed */
};

/* Set the first three members. The parts are those below this call. */
void sample_parts_begin(struct sample_parts *parts, uint32_t call);
/* Fills a stretch with ranges, by the samples that were taken in it. `*cursor` is a sample that is not later
 * than those, and is moved past them. */
void sample_parts_add(struct sample_parts *parts, struct span span, size_t *cursor);
void sample_parts_free(struct sample_parts *parts);

/* Adds an inferred zone, and returns its name for the builder. It takes `name`, and the zone's file. */
uint32_t sample_zone_add(struct draft *draft, char *name, struct inferred_zone inferred);
