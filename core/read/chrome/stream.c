#include "core/read/chrome/stream.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "core/base/buffer.h"
#include "core/base/limits.h"
#include "core/read/chrome/mender.h"

/* yajl scans an unfinished value again with each piece, so small pieces would make long values slow. */
enum { PIECE_BYTES = 1 << 20, PROBE_BYTES = 4096 };

#define COPY_AGAIN "Copy the file again, or wait until the profiler has written all of it"

struct stream_state {
    gzFile file;
    yajl_handle parser;
    struct json_listener *listener;
    uint64_t bytes, lines, line_start; /* passed so far; where the present line begins */
    uint64_t unheard_bytes;
    struct mender *mender;  /* optional */
    struct buffer unmended; /* what it could not yet use */
};

static size_t mark_length(const char *text, size_t length) {
    static const char mark[] = "\xef\xbb\xbf";
    return length >= strlen(mark) && !memcmp(text, mark, strlen(mark)) ? strlen(mark) : 0;
}

bool stream_holds_json(const char *path) {
    gzFile file = gzopen(path, "rbe");
    if (!file) return false;
    char text[PROBE_BYTES + 1];
    /* Endless spaces and a broken gzip stream are for the reader to explain. */
    bool is_json = true;
    for (size_t passed = 0; passed <= LIMIT_JSON_VALUE_BYTES; passed += PROBE_BYTES) {
        const int length = gzread(file, text, PROBE_BYTES);
        if (length <= 0) {
            is_json = !gzdirect(file);
            break;
        }
        text[length] = '\0';
        const char *at = text + (passed ? 0 : mark_length(text, (size_t)length));
        at += strspn(at, " \t\r\n");
        if (at == text + length) continue;
        is_json = *at == '{' || *at == '[';
        break;
    }
    gzclose(file);
    return is_json;
}

static void pass(struct stream_state *stream, const char *text, size_t length) {
    const char *end = text + length;
    for (const char *at = text; (at = memchr(at, '\n', (size_t)(end - at))) != NULL; stream->lines++)
        stream->line_start = stream->bytes + (uint64_t)(++at - text);
    stream->bytes += length;
}

static void fail_here(const struct stream_state *stream, const char *cause, const char *advice,
                      struct error *error) {
    error_set(error, "line %s, column %s: %s. %s", units_count(stream->lines + 1).text,
              units_count(MAX(stream->bytes - stream->line_start, 1)).text, cause, advice);
}

static enum stream_end refuse(const struct stream_state *stream, const char *cause, struct error *error) {
    fail_here(stream, cause, "No profiler writes that, so check that this is the trace", error);
    return STREAM_FAILED;
}

/* The message quotes nothing from the file, which may hold secrets. */
static enum stream_end explain_parser(const struct stream_state *stream, struct error *error) {
    if (stream->listener->refusal) return refuse(stream, stream->listener->refusal, error);
    fail_here(stream, "this is not valid JSON, and there is no telling how much is missing here",
              "If this is a copy, copy it again. If the profiler wrote it so, saving again does not help: "
              "correct this place, or the name or metadata that the program gave",
              error);
    return STREAM_MALFORMED;
}

static bool parse_text(struct stream_state *stream, const char *text, size_t length) {
    const bool parsed = yajl_parse(stream->parser, (const unsigned char *)text, length) == yajl_status_ok;
    pass(stream, text, parsed ? length : MIN(yajl_get_bytes_consumed(stream->parser), length));
    return parsed;
}

/* Lines and columns stay those of the file. */
static bool parse_mended(struct stream_state *stream, const char *text, size_t length, bool is_last) {
    struct mender *mender = stream->mender;
    struct buffer *rest = &stream->unmended;
    buffer_add_bytes(rest, text, length);
    buffer_clear(&mender->out);
    const size_t used = mender_take(mender, rest, is_last);
    pass(stream, rest->text, used + mender->is_stuck);
    rest->length -= used;
    memmove(rest->text, rest->text + used, rest->length + 1);
    return yajl_parse(stream->parser, (const unsigned char *)buffer_text(&mender->out), mender->out.length) ==
               yajl_status_ok &&
           !mender->is_stuck;
}

