/* Fast hashes for the tables in this folder. Not cryptographic. */
#pragma once

#include <string.h>

#include "core/base/base.h"

static inline uint64_t hash_mix(uint64_t a, uint64_t b) {
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_integer(uint64_t value) {
    return hash_mix(value ^ 0x2545f4914f6cdd1dU, 0x9e3779b97f4a7c15U);
}

static inline uint64_t hash_bytes(const void *bytes, size_t length) {
    const unsigned char *at = bytes;
    uint64_t hash = length, words[2] = {0, 0};
    for (; length > sizeof words; length -= sizeof words, at += sizeof words) {
        memcpy(words, at, sizeof words);
        hash = (hash << 7 | hash >> 57) * 5 +
               hash_mix(words[0] ^ 0x9e3779b97f4a7c15U, words[1] ^ 0xd6e8feb86659fd93U);
    }
    if (length >= 8) {
        memcpy(&words[0], at, 8);
        memcpy(&words[1], at + length - 8, 8);
    } else {
        words[0] = words[1] = 0;
        for (size_t i = 0; i < length; i++) words[0] = words[0] << 8 | at[i];
    }
    return hash_integer(hash + hash_mix(words[0] ^ 0x9e3779b97f4a7c15U, words[1] ^ 0xd6e8feb86659fd93U));
}
