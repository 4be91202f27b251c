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

struct piece_of_text {
    char *text;
    int length;
    int64_t file_offset; /* of its end */
};

struct stream_state {
    gzFile file;
    struct json_listener listener;
    struct tape parsed;                      /* the tokens of the last piece */
    struct piece_of_text spare;              /* that piece, and then the next */
    _Alignas(64) struct piece_of_text piece; /* from here on, the parsing thread's */
    bool is_sound;
    yajl_handle parser;
    struct recorder recorder;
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

/* Lines are short, so this is quicker than memchr(). The compiler vectorises a loop of fixed length. */
static size_t count_lines(const char *text, size_t length) {
    enum { BLOCK_BYTES = 128 };
    size_t lines = 0;
    for (; length >= BLOCK_BYTES; text += BLOCK_BYTES, length -= BLOCK_BYTES) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK_BYTES; i++) in_block = (uint8_t)(in_block + (text[i] == '\n'));
        lines += in_block;
    }
    for (size_t i = 0; i < length; i++) lines += text[i] == '\n';
    return lines;
}

static void pass(struct stream_state *stream, const char *text, size_t length) {
    const char *last = memrchr(text, '\n', length);
    if (last) stream->line_start = stream->bytes + (uint64_t)(last + 1 - text);
    stream->lines += count_lines(text, length);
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
    if (stream->recorder.refusal) return refuse(stream, stream->recorder.refusal, error);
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
           stream->bytes / LIMIT_GZIP_RATIO > (uint64_t)stream->piece.file_offset;
}

static void parse_piece(struct stream_state *stream) {
    const char *text = stream->recorder.tape.piece = stream->piece.text;
    const size_t length = stream->recorder.tape.piece_length = (size_t)stream->piece.length,
                 skipped = stream->bytes || stream->unmended.length ? 0 : mark_length(text, length);
    stream->is_sound = stream->mender ? parse_mended(stream, text + skipped, length - skipped, false)
                                      : parse_text(stream, text + skipped, length - skipped);
    stream->unheard_bytes = stream->recorder.tape.tokens.count ? 0 : stream->unheard_bytes + length - skipped;
}

static void hand_on(const struct stream_state *stream, struct tape *tape) {
    tape_finish(tape);
    stream->listener.take(stream->listener.context, tape->tokens.items, tape->tokens.count);
    tape_clear(tape);
}

static void read_ahead(struct stream_state *stream) {
    hand_on(stream, &stream->parsed);
    stream->spare.length = gzread(stream->file, stream->spare.text, PIECE_BYTES);
    stream->spare.file_offset = gzoffset(stream->file);
}

static void parse_or_read(void *stream, size_t reads, size_t worker) {
    (void)worker;
    (reads ? read_ahead : parse_piece)(stream);
}

static void turn_over(struct stream_state *stream) {
    const struct piece_of_text piece = stream->piece;
    const struct tape tape = stream->recorder.tape;
    stream->piece = stream->spare;
    stream->spare = piece;
    stream->recorder.tape = stream->parsed;
    stream->parsed = tape;
}

static enum stream_end parse_pieces(struct stream_state *stream, uint64_t size, struct task *task,
                                    struct error *error) {
    read_ahead(stream);
    for (turn_over(stream); stream->piece.length > 0; turn_over(stream)) {
        struct task both = {.threads = stream->piece.length < PIECE_BYTES ? 1 : task->threads};
        task_run(&both, 2, parse_or_read, stream);
        task->parallel_ns += both.parallel_ns;
        if (!stream->is_sound) return explain_parser(stream, error);
        if (stream->unheard_bytes > LIMIT_JSON_VALUE_BYTES) return refuse(stream, VALUE_TOO_LONG, error);
        if (expands_too_far(stream)) {
            fail_here(stream, "the gzip stream expands more than 250 times, which is past the limit",
                      "If it is a real trace, unpack it with gunzip and open that", error);
            return STREAM_FAILED;
        }
        if (!task_advance(task, ratio(stream->piece.file_offset, (int64_t)size))) return STREAM_FAILED;
    }
    hand_on(stream, &stream->parsed);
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

enum stream_end stream_parse(const struct input *input, struct json_listener listener, struct mends *mends,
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
    stream.parser = yajl_alloc(&TAPE_CALLBACKS, &memory, &stream.recorder);
    /* Broken UTF-8 in a name is shown as escapes, like that of any other file. */
    yajl_config(stream.parser, yajl_dont_validate_strings, 1);
    stream.piece.text = memory_alloc(PIECE_BYTES, 1);
    stream.spare.text = memory_alloc(PIECE_BYTES, 1);
    const enum stream_end end = parse_pieces(&stream, input->size, task, error);
    hand_on(&stream, &stream.recorder.tape);
    if (mends) *mends = mender.mends;
    free(mender.out.text);
    free(stream.unmended.text);
    free(stream.piece.text);
    free(stream.spare.text);
    tape_free(&stream.parsed);
    tape_free(&stream.recorder.tape);
    yajl_free(stream.parser);
    gzclose(stream.file);
    return end;
}
