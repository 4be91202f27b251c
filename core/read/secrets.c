#include "core/read/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/text.h"

enum { SHORTEST_KNOWN_SECRET = 6, MOST_KNOWN_SECRETS = 64, SHORTEST_TOKEN = 16 };

static const char WORD_BYTES[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
static const char VALUE_ENDS[] = " \t\r\n\"'";

static bool ends_in(const char *key, size_t length, const char *word) {
    const size_t tail = strlen(word);
    return length >= tail && !strncasecmp(key + length - tail, word, tail);
}

/* "HF_TOKEN" and "--api-key" are secret; "--max-tokens", "--tokenizer" and "bypass" are not. */
static bool key_is_secret(const char *key, size_t length) {
    static const char *const endings[] = {"password", "passwd",     "passphrase",  "secret",       "token",
                                          "apikey",   "credential", "credentials", "authorization"};
    static const char *const last_words[] = {"pass", "key", "auth", "pat"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_in(key, length, endings[i])) return true;
    for (size_t i = 0; i < COUNT_OF(last_words); i++) {
        if (!ends_in(key, length, last_words[i])) continue;
        const unsigned char *word = (const unsigned char *)key + length - strlen(last_words[i]);
        if (word == (const unsigned char *)key || !isalpha(word[-1]) ||
            (islower(word[-1]) && isupper(word[0])))
            return true;
    }
    /* PWD alone is the working directory. */
    return length > 3 && ends_in(key, length, "pwd") && !ends_in(key, length, "oldpwd");
}

static bool looks_like_token(const char *word, size_t length) {
    static const char *const prefixes[] = {"hf_", "ghp_",   "gho_",  "ghs_",  "github_pat_", "glpat-",
                                           "sk-", "nvapi-", "xoxb-", "xoxp-", "AKIA",        "eyJ"};
    for (size_t i = 0; length >= SHORTEST_TOKEN && i < COUNT_OF(prefixes); i++) {
        if (!text_starts_with(word, prefixes[i])) continue;
        /* Random text has capitals or digits; "hf_trainer_config.yaml" has neither. */
        for (size_t at = strlen(prefixes[i]); at < length; at++)
            if (isupper((unsigned char)word[at]) || isdigit((unsigned char)word[at])) return true;
    }
    return false;
}

void secrets_learn(struct secrets *secrets, const char *environment) {
    for (const char *at = environment; *at; at += *at == ';') {
        const size_t entry = strcspn(at, ";"), key = strcspn(at, "=;");
        const char *value = at + MIN(key + 1, entry), *end = at + entry;
        if (end - value >= 2 && *value == '"' && end[-1] == '"') {
            value++;
            end--;
        }
        if (key_is_secret(at, key) && end - value >= SHORTEST_KNOWN_SECRET &&
            pool_count(&secrets->values) < MOST_KNOWN_SECRETS)
            pool_add(&secrets->values, value, (size_t)(end - value));
        at += entry;
    }
}

/* Where the value of the secret named by this word begins, or NULL if the word names none. */
static const char *secret_value_after(const char *word, size_t length) {
    const char *at = word + length;
    if (length == 6 && !strncmp(word, "Bearer ", 7)) return at + 1;
    if (!key_is_secret(word, length)) return NULL;
    if (*at == '=') return at + 1;
    if (word[0] == '-' && *at == ' ' && at[1] != '-') return at + 1;
    at += *at == '"' || *at == '\'';
    /* "password: x" hides x, but "forward pass: 3 ms" and "per token: 3 ms" are measurements. */
    if (*at != ':' || at[1] == ':' || (length <= 4 && islower((unsigned char)*word))) return NULL;
    at += 1 + strspn(at + 1, " ");
    if (text_starts_with(at, "Bearer ") || text_starts_with(at, "Basic ")) return strchr(at, ' ') + 1;
    return strspn(at, "0123456789.") == strcspn(at, VALUE_ENDS) && length <= 5 ? NULL : at;
}

/* The password in "://user:password@host", or NULL. */
static const char *url_password(const char *at, size_t *length) {
    if (!text_starts_with(at, "://")) return NULL;
    const char *authority = at + 3;
    const char *sign = memrchr(authority, '@', strcspn(authority, "/ \t\r\n"));
    const char *colon = sign ? memchr(authority, ':', (size_t)(sign - authority)) : NULL;
    if (colon) *length = (size_t)(sign - colon - 1);
    return colon ? colon + 1 : NULL;
}

static char *mask_by_shape(const char *text) {
    struct buffer out = {0};
    while (*text) {
        const size_t word = strspn(text, WORD_BYTES);
        size_t hidden = 0;
        const char *secret = word ? secret_value_after(text, word) : url_password(text, &hidden);
        if (word && looks_like_token(text, word)) {
            secret = text;
            hidden = word;
        } else if (word && secret) {
            const char quote[] = {*secret, '\n', '\0'};
            const bool quoted = *secret == '"' || *secret == '\'';
            secret += quoted;
            hidden = strcspn(secret, quoted ? quote : VALUE_ENDS);
        }
        const size_t kept = hidden ? (size_t)(secret - text) : MAX(word, 1);
        buffer_add_bytes(&out, text, kept);
        if (hidden) buffer_add(&out, SECRET_MASK);
        text += kept + hidden;
    }
    return buffer_take(&out);
}

char *secrets_mask_text(const struct secrets *secrets, const char *text) {
    char *current = memory_string(text);
    for (uint32_t id = 0; id < pool_count(&secrets->values); id++) {
        const char *value = pool_text(&secrets->values, id), *at = current;
        struct buffer out = {0};
        for (const char *found = strstr(at, value); found; found = strstr(at, value)) {
            buffer_add_bytes(&out, at, (size_t)(found - at));
            buffer_add(&out, SECRET_MASK);
            at = found + strlen(value);
        }
        buffer_add(&out, at);
        free(current);
        current = buffer_take(&out);
    }
    char *masked = mask_by_shape(current);
    free(current);
    return masked;
}

char *secrets_mask_argument(const struct secrets *secrets, const char *previous, const char *argument) {
    const bool after_flag =
        previous[0] == '-' && !strpbrk(previous, "= ") && key_is_secret(previous, strlen(previous));
    if (after_flag && !text_starts_with(argument, "--")) return memory_string(SECRET_MASK);
    const size_t key = strcspn(argument, "= ");
    if (argument[key] == '=' && key_is_secret(argument, key))
        return string_printf("%.*s=" SECRET_MASK, (int)key, argument);
    return secrets_mask_text(secrets, argument);
}

void secrets_free(struct secrets *secrets) {
    pool_free(&secrets->values);
}
