/* Why some frames took as long as they did, or longer than others: the place, what the thread did there, and
 * whom it waited for, as deep as the capture goes. The others may be of another run. */
#pragma once

#include "core/analysis/waits/chain.h"
#include "core/diagnose/causes/hot_functions.h"

/* Where to look. */
struct subject {
    bool has_zone;
    uint32_t zone;          /* NO_ID: outside any */
    enum thread_state part; /* STATE_COUNT: any */
};

#define ANY_SUBJECT ((struct subject){.part = STATE_COUNT})

/* A zone's self time in one state, on one occasion. A state that strikes anywhere has no zone. */
struct contrast {
    uint32_t zone;
    enum thread_state part;
    bool is_anywhere;
    int64_t ns, usual_ns;
    double times, usual_times; /* ranges begun, or waits */
    struct piece_of_time example;
};

enum { MOST_CONTRASTS = 16 };

struct cause {
    bool is_found; /* false if nothing took longer */
    struct contrast place;
    const char *calls[2];             /* in which it waits, the chief one first; or NULL */
    struct hot_function hot_function; /* at work there, or making those calls */
    struct chain chain;
    struct hot_function far_hot_function;   /* the same at the chain's end */
    struct contrast others[MOST_CONTRASTS]; /* of any subject, by extra time; the place may be among them */
    size_t other_count;
};

/* `usual` may be zeroed. */
struct cause cause_find(const struct span_set *these, const struct span_set *usual, struct subject subject);
void cause_free(struct cause *cause);

static inline int64_t contrast_extra_ns(const struct contrast *contrast) {
    return contrast->ns - contrast->usual_ns;
}

/* Whether two are the same thing, though it may have struck in different zones. */
bool causes_are_one(const struct cause *a, const struct cause *b);
