/* The values of one object of a Chrome trace, as text. Only the keys that have a field here are ever kept:
 * the others can hold tokens and whole source files. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/tensors.h"

enum field {
    /* Of an event. */
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_LENGTH,
    FIELD_ID,
    /* Of its args. */
    FIELD_GIVEN_NAME,
    FIELD_CORRELATION,
    FIELD_EXTERNAL_ID,
    FIELD_ONNX_OP,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_AWAITED_STREAM,
    FIELD_AWAITED_RECORD,

    FIELD_BYTES,
    FIELD_GRID,
    FIELD_BLOCK,
    FIELD_GRID_X,
    FIELD_GRID_Y,
    FIELD_GRID_Z,
    FIELD_BLOCK_X,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,
    FIELD_REGISTERS,
    FIELD_SHARED_BYTES,
    FIELD_SHAPES,
    FIELD_TYPES,
    FIELD_VALUES,
    FIELD_SEQUENCE,
    FIELD_FORWARD_THREAD,
    FIELD_CALL_STACK,
    FIELD_FILE,
    FIELD_LINE,
    FIELD_STEP,
    FIELD_HLO_OP,
    FIELD_HLO_MODULE,
    FIELD_COLLECTIVE,
    FIELD_ELEMENTS_IN,
    FIELD_ELEMENTS_OUT,
    FIELD_ELEMENT_TYPE,
    FIELD_GROUP_SIZE,
    FIELD_MEMORY_CHANGE,
    FIELD_MEMORY_KIND,
    FIELD_MEMORY_DEVICE,
    FIELD_ALLOCATED,
    FIELD_RESERVED,
    FIELD_ADDRESS,
    /* Of a device, which also has an id, a name, bytes, and the registers and shared bytes of an SM. */
    FIELD_SM_COUNT,
    FIELD_SM_THREADS,
    FIELD_MAJOR,
    FIELD_MINOR,
    /* Of the file. */
    FIELD_BASE_TIME,
    FIELD_RANK,
    FIELD_WORLD_SIZE,
    FIELD_OVERFLOW,
    FIELD_COUNT,
    FIELD_NONE = FIELD_COUNT
};

/* A zeroed set is empty. A list is written as "[[1,2],[]]", without quotes. */
struct fields {
    uint64_t present; /* a bit for each field */
    struct buffer values[FIELD_COUNT];
    struct buffer series; /* a counter's args that are numbers: key, NUL, value, NUL, and so on */
};

_Static_assert(FIELD_COUNT <= 64, "a bit for each field");

static inline bool fields_have(const struct fields *fields, enum field field) {
    return (fields->present >> field & 1) != 0;
}

/* "" if absent. */
static inline const char *fields_text(const struct fields *fields, enum field field) {
    return fields_have(fields, field) ? fields->values[field].text : "";
}

/* `otherwise` if it is absent or no number. */
int64_t fields_integer(const struct fields *fields, enum field field, int64_t otherwise);
/* 0 if it is absent, or beyond 32 bits. */
uint32_t fields_count(const struct fields *fields, enum field field);
/* The size of a collective's input or output, which that field gives in elements. */
int64_t fields_message_bytes(const struct fields *fields, enum field elements);
struct collective_size fields_collective(const struct fields *fields);
/* Microseconds, whatever displayTimeUnit says. */
bool fields_time(const struct fields *fields, enum field field, int64_t *time_ns);
void fields_release(struct fields *fields);

/* A decimal number times 10^shift, rounded to the nearest integer, with no floating point on the way: a
 * double cannot hold epoch nanoseconds. False for other text, and from 2^62 on. */
bool decimal_parse(const char *text, int shift, int64_t *value);
