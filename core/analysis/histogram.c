#include "core/analysis/histogram.h"

#include <math.h>

#include "core/base/units.h"

int64_t round_step_at_least(int64_t value) {
    for (int64_t decade = 1;; decade *= 10) {
        if (decade >= value) return decade;
        if (2 * decade >= value) return 2 * decade;
        if (5 * decade >= value) return 5 * decade;
    }
}

void histogram_init(struct histogram *histogram, int64_t low_ns, int64_t high_ns, size_t bins,
                    bool logarithmic) {
    *histogram = (struct histogram){0};
    bins = CLAMP(bins, 1, (size_t)HISTOGRAM_MAX_BINS);
    low_ns = MAX(low_ns, 1);
    high_ns = MAX(high_ns, low_ns);
    /* Edges any closer would have the same label. */
    int64_t step_ns =
        round_step_at_least(MAX((high_ns - low_ns) / (int64_t)bins + 1, units_time_step(high_ns)));
    while (high_ns / step_ns - low_ns / step_ns >= (int64_t)bins) step_ns = round_step_at_least(step_ns + 1);
    const double growth = log((double)(high_ns + 1) / (double)low_ns) / (double)bins;
    histogram->edges_ns[0] = logarithmic ? low_ns : low_ns / step_ns * step_ns;
    while (histogram->edges_ns[histogram->bin_count] <= high_ns) {
        const int64_t last_ns = histogram->edges_ns[histogram->bin_count++];
        const int64_t grown_ns = histogram->bin_count == bins
                                     ? high_ns + 1
                                     : llround((double)low_ns * exp(growth * (double)histogram->bin_count));
        histogram->edges_ns[histogram->bin_count] =
            logarithmic ? MAX(grown_ns, last_ns + units_time_step(MAX(grown_ns, last_ns)) + 1)
                        : last_ns + step_ns;
    }
}

size_t histogram_bin_of(const struct histogram *histogram, int64_t length_ns) {
    /* A binary search without a branch to mispredict: this runs for every call of a zone. */
    size_t bin = 0;
    for (size_t left = histogram->bin_count + 1; left > 1; left -= left / 2)
        bin += histogram->edges_ns[bin + left / 2] <= length_ns ? left / 2 : 0;
    return bin;
}

void histogram_add(struct histogram *histogram, int64_t length_ns, int64_t times) {
    const size_t bin = histogram_bin_of(histogram, length_ns);
    if (bin == histogram->bin_count) {
        histogram->above += times;
        return;
    }
    histogram->counts[bin] += times;
    histogram->tallest = MAX(histogram->tallest, histogram->counts[bin]);
}
