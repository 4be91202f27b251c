#include "core/base/packed.h"

#include "core/base/limits.h"

enum { DIGIT_BITS = 5, CONTINUES = 1 << DIGIT_BITS, MOST_DIGITS = 13 };

void packed_add(struct buffer *text, int64_t number) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char digits[MOST_DIGITS];
    size_t count = 0;
    uint64_t bits = number < 0 ? (uint64_t)-number << 1 | 1 : (uint64_t)number << 1;
    do {
        digits[count++] = alphabet[bits % CONTINUES + (bits >= CONTINUES ? CONTINUES : 0)];
        bits >>= DIGIT_BITS;
    } while (bits);
    buffer_add_bytes(text, digits, count);
}

/* -1 for a character that is no digit. */
static int value_of_digit(char digit) {
    if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
    if (digit >= 'A' && digit <= 'Z') return digit - 'A';
    if (digit >= '0' && digit <= '9') return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

size_t packed_count(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += value_of_digit(*text) < CONTINUES;
    return count;
}

int64_t packed_take(struct unpacker *unpacker, int64_t low, int64_t high) {
    uint64_t bits = 0;
    for (int place = 0; place < MOST_DIGITS; place++) {
        const int value = value_of_digit(*unpacker->at);
        if (value < 0) break;
        unpacker->at++;
        bits |= (uint64_t)(value % CONTINUES) << place * DIGIT_BITS;
        if (value >= CONTINUES) continue;
        const int64_t number = bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
        if (number >= low && number <= high) return number;
        break;
    }
    unpacker->damaged = true;
    return low;
}

void packed_add_span(struct buffer *text, int64_t *last_end_ns, struct span span) {
    packed_add(text, span.start_ns - *last_end_ns);
    packed_add(text, span_length(span));
    *last_end_ns = span.end_ns;
}

static int64_t take_time_from(struct unpacker *unpacker, int64_t earliest_ns) {
    const int64_t step_ns =
        packed_take(unpacker, earliest_ns - unpacker->last_ns, LIMIT_TIME_NS - unpacker->last_ns);
    unpacker->has_time = true;
    return unpacker->last_ns += step_ns;
}

int64_t packed_take_time(struct unpacker *unpacker, bool may_go_back) {
    return take_time_from(unpacker, may_go_back || !unpacker->has_time ? -LIMIT_TIME_NS : unpacker->last_ns);
}

struct span packed_take_span(struct unpacker *unpacker, bool may_go_back) {
    const int64_t start_ns = packed_take_time(unpacker, may_go_back);
    return (struct span){start_ns, take_time_from(unpacker, start_ns + 1)};
}
