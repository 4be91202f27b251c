#include "core/read/nsys/python_reader.h"

#include <cjson/cJSON.h>
#include <string.h>

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/text.h"

/* A level as the file has it: two string ids and a line. */
struct raw_level {
    int64_t function, file, line;
};

struct raw_stack {
    struct raw_level levels[LIMIT_STACK_DEPTH]; /* innermost first */
    size_t depth;
};

enum stack_source python_source_named(const char *name) {
    if (!strcmp(name, "Python Backtrace on CUDA")) return STACKS_CUDA;
    const bool periodic = !strcmp(name, "Python Periodic Sampling") || !strcmp(name, "Python Backtrace") ||
                          !strcmp(name, "PythonBacktrace");
    return periodic ? STACKS_PYTHON : STACK_SOURCE_COUNT;
}

static char *unescape_html(const char *text) {
    static const char *const entities[][2] = {{"&lt;", "<"},    {"&gt;", ">"},   {"&amp;", "&"},
                                              {"&quot;", "\""}, {"&apos;", "'"}, {"&#39;", "'"},
                                              {"&#x27;", "'"}};
    struct buffer out = {0};
    while (*text) {
        size_t i = *text == '&' ? 0 : COUNT_OF(entities);
        while (i < COUNT_OF(entities) && !text_starts_with(text, entities[i][0])) i++;
        buffer_add_bytes(&out, i < COUNT_OF(entities) ? entities[i][1] : text, 1);
        text += i < COUNT_OF(entities) ? strlen(entities[i][0]) : 1;
    }
    return buffer_take(&out);
}

/* NO_ID if either string is unknown. */
static uint32_t function_of(struct python_reader *reader, const struct raw_level *level) {
    const bool cacheable = (uint64_t)level->function < NO_ID && (uint64_t)level->file < NO_ID;
    const uint64_t key = map_pair((uint32_t)level->function, (uint32_t)level->file);
    uint32_t function = cacheable ? map_find(&reader->functions, key) : NO_ID;
    if (function != NO_ID) return function;
    const char *escaped_name = string_table_find(reader->strings, level->function),
               *escaped_file = string_table_find(reader->strings, level->file);
    if (!escaped_name || !escaped_file) return NO_ID;
    char *name = unescape_html(escaped_name), *file = unescape_html(escaped_file);
    function = stacks_add_function(reader->stacks, name, file);
    if (cacheable) map_find_or_add(&reader->functions, key, function);
    free(name);
    free(file);
    return function;
}

static void store(struct python_reader *reader, const struct raw_stack *raw, struct python_sample *sample) {
    uint32_t stack = NO_ID;
    size_t left = raw->depth;
    pthread_mutex_lock(&reader->lock);
    for (; left; left--) {
        const struct raw_level *level = &raw->levels[left - 1];
        const uint32_t function = function_of(reader, level);
        if (function == NO_ID) break;
        stack = stacks_add_level(reader->stacks, stack, function,
                                 level->line > 0 && level->line < INT32_MAX ? (uint32_t)level->line : 0);
    }
    pthread_mutex_unlock(&reader->lock);
    sample->stack = stack;
    sample->outcome = left ? PYTHON_BROKEN : PYTHON_READ;
}

static bool json_integer(const cJSON *object, const char *key, int64_t *integer) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!cJSON_IsNumber(item) || !(item->valuedouble > -0x1p53 && item->valuedouble < 0x1p53)) return false;
    *integer = (int64_t)item->valuedouble;
    return (double)*integer == item->valuedouble;
}

static const char *json_string(const cJSON *object, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsString(item) ? item->valuestring : "";
}

static bool json_levels(const cJSON *levels, struct raw_stack *raw) {
    /* The exporter writes an array of one as the bare object. */
    const bool single = cJSON_IsObject(levels);
    if (!single && !cJSON_IsArray(levels)) return false;
    for (const cJSON *item = single ? levels : levels->child; item; item = single ? NULL : item->next) {
        if (raw->depth == LIMIT_STACK_DEPTH || !cJSON_IsObject(item)) return false;
        struct raw_level *level = &raw->levels[raw->depth++];
        if (!json_integer(item, "Function", &level->function) || !json_integer(item, "File", &level->file))
            return false;
        if (!json_integer(item, "Line", &level->line)) level->line = 0;
    }
    return true;
}

