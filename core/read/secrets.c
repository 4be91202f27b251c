#include "core/read/secrets.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/read/secret_names.h"
#include "core/read/secret_shapes.h"

enum {
    SHORTEST_KNOWN = 6, /* shorter values, such as "1" and "false", are all over ordinary text */
    LONGEST_PIECE = 64, /* a longer value is learnt in pieces, which bounds the work at each byte of text */
    HASH_BITS = 16,     /* the filter stays in the cache, and a thousand secrets pass under 2 % of bytes */
    ESCAPE = 0x1b,
};

static size_t hash_of_beginning(const char *text) {
    uint32_t head = 0;
    uint16_t tail = 0;
    _Static_assert(sizeof head + sizeof tail == SHORTEST_KNOWN, "every known value has these bytes");
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + sizeof head, sizeof tail);
    return (size_t)(map_pair(tail, head) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS));
}

static void learn_piece(struct secrets *secrets, const char *piece, size_t length) {
    if (length < SHORTEST_KNOWN) return;
    if (!secrets->may_begin) secrets->may_begin = memory_zeroed((size_t)1 << HASH_BITS, sizeof(bool));
    secrets->may_begin[hash_of_beginning(piece)] = true;
    uint32_t node = 0;
    for (size_t i = 0; i < length; i++)
        node = map_find_or_add(&secrets->edges, map_pair(node, (unsigned char)piece[i]),
                               (uint32_t)secrets->edges.count + 1);
    ARRAY_EXTEND(secrets->is_whole, secrets->edges.count + 1);
    secrets->is_whole.items[node] = true;
}

/* Line by line, since a logger puts its own prefix and line ends around the lines of a private key. */
static void learn_value(struct secrets *secrets, const char *value, size_t length) {
    for (size_t from = 0, to = 0; from < length; from = ++to) {
        while (to < length && value[to] != '\n' && value[to] != '\r') to++;
        const size_t piece = MIN(to - from, (size_t)LONGEST_PIECE);
        for (size_t at = from; at < to; at += piece) learn_piece(secrets, value + MIN(at, to - piece), piece);
    }
}

/* A URL holds "p%40ss", and the program that took it apart prints "p@ss". */
static void learn_decoded(struct secrets *secrets, const char *value, size_t length) {
    char *decoded = memory_alloc(length, 1);
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        decoded[count++] = value[i];
        if (value[i] != '%' || i + 2 >= length || !isxdigit((unsigned char)value[i + 1]) ||
            !isxdigit((unsigned char)value[i + 2]))
            continue;
        decoded[count - 1] = (char)strtol((const char[]){value[i + 1], value[i + 2], '\0'}, NULL, 16);
        i += 2;
    }
    learn_value(secrets, decoded, count);
    free(decoded);
}

/* A variable of any name may hold a secret, as DATABASE_URL and JAVA_OPTS do. */
static void learn_by_shape(struct secrets *secrets, const char *value, size_t length) {
    char *text = memory_zeroed(length + 1, 1);
    bool *hidden = memory_zeroed(length + 1, sizeof *hidden);
    secret_shapes_mark(memcpy(text, value, length), hidden, &(struct task){0});
    for (size_t from = 0, to = 0; from < length; from = ++to) {
        while (hidden[to]) to++;
        if (to == from) continue;
        learn_value(secrets, text + from, to - from);
        learn_decoded(secrets, text + from, to - from);
    }
    free(hidden);
    free(text);
}

static void learn_variable(struct secrets *secrets, bool is_secret, const char *value, const char *end) {
    if (end - value >= 2 && *value == '"' && end[-1] == '"') {
        value++;
        end--;
    }
    if (is_secret) learn_value(secrets, value, (size_t)(end - value));
    learn_by_shape(secrets, value, (size_t)(end - value));
}

/* The first ';' that is followed by another variable, or the end. */
static const char *end_of_value(const char *value) {
    const char *at = strchrnul(value, ';');
    while (*at && at[1 + strcspn(at + 1, "=;")] != '=') at = strchrnul(at + 1, ';');
    return at;
}

static void learn_list(struct secrets *secrets, const char *list) {
    for (const char *at = list; *at; at += *at == ';') {
        const size_t name = strcspn(at, "=;");
        if (at[name] != '=') {
            at += name;
            continue;
        }
        const bool is_secret = secret_name_rate(at, name) != SECRECY_NONE;
        const char *const value = at + name + 1, *const end = end_of_value(value);
        learn_variable(secrets, is_secret, value, end);
        /* In the list, "A=x;B=y" may also be one value. A wrong guess is harmless: nothing prints it. */
        for (size_t length = 1; is_secret && length <= LONGEST_PIECE && value[length - 1]; length++)
            if (!value[length] || value[length] == ';') learn_piece(secrets, value, length);
        at = end;
    }
}

void secrets_learn(struct secrets *secrets, const char *environment) {
    const size_t name = strcspn(environment, "=;");
    const char *const value = environment + name + (environment[name] == '=');
    learn_list(secrets, environment);
    if (*value != '"' || !text_ends_with(value + 1, "\"")) return;
    learn_variable(secrets, secret_name_rate(environment, name) != SECRECY_NONE, value, strchr(value, '\0'));
    /* A connection string is a list of its own: "Server=a;Password=b". */
    char *inside = memory_string(value + 1);
    inside[strlen(inside) - 1] = '\0';
    learn_list(secrets, inside);
    free(inside);
}

