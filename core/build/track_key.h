/* How a reader names the owner of an event while the entities do not exist yet: one word, cheap to compare
 * for every row. Keys sort threads by pid and tid, and then streams. The model has none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Keys stay below 2^TRACK_KEY_BITS. */
enum { TRACK_KEY_BITS = 59, KEY_ID_MASK = 0xffffff, KEY_DEVICE_MASK = 0x3ff };

static inline uint64_t thread_key(uint32_t pid, uint32_t tid) {
    return (uint64_t)(pid & KEY_ID_MASK) << 24 | (tid & KEY_ID_MASK);
}

static inline uint64_t stream_key(uint32_t pid, uint32_t device, uint32_t stream) {
    return UINT64_C(1) << (TRACK_KEY_BITS - 1) | (uint64_t)(pid & KEY_ID_MASK) << 34 |
           (uint64_t)(device & KEY_DEVICE_MASK) << 24 | (stream & KEY_ID_MASK);
}

static inline bool key_is_stream(uint64_t key) {
    return key >> (TRACK_KEY_BITS - 1) != 0;
}

static inline uint32_t key_pid(uint64_t key) {
    return key >> (key_is_stream(key) ? 34 : 24) & KEY_ID_MASK;
}

static inline uint32_t key_device(uint64_t key) {
    return key >> 24 & KEY_DEVICE_MASK;
}

/* The tid, or the stream's id. */
static inline uint32_t key_number(uint64_t key) {
    return key & KEY_ID_MASK;
}
