#include "core/read/tracy/stream.h"

#include <inttypes.h>
#include <lz4.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "core/base/limits.h"
#include "core/base/text.h"

#define MAGIC_OF_STREAMS "tr\xfdP"
#define MAGIC_OF_LZ4 "tlZ\x04"
#define MAGIC_OF_ZSTD "tZst"

enum { MAGIC_BYTES = 4, LENGTH_BYTES = 4, MOST_PACKED_BYTES = 2 * TRACY_BLOCK_BYTES };

struct tracy_decoder {
    ZSTD_DStream *zstd;
    uint8_t *block, *previous; /* an LZ4 block refers back into the one before it */
    int previous_length;
};

bool tracy_fail(struct tracy_stream *stream, enum tracy_fault fault, const char *format, ...) {
    if (!tracy_ok(stream)) return false;
    struct buffer what = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&what, format, arguments);
    va_end(arguments);
    stream->fault = fault;
    stream->at = stream->end;
    error_set(&stream->cause, "%s (in %s%sthe block at byte %" PRIu64 ")", what.text,
              stream->part ? stream->part : "", stream->part ? ", in " : "", stream->block_offset);
    free(what.text);
    return false;
}

bool tracy_stream_probe(const struct input *input) {
    return text_starts_with(input->head, MAGIC_OF_STREAMS) || text_starts_with(input->head, MAGIC_OF_LZ4) ||
           text_starts_with(input->head, MAGIC_OF_ZSTD);
}

static bool read_at(struct tracy_stream *stream, void *into, size_t length, uint64_t offset) {
    return pread(fileno(stream->input->file), into, length, (off_t)offset) == (ssize_t)length ||
           tracy_fail(stream, TRACY_BROKEN, "it cannot be read from the disk");
}

/* Returns the length of the next block as it is stored, or 0 at a fault. */
static size_t enter_block(struct tracy_stream *stream) {
    const uint64_t size = stream->input->size, data_offset = stream->next_offset + LENGTH_BYTES;
    uint32_t length = 0;
    stream->block_offset = stream->next_offset;
    if (data_offset <= size) read_at(stream, &length, LENGTH_BYTES, stream->block_offset);
    length = le32toh(length);
    if (data_offset <= size && (!length || length > MOST_PACKED_BYTES))
        tracy_fail(stream, TRACY_BROKEN, "it is damaged: a block has an impossible length");
    stream->next_offset = data_offset + length;
    if (stream->next_offset > size)
        tracy_fail(stream, TRACY_BROKEN, "it is cut short after %" PRIu64 " bytes", size);
    return tracy_ok(stream) ? length : 0;
}

static bool keeps_on(struct tracy_stream *stream, double fraction) {
    return task_advance(stream->task, fraction) || tracy_fail(stream, TRACY_CANCELLED, "it was cancelled");
}

static void check_whole(struct tracy_stream *stream) {
    const uint64_t first_offset = stream->next_offset;
    while (enter_block(stream) && stream->next_offset < stream->input->size && keeps_on(stream, 0)) continue;
    stream->next_offset = first_offset;
}

void tracy_stream_open(struct tracy_stream *stream, const struct input *input, struct task *task) {
    const bool has_streams = text_starts_with(input->head, MAGIC_OF_STREAMS);
    const uint8_t codec = (uint8_t)input->head[MAGIC_BYTES],
                  count = has_streams ? (uint8_t)input->head[MAGIC_BYTES + 1] : 1;
    *stream = (struct tracy_stream){.input = input,
                                    .task = task,
                                    .is_zstd = has_streams ? codec == 1
                                                           : text_starts_with(input->head, MAGIC_OF_ZSTD),
                                    .packed = memory_alloc(MOST_PACKED_BYTES, 1),
                                    .next_offset = has_streams ? MAGIC_BYTES + 2 : MAGIC_BYTES};
    stream->at = stream->end = (const uint8_t *)stream->packed;
    check_whole(stream);
    if (tracy_ok(stream)) stream->block_offset = 0;
    if (!count || (has_streams && codec > 1))
        tracy_fail(stream, TRACY_MISFIT, "it is compressed in an unknown way");
    ARRAY_EXTEND(stream->decoders, count);
}

