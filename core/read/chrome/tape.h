/* Records the tokens that yajl finds in a piece of JSON, so that another thread can make sense of them. */
#pragma once

#include <yajl/yajl_parse.h>

#include "core/base/buffer.h"
#include "core/base/memory.h"

enum token_kind { TOKEN_KEY, TOKEN_STRING, TOKEN_NUMBER, TOKEN_NULL, TOKEN_OBJECT, TOKEN_ARRAY, TOKEN_END };

/* "true" and "false" count as strings. The text has no NUL at its end. */
struct token {
    const char *text;
    uint32_t length;
    enum token_kind kind;
};

struct tape {
    ARRAY(struct token) tokens;
    const char *piece; /* most tokens point into it, so it must outlast them */
    size_t piece_length;
    struct buffer copies; /* the texts of the others, in order */
};

/* The context of TAPE_CALLBACKS, which refuse what is past the limits. */
struct recorder {
    struct tape tape;
    size_t depth;
    const char *refusal; /* why a callback returned 0 */
};

#define VALUE_TOO_LONG "one value, or one stretch of spaces, is longer than the limit of 16 MiB"

extern const yajl_callbacks TAPE_CALLBACKS;

/* Makes the tokens' texts readable. Nothing may be recorded afterwards. */
void tape_finish(struct tape *tape);
void tape_clear(struct tape *tape);
void tape_free(struct tape *tape);
