/* Feeds a file of JSON, plain or gzipped, through yajl a piece at a time, within the limits. While one
 * core parses a piece, another hands on the tokens of the last, and unpacks the next. */
#pragma once

#include "core/model/capture.h"
#include "core/read/chrome/tape.h"
#include "core/read/reader.h"

/* Takes the tokens in order, a run at a time, on any one thread. */
struct json_listener {
    void (*take)(void *context, const struct token *tokens, size_t count);
    void *context;
};

enum stream_end {
    STREAM_WHOLE,
    STREAM_OPEN,      /* the text stops before its last bracket */
    STREAM_MALFORMED, /* it is not JSON from some place on */
    STREAM_FAILED,    /* unreadable, past a limit, or cancelled */
};

/* Whether the file's text begins as a JSON array or object does. */
bool stream_holds_json(const char *path);
/* Sets the error, with the place, for every end but STREAM_WHOLE. With `mends`, invalid JSON is mended on the
 * way, which is slower, and counted there. */
enum stream_end stream_parse(const struct input *input, struct json_listener listener, struct mends *mends,
                             struct task *task, struct error *error);
