/* A finding's headline: what is wrong, in one short line of the user's words. It is written in pieces, and
 * its names are shortened last, when it is known how much room they have. */
#pragma once

#include "core/diagnose/findings.h"

enum { HEADLINE_CELLS = 60 };

/* Adds to the headline. Give each name from the profile as NAMED(name). */
PRINTF_LIKE(2) void headline_add(struct finding *finding, const char *format, ...);
#define NAMED(name) headline_name(name).text
struct short_name headline_name(const char *name);

/* Makes a clean clause the headline, just as it is, if it fits. */
bool headline_take_if_short(struct finding *finding, const char *clause);
/* What is added to the text from here on is what the headline does not say: the finding's figures. */
void figures_start(struct finding *finding, const struct buffer *text);

/* Takes the finding's whole text, and fits that, its headline and its figures. */
void finding_finish_words(struct finding *finding, char *text);
/* The start of a text, as the headline of a finding that was stored without one. The caller frees it. */
char *headline_from_text(const char *text);
