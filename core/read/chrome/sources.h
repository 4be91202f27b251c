/* The recordings that one file was merged from. SGLang puts a label such as "[TP00-DP01] " before each pid of
 * a rank. Correlation ids and device numbers mean something only under one label. Most files have one source,
 * whose label is empty. */
#pragma once

#include "core/build/draft.h"
#include "core/read/chrome/fields.h"

struct source {
    uint32_t pid; /* of its calls, or else of its first operator; NO_ID if it has neither */
    bool has_calls, has_several_callers;
};

/* A zeroed set is empty. */
struct sources {
    struct pool labels;
    ARRAY(struct source) list; /* by label */
};

/* With the space after it; 0 if the pid has no label. */
size_t source_label_length(const char *pid);
/* The event's place in `list`. */
uint32_t sources_find(struct sources *sources, const struct fields *event);
/* Notes the process of an operator or a call. */
void sources_note(struct sources *sources, const struct fields *event, uint32_t pid, bool is_call);
/* Gives the process of each labelled source its rank. */
void sources_claim_ranks(const struct sources *sources, struct rank_claims *claims);
void sources_free(struct sources *sources);
