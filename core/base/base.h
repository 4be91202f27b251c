/* Small definitions that every module needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NVTOP_REPORT_VERSION "1.2.0"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
/* -1, 0 or 1, for comparators. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* "No such name, lane, track or row" in any 32-bit id. */
#define NO_ID UINT32_MAX

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* A half-open stretch of time. */
struct span {
    int64_t start_ns, end_ns;
};

static inline int64_t span_length(struct span span) {
    return span.end_ns - span.start_ns;
}

/* One of `count` equal parts. */
static inline struct span span_slice(struct span span, int64_t index, int64_t count) {
    const int64_t step = span_length(span) / count, rest = span_length(span) % count;
    return (struct span){span.start_ns + step * index + rest * index / count,
                         span.start_ns + step * (index + 1) + rest * (index + 1) / count};
}

/* part / whole, and 0 when there is no whole. */
static inline double ratio(int64_t part, int64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}
