/* Our own summary files. They fill the trace themselves, and leave the draft empty. */
#include <errno.h>
#include <string.h>

#include "core/base/text.h"
#include "core/digest/digest.h"
#include "core/read/reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"
#define QUOTED_KIND "\"" DIGEST_KIND "\""

/* The caller frees it. A NUL follows `*length` bytes. */
static char *read_whole(const struct input *input, size_t *length) {
    char *text = memory_alloc(MIN(input->size, LIMIT_SUMMARY_BYTES) + 1, 1);
    *length = fread(text, 1, MIN(input->size, LIMIT_SUMMARY_BYTES), input->file);
    text[*length] = '\0';
    return text;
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

/* "kind" is written first, but another tool may have saved the keys in any order. */
static bool probe(const struct input *input) {
    if (!begins_with_our_key(input->head)) return false;
    if (strstr(input->head, QUOTED_KIND)) return true;
    size_t length = 0;
    char *text = read_whole(input, &length);
    const bool is_ours = strstr(text, QUOTED_KIND) != NULL;
    free(text);
    return is_ours;
}

static bool read_digest(const struct input *input, struct draft *draft, struct job *job,
                        struct error *error) {
    (void)job;
    struct trace *trace = draft->trace;
    if (input->size > LIMIT_SUMMARY_BYTES)
        return error_set(
            error, "this summary is over %d MB, which is past the limit. Make it again with --format summary",
            LIMIT_SUMMARY_BYTES >> 20);
    size_t length = 0;
    char *text = read_whole(input, &length);
    const bool parsed = ferror(input->file)
                            ? error_set(error, "%s. Check the disk, or copy it again", strerror(errno))
                            : digest_parse(text, length, trace, error);
    free(text);
    if (parsed && draft->raw_names && pool_count(&trace->counters))
        return error_set(error,
                         "this summary was made without --raw-names. For that, use its capture, %.1000s",
                         trace->digest->capture_file);
    return parsed;
}

const struct reader digest_reader = {probe, read_digest};
