/* A cause in words, and as a finding's subject, advice and evidence. */
#pragma once

#include "core/diagnose/causes/cause.h"
#include "core/diagnose/findings.h"

/* Whether it is the marker, or a zone around many frames: its own time is outside the zones of a frame. */
bool zone_holds_frames(const struct run *run, uint32_t zone);
/* A zone as the subject of a sentence; it may be NO_ID. */
struct short_name place_name(const struct run *run, uint32_t zone);
/* ", in f > g (file:line)", or the same with other leading words; nothing if the samples do not tell. */
void blame_add_hot_function(struct buffer *text, const struct hot_function *hot_function,
                            const char *lead_in);
/* "Scene waits for a lock that streamer holds in Commit", "Cull takes 15 ms, not 1 ms, in f". */
void blame_add_clause(struct buffer *text, const struct run *run, const struct cause *cause);

/* Whether the time went elsewhere than to the zone's own work: to a wait, or to the garbage collector. */
bool blame_is_beyond_zone(const struct cause *cause);
/* Whether it ends in communication, on the CPU or on the GPU. */
bool blame_waits_for_ranks(const struct cause *cause);
/* A finding with the cause as its subject, a link to it, advice, and the chain as evidence. It takes the
 * text. */
struct finding blame_finding(const struct run *run, const struct cause *cause, struct buffer text);
/* The places that took longer, beside their usual time if a second title is given. */
void blame_add_places(struct evidence *evidence, const struct run *run, const struct cause *cause,
                      const char *title, const char *usual_title);