static bool parse_json(const struct python_reader *reader, const char *json, size_t length,
                       struct raw_stack *raw, struct python_sample *sample) {
    (void)reader;
    /* The text need not end in a NUL, and cJSON takes a length only from 1.7.13 on. */
    char *terminated = memory_alloc(length + 1, 1);
    memcpy(terminated, json, length);
    terminated[length] = '\0';
    cJSON *root = cJSON_Parse(terminated);
    free(terminated);
    const cJSON *body = cJSON_IsObject(root) ? root->child : NULL;
    if (body) sample->source = (uint8_t)python_source_named(body->string);
    bool ok = sample->source != STACK_SOURCE_COUNT && cJSON_IsObject(body);
    if (ok) {
        const char *state = json_string(body, "Thread state"), *source = json_string(body, "Source");
        sample->state = !strcmp(state, "Running")           ? SAMPLE_RUNNING
                        : !strcmp(state, "Blocking Wait")   ? SAMPLE_BLOCKED
                        : !strcmp(state, "Uninterruptible") ? SAMPLE_UNINTERRUPTIBLE
                                                            : SAMPLE_UNKNOWN;
        if (*source) sample->source = text_contains(source, "periodic") ? STACKS_PYTHON : STACKS_CUDA;
        int64_t count = -1;
        ok = json_levels(cJSON_GetObjectItemCaseSensitive(body, "Frames"), raw) ||
             (json_integer(body, "Frames count", &count) && !count && !raw->depth);
    }
    cJSON_Delete(root);
    return ok;
}

/* A little-endian field of `size` bytes. False if it is not inside the blob. */
static bool blob_field(const char *blob, size_t length, uint64_t at, size_t size, uint64_t *value) {
    if (at > length || size > length - at) return false;
    *value = 0;
    for (size_t i = size; i > 0; i--) *value = *value << 8 | (unsigned char)blob[at + i - 1];
    return true;
}

static struct python_layout layout_for(const struct python_reader *reader, uint64_t domain, uint64_t schema) {
    struct python_layout layout = {
        .source = STACK_SOURCE_COUNT, .state_at = 8, .source_at = -1, .count_at = 12, .levels_at = 16};
    for (size_t i = 0; i < reader->layouts.count; i++) {
        const struct python_layout *known = &reader->layouts.items[i];
        if ((uint64_t)known->schema != schema) continue;
        if ((uint64_t)known->domain == domain) return *known;
        /* Schema ids are per domain, so this one tells the layout but does not prove that it is Python. */
        layout = *known;
        layout.source = STACK_SOURCE_COUNT;
    }
    return layout;
}

static bool parse_blob(const struct python_reader *reader, const char *blob, size_t length,
                       struct raw_stack *raw, struct python_sample *sample) {
    enum { LEVEL_BYTES = 24, EVENT_BASED = 2 };
    uint64_t domain = 0, schema = 0, size = 0, offset = 0, state = 0, source = 0, count = 0;
    if (!blob_field(blob, length, 0, 8, &domain) || !blob_field(blob, length, 8, 8, &schema) ||
        !blob_field(blob, length, 16, 8, &size) || !blob_field(blob, length, 24, 8, &offset) ||
        offset > length)
        return false;
    const struct python_layout layout = layout_for(reader, domain, schema);
    blob += offset;
    length = MIN(length - offset, size);
    sample->source = (uint8_t)layout.source;
    if (blob_field(blob, length, (uint64_t)layout.source_at, 4, &source) && source == EVENT_BASED)
        sample->source = STACKS_CUDA;
    if (blob_field(blob, length, (uint64_t)layout.state_at, 4, &state) && state <= SAMPLE_UNINTERRUPTIBLE)
        sample->state = (uint8_t)state;
    if (!blob_field(blob, length, (uint64_t)layout.count_at, 4, &count) || count > LIMIT_STACK_DEPTH ||
        (uint64_t)layout.levels_at > length)
        return false;
    for (; raw->depth < count; raw->depth++) {
        const uint64_t at = (uint64_t)layout.levels_at + raw->depth * LEVEL_BYTES;
        uint64_t function = 0, file = 0, line = 0;
        if (!blob_field(blob, length, at, 8, &function) || !blob_field(blob, length, at + 8, 8, &file) ||
            !blob_field(blob, length, at + 16, 4, &line))
            return false;
        raw->levels[raw->depth] = (struct raw_level){(int64_t)function, (int64_t)file, (int64_t)line};
    }
    return true;
}

