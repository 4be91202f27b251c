/* Our own summary files. They fill the trace themselves, and leave the draft empty. */
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "core/base/text.h"
#include "core/read/reader.h"
#include "core/summary/summary.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"
#define QUOTED_KIND "\"" SUMMARY_KIND "\""

/* Adds up to `most` bytes of the file, which may be gzipped. Returns NULL, or why it stopped early. */
static const char *read_text(const char *path, size_t most, struct buffer *text) {
    gzFile file = gzopen(path, "rbe");
    if (!file) return strerror(errno);
    char piece[BUFSIZ];
    for (int length = 0;
         (length = gzread(file, piece, (unsigned)MIN(sizeof piece, most - text->length))) > 0;)
        buffer_add_bytes(text, piece, (size_t)length);
    int status = Z_OK;
    gzerror(file, &status);
    if (status == Z_MEM_ERROR) memory_exhausted();
    const char *cause = status == Z_OK      ? NULL
                        : status == Z_ERRNO ? strerror(errno)
                                            : "this summary's gzip stream is cut short or damaged";
    gzclose(file);
    return cause;
}

static bool begins_with_our_key(const char *head) {
    static const char *const keys[] = {"\"kind\"",      "\"version\"", "\"written_by\"", "\"recording\"",
                                       "\"options\"",   "\"scope\"",   "\"results\"",    "\"profiles\"",
                                       "\"specimens\"", "\"zones\""};
    head += text_starts_with(head, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    head += strspn(head, SPACES);
    if (*head++ != '{') return false;
    head += strspn(head, SPACES);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_starts_with(head, keys[i])) return true;
    return false;
}

static bool holds_kind(const char *path) {
    struct buffer text = {0};
    read_text(path, LIMIT_SUMMARY_BYTES, &text);
    const bool holds = strstr(buffer_text(&text), QUOTED_KIND) != NULL;
    free(text.text);
    return holds;
}

/* "kind" is written first, but another tool may have saved the keys in any order. */
static bool probe(const struct input *input) {
    struct buffer head = {0};
    read_text(input->path, FILE_HEAD_BYTES, &head);
    const bool is_ours = begins_with_our_key(buffer_text(&head)) &&
                         (strstr(head.text, QUOTED_KIND) || holds_kind(input->path));
    free(head.text);
    return is_ours;
}

static bool parse_file(const char *path, struct trace *trace, struct error *error) {
    struct buffer text = {0};
    const char *cause = read_text(path, LIMIT_SUMMARY_BYTES + 1, &text);
    bool parsed = false;
    if (cause)
        error_set(error, "%s. Check the disk, or copy it again", cause);
    else if (text.length > LIMIT_SUMMARY_BYTES)
        error_set(error,
                  "this summary is over %d MB, which is past the limit. Make it again with --format summary",
                  LIMIT_SUMMARY_BYTES >> 20);
    else
        parsed = summary_parse(buffer_text(&text), text.length, trace, error);
    free(text.text);
    return parsed;
}

static bool read_summary(const struct input *input, struct draft *draft, struct task *task,
                         struct error *error) {
    (void)task;
    struct trace *trace = draft->trace;
    const bool parsed = parse_file(input->path, trace, error);
    if (parsed && draft->raw_names && pool_count(&trace->counters))
        return error_set(error,
                         "this summary was made without --raw-names. For that, use its capture, %.1000s",
                         trace->capture.summary_of);
    return parsed;
}

const struct reader summary_reader = {probe, read_summary};
