/* Opening a real .nsys-rep, against nsys export alone. Prints rows of a Markdown table. */
#pragma once

#include "tests/bench/cost.h"

/* Records the report first, if the folder lacks it. That needs nsys and python3. */
void bench_nsys_report(const struct bench *bench);
