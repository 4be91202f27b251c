/* The critical path, and what a what-if makes of it, as rows. */
#pragma once

#include "core/diagnose/what_if.h"
#include "core/report/tables/row.h"

/* "GPU: gemm", "I/O: fsync", "lock held by Commit on streamer". The caller frees it. */
char *path_place_label(const struct run *run, const struct path_place *place);
/* One of the first `rows` places. The last of those takes in all the rest, so that the rows add up. */
/* For setting two paths side by side. Work of the loop that comes to overlap a worker's leaves the path, but
 * has not become any quicker, so this gives that time back to the loop's zone. */
struct path_place path_place_of_loop(const struct run *run, struct path_place place);
struct row path_row(const struct run *run, const struct path *path, size_t index, size_t rows);
/* The largest part of a path, and its time; NULL if the path is empty. */
const struct path_place *path_bound(const struct path *path, int64_t *ns);
struct row prediction_row(const struct run *run, const struct prediction *prediction);

/* "asleep in nanosleep". The call may be NULL. */
void wait_add_label(struct buffer *text, enum thread_state state, const char *call);
