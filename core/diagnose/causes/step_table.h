/* Time by step and place, and the one contrast over it. Hitches, drift, the causes of a frame, two runs and a
 * late rank all set some steps of such a table against others, and blame the place that contrast_chief()
 * picks.
 */
#pragma once

#include "core/analysis/waits/ledger.h"
#include "core/base/shares.h"

/* Where time goes: a zone in one state, a kernel, or whatever else a table is of. */
struct place {
    const char *name; /* borrowed; with the state, it tells which places of two tables are the same */
    enum thread_state state;
    uint32_t zone;      /* NO_ID: none */
    bool is_anywhere;   /* it is a state that belongs to the thread, and not to the zone that it struck */
    bool is_background; /* it is not on the loop's own thread */
    struct piece_of_time example;
    size_t id; /* for the table's maker; places with different ids stay apart, even under one name */
    /* Set by a contrast: its time a step, and how often it occurs, in some steps and in the usual ones. */
    int64_t ns, usual_ns;
    double times, usual_times;
};

struct step_time {
    size_t step;
    int64_t ns;
    double times;
};

struct place_row {
    struct place place;
    ARRAY(struct step_time) steps; /* only those in which it occurs */
};

/* Zeroed: empty. */
struct step_table {
    ARRAY(struct place_row) rows;
    struct map places;
};

/* The place's row, which is added if there is none. */
size_t step_table_row(struct step_table *table, struct place place);

void step_table_add(struct step_table *table, size_t row, struct step_time time);
/* A row's time in each of the first so many steps. The caller frees it. */
int64_t *step_table_times(const struct step_table *table, size_t row, size_t steps);
void step_table_free(struct step_table *table);

/* The steps [first, end) of a table. Zeroed: none. */
struct step_set {
    const struct step_table *table;
    size_t first, end;
    double count;   /* what their time is shared out over, if not their number */
    bool by_median; /* of the steps, in place of their mean */
};

/* What a row takes in one step of the set. */
struct step_time step_set_usual(struct step_set set, size_t row);

NAMED_ARRAY(contrast, struct place); /* by extra time, largest first */

/* Each place of `these`, beside its time in `usual`. The caller frees the items. */
struct contrast contrast_make(struct step_set these, struct step_set usual);

/* For times that are known only in sum: a table of two steps, of which the second is the usual one. The
 * contrast frees the table. */
void step_table_add_pair(struct step_table *table, struct place place, int64_t ns, int64_t usual_ns);
struct contrast contrast_of_pairs(struct step_table *table);

static inline int64_t place_extra_ns(const struct place *place) {
    return place->ns - place->usual_ns;
}

enum place_times {
    OWN_TIMES,   /* each moment of a thread is in one place */
    NESTED_TIMES /* a place's time includes that of the places inside it */
};

/* The place to blame, among those that took `least_ns` longer or more; or NULL. */
const struct place *contrast_chief(const struct contrast *contrast, enum place_times times, double least_ns);
/* Whether a place's time grew because it ran more often. */
bool place_ran_more_often(const struct place *place);
