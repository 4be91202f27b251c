/* Masks passwords and tokens in a capture's command line, output and diagnostics. */
#pragma once

#include "core/base/pool.h"

#define SECRET_MASK "***"

/* Values known to be secret. A zeroed set is empty. */
struct secrets {
    struct pool values;
};

/* Remembers the values of secret-looking variables in "NAME=value;NAME=value", to mask them anywhere. */
void secrets_learn(struct secrets *secrets, const char *environment);
/* A masked copy, for the caller to free. */
char *secrets_mask_text(const struct secrets *secrets, const char *text);
/* The same for one argument of a command, which is masked whole after a flag such as --password. */
char *secrets_mask_argument(const struct secrets *secrets, const char *previous, const char *argument);
void secrets_free(struct secrets *secrets);
