/* Decodes Python backtraces, from JSON or from binary payloads, into the trie of stacks. Threads share a
 * reader; each has its own cache, so that a text that repeats is parsed once. */
#pragma once

#include <pthread.h>

#include "core/model/stacks.h"
#include "core/read/nsys/string_table.h"

enum python_outcome { PYTHON_ABSENT, PYTHON_BROKEN, PYTHON_READ };

struct python_sample {
    uint32_t stack;
    uint8_t outcome; /* enum python_outcome */
    uint8_t source;  /* enum stack_source; STACK_SOURCE_COUNT if the payload does not say that it is Python */
    uint8_t state;   /* enum sample_state */
};

/* Where a payload schema keeps its fields; -1 for one that it lacks. */
struct python_layout {
    int64_t domain, schema;
    enum stack_source source;
    int64_t state_at, source_at, count_at, levels_at;
};

struct python_reader {
    pthread_mutex_t lock; /* guards `stacks` and `functions` */
    struct stacks *stacks;
    const struct string_table *strings;
    struct map functions; /* by the string ids of name and file */
    ARRAY(struct python_layout) layouts;
};

#define PYTHON_READER_INIT(trie, table)                                                                      \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .stacks = (trie), .strings = (table) }

/* Payloads are known by a 64-bit hash alone: keeping and comparing them would cost as much as reading them.
 * The chance that any two of a million share one is 3 in 100 million. A zeroed cache is empty. */
struct python_cache {
    struct map ids;
    ARRAY(struct python_sample) samples;
};

/* The source that a domain, schema or JSON key of this name holds, else STACK_SOURCE_COUNT. */
enum stack_source python_source_named(const char *name);
bool python_read_layouts(struct python_reader *reader, const struct database *db);
struct python_sample python_read_json(struct python_reader *reader, struct python_cache *cache,
                                      const char *json, size_t length);
struct python_sample python_read_blob(struct python_reader *reader, struct python_cache *cache,
                                      const void *blob, size_t length);
void python_cache_free(struct python_cache *cache);
void python_reader_free(struct python_reader *reader);