void tracy_stream_close(struct tracy_stream *stream) {
    for (size_t i = 0; i < stream->decoders.count; i++) {
        ZSTD_freeDStream(stream->decoders.items[i].zstd);
        free(stream->decoders.items[i].block);
        free(stream->decoders.items[i].previous);
    }
    free(stream->decoders.items);
    free(stream->packed);
}

/* Both return the block's length, or 0 if it is damaged. */
static size_t unpack_zstd(struct tracy_decoder *decoder, const char *packed, size_t length) {
    if (!decoder->zstd) decoder->zstd = ZSTD_createDStream();
    if (!decoder->zstd) memory_exhausted();
    ZSTD_inBuffer in = {packed, length, 0};
    ZSTD_outBuffer out = {decoder->block, TRACY_BLOCK_BYTES, 0};
    const size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) memory_exhausted();
    return ZSTD_isError(status) || in.pos < in.size ? 0 : out.pos;
}

static size_t unpack_lz4(struct tracy_decoder *decoder, const char *packed, size_t length) {
    uint8_t *const spare = decoder->previous ? decoder->previous : memory_alloc(TRACY_BLOCK_BYTES, 1);
    decoder->previous = decoder->block;
    decoder->block = spare;
    const int unpacked =
        LZ4_decompress_safe_usingDict(packed, (char *)decoder->block, (int)length, TRACY_BLOCK_BYTES,
                                      (const char *)decoder->previous, decoder->previous_length);
    decoder->previous_length = MAX(unpacked, 0);
    return (size_t)decoder->previous_length;
}

static uint64_t most_bytes_from(uint64_t packed_bytes) {
    return LIMIT_TRACY_FREE_BYTES + packed_bytes * LIMIT_TRACY_RATIO;
}

void tracy_charge(struct tracy_stream *stream, uint64_t bytes) {
    stream->charged_bytes += bytes;
    if (stream->charged_bytes > most_bytes_from(stream->next_offset))
        tracy_fail(stream, TRACY_TOO_LARGE, "it unpacks to over %d times its size", LIMIT_TRACY_RATIO);
}

static bool next_block(struct tracy_stream *stream) {
    const uint64_t size = stream->input->size;
    if (!tracy_ok(stream)) return false;
    /* Only the last block is short, so if that was read, no part of the file is missing. */
    if (stream->next_offset == size && stream->unpacked_bytes % TRACY_BLOCK_BYTES)
        return tracy_fail(stream, TRACY_MISFIT, "it ends where more should follow");
    const size_t packed_length = enter_block(stream);
    if (!packed_length ||
        !read_at(stream, stream->packed, packed_length, stream->block_offset + LENGTH_BYTES))
        return false;
    struct tracy_decoder *decoder = &stream->decoders.items[stream->blocks_read++ % stream->decoders.count];
    if (!decoder->block) decoder->block = memory_alloc(TRACY_BLOCK_BYTES, 1);
    const size_t length =
        (stream->is_zstd ? unpack_zstd : unpack_lz4)(decoder, stream->packed, packed_length);
    if (!length || (length < TRACY_BLOCK_BYTES && stream->next_offset < size))
        return tracy_fail(stream, TRACY_BROKEN, "it is damaged: a block cannot be unpacked");
    stream->at = decoder->block;
    stream->end = decoder->block + length;
    stream->unpacked_bytes += length;
    tracy_charge(stream, length);
    return tracy_ok(stream) && keeps_on(stream, ratio((int64_t)stream->next_offset, (int64_t)size));
}

void tracy_read_across_blocks(struct tracy_stream *stream, void *into, uint64_t length) {
    while (length && (stream->at < stream->end || next_block(stream))) {
        const size_t taken = (size_t)MIN(length, (uint64_t)(stream->end - stream->at));
        if (into) into = mempcpy(into, stream->at, taken);
        stream->at += taken;
        length -= taken;
    }
    if (into) memset(into, 0, (size_t)length);
}

uint64_t tracy_count(struct tracy_stream *stream, size_t item_bytes) {
    const uint64_t count = tracy_number(stream, 8);
    if (count > most_bytes_from(stream->input->size) / item_bytes)
        tracy_fail(stream, TRACY_MISFIT, "it lists %" PRIu64 " items, which is more than it can hold", count);
    return tracy_ok(stream) ? count : 0;
}

void tracy_skip_list(struct tracy_stream *stream, size_t item_bytes) {
    tracy_skip(stream, tracy_count(stream, item_bytes) * item_bytes);
}
