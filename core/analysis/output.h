/* What the program printed. */
#pragma once

#include "core/analysis/run.h"
#include "core/model/capture.h"

RUN_RESULT(struct output, output, OUTPUT) /* what the program printed */
