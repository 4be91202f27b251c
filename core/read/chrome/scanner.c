#include "core/read/chrome/scanner.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/read/chrome/stream.h"

/* What an open array or object is. */
enum place {
    IN_UNKNOWN,
    IN_NOTHING,
    IN_TOP,
    IN_HEADER, /* an object of the top that has known keys */
    IN_DEVICES,
    IN_DEVICE,
    IN_EVENTS,
    IN_EVENT,
    IN_ARGS,
    IN_FIELD, /* a list that is a field's value */
    PLACE_COUNT
};

struct key {
    const char *text;
    size_t length;
    enum field field;
    enum place opens;
};

/* clang-format off */
#define KEY(text, field) {text, sizeof(text) - 1, field, IN_FIELD}
#define OPENS(text, place) {text, sizeof(text) - 1, FIELD_NONE, place}

static const struct key TOP_KEYS[] = {
    OPENS("traceEvents", IN_EVENTS), OPENS("deviceProperties", IN_DEVICES), OPENS("distributedInfo", IN_HEADER),
    OPENS("viztracer_metadata", IN_HEADER), KEY("baseTimeNanoseconds", FIELD_BASE_TIME), {0},
};
static const struct key HEADER_KEYS[] = {
    KEY("rank", FIELD_RANK), KEY("world_size", FIELD_WORLD_SIZE),
    KEY("overflow", FIELD_OVERFLOW), KEY("baseTimeNanoseconds", FIELD_BASE_TIME), {0},
};
static const struct key DEVICE_KEYS[] = {
    KEY("id", FIELD_ID), KEY("name", FIELD_NAME), KEY("totalGlobalMem", FIELD_BYTES),
    KEY("numSms", FIELD_SM_COUNT), KEY("maxThreadsPerMultiprocessor", FIELD_SM_THREADS),
    KEY("regsPerMultiprocessor", FIELD_REGISTERS), KEY("sharedMemPerMultiprocessor", FIELD_SHARED_BYTES),
    KEY("computeMajor", FIELD_MAJOR), KEY("computeMinor", FIELD_MINOR), {0},
};
static const struct key EVENT_KEYS[] = {
    KEY("ph", FIELD_PHASE), KEY("cat", FIELD_CATEGORY), KEY("name", FIELD_NAME), KEY("pid", FIELD_PID),
    KEY("tid", FIELD_TID), KEY("ts", FIELD_TIME), KEY("dur", FIELD_LENGTH), OPENS("args", IN_ARGS),
    KEY("id", FIELD_ID), KEY("id2", FIELD_ID), {0},
};
static const struct key ARG_KEYS[] = {
    KEY("External id", FIELD_EXTERNAL_ID), KEY("external id", FIELD_EXTERNAL_ID), KEY("op_name", FIELD_ONNX_OP),
    KEY("correlation", FIELD_CORRELATION), KEY("Input Dims", FIELD_SHAPES), KEY("Input type", FIELD_TYPES),
    KEY("Input dims", FIELD_SHAPES), KEY("device", FIELD_DEVICE), KEY("stream", FIELD_STREAM),
    KEY("bytes", FIELD_BYTES), KEY("grid", FIELD_GRID), KEY("block", FIELD_BLOCK), KEY("name", FIELD_GIVEN_NAME),
    KEY("Call stack", FIELD_CALL_STACK), KEY("file", FIELD_FILE), KEY("line", FIELD_LINE),
    KEY("step_num", FIELD_STEP), KEY("hlo_op", FIELD_HLO_OP), KEY("hlo_module", FIELD_HLO_MODULE),
    KEY("Collective name", FIELD_COLLECTIVE), KEY("In msg nelems", FIELD_ELEMENTS_IN),
    KEY("dtype", FIELD_ELEMENT_TYPE), KEY("Group size", FIELD_GROUP_SIZE),
    KEY("Bytes", FIELD_MEMORY_CHANGE), KEY("Device Type", FIELD_MEMORY_KIND), KEY("Device Id", FIELD_MEMORY_DEVICE),
    KEY("Total Allocated", FIELD_ALLOCATED), KEY("Total Reserved", FIELD_RESERVED),
        KEY("wait_on_stream", FIELD_AWAITED_STREAM), KEY("wait_on_cuda_event_record_corr_id", FIELD_AWAITED_RECORD),
    KEY("Concrete Inputs", FIELD_VALUES), KEY("Sequence number", FIELD_SEQUENCE), KEY("Addr", FIELD_ADDRESS),
    KEY("Fwd thread id", FIELD_FORWARD_THREAD), KEY("Out msg nelems", FIELD_ELEMENTS_OUT),
    KEY("registers per thread", FIELD_REGISTERS), KEY("shared memory", FIELD_SHARED_BYTES),
    KEY("grid_x", FIELD_GRID_X), KEY("grid_y", FIELD_GRID_Y), KEY("grid_z", FIELD_GRID_Z),
    KEY("block_x", FIELD_BLOCK_X), KEY("block_y", FIELD_BLOCK_Y), KEY("block_z", FIELD_BLOCK_Z), {0},
};
static const struct key *const KEYS[PLACE_COUNT] = {
    [IN_TOP] = TOP_KEYS, [IN_HEADER] = HEADER_KEYS, [IN_DEVICE] = DEVICE_KEYS, [IN_EVENT] = EVENT_KEYS,
    [IN_ARGS] = ARG_KEYS,
};
/* clang-format on */

