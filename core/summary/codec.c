#include "core/summary/codec.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/packed.h"
#include "core/base/text.h"
#include "core/model/names.h"

/* Beyond this a double, and so many a JSON tool, would round an integer. Such a one is written as a string.
 */
#define MOST_EXACT (INT64_C(1) << 53)
#define MOST_TALLY (INT64_C(1) << 48)

bool codec_check(struct codec codec, const char *key, bool holds) {
    struct coding *coding = codec.coding;
    if (holds || !codec_has_read(codec)) return !coding->failed;
    coding->failed = true;
    const char *subject = coding->fault = key ? key : codec.place;
    const bool has_place = key && codec.place;
    return error_set(coding->error,
                     "this summary is damaged: \"%s\"%s%s%s is missing or has an impossible value. Copy it "
                     "again, or make it "
                     "again with --format summary",
                     subject, has_place ? " in \"" : "", has_place ? codec.place : "", has_place ? "\"" : "");
}

bool codec_spend(struct codec codec, size_t count, size_t size) {
    struct coding *coding = codec.coding;
    if (!codec_has_read(codec)) return !coding->failed;
    coding->failed = count > coding->spare_bytes / size;
    if (coding->failed)
        return error_set(coding->error,
                         "this summary holds more values than a summary of its size may, which is "
                         "past the limit. Make it again with --format summary");
    coding->spare_bytes -= count * size;
    return true;
}

/* NULL if it is absent or null, or once reading has failed. */
static cJSON *get(struct codec codec, const char *key) {
    cJSON *node = codec.coding->failed ? NULL
                  : key                ? cJSON_GetObjectItemCaseSensitive(codec.node, key)
                                       : codec.node;
    return cJSON_IsNull(node) ? NULL : node;
}

static cJSON *put(struct codec codec, const char *key, cJSON *node) {
    if (key)
        cJSON_AddItemToObject(codec.node, key, node);
    else
        cJSON_AddItemToArray(codec.node, node);
    return node;
}

bool codec_has(struct codec codec, const char *key) {
    return get(codec, key) != NULL;
}

bool codec_is_present(struct codec codec, const char *key, bool exists) {
    return codec_writes(codec) ? exists : codec_has(codec, key);
}

void *codec_keep(struct codec codec, void *memory) {
    return arena_keep(&codec.coding->summary->arena, memory);
}

void *codec_allocate(struct codec codec, size_t count, size_t size) {
    return arena_zeroed(&codec.coding->summary->arena, count, size);
}

static struct codec inside(struct codec codec, const char *key, cJSON *node) {
    return (struct codec){codec.coding, node, key ? key : codec.place, codec.context};
}

struct codec codec_object(struct codec codec, const char *key) {
    if (codec_writes(codec)) return inside(codec, key, put(codec, key, cJSON_CreateObject()));
    codec_check(codec, key, cJSON_IsObject(get(codec, key)));
    return inside(codec, key, get(codec, key));
}

bool codec_object_if(struct codec codec, const char *key, bool exists, struct codec *inner) {
    if (!codec_is_present(codec, key, exists)) return false;
    *inner = codec_object(codec, key);
    return !codec.coding->failed;
}

/* Every ARRAY is laid out as this one is. */
NAMED_ARRAY(any_array, char);

void codec_list(struct codec codec, const char *key, void *array, size_t item_size, item_codec *code,
                unsigned traits) {
    struct any_array items;
    memcpy(&items, array, sizeof items);
    cJSON *node = codec_writes(codec) ? put(codec, key, cJSON_CreateArray()) : get(codec, key);
    struct codec list = inside(codec, key, node);
    if (codec_writes(codec)) {
        for (size_t i = 0; i < items.count; i++)
            code(traits & LIST_OF_VALUES ? list : codec_object(list, NULL), items.items + i * item_size);
        return;
    }
    items.count = items.capacity = (size_t)cJSON_GetArraySize(node);
    if (!codec_check(codec, key, cJSON_IsArray(node)) || !codec_spend(codec, items.count, item_size)) return;
    items.items = memory_zeroed(items.count, item_size);
    if (!(traits & LIST_NOT_KEPT)) codec_keep(codec, items.items);
    memcpy(array, &items, sizeof items);
    char *item = items.items;
    for (list.node = node->child; list.node && codec_has_read(codec);
         list.node = list.node->next, item += item_size)
        code(traits & LIST_OF_VALUES ? list : codec_object(list, NULL), item);
}

