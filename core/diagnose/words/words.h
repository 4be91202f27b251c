/* Puts findings into words. Nothing else does, and nothing reads the words again. */
#pragma once

#include "core/diagnose/findings.h"
#include "core/diagnose/grounds.h"
#include "core/diagnose/words/headline.h"

/* Writes the sentence of a finding from its grounds, and sets its headline, advice, link and evidence. */
typedef void rule_words(struct buffer *text, const struct inquiry *inquiry, struct finding *finding);

/* loop_words.c */
rule_words tell_pattern, tell_loading_frames, tell_frame_gaps, tell_startup, tell_work_after_loop,
    tell_slow_requests, tell_lagging_process, tell_calm;
/* thread_words.c */
rule_words tell_wait, tell_cap, tell_collector, tell_heaviest_zone, tell_heaviest_function,
    tell_what_was_seen;
/* known_words.c */
rule_words tell_known_zone, tell_render_products;
/* gpu_words.c */
rule_words tell_verdict, tell_lagging_device, tell_heaviest_kernel, tell_slow_call, tell_long_gap,
    tell_lost_work;
/* The row of that role for the maker of the GPU. */
const struct known_name *next_tool(const struct run *run, enum name_role tools);
/* waste_words.c */
rule_words tell_waste;
/* rank_words.c */
rule_words tell_delay, tell_slow_communication, tell_least_waiting_rank, tell_lagging_rank, tell_stopped_rank,
    tell_balanced_ranks;
/* series_words.c */
rule_words tell_spell, tell_steady_series;

/* phrases.c: what several of those share. The titles and figures may be NULL. */
void evidence_heading(struct evidence *evidence, const char *heading, const char *title,
                      const char *second_title);
void evidence_add(struct evidence *evidence, struct link link, const char *what, const char *figure,
                  const char *second_figure);
/* " a step", or nothing without steps. */
const char *a_frame(const struct run *run);
/* A total over the scope, for each step if there are steps. */
struct figure time_a_frame(const struct run *run, int64_t total_ns);
/* "3 calls", or "0.25 calls" for a mean under one. */
struct figure mean_counted(double mean, const char *noun);
/* To the moment of a node of the run's graph, or nowhere for NO_ID. */
struct link link_to_node(const struct run *run, uint32_t id);
/* ", from step (train.py:40)", if one line made most of the calls like this one. It becomes the finding's
 * function. */
void call_add_line(struct buffer *text, const struct run *run, uint32_t id, struct finding *finding);
