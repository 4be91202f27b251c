/* The text of a line that the samples name, where this machine still has the file. */
#pragma once

#include "core/model/capture.h"

/* Without its indent, and with any secret masked. NULL unless the path is absolute, and is that of a Python
 * file that has not changed since the recording began. The caller frees it. */
char *source_line_read(const struct capture *capture, const char *path, uint32_t line);
