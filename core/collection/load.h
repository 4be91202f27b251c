/* From files to traces. This is the only load path. Input files are never changed. */
#pragma once

#include "core/base/error.h"
#include "core/base/task.h"
#include "core/model/trace.h"

/* Call once, before any thread starts. */
void load_configure(void);

/* Reads an export, a .nsys-rep (through nsys), a Chrome trace or a Tracy CSV into a zeroed trace, which is to
 * be freed even if this fails. After a cancelled task the error means nothing. */
bool load_file(const char *path, bool raw_names, struct trace *trace, struct task *task, struct error *error);
