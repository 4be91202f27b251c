/* A line of the recorded program, as it may be shown. */
#pragma once

#include "core/model/capture.h"

/* One line, without its indent, and with any secret masked. NULL unless the path is absolute, and the file
 * has not changed since the recording began. The caller frees it. */
char *source_line_read(const struct capture *capture, const char *path, uint32_t line);
