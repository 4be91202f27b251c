#include "core/command/record/relay.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"

enum { LONGEST_LINE_BYTES = 240, BLOCK_BYTES = 1 << 16 };
/* More than a pipe holds. A process that was left behind may write for ever. */
enum { MOST_LAST_BLOCKS = 64 };

static bool is_chatter(const char *line) {
    static const char *const globs[] = {"Collecting data...",
                                        "Generating '*'",
                                        "Generated:",
                                        "*.nsys-rep",
                                        "Processing events*",
                                        "*%*] *",
                                        "The target application terminated.*",
                                        "Use the `--wait` option*"};
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (text_matches(line, globs[i])) return true;
    return !*line;
}

static void end_line(struct relay *relay, struct buffer *buffer) {
    const char *line = buffer_text(buffer);
    if (text_matches(line, "Generating '/*.qdstrm'")) {
        const char *path = strchr(line, '/');
        free(relay->raw_capture);
        relay->raw_capture = string_printf("%.*s", (int)strlen(path) - 1, path);
    }
    if (text_starts_with(line, "Waiting for termination of re-parented")) {
        relay->awaits_orphans = true;
    } else if (!is_chatter(line)) {
        free(relay->lines[0]);
        memmove(relay->lines, relay->lines + 1, (RELAY_LINES - 1) * sizeof *relay->lines);
        relay->lines[RELAY_LINES - 1] = memory_string(line);
    }
    buffer_clear(buffer);
}

static void note(struct relay *relay, struct relay_stream *stream, const char *bytes, size_t length) {
    for (const char *at = bytes; at < bytes + length; at++) {
        if (*at == '\n') {
            end_line(relay, &stream->line);
        } else if (*at != '\r') {
            if (stream->starts_over) buffer_clear(&stream->line);
            if (*at && stream->line.length < LONGEST_LINE_BYTES) buffer_add_bytes(&stream->line, at, 1);
        }
        stream->starts_over = *at == '\r';
    }
}

/* If the reader has gone, the output is dropped and the recording goes on. */
static void write_all(int to, const char *bytes, size_t length) {
    while (length) {
        const ssize_t written = write(to, bytes, length);
        if (written < 0 && errno != EINTR && errno != EAGAIN) return;
        if (written < 0) poll(&(struct pollfd){.fd = to, .events = POLLOUT}, 1, -1);
        bytes += MAX(written, 0);
        length -= (size_t)MAX(written, 0);
    }
}

static void close_stream(struct relay *relay, struct relay_stream *stream) {
    if (stream->from >= 0) close(stream->from);
    stream->from = -1;
    end_line(relay, &stream->line);
}

bool relay_pass(struct relay *relay, int wait_ms) {
    struct pollfd ready[RELAY_STREAMS];
    for (size_t i = 0; i < RELAY_STREAMS; i++)
        ready[i] = (struct pollfd){.fd = relay->streams[i].from, .events = POLLIN};
    if (poll(ready, RELAY_STREAMS, wait_ms) <= 0) return false;
    for (size_t i = 0; i < RELAY_STREAMS; i++) {
        struct relay_stream *stream = &relay->streams[i];
        char block[BLOCK_BYTES];
        if (!ready[i].revents) continue;
        const ssize_t length = read(stream->from, block, sizeof block);
        if (length > 0) {
            write_all(stream->to, block, (size_t)length);
            note(relay, stream, block, (size_t)length);
        } else if (!length || errno != EINTR) {
            close_stream(relay, stream);
        }
    }
    return true;
}

void relay_finish(struct relay *relay) {
    for (int i = 0; i < MOST_LAST_BLOCKS && relay_pass(relay, 0); i++) continue;
    for (size_t i = 0; i < RELAY_STREAMS; i++) close_stream(relay, &relay->streams[i]);
}

void relay_free(struct relay *relay) {
    for (size_t i = 0; i < RELAY_STREAMS; i++) free(relay->streams[i].line.text);
    for (size_t i = 0; i < RELAY_LINES; i++) free(relay->lines[i]);
    free(relay->raw_capture);
}
