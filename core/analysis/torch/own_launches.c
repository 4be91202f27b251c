#include "core/analysis/torch/own_launches.h"

#include "core/base/sort.h"

struct launched own_launches_of(const struct trace *trace, const struct track *track) {
    struct launched own = {.time_ns = memory_alloc(track->call_count + 1, sizeof *own.time_ns),
                           .sum_ns = memory_zeroed(track->call_count + 1, sizeof *own.sum_ns)};
    for (size_t i = 0; i < track->call_count; i++) {
        const struct cuda_call *call = &trace->gpu.calls.items[track->first_call + i];
        if (!call->gpu_ns) continue;
        own.time_ns[own.count] = call->start_ns;
        own.sum_ns[own.count + 1] = own.sum_ns[own.count] + call->gpu_ns;
        own.count++;
    }
    return own;
}

int64_t launched_within_ns(const struct launched *launched, struct span span) {
    const size_t first = search_at_least(launched->time_ns, 0, launched->count, span.start_ns);
    return launched->sum_ns[search_ahead(launched->time_ns, first, launched->count, span.end_ns)] -
           launched->sum_ns[first];
}
