/* Finds secrets by what surrounds them or how they begin: "password = X", "--token X", "Bearer X",
 * "://user:X@host", "hf_X". */
#pragma once

#include "core/base/task.h"

/* Sets hidden[i] for each byte i of a secret, in one pass, which stops if the task is cancelled. The text
 * must be free of colour codes. */
void secret_shapes_mark(const char *text, bool *hidden, struct task *task);
