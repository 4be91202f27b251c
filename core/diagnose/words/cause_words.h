/* A cause in words, and as a finding's advice and evidence. */
#pragma once

#include "core/diagnose/words/words.h"

#define COLLECTOR_ADVICE "Call gc.freeze() after start-up, or raise gc.set_threshold()."
#define GIL_ADVICE "Move the other threads' Python work to a process."

/* A zone as the subject of a sentence; it may be NO_ID. */
struct short_name place_name(const struct run *run, uint32_t zone);
/* Without the parameters that follow a C++ function's name. */
struct short_name function_name(const char *name);
/* ", in f > g (file:line)", or the same with other leading words; nothing if the samples do not tell. */
void hot_function_add_words(struct buffer *text, const struct hot_function *hot_function,
                            const char *lead_in);
/* "Scene waits for a lock that streamer holds in Commit", "Cull takes 15 ms, not 1 ms, in f". */
void cause_add_clause(struct buffer *text, const struct run *run, const struct cause *cause);
/* What follows "waits for", of a cause that has a chain. */
void cause_add_chain(struct buffer *text, const struct run *run, const struct cause *cause);
/* "streamer", "4 worker threads" or "a worker process". */
struct short_name cause_other_side(const struct run *run, const struct cause *cause, const struct hop *hop);
/* Whether the hop is in another process than the one that waits. */
bool hop_is_abroad(const struct run *run, const struct cause *cause, const struct hop *hop);
/* "sleeps", "waits for a lock". */
const char *cause_verb(const struct run *run, const struct cause *cause);

/* Gives a finding a link to the cause, advice, and the chain as evidence. */
void cause_explain(struct finding *finding, const struct run *run, const struct cause *cause);
/* The places that took longer, beside their usual time if a second title is given. */
void cause_add_places(struct evidence *evidence, const struct run *run, const struct cause *cause,
                      const char *title, const char *usual_title);
