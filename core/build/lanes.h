/* The builder's heavy half: from pieces of records to the columns of lanes. */
#pragma once

#include "core/build/builder.h"

/* The pieces are sorted by group and order, and the trace has its tracks. Records are freed, and set to NULL,
 * as soon as they are copied, so the two forms are never both held in full. */
bool lanes_build(struct builder *builder, struct trace *trace, const uint32_t *zone_ids, struct task *task,
                 struct error *error);
