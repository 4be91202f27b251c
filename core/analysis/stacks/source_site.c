#include "core/analysis/stacks/source_site.h"

#include "core/analysis/stacks/profile.h"
#include "core/base/sort.h"

static uint32_t stack_in(const struct trace *trace, const struct track *track, struct span span) {
    for (uint32_t id = 0; trace->stacks.python_is_traced && id < track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, track->first_lane + id);
        if (!lane->stack) continue;
        const struct range_ref call = trace_deepest_at(trace, lane, span.start_ns);
        return call.lane == NO_ID ? NO_ID : trace_lane(trace, call.lane)->stack[call.index];
    }
    const struct samples *samples =
        &track->samples[trace->stacks.sample_counts[STACKS_CUDA] ? STACKS_CUDA : STACKS_PYTHON];
    const size_t at = search_at_least(samples->time_ns, 0, samples->count, span.start_ns);
    return at < samples->count && samples->time_ns[at] <= span.end_ns ? samples->items[at].stack : NO_ID;
}

uint32_t source_site_of(const struct trace *trace, uint32_t track, struct span span) {
    const uint32_t stack = stack_in(trace, &trace->tracks.items[track], span);
    return stack == NO_ID ? NO_ID : trace->stacks.levels.items[profile_own_level(&trace->stacks, stack)].site;
}

const char *source_site_add(struct buffer *out, const struct trace *trace, uint32_t site) {
    const struct stack_site *line = &trace->stacks.sites.items[site];
    const char *function = stacks_function_name(&trace->stacks, line->function);
    buffer_printf(out, "%s (", function);
    profile_add_place(out, stacks_function_file(&trace->stacks, line->function), line->line);
    buffer_add(out, ")");
    return function;
}

const char *source_site_text(struct pool *texts, const struct trace *trace, uint32_t site) {
    if (site == NO_ID) return NULL;
    struct buffer text = {0};
    source_site_add(&text, trace, site);
    const uint32_t id = pool_add_text(texts, text.text);
    free(text.text);
    return pool_text(texts, id);
}
