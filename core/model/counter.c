#include "core/model/counter.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/sort.h"

static void add_value(struct counter_total *total, double value, double weight) {
    total->sum += value * weight;
    total->max = total->weight > 0 ? MAX(total->max, value) : value;
    total->weight += weight;
}

/* A level is 0 until its first value. */
static void add_levels(struct counter_total *total, const struct counter *counter, struct span span) {
    const int64_t *time_ns = counter->time_ns.items;
    const size_t count = counter->time_ns.count;
    for (size_t next = search_at_least(time_ns, 0, count, span.start_ns + 1); span.start_ns < span.end_ns;
         next++) {
        const int64_t until_ns = next < count ? MIN(time_ns[next], span.end_ns) : span.end_ns;
        add_value(total, next ? counter->values.items[next - 1] : 0, (double)(until_ns - span.start_ns));
        span.start_ns = until_ns;
    }
}

void counter_add_span(struct counter_total *total, const struct counter *counter, struct span span) {
    if (counter->kind == COUNTER_LEVEL) {
        add_levels(total, counter, span);
        return;
    }
    const int64_t *time_ns = counter->time_ns.items;
    const size_t count = counter->time_ns.count;
    for (size_t i = search_at_least(time_ns, 0, count, span.start_ns); i < count && time_ns[i] < span.end_ns;
         i++)
        add_value(total, counter->values.items[i], 1);
}

struct figure counter_figure(const struct counter *counter, double value) {
    struct figure figure;
    if (!strcmp(counter->unit, "bytes")) return units_bytes(value);
    snprintf(figure.text, sizeof figure.text, "%.*f%s%s", value < 100 && value > floor(value), value,
             *counter->unit ? " " : "", counter->unit);
    return figure;
}

void counter_free(struct counter *counter) {
    free(counter->name);
    free(counter->time_ns.items);
    free(counter->values.items);
}
