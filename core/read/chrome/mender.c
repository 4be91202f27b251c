#include "core/read/chrome/mender.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

static const char *skip(const char *at, const char *letters) {
    return at + strspn(at, letters);
}

static bool is_among(char letter, const char *letters) {
    return letter && strchr(letters, letter) != NULL;
}

/* Whoever looks as far as the end of the text in hand must look again when there is more. */
static bool is_end(struct mender *mender, const char *at) {
    mender->ran_out |= at == mender->end;
    return at == mender->end;
}

static char closer_of(const struct mender *mender) {
    return mender->closers[mender->depth];
}

static bool begins_key(struct mender *mender, const char *at) {
    if (*at != '"') return false;
    at += 1 + strcspn(at + 1, "\"");
    if (*at) at = skip(at + 1, SPACES);
    return *at == ':' || is_end(mender, at);
}

/* Whether the text goes on as it would after a whole key or value. */
static bool may_follow(struct mender *mender, const char *at, bool is_key) {
    at = skip(at, SPACES);
    if (is_key) return *at == ':' || is_end(mender, at);
    const bool has_comma = *at == ',';
    at = skip(at, SPACES ",");
    if (*at == closer_of(mender)) {
        at = skip(at + 1, SPACES);
        return is_among(*at, ",]}") || is_end(mender, at);
    }
    return is_end(mender, at) || (has_comma && (closer_of(mender) == ']' || begins_key(mender, at)));
}

/* A damaged value that reaches one of these keys has lost its end. Inside brackets of its own, most of them
 * can be the user's. */
static bool is_key_of_trace(const char *at, int brackets) {
    static const char *const keys[] = {
        "\"name\":", "\"cat\":", "\"pid\":", "\"tid\":", "\"ts\":", "\"dur\":", "\"args\":"};
    for (size_t i = 0; brackets <= 0 && i < COUNT_OF(keys); i++)
        if (text_starts_with(at, keys[i])) return true;
    return text_starts_with(at, "\"ph\":") || text_starts_with(at, "\"traceEvents\":");
}

static int bracket_step(char letter) {
    return is_among(letter, "([{") - is_among(letter, ")]}");
}

/* The closing quote of a valid string, or NULL. torch\nn\functional.py(1) is a path, though it is valid. */
static const char *end_of_valid_text(struct mender *mender, const char *text) {
    const char *at = text, *control = NULL;
    for (; *at != '"' && (unsigned char)*at >= ' '; at++) {
        if (*at != '\\') continue;
        const size_t digits = *++at == 'u' ? MIN(strspn(at + 1, DIGITS "abcdefABCDEF"), (size_t)4) : 0;
        if (is_among(*at, "bfnrt")) control = at;
        if (digits == 4 || is_among(*at, "bfnrt\"\\/")) continue;
        is_end(mender, at + (*at == 'u') + digits);
        return NULL;
    }
    if (is_end(mender, at) || *at != '"') return NULL;
    return control && memmem(control, (size_t)(at - control), ".py(", strlen(".py(")) ? NULL : at;
}

/* The closing quote of a string in which nothing is escaped, or NULL. In {"a": "b", "c": 1} the quote after b
 * looks like one, so inside brackets a quote that closes a pair does not count. */
static const char *end_of_raw_text(struct mender *mender, const char *at, bool is_key) {
    bool in_pair = false;
    for (int brackets = 0; *at; at++) {
        brackets += bracket_step(*at);
        if (*at != '"') continue;
        if ((!in_pair || brackets <= 0) && may_follow(mender, at + 1, is_key)) return at;
        if (is_key_of_trace(at, brackets)) return NULL;
        in_pair = !in_pair;
    }
    is_end(mender, at);
    return NULL;
}

/* The end of a number, true, false or null; or NULL. */
static const char *end_of_scalar(const char *at) {
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (*at == *words[i] && text_starts_with(at, words[i])) return at + strlen(words[i]);
    at += *at == '-';
    if (!isdigit((unsigned char)*at)) return NULL;
    at = *at == '0' ? at + 1 : skip(at, DIGITS);
    if (*at == '.' && isdigit((unsigned char)at[1])) at = skip(at + 1, DIGITS);
    if (!is_among(*at, "eE")) return at;
    const char *exponent = at + 1 + is_among(at[1], "+-");
    return isdigit((unsigned char)*exponent) ? skip(exponent, DIGITS) : at;
}

/* The end of a value that is no JSON, such as inf, some words, a Python dict, or nothing at all; or NULL. */
static const char *end_of_foreign_value(struct mender *mender, const char *at) {
    for (int brackets = 0; (unsigned char)*at >= ' ' || is_among(*at, SPACES); at++) {
        if (!brackets && is_among(*at, ",]}")) {
            if (may_follow(mender, at, false)) return at;
            at = skip(at + 1, SPACES ",") - 1;
        } else if (*at == '"' && ((!brackets && mender->depth > 1) || is_key_of_trace(at, brackets))) {
            return NULL;
        } else {
            brackets = MAX(brackets + bracket_step(*at), 0);
        }
    }
    is_end(mender, at);
    return NULL;
}

