#include "core/analysis/lengths.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/sort.h"

/* A median is picked from a copy of at most FEW_LENGTHS, which with the buckets fits the processor's cache.
 */
enum { FEW_LENGTHS = 2048, BUCKET_BITS = 11 };

struct lengths lengths_make(size_t count) {
    return (struct lengths){memory_alloc(count, sizeof(uint32_t)), memory_zeroed(count, sizeof(uint32_t)),
                            count};
}

void lengths_free(struct lengths *lengths) {
    free(lengths->low);
    free(lengths->high);
    *lengths = (struct lengths){0};
}

static inline int64_t length_at(struct lengths lengths, size_t index) {
    return lengths.high ? (int64_t)lengths.high[index] << 32 | lengths.low[index] : lengths.low[index];
}

/* The `count` lengths from `low_ns` to `low_ns + spread_ns`, of which the median has this rank. */
struct candidates {
    int64_t low_ns;
    uint64_t spread_ns;
    size_t count, rank;
};

/* Counts them into equal buckets, and keeps the one that holds the rank. */
static struct candidates narrow(struct lengths lengths, struct candidates from) {
    const int shift = MAX(0, 64 - __builtin_clzll(from.spread_ns) - BUCKET_BITS);
    size_t sizes[1 << BUCKET_BITS] = {0}, bucket = 0;
    for (size_t i = 0; i < lengths.count; i++) {
        const uint64_t above_ns = (uint64_t)(length_at(lengths, i) - from.low_ns);
        sizes[MIN(above_ns, from.spread_ns) >> shift] += above_ns <= from.spread_ns;
    }
    for (; from.rank >= sizes[bucket]; bucket++) from.rank -= sizes[bucket];
    const uint64_t skipped_ns = (uint64_t)bucket << shift;
    return (struct candidates){from.low_ns + (int64_t)skipped_ns,
                               MIN(from.spread_ns - skipped_ns, (UINT64_C(1) << shift) - 1), sizes[bucket],
                               from.rank};
}

static int64_t median_of(struct lengths lengths, int64_t min_ns, int64_t max_ns) {
    struct candidates left = {min_ns, (uint64_t)(max_ns - min_ns), lengths.count, lengths.count / 2};
    while (left.spread_ns && left.count > FEW_LENGTHS) left = narrow(lengths, left);
    if (!left.spread_ns) return left.low_ns;
    int64_t few_ns[FEW_LENGTHS];
    for (size_t i = 0, kept = 0; kept < left.count; i++) {
        few_ns[kept] = length_at(lengths, i);
        kept += (uint64_t)(few_ns[kept] - left.low_ns) <= left.spread_ns;
    }
    return select_rank(few_ns, left.count, left.rank, left.low_ns, left.low_ns + (int64_t)left.spread_ns);
}

struct length_figures lengths_describe(struct lengths lengths) {
    struct length_figures figures = {.min_ns = INT64_MAX};
    for (size_t i = 0; i < lengths.count; i++) {
        const int64_t length_ns = length_at(lengths, i);
        figures.total_ns += length_ns;
        figures.min_ns = MIN(figures.min_ns, length_ns);
        figures.max_ns = MAX(figures.max_ns, length_ns);
    }
    const double mean_ns = ratio(figures.total_ns, (int64_t)lengths.count);
    double squares = 0;
    for (size_t i = 0; i < lengths.count; i++) {
        const double off_ns = (double)length_at(lengths, i) - mean_ns;
        squares += off_ns * off_ns;
    }
    figures.stddev_ns = lengths.count > 1 ? sqrt(squares / (double)(lengths.count - 1)) : 0;
    figures.median_ns = median_of(lengths, figures.min_ns, figures.max_ns);
    return figures;
}
