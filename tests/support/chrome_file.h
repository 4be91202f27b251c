/* Chrome traces for tests. */
#pragma once

#include "core/base/buffer.h"

/* Writes JSON that is spelled with ' for ", to the scratch folder. Returns its path. */
const char *chrome_write(const char *name, const char *text);
/* `head`, and then `body` so many times, gzipped. */
const char *chrome_write_gzip(const char *name, const char *head, const char *body, size_t repeats);
