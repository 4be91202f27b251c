/* Explains the files that no reader takes. */
#pragma once

#include "core/read/reader.h"

/* What the file is, and what to bring instead. Returns false. */
bool explain_foreign(const struct input *input, struct error *error);
