/* Feeds a file of JSON, plain or gzipped, through yajl a piece at a time, within the limits. */
#pragma once

#include <yajl/yajl_parse.h>

#include "core/model/capture.h"
#include "core/read/reader.h"

/* What the callbacks, which get it as their context, and the stream tell each other. */
struct json_listener {
    const yajl_callbacks *callbacks;
    bool heard;          /* set by every callback, so that the stream can tell a value that never ends */
    const char *refusal; /* why a callback returned 0 */
};

enum stream_end {
    STREAM_WHOLE,
    STREAM_OPEN,      /* the text stops before its last bracket */
    STREAM_MALFORMED, /* it is not JSON from some place on */
    STREAM_FAILED,    /* unreadable, past a limit, or cancelled */
};

#define VALUE_TOO_LONG "one value, or one stretch of spaces, is longer than the limit of 16 MiB"

/* Whether the file's text begins as a JSON array or object does. */
bool stream_holds_json(const char *path);
/* Sets the error, with the place, for every end but STREAM_WHOLE. With `mends`, invalid JSON is mended on the
 * way, which is slower, and counted there. */
enum stream_end stream_parse(const struct input *input, struct json_listener *listener, struct mends *mends,
                             struct task *task, struct error *error);