static const struct key UNKNOWN_KEY = {.field = FIELD_NONE, .opens = IN_UNKNOWN};

struct scanner {

    struct trace_scan *scan;
    enum place places[LIMIT_JSON_DEPTH + 1];
    size_t depth;
    const struct key *key; /* the last one read */
    struct buffer *list;   /* the value that IN_FIELD adds to */
    struct fields item;    /* the event or device that is open */
    struct buffer arg;     /* the last key of args that may be a counter's */
    bool list_has_item;    /* the innermost that is open */
    bool is_bare, has_events, is_closed;
};

static enum place place_now(const struct scanner *scanner) {
    return scanner->places[scanner->depth];
}

/* One byte more than a name may have is kept, so that a longer one can be told. A call stack has many. */
static void add_text(struct buffer *value, const char *text, size_t length, size_t most) {
    if (value->length <= most) buffer_add_bytes(value, text, MIN(length, most + 1 - value->length));
}

static struct buffer *begin_value(struct scanner *scanner, enum place place) {
    struct fields *fields = place == IN_TOP || place == IN_HEADER ? &scanner->scan->header : &scanner->item;
    fields->present |= UINT64_C(1) << scanner->key->field;
    fields->values[scanner->key->field].length = 0;
    return &fields->values[scanner->key->field];
}

static void add_to_list(struct scanner *scanner, const char *text, size_t length) {
    if (scanner->list_has_item) add_text(scanner->list, ",", 1, LIMIT_NAME_BYTES);
    add_text(scanner->list, text, length, LIMIT_NAME_BYTES);
    scanner->list_has_item = true;
}

/* The phase can come after the args. */
static bool may_be_counter(const struct fields *event) {
    return !fields_have(event, FIELD_PHASE) || *fields_text(event, FIELD_PHASE) == 'C';
}

static void take_value(struct scanner *scanner, const char *text, size_t length) {
    const enum place place = place_now(scanner);

    if (place == IN_FIELD)
        add_to_list(scanner, text, length);
    else if (KEYS[place] && scanner->key->field != FIELD_NONE)
        add_text(begin_value(scanner, place), text, length,
                 scanner->key->field == FIELD_CALL_STACK ? LIMIT_JSON_VALUE_BYTES : LIMIT_NAME_BYTES);
    else
        scanner->scan->stray_values += place == IN_EVENTS;
}

static void take_number(struct scanner *scanner, const char *text, size_t length) {
    struct buffer *series = &scanner->item.series;
    if (place_now(scanner) == IN_ARGS && may_be_counter(&scanner->item) &&
        series->length < LIMIT_JSON_VALUE_BYTES) {
        buffer_add_bytes(series, scanner->arg.text, strlen(scanner->arg.text) + 1);
        buffer_add_bytes(series, text, length);
        buffer_add_bytes(series, "", 1);
    }
    take_value(scanner, text, length);
}

