#include "core/read/secret_names.h"

#include <string.h>
#include <strings.h>

struct word {
    const char *text;
    size_t length;
};

#define WORD(text)                                                                                           \
    { text, sizeof(text) - 1 }

/* These may be glued to what precedes them, as in PGPASSWORD. */
static const struct word SURE_ENDINGS[] = {WORD("password"),    WORD("passwd"),     WORD("passphrase"),
                                           WORD("secret"),      WORD("apikey"),     WORD("secretkey"),
                                           WORD("accesskey"),   WORD("privatekey"), WORD("credential"),
                                           WORD("credentials"), WORD("sshpass"),    WORD("authorization")};
static const struct word LIKELY_ENDINGS[] = {WORD("token"), WORD("pwd")};
/* These may not: "bypass", "monkey". */
static const struct word LIKELY_WORDS[] = {WORD("pass"), WORD("key"), WORD("auth"), WORD("pat")};
/* Before a likely word, these leave no doubt. */
static const struct word ACCESS_WORDS[] = {WORD("api"),     WORD("access"), WORD("auth"),   WORD("private"),
                                           WORD("refresh"), WORD("hf"),     WORD("github"), WORD("bearer")};
static const struct word MODEL_WORDS[] = {WORD("bos"),   WORD("eos"),  WORD("pad"),  WORD("unk"),
                                          WORD("sep"),   WORD("cls"),  WORD("mask"), WORD("next"),
                                          WORD("first"), WORD("last"), WORD("stop"), WORD("per")};
/* A name that ends in one of these says something about a secret, and does not hold it. */
static const struct word ABOUT_WORDS[] = {
    WORD("path"),   WORD("file"),    WORD("dir"),      WORD("sock"),     WORD("url"),     WORD("uri"),
    WORD("host"),   WORD("port"),    WORD("endpoint"), WORD("name"),     WORD("user"),    WORD("username"),
    WORD("id"),     WORD("ids"),     WORD("type"),     WORD("mode"),     WORD("method"),  WORD("provider"),
    WORD("helper"), WORD("stdin"),   WORD("len"),      WORD("length"),   WORD("size"),    WORD("count"),
    WORD("limit"),  WORD("budget"),  WORD("dim"),      WORD("rate"),     WORD("timeout"), WORD("ttl"),
    WORD("expiry"), WORD("enabled"), WORD("disabled"), WORD("required"), WORD("error"),   WORD("exception"),
    WORD("warning")};

/* Not <ctype.h>: names are parted the same way in every locale. */
static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool ends_in(struct word word, struct word ending) {
    if (word.length < ending.length) return false;
    const char *tail = word.text + word.length - ending.length;
    return (*tail | ('a' - 'A')) == *ending.text && !strncasecmp(tail, ending.text, ending.length);
}

static bool is_listed(struct word word, const struct word *list, size_t count, bool as_ending) {
    for (size_t i = 0; i < count; i++)
        if ((as_ending || word.length == list[i].length) && ends_in(word, list[i])) return true;
    return false;
}

#define IS_ONE_OF(word, list) is_listed(word, list, COUNT_OF(list), false)
#define ENDS_IN_ONE_OF(word, list) is_listed(word, list, COUNT_OF(list), true)

/* Takes the next word of "snake_case", "camelCase" or "APIKey" from `rest`. Digits only part words. */
static struct word take_word(struct word *rest) {
    const char *at = rest->text, *const end = at + rest->length;
    while (at < end && !is_upper(*at) && !is_lower(*at)) at++;
    const char *const start = at;
    while (at < end && is_upper(*at)) at++;
    if (at - start > 1 && at < end && is_lower(*at))
        at--;
    else
        while (at < end && is_lower(*at)) at++;
    *rest = (struct word){at, (size_t)(end - at)};
    return (struct word){start, (size_t)(at - start)};
}

static enum secrecy rate_word(struct word before, struct word word) {
    if (ENDS_IN_ONE_OF(word, SURE_ENDINGS)) return SECRECY_SURE;
    if (!ENDS_IN_ONE_OF(word, LIKELY_ENDINGS) && !IS_ONE_OF(word, LIKELY_WORDS)) return SECRECY_NONE;
    if (ends_in(word, (struct word)WORD("token")) && IS_ONE_OF(before, MODEL_WORDS)) return SECRECY_NONE;
    return IS_ONE_OF(before, ACCESS_WORDS) ? SECRECY_SURE : SECRECY_LIKELY;
}

enum secrecy secret_name_rate(const char *name, size_t length) {
    static const struct word folders[] = {WORD("pwd"), WORD("oldpwd")};
    size_t from = length;
    bool in_capitals = true;
    for (; from && name[from - 1] != '.' && name[from - 1] != '/'; from--)
        if (is_lower(name[from - 1])) in_capitals = false;
    struct word rest = {name + from, length - from}, last = {"", 0};
    enum secrecy of_last = SECRECY_NONE, of_any = SECRECY_NONE;
    for (struct word word = take_word(&rest); word.length; last = word, word = take_word(&rest)) {
        of_last = rate_word(last, word);
        of_any = MAX(of_any, of_last);
    }
    if (of_any == SECRECY_NONE || IS_ONE_OF(last, ABOUT_WORDS) ||
        IS_ONE_OF(((struct word){name, length}), folders))
        return SECRECY_NONE;
    /* People add any suffix to a variable, as in SLACK_TOKEN_ALICE, but "token_dropout" is a setting. */
    return of_any == SECRECY_SURE || in_capitals ? of_any : of_last;
}

const char *secret_name_word(size_t index) {
    if (index < COUNT_OF(SURE_ENDINGS)) return SURE_ENDINGS[index].text;
    index -= COUNT_OF(SURE_ENDINGS);
    if (index < COUNT_OF(LIKELY_ENDINGS)) return LIKELY_ENDINGS[index].text;
    index -= COUNT_OF(LIKELY_ENDINGS);
    return index < COUNT_OF(LIKELY_WORDS) ? LIKELY_WORDS[index].text : NULL;
}

bool secret_name_is_of_model(const char *word, size_t length) {
    return IS_ONE_OF(((struct word){word, length}), MODEL_WORDS);
}
