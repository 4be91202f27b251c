#include "tests/support/tracy_file.h"

#include <endian.h>
#include <lz4.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "core/base/memory.h"
#include "tests/support/basics.h"

enum { BLOCK_BYTES = 64 << 10, PID = 500, THREADS = 3, LONGEST_WORK_NS = 4000, LONGEST_GAP_NS = 200 };
/* The strings, and the source locations that are named by them. */
enum name { RUN, UPDATE, WORK, LOCK, NAME_COUNT };

static void put(struct buffer *out, int64_t value, size_t bytes) {
    const uint64_t ordered = htole64((uint64_t)value);
    buffer_add_bytes(out, (const char *)&ordered, bytes);
}

static void put_zeros(struct buffer *out, size_t bytes) {
    while (bytes--) put(out, 0, 1);
}

static void put_text(struct buffer *out, const char *text) {
    put(out, (int64_t)strlen(text), 8);
    buffer_add(out, text);
}

static int64_t frame_length_ns(const struct tracy_plan *plan) {
    return (plan->zones_a_frame + 1) * (LONGEST_WORK_NS + LONGEST_GAP_NS);
}

static void put_header(struct buffer *out, const struct tracy_plan *plan) {
    buffer_add_bytes(out, "tracy\0\x0e\0", 8);
    put_zeros(out, 16);
    put(out, plan->frames * frame_length_ns(plan) + NS_PER_S, 8);
    put(out, 0, 8);
    put(out, PID, 8);
    put_zeros(out, 26);
    put_text(out, "");
    put_text(out, "game");
    put_zeros(out, 16);
    put_text(out, "OS: Linux\nUser: ada@corp@node7 (Ada L@velace)\n");
    put_zeros(out, 8 + 28); /* no cores, and no crash */
}

static void put_frames(struct buffer *out, const struct tracy_plan *plan) {
    enum { MARKS_AT_ZERO = 3 };
    put(out, 1, 8);
    put(out, 0, 8);
    put(out, true, 1);
    put(out, MARKS_AT_ZERO + plan->frames, 8);
    for (int64_t i = 0; i < MARKS_AT_ZERO + plan->frames; i++) {
        put(out, i < MARKS_AT_ZERO ? 0 : frame_length_ns(plan), 8);
        put(out, -1, 4);
    }
    put_zeros(out, 16); /* no sections */
}

static void put_names(struct buffer *out, const struct tracy_plan *plan) {
    static const char *const names[NAME_COUNT] = {"Run", "Update", "Work", "the lock"};
    put(out, NAME_COUNT + 1, 8);
    for (int i = 0; i < NAME_COUNT; i++) {
        put(out, i + 1, 8);
        put_text(out, names[i]);
    }
    put(out, 0, 8);
    put(out, (int64_t)plan->padding, 8);
    buffer_printf(out, "%*s", (int)plan->padding, "");
    put_zeros(out, 24); /* no literals or names of threads */
    put(out, 2, 8);     /* Tracy's own numbers for threads, of which the first is none */
    put(out, 0, 8);
    put(out, PID, 8);
    put_zeros(out, 24); /* no other threads, and no compiled locations */
    put(out, NAME_COUNT, 8);
    for (int i = 0; i < NAME_COUNT; i++) {
        put(out, i, 8);
        put(out, 3, 1); /* that was an index */
        put_zeros(out, 26);
    }
    const int64_t counts[LOCK] = {plan->wrappers, plan->frames, plan->frames * plan->zones_a_frame};
    put(out, LOCK, 8);
    for (int i = 0; i < LOCK; i++) {
        put(out, -1 - i, 2);
        put(out, counts[i], 8);
    }
    put(out, 0, 8);
}

static void put_lock(struct buffer *out, const struct tracy_plan *plan) {
    put(out, 1, 8);
    put_zeros(out, 7);
    put(out, -1 - LOCK, 2);
    put_zeros(out, 18);
    put(out, THREADS, 8);
    for (int i = 0; i < THREADS; i++) put(out, PID + i, 8);
    put(out, (int64_t)plan->lock_event_count, 8);
    for (size_t i = 0; i < plan->lock_event_count; i++) {
        const struct planned_lock_event *event = &plan->lock_events[i];
        put(out, event->time_ns - (i ? event[-1].time_ns : 0), 8);
        put(out, 0, 2);
        put(out, event->thread, 1);
        put(out, event->action, 1);
    }
}