static bool is_value_of_secret_flag(const char *previous, const char *argument) {
    return previous[0] == '-' && !strpbrk(previous, "= ") && !text_starts_with(argument, "--") &&
           secret_name_rate(previous, strlen(previous)) != SECRECY_NONE;
}

/* What follows "--password=" in an argument, or NULL. The shell has taken the quotes off, so the value runs
 * to the argument's end, spaces and all. */
static const char *assigned_secret(const char *argument) {
    const size_t name = strcspn(argument, "= ");
    return argument[name] == '=' && secret_name_rate(argument, name) != SECRECY_NONE ? argument + name + 1
                                                                                     : NULL;
}

void secrets_learn_argument(struct secrets *secrets, const char *previous, const char *argument) {
    const char *const assigned = assigned_secret(argument);
    if (is_value_of_secret_flag(previous, argument))
        learn_value(secrets, argument, strlen(argument));
    else if (assigned)
        learn_value(secrets, assigned, strlen(assigned));
    learn_by_shape(secrets, argument, strlen(argument));
}

static void mark_known(const struct secrets *secrets, const char *text, size_t length, bool *hidden,
                       struct task *task) {
    const bool *const may_begin = secrets->may_begin;
    for (size_t from = 0, asked_at = 0;
         may_begin && from + SHORTEST_KNOWN <= length && task_continues_at(task, from, &asked_at); from++) {
        if (!may_begin[hash_of_beginning(text + from)]) continue;
        size_t longest = 0;
        uint32_t node = 0;
        for (size_t at = from; at < length; at++) {
            node = map_find(&secrets->edges, map_pair(node, (unsigned char)text[at]));
            if (node == NO_ID) break;
            if (secrets->is_whole.items[node]) longest = at + 1 - from;
        }
        memset(hidden + from, true, longest);
    }
}

/* The length of the colour code or other terminal command at `at`, such as "\e[1;32m" or "\e(B", else 0. */
static size_t code_length(const char *at) {
    if (*at != ESCAPE || (at[1] != '[' && at[1] != '(')) return 0;
    size_t length = 2;
    while (at[length] >= '0' && at[length] <= '?') length++;
    return at[length] >= '@' && at[length] <= '~' ? length + 1 : 0;
}

/* How many bytes come before the next terminal command, or the end. */
static size_t shown_length(const char *text) {
    const char *at = strchrnul(text, ESCAPE);
    while (*at && !code_length(at)) at = strchrnul(at + 1, ESCAPE);
    return (size_t)(at - text);
}

static char *without_codes(const char *text) {
    char *const shown = memory_alloc(strlen(text) + 1, 1), *end = shown;
    while (*text) {
        const size_t length = shown_length(text);
        end = mempcpy(end, text, length);
        text += length + code_length(text + length);
    }
    *end = '\0';
    return shown;
}

/* Copies the text with one mask for each run of hidden bytes. `hidden` does not count the codes. */
static char *apply_marks(const char *text, const bool *hidden) {
    struct buffer out = {0};
    bool hiding = false;
    while (*text) {
        for (size_t left = shown_length(text); left;) {
            if (*hidden && !hiding) buffer_add(&out, SECRET_MASK);
            hiding = *hidden;
            const bool *const change = memchr(hidden, !hiding, left);
            const size_t run = change ? (size_t)(change - hidden) : left;
            if (!hiding) buffer_add_bytes(&out, text, run);
            text += run;
            hidden += run;
            left -= run;
        }
        const size_t code = code_length(text);
        buffer_add_bytes(&out, text, code);
        text += code;
    }
    return buffer_take(&out);
}

/* Secrets are looked for in what a terminal would show, where no colour code parts a name from its value. */
static char *mask(const struct secrets *secrets, const char *text, bool is_argument, struct task *task) {
    char *const stripped = strchr(text, ESCAPE) ? without_codes(text) : NULL;
    const char *const shown = stripped ? stripped : text;
    const size_t length = strlen(shown);
    bool *hidden = memory_zeroed(length + 1, sizeof *hidden);
    mark_known(secrets, shown, length, hidden, task);
    secret_shapes_mark(shown, hidden, task);
    const char *const value = is_argument ? assigned_secret(shown) : NULL;
    if (value) memset(hidden + (value - shown), true, strlen(value));
    char *masked = task->cancelled                ? memory_string("")
                   : memchr(hidden, true, length) ? apply_marks(text, hidden)
                                                  : memory_string(text);
    free(hidden);
    free(stripped);
    return masked;
}

char *secrets_mask_text(const struct secrets *secrets, const char *text) {
    return mask(secrets, text, false, &(struct task){0});
}

char *secrets_try_mask_text(const struct secrets *secrets, const char *text, struct task *task) {
    return mask(secrets, text, false, task);
}

char *secrets_mask_argument(const struct secrets *secrets, const char *previous, const char *argument) {
    if (is_value_of_secret_flag(previous, argument)) return memory_string(SECRET_MASK);
    return mask(secrets, argument, true, &(struct task){0});
}

void secrets_free(struct secrets *secrets) {
    map_free(&secrets->edges);
    free(secrets->is_whole.items);
    free(secrets->may_begin);
    *secrets = (struct secrets){0};
}
