/* Jobs of many ranks, and many summaries. */
#pragma once

#include "tests/bench/cost.h"

/* Prints rows of a Markdown table. */
void bench_many(const struct bench *bench);
