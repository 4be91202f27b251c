/* The StringIds table in memory. Read-only, and so thread-safe, once it is read. */
#pragma once

#include "core/base/map.h"
#include "core/read/nsys/database.h"

struct string_table {
    struct pool texts;
    ARRAY(uint32_t) dense; /* by id: its place in `texts`, plus one */
    struct map sparse;     /* for ids too large or negative for that */
    size_t rows;
    bool raw_names;
};

/* Unless `raw_names`, PyTorch's suffixes are dropped here, so millions of them cost four bytes each.
 * A string is cut one byte past LIMIT_NAME_BYTES, which lets its user see that it was. */
bool string_table_read(struct string_table *table, const struct database *db, bool raw_names);
void string_table_add(struct string_table *table, int64_t id, const char *text);
/* NULL for an id that the file does not define. */
const char *string_table_find(const struct string_table *table, int64_t id);
void string_table_free(struct string_table *table);
