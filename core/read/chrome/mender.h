/* Rewrites the invalid JSON that PyTorch writes as valid JSON. PyTorch escapes no text and checks no value,
 * but its brackets and keys are sound. Where they are not, events may be missing, and nothing is mended. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/limits.h"
#include "core/model/capture.h"

/* Zeroed, it is at the start of a file. The owner empties `out` as it likes, and frees its text. */
struct mender {
    struct buffer out;
    struct mends mends;
    bool is_stuck; /* at damage that cannot be mended */

    enum { WANTS_VALUE, WANTS_MEMBER, WANTS_COLON, WANTS_COMMA } wants;
    char closers[LIMIT_JSON_DEPTH + 2]; /* by depth: the bracket that ends what is open */
    size_t depth, events_depth;
    bool owes_comma, after_events_key;
    const char *end; /* of the text in hand */
    bool is_last, ran_out;
};

/* Adds the mended text to `out`, and returns how much of it was used. The rest is to be given again with what
 * follows it, unless the mender is stuck there. `text` ends in a NUL. */
size_t mender_take(struct mender *mender, const struct buffer *text, bool is_last);
