/* What the program printed. It can be far larger than the rest of a capture, and most reports show none of
 * it, so loading only notes where it is. */
#pragma once

#include "core/read/nsys/export.h"
#include "core/read/secrets.h"

/* Sets the capture's output source, which takes over `secrets` if there is any output. */
bool output_attach(struct export *export, struct secrets *secrets);