typedef bool payload_parser(const struct python_reader *, const char *, size_t, struct raw_stack *,
                            struct python_sample *);

static struct python_sample read_payload(struct python_reader *reader, struct python_cache *cache,
                                         const char *bytes, size_t length, payload_parser *parse) {
    const uint32_t id =
        map_find_or_add(&cache->ids, hash_bytes(bytes, length), (uint32_t)cache->samples.count);
    if (id < cache->samples.count) return cache->samples.items[id];
    struct python_sample sample = {.stack = NO_ID, .outcome = PYTHON_BROKEN, .source = STACK_SOURCE_COUNT};
    struct raw_stack raw;
    raw.depth = 0;
    if (parse(reader, bytes, length, &raw, &sample)) store(reader, &raw, &sample);
    ARRAY_PUSH(cache->samples, sample);
    return sample;
}

struct python_sample python_read_json(struct python_reader *reader, struct python_cache *cache,
                                      const char *json, size_t length) {
    return read_payload(reader, cache, json, length, parse_json);
}

struct python_sample python_read_blob(struct python_reader *reader, struct python_cache *cache,
                                      const void *blob, size_t length) {
    return read_payload(reader, cache, blob, length, parse_blob);
}

static void take_schema(void *context, sqlite3_value **values) {
    enum { MOST_LAYOUTS = 1024 };
    struct python_reader *reader = context;
    const enum stack_source source = python_source_named(value_text(values[2]));
    if (source != STACK_SOURCE_COUNT && reader->layouts.count < MOST_LAYOUTS)
        ARRAY_PUSH(reader->layouts, (struct python_layout){value_or(values[0], 0), value_or(values[1], 0),
                                                           source, -1, -1, -1, -1});
}

static void take_schema_entry(void *context, sqlite3_value **values) {
    const struct python_reader *reader = context;
    const char *name = value_text(values[2]);
    const int64_t offset = value_or(values[3], 0);
    for (size_t i = 0; i < reader->layouts.count; i++) {
        struct python_layout *layout = &reader->layouts.items[i];
        if (layout->domain != value_or(values[0], 0) || layout->schema != value_or(values[1], 0)) continue;
        if (!strcmp(name, "Thread state")) layout->state_at = offset;
        if (!strcmp(name, "Source")) layout->source_at = offset;
        if (!strcmp(name, "Frames count")) layout->count_at = offset;
        if (!strcmp(name, "Frames")) layout->levels_at = offset;
    }
}

bool python_read_layouts(struct python_reader *reader, const struct database *db) {
    if (!database_has(db, "NVTX_PAYLOAD_SCHEMA_ENTRIES")) return true;
    return database_rows(db, "NVTX_PAYLOAD_SCHEMAS", "domainId,schemaId,name", NULL, take_schema, reader) &&
           database_rows(db, "NVTX_PAYLOAD_SCHEMA_ENTRIES", "domainId,schemaId,name,offset", NULL,
                         take_schema_entry, reader);
}

void python_cache_free(struct python_cache *cache) {
    map_free(&cache->ids);
    ARRAY_FREE(cache->samples);
}

void python_reader_free(struct python_reader *reader) {
    map_free(&reader->functions);
    ARRAY_FREE(reader->layouts);
}
