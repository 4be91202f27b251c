/* What ranges have in common but for their times: a name, a category, shapes, a place in the source. Each
 * such set is kept once, and a range's row is its id. */
#pragma once

#include "core/build/draft.h"
#include "core/read/chrome/python_names.h"

struct sites {
    struct draft *draft;
    struct pool *keys;     /* the trace owns these, as its source of details */
    ARRAY(uint32_t) names; /* by row: a zone, or a symbol */
    struct pool stack_texts;
    ARRAY(uint32_t) stacks; /* by text */
    struct buffer key;
};

void sites_begin(struct sites *sites, struct draft *draft);
/* A record, without its times, for a lane of this kind. */
struct record sites_record(struct sites *sites, const struct fields *event, enum lane_kind kind,
                           enum python_spelling spelling);
void sites_free(struct sites *sites);