static bool read_integer(const cJSON *node, int64_t *value) {
    if (cJSON_IsString(node)) {
        char *end = NULL;
        errno = 0;
        *value = strtoll(node->valuestring, &end, 10);
        return !errno && end != node->valuestring && !*end;
    }
    if (!cJSON_IsNumber(node) || !(fabs(node->valuedouble) <= (double)MOST_EXACT)) return false;
    *value = (int64_t)node->valuedouble;
    return (double)*value == node->valuedouble;
}

void codec_integer(struct codec codec, const char *key, int64_t *value, int64_t low, int64_t high) {
    if (codec_writes(codec)) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, *value);
        put(codec, key,
            *value >= -MOST_EXACT && *value <= MOST_EXACT ? cJSON_CreateRaw(digits)
                                                          : cJSON_CreateString(digits));
        return;
    }
    int64_t read = 0;
    if (codec_check(codec, key, read_integer(get(codec, key), &read) && read >= low && read <= high))
        *value = read;
}

void codec_tally(struct codec codec, const char *key, int64_t *count) {
    codec_integer(codec, key, count, 0, MOST_TALLY);
}

void codec_index(struct codec codec, const char *key, size_t *index, size_t count, size_t first) {
    int64_t number = (int64_t)(*index + first);
    codec_integer(codec, key, &number, (int64_t)first, (int64_t)(first + count - 1));
    if (codec_has_read(codec)) *index = (size_t)number - first;
}

void codec_count(struct codec codec, const char *key, size_t *count) {
    codec_index(codec, key, count, MOST_TALLY, 0);
}

/* Writes null if `is_null`; reads whether the value is null and may be. */
static bool code_null(struct codec codec, const char *key, bool is_null, enum presence presence) {
    if (!codec_writes(codec)) return presence == NULLABLE && !codec_has(codec, key);
    if (is_null) put(codec, key, cJSON_CreateNull());
    return is_null;
}

static void code_id(struct codec codec, const char *key, uint32_t *id, size_t count, enum presence presence) {
    size_t index = *id;
    if (code_null(codec, key, *id == NO_ID, presence))
        index = NO_ID;
    else
        codec_index(codec, key, &index, count, 0);
    if (codec_has_read(codec)) *id = (uint32_t)index;
}

void codec_number(struct codec codec, const char *key, uint32_t *number) {
    code_id(codec, key, number, NO_ID, NULLABLE);
}

void codec_add_length(struct codec codec, const char *key, int64_t ns) {
    if (codec_has_read(codec))
        codec_check(codec, key, (codec.coding->total_ns += llabs(ns)) < LIMIT_TOTAL_NS);
}

void codec_length(struct codec codec, const char *key, int64_t *ns) {
    codec_integer(codec, key, ns, 0, LIMIT_TIME_NS);
    codec_add_length(codec, key, *ns);
}

void codec_total(struct codec codec, const char *key, int64_t *ns) {
    codec_integer(codec, key, ns, 0, LIMIT_TOTAL_NS);
    codec_add_length(codec, key, *ns);
}

void codec_lengths(struct codec codec, const char *key, int64_t *ns, const char *const *words, size_t count) {
    codec = codec_object(codec, key);
    for (size_t i = 0; i < count; i++) codec_total(codec, words[i], &ns[i]);
}

void codec_time(struct codec codec, const char *key, int64_t *ns) {
    codec_integer(codec, key, ns, -LIMIT_TIME_NS, LIMIT_TIME_NS);
}

void codec_span(struct codec codec, const char *key, struct span *span) {
    codec = codec_object(codec, key);
    codec_integer(codec, "start_ns", &span->start_ns, -2 * LIMIT_TIME_NS, 2 * LIMIT_TIME_NS);
    codec_integer(codec, "end_ns", &span->end_ns, span->start_ns, 2 * LIMIT_TIME_NS);
}