static void begin_zone(struct buffer *out, enum name name, int64_t after_ns, int64_t children) {
    put(out, -1 - (int)name, 2);
    put(out, after_ns, 8);
    put(out, 0, 4);
    put(out, children, 4);
}

static void put_zones(struct buffer *out, struct tracy_plan *plan) {
    uint64_t seed = 1;
    put(out, plan->wrappers ? 1 : plan->frames, 4);
    for (int64_t left = plan->wrappers; left; left--) begin_zone(out, RUN, 0, left > 1 ? 1 : plan->frames);
    for (int64_t frame = 0, rest_ns = 0; frame < plan->frames; frame++) {
        begin_zone(out, UPDATE, rest_ns, plan->zones_a_frame);
        rest_ns = frame_length_ns(plan) - 1;
        for (int64_t i = 0; i < plan->zones_a_frame; i++) {
            const int64_t gap_ns = random_below(&seed, LONGEST_GAP_NS),
                          length_ns = 1 + random_below(&seed, LONGEST_WORK_NS);
            begin_zone(out, WORK, gap_ns, 0);
            put(out, length_ns, 8);
            plan->work_ns += length_ns;
            rest_ns -= gap_ns + length_ns;
        }
        put(out, 1, 8);
    }
    for (int64_t left = plan->wrappers; left; left--) put(out, 1, 8);
}

struct buffer tracy_contents(struct tracy_plan *plan) {
    const int64_t zones = plan->wrappers + plan->frames * (plan->zones_a_frame + 1);
    struct buffer out = {0};
    plan->work_ns = 0;
    put_header(&out, plan);
    put_frames(&out, plan);
    put_names(&out, plan);
    put_lock(&out, plan);
    put(&out, 0, 8); /* no messages */
    put(&out, 1, 8); /* one extra, which is empty */
    put_zeros(&out, 12);
    put(&out, zones + plan->miscount, 8);
    put(&out, plan->wrappers + plan->frames, 8);
    put(&out, 1, 8);
    put(&out, PID, 8);
    put(&out, zones, 8);
    put_zeros(&out, 13);
    put_zones(&out, plan);
    put_zeros(&out, 56); /* no messages, samples, GPU zones or plots */
    put(&out, 1, 8);     /* a pool of memory */
    return out;
}

static size_t pack_block(void *compressor, bool is_zstd, ZSTD_inBuffer in, ZSTD_outBuffer out) {
    if (!is_zstd)
        return (size_t)LZ4_compress_fast_continue(compressor, in.src, out.dst, (int)in.size, (int)out.size,
                                                  1);
    REQUIRE(ZSTD_compressStream2(compressor, &out, &in, ZSTD_e_flush) == 0);
    return out.pos;
}

const char *tracy_pack(const char *path, const void *contents, size_t length, struct tracy_packing packing) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && packing.streams);
    fprintf(file, "tr\xfdP%c%c", (int)packing.is_zstd, packing.streams);
    void *compressors[UINT8_MAX] = {0};
    const ZSTD_outBuffer out = {memory_alloc(2, BLOCK_BYTES), (size_t)2 * BLOCK_BYTES, 0};
    for (size_t at = 0; at < length; at += BLOCK_BYTES) {
        void **compressor = &compressors[at / BLOCK_BYTES % packing.streams];
        if (!*compressor) *compressor = packing.is_zstd ? (void *)ZSTD_createCStream() : LZ4_createStream();
        const ZSTD_inBuffer in = {(const char *)contents + at, MIN(length - at, (size_t)BLOCK_BYTES), 0};
        const size_t size = pack_block(*compressor, packing.is_zstd, in, out);
        fwrite(&(uint32_t){htole32((uint32_t)size)}, sizeof(uint32_t), 1, file);
        fwrite(out.dst, 1, size, file);
    }
    for (size_t i = 0; i < packing.streams; i++) {
        if (packing.is_zstd)
            ZSTD_freeCStream(compressors[i]);
        else
            LZ4_freeStream(compressors[i]);
    }
    free(out.dst);
    REQUIRE(fclose(file) == 0);
    return path;
}
