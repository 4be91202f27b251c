/* The profilers that write Chrome traces: what each is called, and what to tell its users. */
#pragma once

#include "core/model/capture.h"

enum producer { BY_UNKNOWN, BY_KIT, BY_JAX, BY_VIZTRACER, BY_PYTORCH, BY_ONNX, PRODUCER_COUNT };

extern const struct format PRODUCER_FORMATS[PRODUCER_COUNT];
