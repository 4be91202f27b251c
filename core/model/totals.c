#include "core/model/totals.h"

#include <math.h>

static double squares_of(const struct zone_totals *zone) {
    return zone->count > 1 ? zone->stddev_ns * zone->stddev_ns * (double)(zone->count - 1) : 0;
}

void zone_totals_merge(struct zone_totals *sum, const struct zone_totals *part) {
    if (!part->count) return;
    if (!sum->count) {
        *sum = *part;
        return;
    }
    const double count = (double)sum->count + (double)part->count;
    const double apart_ns = ratio(sum->total_ns, sum->count) - ratio(part->total_ns, part->count);
    const double between = apart_ns * apart_ns * (double)sum->count * (double)part->count / count;
    sum->stddev_ns = sqrt((squares_of(sum) + squares_of(part) + between) / (count - 1));
    sum->min_ns = MIN(sum->min_ns, part->min_ns);
    sum->max_ns = MAX(sum->max_ns, part->max_ns);
    sum->count += part->count;
    sum->total_ns += part->total_ns;
}
