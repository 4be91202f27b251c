/* Reads a big table once, in rowid ranges, on all the job's threads. Rows reach C through an SQL function
 * in the WHERE clause, which is much cheaper than stepping, and can leave rare columns unread.
 * List first the column that comes last in the table: SQLite then parses a row's header in one go, which
 * saves a tenth of the work. */
#pragma once

#include "core/read/nsys/database.h"

struct scan {
    const char *table;
    const char *columns;      /* as for database_columns(); the row's rowid follows them as one more value */
    const char *more_columns; /* optional: read only for rows on which `row` returns true */
    /* `worker` is below task_workers(), and no two threads use the same one at once. */
    bool (*row)(void *context, size_t worker, sqlite3_value **values);
    void (*more)(void *context, size_t worker, sqlite3_value **values);
    /* Follows the rows of each chunk. Chunks are numbered in rowid order. */
    void (*chunk_done)(void *context, size_t worker, size_t chunk);
    void *context;
    int64_t first_rowid; /* set before the first row */
};

/* A missing table has no rows. */
bool scan_run(const struct database *db, struct scan *scan);

enum scan_verdict { SCAN_KEEP, SCAN_SKIP, SCAN_DAMAGED };

/* The plain case: each row becomes one item of `size` bytes. `convert` may run on any thread. */
struct scan_items {
    const char *table, *columns;
    size_t size;
    enum scan_verdict (*convert)(const void *context, size_t worker, sqlite3_value **values, void *item);
    const void *context;
    /* Results, in rowid order. The caller frees `items`. */
    void *items;
    size_t count, damaged;
};

bool scan_collect(const struct database *db, struct scan_items *collection);
