/* Source files that a profile names. The name comes from the profile, so only a regular file that is Python
 * source, under its real name too, is ever opened. */
#pragma once

#include "core/base/memory.h"
#include "core/model/capture.h"

/* A zeroed source is empty. */
struct source {
    char *text;
    ARRAY(const char *) lines; /* line n is at n - 1 */
};

/* False, leaving the source empty, if there is no such source file. */
bool source_read(struct source *source, const char *path);
/* Whether the file was last written before the recording began. */
bool source_is_unchanged(const struct capture *capture, const char *path);
void source_free(struct source *source);
/* Reads it only if the path is absolute, and the file has not changed since the recording began. */
bool source_read_unchanged(struct source *source, const struct capture *capture, const char *path);
