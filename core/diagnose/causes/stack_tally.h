/* Counts the stacks that were sampled in some stretches of time, and sets one count against another. */
#pragma once

#include "core/diagnose/causes/span_set.h"

/* With fewer whole stacks than this, samples that hold only a leaf are counted too. */
enum { ENOUGH_WHOLE_STACKS = 8 };
/* Keys that are no function's. A stack in an import counts for that alone. */
enum { COLLECTOR_KEY = 1, IMPORT_KEY, SCAN_KEY };
/* A hot function holds this part of the extra time, or of all the time. */
static const double OF_EXTRA = 0.55, OF_ALL = 0.35;

NAMED_ARRAY(stack_list, uint32_t);

/* In how many stacks each function, and each of its lines, occurs. Keys are made of names, so that two traces
 * can be set against each other. */
struct tally {
    const struct stacks *stacks;
    struct stack_list list;
    struct map places;
    ARRAY(struct keyed) counts; /* and the last stack that was counted, plus one */
    double ns;                  /* the time in one step that all the stacks stand for */
};

/* Of a function if the line is 0. */
uint64_t tally_key(const struct stacks *stacks, uint32_t function, uint32_t line);
struct tally tally_samples(const struct span_set *span_set, enum stack_source source);
/* The call chains of the waits, the longer ones more often. */
struct tally tally_chains(const struct span_set *span_set);
/* What the thread does in other zones; if it has none, what the loop's thread does. */
struct tally tally_elsewhere(const struct span_set *these, uint32_t zone, enum stack_source source);
double tally_share(const struct tally *tally, uint64_t key);
void tally_free(struct tally *tally);

struct sample_contrast {
    struct tally these, usual, elsewhere;
    size_t fewest;
    const char *thread;
};

/* The key's part of the extra time; 0 if that is too small, or could be chance. */
double extra_part(const struct sample_contrast *sample_contrast, uint64_t key);
