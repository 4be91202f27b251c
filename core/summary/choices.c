/* A summary's figures hold for one choice of loop and scope. This refuses a query that asks for another. */
#include <string.h>

#include "core/diagnose/findings.h"
#include "core/summary/format.h"

static bool has_marker(const struct query *query, const struct fixed_choices *made) {
    if (query->no_marker) return !made->marker.name;
    return !query->marker || (made->asked.marker && !strcmp(query->marker, made->asked.marker)) ||
           (made->marker.zones.count && !strcmp(query->marker, made->marker.name));
}

/* Pids differ from run to run, so another run's stands for whichever process was chosen in this one. */
static bool has_process(const struct query *query, const struct trace *trace) {
    const uint32_t pid = trace->lender->choices.pid;
    if (query->pid == NO_ID || query->pid == pid || trace->processes.count == 1) return true;
    return pid != NO_ID && !trace_find_process(trace, query->pid);
}

static void describe_limit(const struct limit *limit, struct buffer *out) {
    if (limit->kind == LIMIT_NONE)
        buffer_add(out, "without --frames or --range");
    else
        buffer_printf(out, "with its own %s", limit->kind == LIMIT_FRAMES ? "--frames" : "--range");
}

static void describe_threads(const struct pool *threads, struct buffer *out) {
    buffer_add(out, pool_count(threads) ? "with" : "without --thread");
    for (uint32_t i = 0; i < pool_count(threads); i++)
        buffer_printf(out, " --thread %s", short_name(pool_text(threads, i)).text);
}

/* Says how the summary was made, in the first respect in which the query differs. Adds nothing if there is
 * none. */
static void describe_conflict(const struct query *query, const struct trace *trace, size_t run,
                              struct buffer *out) {
    const struct fixed_choices *made = &trace->lender->choices;
    const struct limit limit = query_limit(query, run), own_limit = query_limit(&made->asked, 0);
    if (!has_marker(query, made))
        buffer_printf(out, made->marker.name ? "with the marker %s" : "without a marker%s",
                      made->marker.name ? short_name(made->marker.name).text : "");
    else if (query->frame_model != FRAME_MODEL_DEFAULT && query->frame_model != made->frame_model)
        buffer_printf(out, "with --rules %s", frame_model_name(made->frame_model));
    else if (query->between && (!made->asked.between || strcmp(query->between, made->asked.between) != 0))
        buffer_printf(out, made->asked.between ? "with --between %s" : "without --between%s",
                      made->asked.between ? short_name(made->asked.between).text : "");
    else if (query->spikes_load && !made->asked.spikes_load)
        buffer_add(out, "without --spike-factor");
    else if (query->spike_factor != made->asked.spike_factor)
        buffer_printf(out, "with --spike-factor %g", made->asked.spike_factor);
    else if (!has_process(query, trace))
        buffer_printf(out, made->pid == NO_ID ? "without --pid" : "with --pid %u", made->pid);
    else if (query_changes(query, &made->asked) & QUERY_THREADS)
        describe_threads(&made->asked.threads, out);
    else if (!limits_are_same(&limit, &own_limit))
        describe_limit(&own_limit, out);
    else if (query->phase != PHASE_DEFAULT && query->phase != made->phase)
        buffer_printf(out, "with --phase %s", phase_name(made->phase));
    else if (query->source != STACK_SOURCE_COUNT && query->source != made->source &&
             trace->stacks.sample_counts[query->source])
        buffer_printf(out, "without --stacks %s", stack_source_name(query->source));
}

bool summary_accepts(const struct trace *trace, const struct query *query, size_t run, struct error *error) {
    struct buffer how = {0};
    describe_conflict(query, trace, run, &how);
    if (!how.text) return true;
    error_set(error, "%.400s: this summary was made %.400s. For another choice, use its capture, %.1000s",
              trace->capture.file, how.text, trace->capture.summary_of);
    free(how.text);
    return false;
}
