#include "core/read/nsys/nvtx_detail.h"

#include <inttypes.h>

#include "core/read/nsys/kept_database.h"
#include <string.h>

#define COLUMNS                                                                                              \
    "text,textId,globalTid,domainId,category,jsonTextId,uint64Value,int64Value,doubleValue,uint32Value,"     \
    "int32Value,floatValue,jsonText"
enum {
    TEXT,
    TEXT_ID,
    THREAD,
    DOMAIN,
    CATEGORY,
    JSON_ID,
    UNSIGNED_PAYLOAD,
    COLUMN_COUNT = UNSIGNED_PAYLOAD + 7
};

struct details {
    struct kept_database db;
    sqlite3_stmt *range, *string;
    struct buffer columns;
    struct segments segments;
    const struct segment *segment; /* the one that `range` reads */
    struct nvtx_result nvtx;
};

static char *column_string(sqlite3_stmt *statement, int column) {
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? string_printf("%.*s", LIMIT_NAME_BYTES, (const char *)text) : NULL;
}

static char *registered_string(const struct details *details, int column) {
    if (!details->string || sqlite3_column_type(details->range, column) != SQLITE_INTEGER) return NULL;
    sqlite3_bind_int64(details->string, 1, sqlite3_column_int64(details->range, column));
    char *text = sqlite3_step(details->string) == SQLITE_ROW ? column_string(details->string, 0) : NULL;
    sqlite3_reset(details->string);
    return text;
}

/* The name of the range's domain or category, else its number. Both are per process, and 0 means none. */
static char *name_of(const struct details *details, int64_t type) {
    const uint32_t pid = export_pid(sqlite3_column_value(details->range, THREAD));
    const int64_t domain = sqlite3_column_int64(details->range, DOMAIN),
                  category = sqlite3_column_int64(details->range, CATEGORY);
    const int64_t id = type == NVTX_DOMAIN ? domain : category;
    if (!id) return NULL;
    const struct nvtx_note *best = NULL;
    for (size_t i = 0; i < details->nvtx.notes.count; i++) {
        const struct nvtx_note *note = &details->nvtx.notes.items[i];
        if (note->type != type || key_pid(note->thread) != pid ||
            (type == NVTX_DOMAIN ? note->domain : note->category) != id)
            continue;
        /* Programs often name a category in the default domain and use it in another. */
        if (note->domain == domain || (!best && note->domain == 0)) best = note;
    }
    return best ? memory_string(best->name) : string_printf("%" PRId64, id);
}

static char *payload_of(const struct details *details) {
    if (sqlite3_column_type(details->range, UNSIGNED_PAYLOAD) == SQLITE_INTEGER)
        return string_printf("%" PRIu64, (uint64_t)sqlite3_column_int64(details->range, UNSIGNED_PAYLOAD));
    for (int column = UNSIGNED_PAYLOAD; column < COLUMN_COUNT; column++)
        if (sqlite3_column_type(details->range, column) != SQLITE_NULL)
            return column_string(details->range, column);
    return registered_string(details, JSON_ID);
}

/* "aten::mm, op_id = 7, sizes = [[2, 3], [3, 4]], input_op_ids = ..." */
static char *sizes_in(const char *name) {
    static const char sign[] = ", sizes = ";
    const char *sizes = name ? strstr(name, sign) : NULL;
    struct list_walk walk = {.at = sizes ? sizes + strlen(sign) : NULL};
    const char *start = walk.at;
    if (!start || *start != '[') return NULL;
    while (list_walk_next(&walk)) continue;
    return string_printf("%.*s]", (int)(walk.at - start), start);
}

static int seek_row(struct details *details, int64_t rowid) {
    const struct segment *segment = details->segments.items;
    while (segment < &ARRAY_LAST(details->segments) && rowid > segment->last + segment->shift) segment++;
    if (segment != details->segment) {
        char *sql = string_printf("SELECT %s FROM %s.NVTX_EVENTS WHERE _rowid_ = ?", details->columns.text,
                                  segment->schema);
        sqlite3_finalize(details->range);
        const int status = sqlite3_prepare_v2(details->db.connection, sql, -1, &details->range, NULL);
        free(sql);
        details->segment = details->range ? segment : NULL;
        if (status != SQLITE_OK) return status;
    }
    return sqlite3_bind_int64(details->range, 1, rowid - segment->shift);
}

static void read_row(struct details *details, uint32_t row, struct range_detail *detail) {
    if (details->segments.count && seek_row(details, details->nvtx.first_rowid + row) == SQLITE_OK &&
        sqlite3_step(details->range) == SQLITE_ROW) {
        detail->raw_name = column_string(details->range, TEXT);
        if (!detail->raw_name) detail->raw_name = registered_string(details, TEXT_ID);
        detail->input_sizes = sizes_in(detail->raw_name);
        detail->domain = name_of(details, NVTX_DOMAIN);
        detail->category = name_of(details, NVTX_CATEGORY);
        detail->payload = payload_of(details);
    }
    sqlite3_reset(details->range);
}

static void fetch(void *context, uint32_t row, struct range_detail *detail) {
    struct details *details = context;
    if (!kept_database_changed(&details->db)) read_row(details, row, detail);
    if (!kept_database_changed(&details->db)) return;
    range_detail_free(detail);
    detail->file_changed = true;
}

static void close_details(void *context) {
    struct details *details = context;
    sqlite3_finalize(details->range);
    sqlite3_finalize(details->string);
    kept_database_close(&details->db);
    nvtx_result_free(&details->nvtx);
    free(details->columns.text);
    free(details->segments.items);
    free(details);
}

bool nvtx_detail_attach(const struct database *db, struct nvtx_result *nvtx, struct trace *trace) {
    if (!database_has(db, "NVTX_EVENTS")) return true;
    struct details *details = memory_zeroed(1, sizeof *details);
    details->nvtx = *nvtx;
    *nvtx = (struct nvtx_result){0};
    trace->details = (struct detail_source){fetch, close_details, details};

    int status = kept_database_open(&details->db, db);
    if (!database_columns(db, "NVTX_EVENTS", COLUMNS, &details->columns) ||
        !database_segments(db, "NVTX_EVENTS", &details->segments))
        return false;
    if (status == SQLITE_OK && details->segments.count) status = seek_row(details, details->nvtx.first_rowid);
    if (status == SQLITE_OK && database_has(db, "StringIds"))
        status = sqlite3_prepare_v2(details->db.connection, "SELECT value FROM StringIds WHERE id = ?", -1,
                                    &details->string, NULL);
    return status == SQLITE_OK || database_fail(db, status, "NVTX_EVENTS");
}
