#include "core/read/nsys/string_table.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/model/names.h"

enum { DENSE_SLACK = 1 << 16 };

void string_table_add(struct string_table *table, int64_t id, const char *text) {
    size_t length = strnlen(text, LIMIT_NAME_BYTES + 1);
    if (!table->raw_names) length = name_length_without_suffix(text, length);
    const uint32_t place = pool_add(&table->texts, text, length);
    if (id >= 0 && (uint64_t)id < 2 * ++table->rows + DENSE_SLACK) {
        ARRAY_EXTEND(table->dense, (size_t)id + 1);
        table->dense.items[id] = place + 1;
    } else {
        map_find_or_add(&table->sparse, (uint64_t)id, place);
    }
}

static void take_string(void *table, sqlite3_value **values) {
    int64_t id = 0;
    if (value_integer(values[0], &id)) string_table_add(table, id, value_text(values[1]));
}

bool string_table_read(struct string_table *table, const struct database *db, bool raw_names) {
    table->raw_names = raw_names;
    return database_rows(db, "StringIds", "!id,!value", NULL, take_string, table);
}

const char *string_table_find(const struct string_table *table, int64_t id) {
    const bool dense = (uint64_t)id < table->dense.count && table->dense.items[id];
    const uint32_t place = dense ? table->dense.items[id] - 1 : map_find(&table->sparse, (uint64_t)id);
    return place == NO_ID ? NULL : pool_text(&table->texts, place);
}

void string_table_free(struct string_table *table) {
    pool_free(&table->texts);
    ARRAY_FREE(table->dense);
    map_free(&table->sparse);
}
