/* Turns the pid and tid of events, which can be any number or text, into track keys. */
#pragma once

#include "core/build/draft.h"
#include "core/read/chrome/fields.h"

/* A zeroed set is empty. */
struct owners {
    struct pool odd_ids; /* those that fit no key */
    struct pool labelled_pids;
    struct map first_with_pid; /* by number: the first of those that had it */
    struct map odd_threads;
    ARRAY(uint64_t) odd_keys;
};

/* A number is the same id whether or not it is in quotes. A missing id is 0. */
uint64_t owners_thread(struct owners *owners, const struct fields *event);
/* Takes the name from a metadata event, if it has one for a thread or a process. */
void owners_take_name(struct owners *owners, const struct fields *event, struct draft *draft);
/* Last: those with an odd id and no name are called by that id. */
void owners_name_the_rest(const struct owners *owners, struct draft *draft);
void owners_free(struct owners *owners);
