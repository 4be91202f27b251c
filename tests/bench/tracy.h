/* Ten million zones in a .tracy file, against the way through a CSV. */
#pragma once

#include "tests/bench/cost.h"

void bench_tracy(const struct bench *bench);
