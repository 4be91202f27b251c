/* The real captures that tests run over. */
#pragma once

/* Calls `visit` for each export in tests/captures, and for each in the "public" folder of MORE_CAPTURES if
 * that is there. `expected` is the path of its right answers, or NULL. */
void captures_visit(void (*visit)(const char *path, const char *expected));
