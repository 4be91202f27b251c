#include "core/read/chrome/tape.h"

#include <string.h>

#include "core/base/limits.h"

static inline int record(struct recorder *recorder, enum token_kind kind, const char *text, size_t length) {
    ARRAY_PUSH(recorder->tape.tokens, (struct token){text, (uint32_t)length, kind});
    return 1;
}

/* A text that had escapes, or began in an earlier piece, lies in a buffer that yajl is about to reuse. */
static inline int record_text(struct recorder *recorder, enum token_kind kind, const char *text,
                              size_t length) {
    struct tape *tape = &recorder->tape;
    if ((uintptr_t)text - (uintptr_t)tape->piece < tape->piece_length)
        return record(recorder, kind, text, length);
    if (length > LIMIT_JSON_VALUE_BYTES) {
        recorder->refusal = VALUE_TOO_LONG;
        return 0;
    }
    buffer_add_bytes(&tape->copies, text, length);
    return record(recorder, kind, NULL, length);
}

static int on_key(void *recorder, const unsigned char *text, size_t length) {
    return record_text(recorder, TOKEN_KEY, (const char *)text, length);
}

static int on_string(void *recorder, const unsigned char *text, size_t length) {
    return record_text(recorder, TOKEN_STRING, (const char *)text, length);
}

static int on_number(void *recorder, const char *text, size_t length) {
    return record_text(recorder, TOKEN_NUMBER, text, length);
}

static int on_boolean(void *recorder, int value) {
    const char *text = value ? "true" : "false";
    return record(recorder, TOKEN_STRING, text, strlen(text));
}

static int on_null(void *recorder) {
    return record(recorder, TOKEN_NULL, "", 0);
}

static int enter(struct recorder *recorder, enum token_kind kind) {
    if (recorder->depth++ < LIMIT_JSON_DEPTH) return record(recorder, kind, "", 0);
    recorder->refusal = "arrays and objects are nested deeper than the limit of 256";
    return 0;
}

static int on_object(void *recorder) {
    return enter(recorder, TOKEN_OBJECT);
}

static int on_array(void *recorder) {
    return enter(recorder, TOKEN_ARRAY);
}

static int on_end(void *context) {
    struct recorder *recorder = context;
    recorder->depth--;
    return record(recorder, TOKEN_END, "", 0);
}

const yajl_callbacks TAPE_CALLBACKS = {.yajl_null = on_null,
                                       .yajl_boolean = on_boolean,
                                       .yajl_number = on_number,
                                       .yajl_string = on_string,
                                       .yajl_start_map = on_object,
                                       .yajl_map_key = on_key,
                                       .yajl_end_map = on_end,
                                       .yajl_start_array = on_array,
                                       .yajl_end_array = on_end};

void tape_finish(struct tape *tape) {
    const char *copy = buffer_text(&tape->copies);
    for (struct token *token = tape->tokens.items; token < ARRAY_END(tape->tokens); token++) {
        if (token->text) continue;
        token->text = copy;
        copy += token->length;
    }
}

void tape_clear(struct tape *tape) {
    tape->tokens.count = tape->piece_length = 0;
    buffer_clear(&tape->copies);
}

void tape_free(struct tape *tape) {
    free(tape->tokens.items);
    free(tape->copies.text);
    *tape = (struct tape){0};
}
