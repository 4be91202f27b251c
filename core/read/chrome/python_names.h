/* How each profiler spells a Python function in an event's name. */
#pragma once

#include "core/build/tracing.h"
#include "core/read/chrome/fields.h"

enum python_spelling {
    PYTHON_NONE,
    PYTHON_PYTORCH,   /* "file.py(12): function", or "<built-in function len>" */
    PYTHON_JAX,       /* "$file.py:12 function" */
    PYTHON_VIZTRACER, /* "function (file.py:12)", or "module.function" */
    PYTHON_KIT,       /* "function (Python)", with the place in its args */
};

enum python_spelling python_spelling_of(const struct fields *event);
/* The function that the event is a call of. */
struct traced_call python_call_of(struct stacks *stacks, const struct fields *event,
                                  enum python_spelling spelling);
/* PyTorch's "Call stack" of 2021: innermost first, joined by ';'. NO_ID if it is empty or too deep. */
uint32_t python_stack_of(struct stacks *stacks, const char *text);
/* The length of a name without the address of the object whose method it is. */
size_t python_length_without_address(const char *name, size_t length);