void codec_real(struct codec codec, const char *key, double *value, double low, double high,
                enum presence presence) {
    if (code_null(codec, key, !isfinite(*value), presence)) {
        if (codec_has_read(codec)) *value = NAN;
    } else if (codec_writes(codec)) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.17g", *value);
        put(codec, key, cJSON_CreateRaw(digits));
    } else {
        const cJSON *node = get(codec, key);
        const double read = cJSON_IsNumber(node) ? node->valuedouble : (double)NAN;
        if (codec_check(codec, key, read >= low && read <= high)) *value = read;
    }
}

void codec_flag(struct codec codec, const char *key, bool *flag) {
    if (codec_writes(codec))
        put(codec, key, cJSON_CreateBool(*flag));
    else if (codec_check(codec, key, cJSON_IsBool(get(codec, key))))
        *flag = cJSON_IsTrue(get(codec, key));
}

/* "" on failure. */
static const char *get_string(struct codec codec, const char *key) {
    const cJSON *node = get(codec, key);
    return codec_check(codec, key, cJSON_IsString(node)) ? node->valuestring : "";
}

/* The same for packed numbers that will be unpacked into arrays, which grow by doubling. */
static const char *get_packed(struct codec codec, const char *key) {
    const char *text = get_string(codec, key);
    return codec_spend(codec, packed_count(text), 2 * sizeof(int64_t)) ? text : "";
}

void codec_packed(struct codec codec, const char *key, const char **text) {
    if (codec_writes(codec))
        put(codec, key, cJSON_CreateString(*text));
    else
        *text = codec_keep(codec, memory_string(get_packed(codec, key)));
}

/* Takes the text. */
static void put_buffer(struct codec codec, const char *key, struct buffer text) {
    put(codec, key, cJSON_CreateString(buffer_text(&text)));
    free(text.text);
}

void codec_column(struct codec codec, const char *key, int64_t **values, size_t count, int64_t low,
                  int64_t high) {
    if (codec_writes(codec)) {
        struct buffer text = {0};
        for (size_t i = 0; i < count; i++) packed_add(&text, (*values)[i]);
        put_buffer(codec, key, text);
        return;
    }
    struct unpacker text = {.at = get_string(codec, key)};
    if (!codec_check(codec, key, count <= strlen(text.at)) || !codec_spend(codec, count, sizeof **values))
        return;
    *values = codec_allocate(codec, count, sizeof **values);
    for (size_t i = 0; i < count; i++) (*values)[i] = packed_take(&text, low, high);
    codec_check(codec, key, !text.damaged && !*text.at);
}

void codec_stretches(struct codec codec, const char *key, struct scope *scope) {
    if (codec_writes(codec)) {
        struct buffer text = {0};
        int64_t last_ns = 0;
        for (size_t i = 0; i < scope_count(scope); i++)
            packed_add_span(&text, &last_ns, scope_span(scope, i));
        put_buffer(codec, key, text);
        return;
    }
    struct unpacker text = {.at = get_packed(codec, key)};
    while (packed_has_more(&text)) scope_add(scope, packed_take_span(&text, false));
    codec_keep(codec, scope->start_ns.items);
    codec_keep(codec, scope->end_ns.items);
    codec_check(codec, key, !text.damaged);
}

bool text_is_plain(const char *text) {
    char *line = memory_string(text);
    for (char *at = line; (at = strchr(at, '\n')) != NULL;) *at = ' ';
    struct buffer clean = {0};
    text_add_clean(&clean, line);
    const bool is_plain = !strcmp(buffer_text(&clean), line);
    free(clean.text);
    free(line);
    return is_plain;
}

/* A name must come back byte for byte to match a capture's, and yet the file must be UTF-8 and safe to print.
 */
static void write_text(struct codec codec, const char *key, const char *text) {
    if (text_is_plain(text)) {
        put(codec, key, cJSON_CreateString(text));
        return;
    }
    struct buffer hex = {0};
    for (; *text; text++) buffer_printf(&hex, "%02x", (unsigned char)*text);
    put_buffer(codec_object(codec, key), "hex", hex);
}

