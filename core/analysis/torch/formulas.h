/* The arithmetic that one call of an operator does, and the bytes that it must move, from its inputs. */
#pragma once

#include "core/model/trace.h"

struct workload {
    double flop;  /* a multiply and an add are two; 0 if unknown */
    double bytes; /* each input and output once; 0 if unknown */
};

struct workload workload_of(enum formula formula, const struct range_detail *inputs);
