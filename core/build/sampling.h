/* Puts a reader's stack samples into the trace. */
#pragma once

#include "core/build/builder.h"

struct sample_record {
    int64_t time_ns;
    uint64_t thread; /* a track key */
    uint32_t stack;
    uint8_t source; /* enum stack_source */
    uint8_t state;  /* enum sample_state */
};

NAMED_ARRAY(sample_list, struct sample_record);

/* Before builder_finish(): sorts the samples, makes their threads known, and adds each thread's Python lane.
 */
void sampling_add_lanes(struct sample_list *list, struct trace *trace, struct builder *builder);
/* After correlation_match(): hands the samples to their tracks, and finds each backtrace's CUDA call. */
void sampling_attach(const struct sample_list *list, const struct builder *builder, struct trace *trace);

/* Once they are sorted: how many samples, from this one on, are of one thread and one source. */
size_t sampling_series_length(const struct sample_list *list, size_t from);
