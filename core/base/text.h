/* Untrusted text made safe to show. The screen, the reports and the error messages all read text through
 * text_next(), so control bytes, bidi controls and broken UTF-8 appear as visible escapes everywhere. */
#pragma once

#include "core/base/buffer.h"

struct text_reader {
    const char *at;
    char escape[12]; /* the rest of an escape that is being handed out */
    size_t escape_at;
};

/* The next printable code point, or 0 at the end. Start from `(struct text_reader){.at = text}`. */
uint32_t text_next(struct text_reader *reader);
/* 0, 1 or 2. */
int text_cells_of(uint32_t code_point);
int text_cells(const char *text);
/* The ASCII stand-in for one of our own symbols, else 0. */
char text_ascii_for(uint32_t code_point);

void text_add_code_point(struct buffer *out, uint32_t code_point);
void text_add_clean(struct buffer *out, const char *text);
/* A folded name has "#" for each number, so "ProfilerStep#7" becomes "ProfilerStep##". Programs read that,
 * and people this: "ProfilerStep#N". The caller frees it. */
char *text_shown_name(const char *name);
/* A name as it is shown: clean, of at most `cells`, and shortened in the middle. */
void text_add_fitted(struct buffer *out, const char *text, int cells);
/* How many bytes of clean text fill one line of `cells`, broken at a space where there is one. Never 0
 * unless the text is empty. */
size_t text_line_length(const char *clean, int cells);

bool text_is_utf8(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Ignores ASCII case. */
bool text_contains(const char *text, const char *part);
/* The whole name, or a shell glob. Brackets around a word that repeats a letter stand for themselves. */
bool text_matches(const char *text, const char *pattern);
bool text_matches_any_case(const char *text, const char *pattern);
/* The glob in which each [ stands for itself, but in the escapes [*], [?] and [[]. The caller frees it. */
char *text_with_plain_brackets(const char *pattern);
/* Whether a name passes a filter that the user typed: a part of it, or a glob. NULL passes all. */
bool filter_accepts(const char *filter, const char *name);
/* The part after the last slash or backslash. */
const char *text_base_name(const char *path);
/* A copy of the path, for the caller to free, with another extension such as ".sqlite". */
char *text_with_extension(const char *path, const char *extension);
/* Edits that turn one into the other, ignoring case. Looks at the first 64 bytes of each. */
int text_distance(const char *a, const char *b);
