/* Writes the Python samples of a made-up program, one a millisecond, into an export. */
#pragma once

#include "tests/support/export_file.h"

struct sampled_program {
    struct export_file file;
    int64_t now_ns, next_sample_ns;
    uint64_t seed;
    const char *script; /* the file of its own functions; NULL for /app/app.py */
};

/* Spends time in a stack, written outermost first as "<module>:3 main:12 numpy/linalg.py/solve:40". A
 * function without a path is the program's own; one with a path is an installed package's, unless that
 * starts with a slash. */
void sampled_spend(struct sampled_program *program, int64_t ns, const char *stack);
/* The same, for up to a tenth more or less. */
void sampled_spend_about(struct sampled_program *program, int64_t ns, const char *stack);
/* The same in a call that holds the GIL, which gets one sample, at its end. */
void sampled_hold_gil(struct sampled_program *program, int64_t ns, const char *stack);
