/* A report's format is private, but two facts that its export repeats stand in it as plain text: the id of
 * the profiling session, and the clock's reading at the start, as a negative number before the word "Offset".
 * Both are needed. Old versions of nsys have no id, and all the reports of one session share theirs. */
#include "core/read/nsys/pairing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/read/nsys/export.h"

#define CLOCK_LABEL "\006Offset"

enum { MOST_MARK_BYTES = 64, PIECE_BYTES = 1 << 18 };

/* A text to look for in the report; empty if the export does not give it. */
struct mark {
    char text[MOST_MARK_BYTES];
    bool is_found;
};

struct marks {
    struct mark session, start, clock_label;
};

static void take_session(void *context, sqlite3_value **values) {
    struct mark *session = context;
    snprintf(session->text, sizeof session->text, "%s", value_text(values[1]));
}

static bool read_marks(const char *export_path, struct marks *marks) {
    struct trace trace = {0};
    struct export export = {.trace = &trace};
    struct task task = {0};
    struct error unused;
    const bool ok = database_open(&export.db, export_path, &task, &unused) && read_clock(&export) &&
                    database_rows(&export.db, "META_DATA_CAPTURE", "name,value",
                                  "name = 'PROFILING_SESSION_UUID'", take_session, &marks->session);
    /* The 2 is the byte that introduces the label. */
    if (export.clock.origin_ns > 0)
        snprintf(marks->start.text, sizeof marks->start.text, "-%" PRId64 "2" CLOCK_LABEL,
                 export.clock.origin_ns);
    database_close(&export.db);
    capture_free(&trace.capture);
    return ok && (*marks->session.text || *marks->start.text);
}

static bool is_missing(const struct mark *mark) {
    return *mark->text && !mark->is_found;
}

static void seek_mark(struct mark *mark, const char *piece, size_t length) {
    if (is_missing(mark)) mark->is_found = memmem(piece, length, mark->text, strlen(mark->text)) != NULL;
}

static bool seek_marks(const char *report, struct marks *marks) {
    FILE *file = fopen(report, "rbe");
    if (!file) return false;
    /* Each piece follows the end of the last, so that a mark may lie across both. */
    char *piece = memory_zeroed(MOST_MARK_BYTES + PIECE_BYTES, 1);
    while (!feof(file) && !ferror(file) && (is_missing(&marks->session) || is_missing(&marks->start))) {
        const size_t length = fread(piece + MOST_MARK_BYTES, 1, PIECE_BYTES, file);
        seek_mark(&marks->session, piece, MOST_MARK_BYTES + length);
        seek_mark(&marks->start, piece, MOST_MARK_BYTES + length);
        seek_mark(&marks->clock_label, piece, MOST_MARK_BYTES + length);
        memmove(piece, piece + length, MOST_MARK_BYTES);
    }
    const bool ok = !ferror(file);
    free(piece);
    fclose(file);
    return ok;
}

/* Opening a pipe would block. */
static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

enum pairing pairing_of(const char *report, const char *export_path) {
    struct marks marks = {.clock_label.text = CLOCK_LABEL};
    if (!is_file(report) || !is_file(export_path) || !read_marks(export_path, &marks) ||
        !seek_marks(report, &marks))
        return PAIRING_UNKNOWN;
    if (is_missing(&marks.session) || (is_missing(&marks.start) && marks.clock_label.is_found))
        return PAIRING_OTHER;
    return marks.session.is_found || marks.start.is_found ? PAIRING_SAME : PAIRING_UNKNOWN;
}

char *pairing_find_other_report(const char *export_path) {
    char *report = text_with_extension(export_path, ".nsys-rep");
    if (!is_file(report)) {
        free(report);
        report = text_with_extension(export_path, ".qdrep");
    }
    if (strcmp(report, export_path) != 0 && pairing_of(report, export_path) == PAIRING_OTHER) return report;
    free(report);
    return NULL;
}

/* Protobuf's varint: seven bits a byte, the lowest first. */
static uint64_t take_varint(const unsigned char **at) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        value |= (uint64_t)(**at & 0x7f) << shift;
        if (!(*(*at)++ & 0x80)) break;
    }
    return value;
}

/* The clock's readings at the start and at the end follow a label, as the protobuf fields 17 and 18. */
int64_t report_duration_ns(const char *report) {
    enum { HEAD_BYTES = 4 << 20 };
    static const char before_start[] = CLOCK_LABEL "\x88\x01", before_end[] = "\x90\x01";
    FILE *file = fopen(report, "rbe");
    if (!file) return 0;
    unsigned char *head = memory_zeroed(HEAD_BYTES + MOST_MARK_BYTES, 1);
    const unsigned char *at =
        memmem(head, fread(head, 1, HEAD_BYTES, file), before_start, strlen(before_start));
    uint64_t duration_ns = 0;
    if (at) {
        at += strlen(before_start);
        const uint64_t start_ns = take_varint(&at);
        const bool has_end = !memcmp(at, before_end, strlen(before_end));
        at += strlen(before_end);
        if (has_end) duration_ns = take_varint(&at) - start_ns;
    }
    free(head);
    fclose(file);
    return duration_ns < (uint64_t)LIMIT_TIME_NS ? (int64_t)duration_ns : 0;
}
