/* Makes one export of those that nsys export --times made of successive parts of a report. */
#pragma once

#include "core/base/task.h"

/* Creates `whole`, and removes each slice once it is copied, to spare the disk. False if a slice is damaged,
 * the disk is full, the task is cancelled, or a table is neither shared out among the slices nor the same in
 * all. */
bool join_slices(const char *const *slices, size_t count, const char *whole, struct task *task);