static enum stream_end finish(struct stream_state *stream, struct error *error) {
    int status = Z_OK;
    gzerror(stream->file, &status);
    if (status == Z_MEM_ERROR) memory_exhausted();
    if (status != Z_OK) {
        fail_here(stream,
                  status == Z_ERRNO       ? strerror(errno)
                  : status == Z_BUF_ERROR ? "the gzip stream is cut short here"
                                          : "the gzip stream is damaged after this place",
                  COPY_AGAIN, error);
        return STREAM_FAILED;
    }
    if (stream->mender && !parse_mended(stream, "", 0, true)) return explain_parser(stream, error);
    pass(stream, buffer_text(&stream->unmended), stream->unmended.length);
    if (yajl_complete_parse(stream->parser) == yajl_status_ok) return STREAM_WHOLE;
    fail_here(stream, "the trace is cut short here, before its closing bracket", COPY_AGAIN, error);
    return STREAM_OPEN;
}

static bool expands_too_far(const struct stream_state *stream) {
    return stream->bytes > LIMIT_GZIP_FREE_BYTES &&
           stream->bytes / LIMIT_GZIP_RATIO > (uint64_t)gzoffset(stream->file);
}

static enum stream_end parse_pieces(struct stream_state *stream, char *piece, uint64_t size,
                                    struct task *task, struct error *error) {
    for (int length = 0; (length = gzread(stream->file, piece, PIECE_BYTES)) > 0;) {
        const size_t skipped =
                         stream->bytes || stream->unmended.length ? 0 : mark_length(piece, (size_t)length),
                     rest = (size_t)length - skipped;
        stream->listener->heard = false;
        const bool parsed = stream->mender ? parse_mended(stream, piece + skipped, rest, false)
                                           : parse_text(stream, piece + skipped, rest);
        if (!parsed) return explain_parser(stream, error);
        stream->unheard_bytes = stream->listener->heard ? 0 : stream->unheard_bytes + rest;
        if (stream->unheard_bytes > LIMIT_JSON_VALUE_BYTES) return refuse(stream, VALUE_TOO_LONG, error);
        if (expands_too_far(stream)) {
            fail_here(stream, "the gzip stream expands more than 250 times, which is past the limit",
                      "If it is a real trace, unpack it with gunzip and open that", error);
            return STREAM_FAILED;
        }
        if (!task_advance(task, ratio(gzoffset(stream->file), (int64_t)size))) return STREAM_FAILED;
    }
    return finish(stream, error);
}

static void *parser_allocate(void *unused, size_t size) {
    (void)unused;
    return memory_alloc(size, 1);
}

static void *parser_resize(void *unused, void *block, size_t size) {
    (void)unused;
    return memory_resize(block, size, 1);
}

static void parser_release(void *unused, void *block) {
    (void)unused;
    free(block);
}

enum stream_end stream_parse(const struct input *input, struct json_listener *listener, struct mends *mends,
                             struct task *task, struct error *error) {
    struct mender mender = {0};
    struct stream_state stream = {
        .file = gzopen(input->path, "rbe"), .listener = listener, .mender = mends ? &mender : NULL};
    if (!stream.file) {
        error_set(error, "%s. Check who may read it", strerror(errno));
        return STREAM_FAILED;
    }
    /* yajl does not check what malloc returns. */
    yajl_alloc_funcs memory = {parser_allocate, parser_resize, parser_release, NULL};
    stream.parser = yajl_alloc(listener->callbacks, &memory, listener);
    /* Broken UTF-8 in a name is shown as escapes, like that of any other file. */
    yajl_config(stream.parser, yajl_dont_validate_strings, 1);
    char *piece = memory_alloc(PIECE_BYTES, 1);
    const enum stream_end end = parse_pieces(&stream, piece, input->size, task, error);
    if (mends) *mends = mender.mends;
    free(mender.out.text);
    free(stream.unmended.text);
    free(piece);
    yajl_free(stream.parser);
    gzclose(stream.file);
    return end;
}
