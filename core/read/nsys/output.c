#include "core/read/nsys/output.h"

#include <string.h>

#include "core/base/text.h"
#include "core/read/nsys/kept_database.h"
#include "core/read/nsys/replay.h"

/* Up to 64 streams keep LIMIT_OUTPUT_BYTES each. More share this, so that none is dropped for its place. */
enum { ALL_OUTPUT_BYTES = 64 * LIMIT_OUTPUT_BYTES };

struct stream_row {
    uint32_t pid;
    int64_t file_id, content_id;
};

struct output_reader {
    struct kept_database db;
    sqlite3_stmt *string;
    struct secrets secrets;
    ARRAY(struct stream_row) rows;
    struct map first_rows; /* by content id: nsys stores equal texts once */
    bool is_read;
    struct output output;
};

/* A copy, without the NUL bytes that would end it early and that a terminal passes over. */
static char *fetch_string(struct output_reader *reader, int64_t id) {
    sqlite3_bind_int64(reader->string, 1, id);
    const int status = sqlite3_step(reader->string);
    if (status == SQLITE_NOMEM) memory_exhausted();
    if (status != SQLITE_ROW && status != SQLITE_DONE) reader->output.state = OUTPUT_DAMAGED;
    const char *at = status == SQLITE_ROW ? sqlite3_column_blob(reader->string, 0) : NULL;
    size_t left = at ? (size_t)sqlite3_column_bytes(reader->string, 0) : 0;
    char *const text = memory_alloc(left + 1, 1), *end = text;
    while (left) {
        const size_t length = strnlen(at, left), taken = MIN(length + 1, left);
        end = mempcpy(end, at, length);
        at += taken;
        left -= taken;
    }
    *end = '\0';
    sqlite3_reset(reader->string);
    return text;
}

/* Takes `written`. It is masked twice: overwriting can join the parts of a secret, but it can also wipe out
 * the name or the first bytes by which one is known, and leave the rest. */
static char *as_shown(const struct secrets *secrets, char *written, struct task *task) {
    char *masked = secrets_try_mask_text(secrets, written, task);
    free(written);
    if (!replay_is_needed(masked)) return masked;
    char *replayed = replay_text(masked, task);
    free(masked);
    masked = secrets_try_mask_text(secrets, replayed, task);
    free(replayed);
    return masked;
}

/* From the start of a line, unless that would leave nothing. Masking comes first, since half a secret would
 * not be recognised. */
static void keep_end(struct output_stream *stream, size_t most_bytes) {
    char *const text = stream->text;
    const size_t length = strlen(text);
    if (length <= most_bytes) return;
    const char *kept = text + length - most_bytes;
    const char *const line_end = strchr(kept - 1, '\n');
    if (line_end && line_end[1]) kept = line_end + 1;
    while ((*kept & 0xc0) == 0x80) kept++;
    stream->text = memory_string(kept);
    stream->skipped_bytes = (size_t)(kept - text);
    free(text);
}

/* False if it was cancelled. */
static bool read_stream(struct output_reader *reader, size_t index, struct task *task) {
    const struct stream_row *row = &reader->rows.items[index];
    struct output_stream *stream = &reader->output.streams[index];
    char *file = fetch_string(reader, row->file_id);
    stream->pid = row->pid;
    stream->name = !*file ? "output" : strstr(text_base_name(file), "stderr") ? "stderr" : "stdout";
    free(file);
    const struct output_stream *first =
        &reader->output.streams[map_find(&reader->first_rows, (uint64_t)row->content_id)];
    if (first != stream) {
        stream->same_as = first;
        return true;
    }
    char *const text = as_shown(&reader->secrets, fetch_string(reader, row->content_id), task);
    if (task->cancelled) {
        free(text);
        return false;
    }
    stream->text = text;
    keep_end(stream, MIN((size_t)LIMIT_OUTPUT_BYTES, ALL_OUTPUT_BYTES / reader->first_rows.count));
    return true;
}

static void drop_streams(struct output *output) {
    for (size_t i = 0; i < output->count; i++) free(output->streams[i].text);
    free(output->streams);
    *output = (struct output){0};
}

static const struct output *fetch(void *context, struct task *task) {
    struct output_reader *reader = context;
    struct output *output = &reader->output;
    if (reader->is_read) return output;
    if (!output->streams) output->streams = memory_zeroed(reader->rows.count, sizeof *output->streams);
    while (output->count < reader->rows.count && !kept_database_changed(&reader->db) &&
           task_advance(task, (double)output->count / (double)reader->rows.count) &&
           read_stream(reader, output->count, task))
        output->count++;
    reader->is_read = output->count == reader->rows.count;
    /* Another file's output would also hold secrets that we have not learnt. */
    if (kept_database_changed(&reader->db)) {
        drop_streams(output);
        output->state = OUTPUT_OVERWRITTEN;
        reader->is_read = true;
    }
    return output;
}

static void close_reader(void *context) {
    struct output_reader *reader = context;
    sqlite3_finalize(reader->string);
    kept_database_close(&reader->db);
    secrets_free(&reader->secrets);
    drop_streams(&reader->output);
    map_free(&reader->first_rows);
    free(reader->rows.items);
    free(reader);
}

static void take_stream(void *context, sqlite3_value **values) {
    struct output_reader *reader = context;
    const struct stream_row row = {.pid = export_pid(values[0]),
                                   .file_id = value_or(values[1], -1),
                                   .content_id = value_or(values[2], -1)};
    map_find_or_add(&reader->first_rows, (uint64_t)row.content_id, (uint32_t)reader->rows.count);
    ARRAY_PUSH(reader->rows, row);
}

bool output_attach(struct export *export, struct secrets *secrets) {
    const struct database *db = &export->db;
    if (!database_has_rows(db, "ProcessStreams") || !database_has(db, "StringIds")) return true;
    struct output_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->secrets = *secrets;
    *secrets = (struct secrets){0};
    int status = kept_database_open(&reader->db, db);
    export->trace->capture.output = (struct output_source){fetch, close_reader, reader};

    struct buffer unused = {0}; /* the columns are listed only to have a lack of them explained */
    const bool has_columns = database_columns(db, "StringIds", "!id,!value", &unused);
    free(unused.text);
    if (!has_columns) return false;
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(reader->db.connection, "SELECT value FROM StringIds WHERE id = ?", -1,
                                    &reader->string, NULL);
    if (status != SQLITE_OK) return database_fail(db, status, "StringIds");
    return database_rows(db, "ProcessStreams", "globalPid,filenameId,contentId", NULL, take_stream, reader);
}
