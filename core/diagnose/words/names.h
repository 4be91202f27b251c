/* Names and sentences, cut to fit. */
#pragma once

/* A name cut to a length that leaves room for a sentence, and cleaned. */
struct short_name {
    char text[320];
};

/* The short name that the table of names has for it, or else the name itself. */
const char *known_short_name(const char *name);
struct short_name short_name(const char *name);
struct short_name name_within(const char *name, int cells);

/* The end of a name that is too long, past as many of its packages, classes or namespaces as it must lose. */
const char *without_qualifiers(const char *name, int cells);

enum { STATEMENT_CELLS = 240 };

/* Takes a sentence, and returns it cut to what a finding or a verdict may hold. */
char *statement_of(char *text);
