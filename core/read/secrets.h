/* Masks passwords and tokens in a capture's command line, process names, output and diagnostics. */
#pragma once

#include "core/base/map.h"
#include "core/base/memory.h"
#include "core/base/task.h"

#define SECRET_MASK "***"

/* Values known to be secret, as a trie whose root is node 0. A zeroed set is empty. */
struct secrets {
    struct map edges;     /* from a node and a byte to the next node */
    ARRAY(bool) is_whole; /* by node: a value ends here */
    bool *may_begin;      /* by the hash of a value's first bytes, so that most text never enters the trie */
};

/* Remembers the secrets in recorded variables, to mask them anywhere. Takes both of the forms that nsys
 * writes, neither of which escapes anything: NAME=value;NAME=value, and one NAME="value". */
void secrets_learn(struct secrets *secrets, const char *environment);
/* The same for one argument of a command: whatever secrets_mask_argument() would hide of it. */
void secrets_learn_argument(struct secrets *secrets, const char *previous, const char *argument);
/* A masked copy, for the caller to free. The time is linear in the text, however many secrets are known. */
char *secrets_mask_text(const struct secrets *secrets, const char *text);
/* The same for a long text. The copy is empty if the task was cancelled. */
char *secrets_try_mask_text(const struct secrets *secrets, const char *text, struct task *task);
/* The same for one argument of a command, which is masked whole after a flag such as --password. */
char *secrets_mask_argument(const struct secrets *secrets, const char *previous, const char *argument);
void secrets_free(struct secrets *secrets);