static void take_key(struct scanner *scanner, const char *text, size_t length) {
    const enum place place = place_now(scanner);
    const struct key *key = KEYS[place];
    if (!key) return;
    while (key->text &&
           (key->length != length || *key->text != *text || memcmp(key->text, text, length) != 0))
        key++;
    scanner->key = key->text ? key : &UNKNOWN_KEY;
    if (place == IN_ARGS && may_be_counter(&scanner->item)) {
        scanner->arg.length = 0;
        add_text(&scanner->arg, text, length, LIMIT_NAME_BYTES);
    }
}

static enum place place_inside(const struct scanner *scanner, enum place outer, bool is_array) {
    switch (outer) {
    case IN_NOTHING: return is_array ? IN_EVENTS : IN_TOP;
    case IN_EVENTS: return is_array ? IN_UNKNOWN : IN_EVENT;
    case IN_DEVICES: return is_array ? IN_UNKNOWN : IN_DEVICE;
    case IN_FIELD:
    case IN_UNKNOWN: return outer;
    default: break;
    }
    const enum place place = scanner->key->opens;
    if (place == IN_FIELD) return is_array || scanner->key->field == FIELD_ID ? IN_FIELD : IN_UNKNOWN;
    return is_array == (place == IN_EVENTS || place == IN_DEVICES) ? place : IN_UNKNOWN;
}

static void enter(struct scanner *scanner, bool is_array) {
    const enum place outer = place_now(scanner), place = place_inside(scanner, outer, is_array);

    scanner->places[++scanner->depth] = place;
    if (place == IN_EVENT || place == IN_DEVICE) scanner->item.present = scanner->item.series.length = 0;
    if (place == IN_FIELD && outer != IN_FIELD) scanner->list = begin_value(scanner, outer);
    if (place == IN_FIELD) add_to_list(scanner, "[", 1);
    scanner->list_has_item = false;
    scanner->scan->stray_values += outer == IN_EVENTS && is_array;
    scanner->has_events |= place == IN_EVENTS;
    scanner->is_bare |= outer == IN_NOTHING && is_array;
}

static void leave(struct scanner *scanner) {
    const struct trace_scan *scan = scanner->scan;
    const enum place place = place_now(scanner);
    scanner->is_closed = !--scanner->depth;
    if (place == IN_FIELD) add_text(scanner->list, "]", 1, LIMIT_NAME_BYTES);
    scanner->list_has_item = scanner->places[scanner->depth] == IN_FIELD;
    if (place == IN_EVENT) scan->take_event(scan->context, &scanner->item);
    if (place == IN_DEVICE) scan->take_device(scan->context, &scanner->item);
}

static void take_tokens(void *scanner, const struct token *tokens, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct token token = tokens[i];
        switch (token.kind) {
        case TOKEN_KEY: take_key(scanner, token.text, token.length); break;
        case TOKEN_STRING: take_value(scanner, token.text, token.length); break;
        case TOKEN_NUMBER: take_number(scanner, token.text, token.length); break;
        case TOKEN_OBJECT:
        case TOKEN_ARRAY: enter(scanner, token.kind == TOKEN_ARRAY); break;
        case TOKEN_END: leave(scanner); break;
        case TOKEN_NULL: break;
        }
    }
}

bool scanner_run(const struct input *input, struct trace_scan *scan, struct task *task, struct error *error) {
    struct scanner scanner = {.scan = scan, .places = {IN_NOTHING}, .key = &UNKNOWN_KEY};
    const enum stream_end end =
        stream_parse(input, (struct json_listener){take_tokens, &scanner}, scan->mends, task, error);
    fields_release(&scanner.item);
    free(scanner.arg.text);
    error->is_foreign = end != STREAM_FAILED && scanner.is_closed && !scanner.has_events;
    if (error->is_foreign) return error_set(error, NOT_A_TRACE, "it has no list called traceEvents");
    scan->is_malformed = end == STREAM_MALFORMED;
    scan->left_open = end == STREAM_OPEN && scanner.is_bare && !scanner.is_closed;
    return end == STREAM_WHOLE || scan->left_open;
}