static bool must_wait(const struct mender *mender) {
    return mender->ran_out && !mender->is_last;
}

/* A comma is held back until it is known that something follows it. */
static void put(struct mender *mender, const char *text, size_t length) {
    if (mender->owes_comma) buffer_add(&mender->out, ",");
    mender->owes_comma = false;
    buffer_add_bytes(&mender->out, text, length);
}

static void put_escaped(struct mender *mender, const char *text, const char *end) {
    put(mender, "\"", 1);
    for (const char *at = text; at < end; at++) {
        if (*at == '"' || *at == '\\') put(mender, "\\", 1);
        if ((unsigned char)*at < ' ')
            buffer_printf(&mender->out, "\\u%04x", (unsigned)*at);
        else
            put(mender, at, 1);
    }
    put(mender, "\"", 1);
}

/* Each of these takes one token and returns its end. It returns NULL, and changes nothing, if it cannot. */
static const char *take_text(struct mender *mender, const char *at, bool is_key) {
    const char *end = end_of_valid_text(mender, at + 1);
    const bool is_valid = end && may_follow(mender, end + 1, is_key);
    if (!is_valid) end = end_of_raw_text(mender, at + 1, is_key);
    if (!end || must_wait(mender)) return NULL;
    if (is_valid)
        put(mender, at, (size_t)(end + 1 - at));
    else
        put_escaped(mender, at + 1, end);
    mender->mends.texts += !is_valid;
    mender->after_events_key = is_key && mender->depth == 1 && text_starts_with(at, "\"traceEvents\"");
    mender->wants = is_key ? WANTS_COLON : WANTS_COMMA;
    return end + 1;
}

static const char *take_bare_value(struct mender *mender, const char *at) {
    const char *end = end_of_scalar(at);
    const bool is_valid = end && may_follow(mender, end, false);
    if (!is_valid) end = end_of_foreign_value(mender, at);
    if (!end || must_wait(mender)) return NULL;
    mender->ran_out = false;
    /* In place of an event, or of all events, there is no telling how many it stands for. */
    if (!is_valid && (mender->depth == mender->events_depth || mender->after_events_key)) return NULL;
    put(mender, is_valid ? at : "null", is_valid ? (size_t)(end - at) : strlen("null"));
    mender->mends.values += !is_valid;
    mender->wants = WANTS_COMMA;
    return end;
}

static const char *take_opener(struct mender *mender, const char *at) {
    if (must_wait(mender) || mender->depth > LIMIT_JSON_DEPTH) return NULL;
    if (*at == '[' && (!mender->depth || mender->after_events_key)) mender->events_depth = mender->depth + 1;
    put(mender, at, 1);
    mender->closers[++mender->depth] = *at == '[' ? ']' : '}';
    mender->after_events_key = false;
    mender->wants = WANTS_MEMBER;
    return at + 1;
}

static const char *take_closer(struct mender *mender, const char *at) {
    mender->mends.commas += mender->owes_comma;
    mender->owes_comma = false;
    put(mender, at, 1);
    if (mender->depth-- == mender->events_depth) mender->events_depth = 0;
    mender->wants = WANTS_COMMA;
    return at + 1;
}

static const char *take_comma(struct mender *mender, const char *at) {
    mender->mends.commas += mender->wants == WANTS_MEMBER;
    mender->owes_comma |= mender->wants == WANTS_COMMA;
    mender->wants = WANTS_MEMBER;
    return at + 1;
}

static const char *take_value(struct mender *mender, const char *at) {
    if (*at == '"') return take_text(mender, at, false);
    if (*at == '[' || !mender->depth) return take_opener(mender, at);
    if (*at != '{') return take_bare_value(mender, at);
    const char *first = skip(at + 1, SPACES ",");
    return is_end(mender, first) || is_among(*first, "\"}") ? take_opener(mender, at)
                                                            : take_bare_value(mender, at);
}

static const char *take_token(struct mender *mender, const char *at) {
    if (mender->wants == WANTS_VALUE) return take_value(mender, at);
    if (mender->wants == WANTS_COLON) {
        put(mender, ":", 1);
        mender->wants = WANTS_VALUE;
        return at + 1;
    }
    if (!mender->depth) return NULL;
    if (*at == closer_of(mender)) return take_closer(mender, at);
    if (*at == ',') return take_comma(mender, at);
    if (mender->wants == WANTS_COMMA) return NULL;
    if (closer_of(mender) == ']') return take_value(mender, at);
    return *at == '"' ? take_text(mender, at, true) : NULL;
}

size_t mender_take(struct mender *mender, const struct buffer *text, bool is_last) {
    mender->end = text->text + text->length;
    mender->is_last = is_last;
    const char *at = skip(text->text, SPACES);
    while (at < mender->end) {
        mender->ran_out = false;
        const char *next = take_token(mender, at);
        if (!next) {
            mender->is_stuck = !mender->ran_out;
            break;
        }
        at = skip(next, SPACES);
    }
    return (size_t)(at - text->text);
}
