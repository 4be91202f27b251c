/* One zone's or collective's time in a step, across the ranks. */
#pragma once

#include "core/analysis/ranks/job.h"

struct spread {
    const char *name;
    bool is_kernel;
    size_t peer, cost; /* of a zone: where it was found */
    int64_t count;     /* of a collective, on the rank with most time in it; else 0 */
    int64_t least_ns, median_ns, most_ns;
    const struct peer *least_on, *most_on;
};

NAMED_ARRAY(spreads, struct spread);

/* Those that the lead rank or the usual one has, over the ranks that have them. Zones go by how far the most
 * is from the median, and collectives by the median. The caller frees the items. */
struct spreads spreads_of_costs(const struct job *job);
struct spreads spreads_of_collectives(const struct job *job);