static const char *read_text(struct codec codec, const char *key) {
    if (!cJSON_IsObject(get(codec, key))) return get_string(codec, key);
    const char *hex = get_string(codec_object(codec, key), "hex");
    const size_t length = strlen(hex);
    if (!codec_check(codec, key, length % 2 == 0 && strspn(hex, "0123456789abcdef") == length)) return "";
    char *bytes = codec_allocate(codec, length / 2 + 1, 1);
    for (size_t i = 0; i < length / 2; i++)
        bytes[i] = (char)strtol((const char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return bytes;
}

/* What is read lasts as long as the JSON does. NULL for null, and on failure. */
static const char *code_text(struct codec codec, const char *key, const char *text, enum presence presence) {
    if (code_null(codec, key, !text, presence)) return NULL;
    if (codec_writes(codec))
        write_text(codec, key, text);
    else
        text = read_text(codec, key);
    return codec_has_read(codec) ? text : NULL;
}

void codec_text(struct codec codec, const char *key, const char **text, enum presence presence) {

    const char *read = code_text(codec, key, *text, presence);
    if (read) *text = pool_keep(&codec.coding->summary->texts, read);
}

void codec_kept_text(struct codec codec, const char *key, char **text, enum presence presence) {
    const char *kept = *text;
    codec_text(codec, key, &kept, presence);
    if (codec_has_read(codec)) *text = (char *)kept;
}

void codec_string(struct codec codec, const char *key, char **text, enum presence presence) {
    const char *read = code_text(codec, key, *text, presence);
    if (read) *text = memory_string(read);
}

static void code_listed_text(struct codec codec, void *text) {
    codec_text(codec, NULL, text, REQUIRED);
}

void codec_texts(struct codec codec, const char *key, struct pool *texts) {
    ARRAY(const char *) list = {0};
    for (uint32_t id = 0; id < pool_count(texts); id++) ARRAY_PUSH(list, pool_text(texts, id));
    CODEC_LIST(codec, key, list, code_listed_text, LIST_OF_VALUES | LIST_NOT_KEPT);
    for (size_t i = 0; codec_has_read(codec) && i < list.count; i++) pool_add_text(texts, list.items[i]);
    free((void *)list.items);
}

int codec_word(struct codec codec, const char *key, int value, const char *const *words, size_t count,
               int of_null) {
    const char *word = (size_t)value < count ? words[value] : NULL;
    word = code_text(codec, key, word, of_null < 0 ? REQUIRED : NULLABLE);
    if (!word) return codec_has_read(codec) ? of_null : value;
    for (size_t i = 0; i < count; i++)
        if (words[i] && !strcmp(words[i], word)) return (int)i;
    codec_check(codec, key, false);
    return value;
}

const char *codec_folded_name(struct codec codec, const char *name) {

    struct buffer pattern = {0};
    if (codec.coding->folding && name_folds(name, codec.coding->folding, &pattern))
        name = pool_keep(&codec.coding->summary->texts, pattern.text);
    free(pattern.text);
    return name;
}

void codec_zone(struct codec codec, const char *key, uint32_t *zone, enum presence presence) {
    const struct pool *zones = &codec.coding->trace->zones;
    const bool is_written = codec_writes(codec) && *zone != NO_ID;
    const char *read = code_text(codec, key, is_written ? pool_text(zones, *zone) : NULL, presence);
    if (is_written) codec.coding->lists_zone[*zone] = true;
    if (codec_has_read(codec)) *zone = read ? pool_find_text(zones, codec_folded_name(codec, read)) : NO_ID;
    codec_check(codec, key, !read || *zone != NO_ID);
}

void codec_symbol(struct codec codec, const char *key, uint32_t *symbol) {
    struct pool *symbols = &codec.coding->trace->symbols;
    const char *read =
        code_text(codec, key, codec_writes(codec) ? pool_text(symbols, *symbol) : NULL, REQUIRED);
    if (read) *symbol = pool_add_text(symbols, read);
}

void codec_track(struct codec codec, const char *key, uint32_t *track, enum presence presence) {
    code_id(codec, key, track, codec.coding->trace->tracks.count, presence);
}
