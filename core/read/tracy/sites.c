#include "core/read/tracy/sites.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/model/names.h"
#include "core/read/secrets.h"

/* Linux's ids are below the first of these. */
enum { FIRST_LARGE_ID = KEY_ID_MASK / 2, FIRST_GPU_ID = 16000000 };

static void fetch_site(void *context, uint32_t row, struct range_detail *detail) {
    const char *key = pool_text(&((const struct tracy_sites *)context)->keys, row);
    int64_t line = 0;
    memcpy(&line, key, sizeof line);
    const char *name = key + sizeof line, *text = name + strlen(name) + 1, *file = text + strlen(text) + 1;
    detail->raw_name = memory_string(name);
    if (*text) detail->payload = secrets_mask_text(&(struct secrets){0}, text);
    if (*file) detail->source = string_printf(line ? "%s:%" PRId64 : "%s", file, line);
}

static void close_sites(void *context) {
    struct tracy_sites *sites = context;
    pool_free(&sites->keys);
    free(sites->zones.items);
    free(sites->key.text);
    free(sites);
}

struct tracy_sites *tracy_sites_attach(struct trace *trace) {
    struct tracy_sites *sites = memory_zeroed(1, sizeof *sites);
    trace->details = (struct detail_source){fetch_site, close_sites, sites};
    return sites;
}

uint32_t tracy_zone_named(const struct draft *draft, const char *name) {
    struct trace *trace = draft->trace;
    size_t length = strlen(name);
    if (!draft->raw_names) length = name_length_without_suffix(name, length);
    trace->capture.losses.long_names += length > LIMIT_NAME_BYTES;
    return length ? pool_add(&trace->zones, name, MIN(length, (size_t)LIMIT_NAME_BYTES))
                  : pool_add_text(&trace->zones, UNNAMED_ZONE);
}

uint32_t tracy_sites_add(struct tracy_sites *sites, const struct draft *draft,
                         const struct tracy_site *site) {
    buffer_clear(&sites->key);
    buffer_add_bytes(&sites->key, (const char *)&site->line, sizeof site->line);
    buffer_add_bytes(&sites->key, site->name, strlen(site->name) + 1);
    buffer_add_bytes(&sites->key, site->text, strlen(site->text) + 1);
    buffer_add_bytes(&sites->key, site->file, site->file_length);
    const uint32_t row = pool_add(&sites->keys, sites->key.text, sites->key.length);
    if (row >= sites->zones.count) ARRAY_PUSH(sites->zones, tracy_zone_named(draft, site->name));
    return row;
}

uint32_t tracy_small_id(struct map *large_ids, uint64_t id) {
    return id < FIRST_LARGE_ID ? (uint32_t)id
                               : map_find_or_add(large_ids, id, FIRST_LARGE_ID + (uint32_t)large_ids->count);
}

uint64_t tracy_gpu_track(struct draft *draft, uint32_t pid, uint32_t queue, char *name) {
    const uint64_t key = thread_key(pid, FIRST_GPU_ID + queue);
    ARRAY_PUSH(draft->facts, (struct entity_fact){FACT_GPU_QUEUE, key, name, 0});
    return key;
}
