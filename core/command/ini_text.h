/* The words of a settings file: spellings of keys, and quotes and comments around values. The caller frees
 * every string that is returned. */
#pragma once

#include "core/base/buffer.h"

#define INI_BLANKS " \t\v\f"

/* Without the indent, and with plain spaces for the no-break ones of text pasted from a web page. */
char *ini_tidy_line(const char *line);
/* Whether nothing but blanks and a comment is left. */
bool ini_is_comment(const char *text);
/* A key in its one spelling: "--No_Color" and "no color" are "no-color". */
char *ini_word(const char *typed);
/* The length of the quoted text at the start, with its quotes; 0 if there is none. */
size_t ini_quoted_length(const char *text);

enum ini_kind {
    INI_PLAIN, /* a number or a keyword, after which any "#" opens a comment */
    INI_NAME,  /* may hold a "#", as "step #" does */
    INI_ITEM,  /* a name that is one of a list, where a comma might be meant to part two */
};

struct ini_text {
    char *text;          /* NULL if it cannot be read for certain */
    const char *doubt;   /* then, why */
    const char *comment; /* the rest of what was typed */
};

struct ini_text ini_text_read(const char *typed, enum ini_kind kind);
/* Adds a name so that it is read back unchanged. False, with nothing added, if no line can hold it. */
bool ini_text_write(struct buffer *out, const char *name);
