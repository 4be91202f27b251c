/* Tells from the name of a variable, flag or field whether its value is a secret. */
#pragma once

#include "core/base/base.h"

enum secrecy {
    SECRECY_NONE,   /* "max_tokens", "tokenizer", "SSH_KEY_PATH", "eos_token" */
    SECRECY_LIKELY, /* "token", "OMNI_PASS", "HF_TOKEN_2": words that also have a harmless meaning */
    SECRECY_SURE,   /* "password", "api-key", "SECRET_KEY_BASE" */
};

/* Of a dotted name or a path, only the last part counts. */
enum secrecy secret_name_rate(const char *name, size_t length);
/* The words, in lower case, of which every secret's name holds one. NULL past the last. */
const char *secret_name_word(size_t index);
/* Whether "token" after this word, as in "next token", is a language model's. */
bool secret_name_is_of_model(const char *word, size_t length);
