/* One line of typed text. */
#pragma once

#include "tui/widgets/grid.h"

enum { PROMPT_BYTES = 128 };

/* Adds a byte, takes a character back, or clears the line with Ctrl-U. False for any other key. */
bool prompt_edit(char text[PROMPT_BYTES], int key);
/* `hint` shows while the line is empty. */
void prompt_draw(struct canvas line, const char *label, const char *text, const char *hint);
