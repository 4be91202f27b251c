/* What a run would take if some of its parts took less, or more. */
#pragma once

#include "core/base/error.h"
#include "core/diagnose/findings.h"
#include "core/graph/path.h"

/* The name is one that change_of_name() takes, or a finding's code; "hitches#2" is the second with that code.
 */
struct what_if {
    char *name; /* owned */
    double factor;
};

NAMED_ARRAY(what_ifs, struct what_if);

/* Adds "NAME=FACTOR". */
bool what_ifs_parse(struct what_ifs *what_ifs, const char *text, struct error *error);
void what_ifs_free(struct what_ifs *what_ifs);
/* The name that stands for one of the run's findings. The caller frees it. */
char *what_if_name_of(const struct run *run, size_t finding);

struct prediction {
    const struct what_ifs *what_ifs;
    const char *unseen; /* the first name that the capture has, but nowhere in what was replayed; or NULL */
    const struct path *before;
    struct path after; /* the caller frees its places */
};

/* False if the run has no events, or nothing of some name. */
bool what_ifs_predict(const struct run *run, const struct what_ifs *what_ifs, struct prediction *prediction,
                      struct error *error);
