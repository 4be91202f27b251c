/* Runs another program without a shell, and keeps what it says. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/task.h"

/* Runs `arguments` in `folder`, with no terminal, and adds its stdout and stderr to `said`. The last
 * percentage that it prints moves the job's bar. A cancelled task kills it and all that it started.
 * True if it exited with 0. */
bool child_run(const char *const arguments[], const char *folder, struct task *task, struct buffer *said);
