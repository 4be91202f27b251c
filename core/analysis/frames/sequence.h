/* Finds the period of a sequence of symbols, among start-up work, other passes and odd turns. */
#pragma once

#include "core/base/memory.h"

/* The share of a thread's ranges or launches that a loop must hold, leaving room for start-up and evaluation.
 */
#define SEQUENCE_LEAST_SHARE 0.4

struct sequence {
    const uint32_t *symbols; /* each below symbol_count */
    size_t count, symbol_count;
    const bool
        *ends_turns; /* optional, by symbol: a period that holds one is whole, and no part of a longer one */
    double least_share; /* of all symbols, that the regular turns must hold */
};

/* Zeroed: there is no period. */
struct period {
    ARRAY(size_t) starts; /* of each turn, rising */
    size_t end;           /* of the last turn: as far as it is like a regular one */
    size_t length;        /* of a regular turn, in symbols */
    size_t regular;       /* how many turns are alike */
    size_t example;       /* where one of those starts */
};

/* O(count). The caller frees `starts`. */
struct period sequence_find_period(const struct sequence *sequence);

/* The last of a turn's symbols: the one before the next turn, or as many as a regular turn has. */
size_t period_last_of_turn(const struct period *period, size_t turn);
