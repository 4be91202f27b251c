/* Runs another program without a shell, and keeps what it says. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/task.h"

/* Runs `arguments` in `folder`, with no terminal, and adds its stdout and stderr to `said`. The last
 * percentage that it prints moves the job's bar. A cancelled task kills it and all that it started.
 * True if it exited with 0. */
bool child_run(const char *const arguments[], const char *folder, struct task *task, struct buffer *said);

/* The same, with its stdout going to an open file. */
bool child_run_into(int file, const char *const arguments[], const char *folder, struct task *task,
                    struct buffer *said);

/* The absolute path of a program, from its path or its name on PATH; or NULL. The caller frees it. */
char *child_find(const char *name);
const char *child_temporary_folder(void);

/* fork(), for a short job that must be finished whatever becomes of us: the child has no terminal, ignores
 * signals and runs at low priority. No other thread may be running. */
pid_t child_fork_detached(void);
