/* The contents of a .tracy file as one run of bytes. On disk they are blocks of LZ4 or zstd, dealt in turn to
 * several compressors, of which each keeps its own history.
 *
 * The first fault is kept, and every read after it gives zeros. So a parser asks only in its loops. */
#pragma once

#include <endian.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/task.h"
#include "core/read/reader.h"

enum { TRACY_BLOCK_BYTES = 64 << 10 };

enum tracy_fault {
    TRACY_SOUND,
    TRACY_BROKEN, /* the compressed blocks are cut short or damaged */
    TRACY_MISFIT, /* the contents are not laid out as expected, which damage can also cause */
    TRACY_TOO_LARGE,
    TRACY_CANCELLED
};

struct tracy_stream {
    const uint8_t *at, *end; /* what is left of the current block */
    const char *part;        /* what is being read, for messages: "the locks" */
    enum tracy_fault fault;
    struct error cause; /* of the fault, with its place */

    const struct input *input;
    struct task *task;
    bool is_zstd;
    ARRAY(struct tracy_decoder) decoders;
    char *packed;
    size_t blocks_read;
    uint64_t block_offset, next_offset; /* in the file */
    uint64_t unpacked_bytes, charged_bytes;
};

bool tracy_stream_probe(const struct input *input);
/* Finds a file that is cut short at once. To be closed in any case. */
void tracy_stream_open(struct tracy_stream *stream, const struct input *input, struct task *task);
void tracy_stream_close(struct tracy_stream *stream);
/* Returns false. */
PRINTF_LIKE(3) bool tracy_fail(struct tracy_stream *stream, enum tracy_fault fault, const char *format, ...);

/* Counts memory that a few bytes of the file can ask for, such as the copy of a long name, as if unpacked. */
void tracy_charge(struct tracy_stream *stream, uint64_t bytes);

/* `into` may be NULL. */
void tracy_read_across_blocks(struct tracy_stream *stream, void *into, uint64_t length);
/* A number of items that follow, each of at least this size. 0, and a fault, if the file cannot hold them. */
uint64_t tracy_count(struct tracy_stream *stream, size_t item_bytes);
/* Passes over such a number and its items. */
void tracy_skip_list(struct tracy_stream *stream, size_t item_bytes);

static inline bool tracy_ok(const struct tracy_stream *stream) {
    return stream->fault == TRACY_SOUND;
}

static inline void tracy_skip(struct tracy_stream *stream, uint64_t length) {
    tracy_read_across_blocks(stream, NULL, length);
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t tracy_number(struct tracy_stream *stream, size_t bytes) {
    uint64_t value = 0;
    if ((size_t)(stream->end - stream->at) >= bytes) {
        memcpy(&value, stream->at, bytes);
        stream->at += bytes;
    } else {
        tracy_read_across_blocks(stream, &value, bytes);
    }
    return le64toh(value);
}

/* Times are stored as steps from the one before. The result may be any number. */
static inline int64_t tracy_next_time(struct tracy_stream *stream, int64_t *clock_ns) {
    return *clock_ns = (int64_t)((uint64_t)*clock_ns + tracy_number(stream, 8));
}
