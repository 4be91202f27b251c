/* What the numbers support, in plain words. Findings are about the program; notices are about the capture. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"
#include "core/diagnose/link.h"

struct run;

struct finding {
    const char *code; /* stable, for programs */
    enum tone tone;
    struct link link;
    char *text;
    char *fix; /* lines to type, or NULL */
};

NAMED_ARRAY(findings, struct finding); /* the most pressing first */

/* Both need everything in the run that comes before them. */
void findings_build(struct findings *findings, const struct run *run);
void notices_build(struct findings *notices, const struct run *run);
void findings_add_gpu(struct findings *findings, const struct run *run);
void notices_add_tracing(struct findings *notices, const struct run *run);

/* Takes ownership of `text`. */
struct finding *findings_add(struct findings *findings, const char *code, enum tone tone, struct link link,
                             char *text);
/* One that leads to the Capture pane. Takes ownership of `text` and of `fix`, which may be NULL. */
void notices_add(struct findings *notices, const char *code, enum tone tone, char *text, char *fix);
void findings_free(struct findings *findings);

/* A name cut to a length that leaves room for a sentence, and cleaned. */
struct short_name {
    char text[320];
};

struct short_name short_name(const char *name);
