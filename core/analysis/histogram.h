/* Equal bins over a range of lengths, on a linear or a logarithmic axis. */
#pragma once

#include "core/base/base.h"

enum { HISTOGRAM_MAX_BINS = 128 };

struct histogram {
    size_t bin_count;
    int64_t edges_ns[HISTOGRAM_MAX_BINS + 1]; /* bin i is [edges[i], edges[i + 1]) */
    int64_t counts[HISTOGRAM_MAX_BINS];
    int64_t tallest;
    int64_t above; /* lengths past the last edge, which would flatten the rest */
};

/* Covers low to high, both included, with at most `bins` bins. Linear edges are round numbers. */
void histogram_init(struct histogram *histogram, int64_t low_ns, int64_t high_ns, size_t bins,
                    bool logarithmic);
/* `bin_count` if it is above the last edge. */
size_t histogram_bin_of(const struct histogram *histogram, int64_t length_ns);
void histogram_add(struct histogram *histogram, int64_t length_ns, int64_t times);

/* The smallest of 1, 2, 5, 10, 20... that is at least `value`. */
int64_t round_step_at_least(int64_t value);
