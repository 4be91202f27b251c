#include "core/read/secret_shapes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/text.h"
#include "core/read/secret_names.h"

enum {
    SHORTEST_TOKEN = 16,    /* no service issues shorter ones, and few words are as long */
    LONGEST_PLAIN_WORD = 4, /* "pass", "key" and "auth" are everyday words in a log */
    MOST_FIGURE_DIGITS = 5, /* of a port, or of a measurement before its point; more may be a PIN */
    LONGEST_UNIT = 2,       /* "ms" */
    CLUE_BYTES = 3,         /* the shortest of the words and prefixes looked for: "key", "hf_", "://" */
    CLUE_BYTE_BITS = 5,     /* the low bits of a letter, which are the same in both cases */
    CLUE_COUNT = 1 << CLUE_BYTES * CLUE_BYTE_BITS,
};

static const char *const TOKEN_PREFIXES[] = {"hf_", "ghp_",   "gho_",  "ghs_",  "github_pat_", "glpat-",
                                             "sk-", "nvapi-", "xoxb-", "xoxp-", "AKIA",        "eyJ"};

struct row_stretch {
    const char *start, *end;
};

static const struct row_stretch NOTHING = {NULL, NULL};

/* The last two keep the pass linear: no long stretch is searched again for each word in it. */
struct scan {
    const char *text;
    const char *hidden_to;  /* the end of the last secret */
    const char *no_sign_to; /* the end of the last URL that had no '@' */
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_byte(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '-' ||
           c == '.';
}

static struct row_stretch word_around(const char *text, const char *at) {
    struct row_stretch word = {at, at};
    while (word.start > text && is_word_byte(word.start[-1])) word.start--;
    while (is_word_byte(*word.end)) word.end++;
    return word;
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static bool ends_line(char c) {
    return !c || c == '\n' || c == '\r';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static const char *skip_blanks(const char *at) {
    while (is_blank(*at)) at++;
    return at;
}

/* JSON inside a string has its quotes escaped. */
static const char *skip_quote(const char *at) {
    return is_quote(*at) ? at + 1 : *at == '\\' && is_quote(at[1]) ? at + 2 : at;
}

static bool ends_in(struct row_stretch word, const char *ending) {
    const size_t length = strlen(ending);
    return (size_t)(word.end - word.start) >= length && !strncasecmp(word.end - length, ending, length);
}

static bool is_word(struct row_stretch word, const char *text) {
    return (size_t)(word.end - word.start) == strlen(text) && ends_in(word, text);
}

/* Random text has capitals or digits; "hf_trainer_config.yaml" has neither. */
static bool looks_random(const char *at, const char *end) {
    for (; at < end; at++)
        if (is_digit(*at) || (*at >= 'A' && *at <= 'Z')) return true;
    return false;
}

static bool looks_like_token(struct row_stretch word) {
    for (size_t i = 0; word.end - word.start >= SHORTEST_TOKEN && i < COUNT_OF(TOKEN_PREFIXES); i++)
        if (*word.start == *TOKEN_PREFIXES[i] && text_starts_with(word.start, TOKEN_PREFIXES[i]))
            return looks_random(word.start + strlen(TOKEN_PREFIXES[i]), word.end);
    return false;
}

/* A quote ends it too, as in `sh -c "run --token X"`, unless the value plainly goes on. */
static struct row_stretch bare_value(const struct scan *scan, const char *start) {
    const char *at = MAX(start, scan->hidden_to);
    while (!ends_line(*at) && !is_blank(*at) && !(is_quote(*at) && !isalnum((unsigned char)at[1]))) at++;
    return (struct row_stretch){start, at};
}

/* Without its quotes. */
static struct row_stretch value_at(const struct scan *scan, const char *start) {
    if (*start == 'b' && is_quote(start[1])) start++; /* Python's bytes */
    const char *const inside = skip_quote(start), *at = inside;
    if (inside == start) return bare_value(scan, start);
    while (!ends_line(*at) && (*at != *start || (*start == '\\' && at[1] != start[1])))
        at += *at == '\\' && !ends_line(at[1]) ? 2 : 1;
    return (struct row_stretch){inside, at};
}

/* What follows "Bearer " or the like at `start`, or NULL. */
static const char *after_scheme(const char *start) {
    static const char *const schemes[] = {"bearer", "basic", "token", "apikey", "api-key", "negotiate"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        const size_t length = strlen(schemes[i]);
        if (!strncasecmp(start, schemes[i], length) && is_blank(start[length]))
            return skip_blanks(start + length);
    }
    return NULL;
}

/* "3", "0.25," or "12ms". */
static bool is_measurement(const char *at) {
    const char *const start = at;
    while (is_digit(*at)) at++;
    if (at == start || at - start > MOST_FIGURE_DIGITS) return false;
    if (*at == '.')
        for (at++; is_digit(*at);) at++;
    for (int i = 0; i < LONGEST_UNIT && islower((unsigned char)*at); i++) at++;
    if (*at && strchr(",;)}%", *at)) at++;
    return ends_line(*at) || is_blank(*at);
}

/* In "forward pass: 3 ms", "key: name" and "next token: hello", the word names no secret. */
static bool is_prose(const char *text, struct row_stretch name, char sign, const char *value) {
    const bool is_plain = name.end - name.start <= LONGEST_PLAIN_WORD && islower((unsigned char)*name.start);
    if (is_measurement(value) || (is_plain && (sign == ':' || is_word(name, "key")))) return true;
    if (!is_word(name, "token") || name.start == text) return false;
    const struct row_stretch before = word_around(text, name.start - 1);
    return secret_name_is_of_model(before.start, (size_t)(before.end - before.start));
}

/* Where the value begins in "name=X", "name : X", "'name' => X", "--name X" or "'--name', 'X'", or NULL.
 * `*sign` is the byte that parts them. */
static const char *find_value(struct row_stretch name, char *sign) {
    const char *const after = skip_quote(name.end), *at = skip_blanks(after);
    *sign = *at;
    if (*at == '=' || *at == ':') {
        if (at[1] == *at && (*at == ':' || at != name.end)) return NULL; /* "Token::next", "token == x" */
        /* In "TOKEN= ./run" the value is empty, and in "TOKEN=>x" it is ">x". */
        if (*at == '=' && at == name.end && !(at[1] == '>' && is_blank(at[2]))) return at + 1;
        return skip_blanks(at + 1 + (at[1] == (*at == '=' ? '>' : '=')));
    }
    if (*name.start != '-') return NULL;
    if (*at == ',' && after != name.end) at = skip_blanks(at + 1);
    return at != after && *skip_quote(at) != '-' ? at : NULL;
}

static struct row_stretch named_value(const struct scan *scan, struct row_stretch name) {
    char sign = 0;
    const char *const start = find_value(name, &sign);
    const enum secrecy secrecy =
        start ? secret_name_rate(name.start, (size_t)(name.end - name.start)) : SECRECY_NONE;
    if (secrecy == SECRECY_NONE) return NOTHING;
    const bool may_be_prose = sign == ':' || (sign == '=' && *name.end != '=');
    if (secrecy == SECRECY_LIKELY && may_be_prose && is_prose(scan->text, name, sign, start)) return NOTHING;
    struct row_stretch value = value_at(scan, start);
    const bool is_bare = value.start == start;
    const char *const credentials = after_scheme(value.start);
    if (credentials)
        return is_bare ? value_at(scan, credentials) : (struct row_stretch){credentials, value.end};
    /* Other schemes take several words, up to the end of the line or of the quoted header. */
    if (is_bare && sign == ':' && ends_in(name, "authorization")) {
        const bool is_quoted = name.start > scan->text && is_quote(name.start[-1]);
        while (!ends_line(*value.end) && !(is_quoted && *value.end == name.start[-1])) value.end++;
    }
    return value;
}

/* "Bearer X" needs no name before it, but "a bearer token" and "the bearer of" are prose. */
static struct row_stretch bearer_value(const struct scan *scan, struct row_stretch word) {
    const struct row_stretch value = value_at(scan, skip_blanks(word.end));
    if (is_word(value, "token") || is_word(value, "token:")) return NOTHING;
    const bool is_secret = *word.start == 'B' || value.end - value.start >= SHORTEST_TOKEN ||
                           looks_random(value.start, value.end);
    return is_secret ? value : NOTHING;
}

static bool ends_url(char c) {
    return ends_line(c) || is_blank(c) || c == '"';
}

/* The password in "user:password@host". It may hold '/' and '@'. */
static struct row_stretch url_password(struct scan *scan, const char *authority) {
    const char *at = authority;
    if (authority < scan->no_sign_to || *at == '[') return NOTHING; /* "[::1]" is a host */
    while (!ends_url(*at) && *at != ':' && *at != '/') at++;
    if (*at != ':') return NOTHING;
    const char *const start = ++at, *sign = NULL;
    while (is_digit(*at)) at++;
    /* In "host:5000/image@summary" it is a port. */
    if (at > start && at - start <= MOST_FIGURE_DIGITS && (*at == '/' || *at == ',' || *at == '\''))
        return NOTHING;
    for (; !ends_url(*at) && !(sign && *at == '/'); at++)
        if (*at == '@') sign = at;
    if (!sign) scan->no_sign_to = at;
    return sign ? (struct row_stretch){start, sign} : NOTHING;
}

static struct row_stretch secret_at_word(const struct scan *scan, struct row_stretch word) {
    if (looks_like_token(word)) return word;
    if (is_word(word, "bearer") && is_blank(*word.end)) return bearer_value(scan, word);
    return named_value(scan, word);
}

static void hide(struct scan *scan, struct row_stretch secret, bool *hidden) {
    if (!secret.start) return;
    const char *const start = MAX(secret.start, scan->hidden_to);
    if (secret.end <= start) return;
    memset(hidden + (start - scan->text), true, (size_t)(secret.end - start));
    scan->hidden_to = secret.end;
}

/* A clue is a hash of the last few bytes. Most text has none that matters, and is passed at one look-up a
 * byte. */
static uint32_t next_clue(uint32_t clue, char c) {
    return clue << CLUE_BYTE_BITS | (unsigned char)c % (1U << CLUE_BYTE_BITS);
}

static void add_clue(bool *matters, const char *word) {
    uint32_t clue = 0;
    for (size_t i = 0; i < CLUE_BYTES; i++) clue = next_clue(clue, word[i]);
    matters[clue] = true;
}

/* Returns where to read on. */
static const char *follow_clue(struct scan *scan, const char *last, bool *hidden) {
    if (is_word_byte(*last)) {
        const struct row_stretch word = word_around(scan->text, last);
        hide(scan, secret_at_word(scan, word), hidden);
        /* The words inside a value are read too: one names the secret in `credentials: {"password": "X"}`. */
        return word.end;
    }
    const char *const user = last + 1;
    if (user - scan->text < CLUE_BYTES || !text_starts_with(user - CLUE_BYTES, "://")) return user;
    struct row_stretch secret = url_password(scan, user);
    if (!secret.start) return user;
    if (looks_like_token((struct row_stretch){user, secret.start - 1})) secret.start = user;
    hide(scan, secret, hidden);
    return secret.end;
}

void secret_shapes_mark(const char *text, bool *hidden, struct task *task) {
    bool matters[CLUE_COUNT] = {0};
    add_clue(matters, "://");
    add_clue(matters, "bearer");
    for (size_t i = 0; i < COUNT_OF(TOKEN_PREFIXES); i++) add_clue(matters, TOKEN_PREFIXES[i]);
    for (size_t i = 0; secret_name_word(i); i++) add_clue(matters, secret_name_word(i));
    struct scan scan = {.text = text, .hidden_to = text, .no_sign_to = text};
    uint32_t clue = 0;
    size_t asked_at = 0;
    for (const char *at = text; *at && task_continues_at(task, (size_t)(at - text), &asked_at);) {
        clue = next_clue(clue, *at);
        at = matters[clue % CLUE_COUNT] ? follow_clue(&scan, at, hidden) : at + 1;
    }
}
