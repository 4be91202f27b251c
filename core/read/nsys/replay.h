/* Turns what a program wrote into what a terminal would have left of it: of a progress bar, its last state.
 * It follows carriage returns, backspaces, relative moves and erasing. Colours and other codes are dropped,
 * and so is clearing the screen, which would only lose text. Every character counts as one column. */
#pragma once

#include "core/base/task.h"

/* False if the text is already as a terminal would show it. */
bool replay_is_needed(const char *text);
/* For the caller to free. The time is linear in the text. It is cut short if the task is cancelled. */
char *replay_text(const char *text, struct task *task);
