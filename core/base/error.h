/* One message for the user: the cause and what to do. The caller puts the file's name in front. */
#pragma once

#include "core/base/base.h"

struct error {
    char text[2048];
    bool is_foreign; /* the file is not damaged, but is no capture */
};

/* Always returns false, so that `return error_set(...)` ends a failing function. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
