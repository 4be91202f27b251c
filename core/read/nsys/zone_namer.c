#include "core/read/nsys/zone_namer.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/sort.h"
#include "core/model/names.h"

/* A name may be in any of so many neighbouring slots, or two that share one would keep evicting each other.
 */
enum { NAME_CACHE_WAYS = 4 };

/* The slot that holds the name, or else one that is ready for it but for its `text`, which is NULL. */
static struct cached_name *slot_for(struct name_cache *cache, const char *text, uint32_t length) {
    const uint32_t hash = (uint32_t)hash_bytes(text, length);
    struct cached_name *vacant = &cache->by_text[hash % NAME_CACHE_SLOTS];
    for (uint32_t way = 0; way < NAME_CACHE_WAYS; way++) {
        struct cached_name *slot = &cache->by_text[(hash + way) % NAME_CACHE_SLOTS];
        if (!slot->text) {
            vacant = slot;
            break;
        }
        if (slot->hash == hash && slot->length == length && !memcmp(slot->text, text, length)) return slot;
    }
    *vacant = (struct cached_name){.hash = hash, .length = length};
    return vacant;
}

static void fill_slot(struct zone_namer *namer, struct cached_name *slot, const char *text) {
    pthread_mutex_lock(&namer->lock);
    const uint32_t zone = pool_add(&namer->trace->zones, text, slot->length);
    if (zone == namer->first_uses.count)
        ARRAY_PUSH(namer->first_uses, (struct first_use){.rowid = INT64_MAX, .zone = zone});
    slot->text = trace_zone_name(namer->trace, zone);
    pthread_mutex_unlock(&namer->lock);
    slot->named = (struct named_zone){.zone = zone, .is_gil = name_is_gil(slot->text)};
}

struct named_zone zone_namer_by_text(struct zone_namer *namer, struct name_cache *cache, const char *text) {
    size_t length = strlen(text);
    if (!namer->raw_names) length = name_length_without_suffix(text, length);
    if (!length) {
        text = UNNAMED_ZONE;
        length = strlen(text);
    }
    const bool is_cut = length > LIMIT_NAME_BYTES;
    struct cached_name *slot = slot_for(cache, text, (uint32_t)MIN(length, (size_t)LIMIT_NAME_BYTES));
    const bool is_new = !slot->text;
    if (is_new) fill_slot(namer, slot, text);
    struct named_zone named = slot->named;
    named.is_cut = is_cut;
    named.is_new = is_new;
    return named;
}

struct named_zone zone_namer_look_up(struct zone_namer *namer, struct name_cache *cache, int64_t id) {
    const char *text = string_table_find(namer->strings, id);
    char stand_in[48];
    if (!text) snprintf(stand_in, sizeof stand_in, "(missing name %" PRId64 ")", id);
    struct named_zone named = zone_namer_by_text(namer, cache, text ? text : stand_in);
    named.is_unknown = !text;
    const size_t slot = (uint64_t)id % NAME_CACHE_SLOTS;
    cache->by_id[slot].id = id;
    cache->by_id[slot].filled = true;
    cache->by_id[slot].named = named;
    cache->by_id[slot].named.is_new = false;
    return named;
}

void zone_namer_note_use(struct zone_namer *namer, uint32_t zone, int64_t rowid, uint32_t color) {
    pthread_mutex_lock(&namer->lock);
    if (rowid <= namer->first_uses.items[zone].rowid)
        namer->first_uses.items[zone] = (struct first_use){rowid, zone, color};
    pthread_mutex_unlock(&namer->lock);
}

uint32_t *zone_namer_finish(struct zone_namer *namer) {
    struct trace *trace = namer->trace;
    uint32_t *new_ids = memory_alloc(namer->first_uses.count, sizeof *new_ids);
    sort_by_leading_time(namer->first_uses.items, namer->first_uses.count, sizeof(struct first_use));
    for (uint32_t id = 0; id < namer->first_uses.count; id++) {
        new_ids[namer->first_uses.items[id].zone] = id;
        ARRAY_PUSH(trace->zone_colors, namer->first_uses.items[id].color);
    }
    pool_renumber(&trace->zones, new_ids);
    ARRAY_FREE(namer->first_uses);
    return new_ids;
}
