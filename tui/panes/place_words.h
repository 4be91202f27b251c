/* A pane's place as the words of a command line: "--pane zones:tree,node=7 --select Physics".
 *
 * A pane lists its state once, as `state->x = words_number(words, "x", state->x, count)`. The same lines
 * write the words, and then give back what they were given; and read them, and then give back what the word
 * says, or what they were given if it is absent or out of range. */
#pragma once

#include "core/analysis/ranks/job.h"
#include "core/base/pool.h"
#include "core/command/bookmark.h"
#include "tui/widgets/sheet_view.h"
#include "tui/widgets/tree_view.h"

/* Zeroed, they are ready to be written. */
struct place_words {
    bool reading;
    struct bookmark bookmark; /* without `pane`. A `select` that was read is taken out. */
    ARRAY(char *) words;      /* "tree", "node=7"; those that were read are taken out */
};

/* From the part of --pane after its colon. */
struct place_words words_parse(const char *text, struct bookmark bookmark);
/* Adds the words, or those that nothing has read, parted by commas. */
void words_join(const struct place_words *words, struct buffer *out);
void words_free(struct place_words *words);

/* What is false, 0, empty or the first choice is not written. */
bool words_switch(struct place_words *words, const char *name, bool value);
size_t words_choice(struct place_words *words, const char *const *names, size_t count, size_t value);
/* Below `end`. */
size_t words_number(struct place_words *words, const char *key, size_t value, size_t end);
/* The same for a number of which 0 is written, and SIZE_MAX is not. */
size_t words_index(struct place_words *words, const char *key, size_t value, size_t end);
struct span words_span(struct place_words *words, const char *key, struct span value);
/* --select: one of the pool's names, or NO_ID. */
uint32_t words_select(struct place_words *words, const struct pool *names, uint32_t id);
/* A peer, by its rank; SIZE_MAX for none. */
size_t words_peer(struct place_words *words, const char *key, const struct job *job, size_t peer);
/* --at. */
int64_t words_time(struct place_words *words, int64_t time_ns);

void words_cursor(struct place_words *words, struct cursor *cursor);
void words_sheet(struct place_words *words, const struct sheet_view *sheet, struct sheet_place *place);
void words_tree(struct place_words *words, const struct tree_view *tree, struct tree_place *place);

/* An end for a number that its user keeps in range. */
enum { WORDS_ANY = INT32_MAX };
