/* The step table of a run's loop: of all the runtime frames in scope, or of a sample of them. Its places are
 * the zones' self times, and the states that strike in any zone. */
#pragma once

#include "core/diagnose/causes/span_set.h"
#include "core/diagnose/causes/step_table.h"

struct sampled_steps {
    struct step_table table; /* the first row stands for the whole frame, and has no time of its own */
    ARRAY(size_t) parents;   /* by row: the earlier row of the zone around it, or SIZE_MAX */
    ARRAY(size_t) frames;    /* by step, rising: some runs of consecutive frames, and the rare long ones */
    ARRAY(double) weights;   /* by step: how many frames it stands for */
};

struct sampled_steps sampled_steps_make(const struct run *run);
void sampled_steps_free(struct sampled_steps *steps);
/* Whether time in this state belongs to the thread and not to the zone that it struck. */
bool state_strikes_anywhere(const struct run *run, enum thread_state state);
struct place place_of_entry(const struct run *run, const struct ledger_entry *entry);
