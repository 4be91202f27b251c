/* A cause in the few words of a headline. */
#pragma once

#include "core/diagnose/words/words.h"

/* "solve > dot takes 60 % of a step", of the chief cause among the steady waits, which is work. */
void headline_add_share(struct finding *finding, const struct run *run, const struct cause *chief);
/* "Scene waits for a lock held by streamer". A brief one follows other words. */
void headline_add_wait(struct finding *finding, const struct run *run, const struct cause *cause,
                       bool is_brief);
/* Ends a headline with ", in dump_state" or ": Scene waits for a lock"; nothing if there is no cause. */
void headline_add_cause(struct finding *finding, const struct run *run, const struct cause *cause);
