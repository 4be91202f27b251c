/* "zones": each zone's figures in scope, and where it runs. */
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_place.h"
#include "core/model/totals.h"
#include "core/summary/format.h"

struct zone_row {
    const char *name;
    struct stats stats, in_gaps;
    struct zone_waiting waiting;
    struct zone_place place;
};

struct zone_list {
    ARRAY(struct zone_row) rows;
    uint32_t *row_of_zone; /* while writing; NO_ID for a zone that gets no row */
};

static struct zone_row row_of(struct codec file, uint32_t zone) {
    const struct stats *in_scope = CODED(file, ZONES), *in_gaps = CODED(file, GAP_ZONES);
    const struct zone_waiting *waiting = CODED(file, ZONE_WAITING);
    const struct zone_places *places = CODED(file, ZONE_PLACES);
    return (struct zone_row){trace_zone_name(file.coding->trace, zone), in_scope[zone], in_gaps[zone],
                             waiting[zone], places->by_zone[zone]};
}

/* A summary that is written again keeps all the zones that it has. */
bool *heaviest_zones(struct codec file) {
    const uint32_t count = pool_count(&file.coding->trace->zones);
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (uint32_t zone = 0; zone < count; zone++) {
        const struct zone_row row = row_of(file, zone);
        order[zone] = (struct keyed){key_falling(row.stats.total_ns + row.in_gaps.total_ns), zone};
    }
    sort_keyed(order, count);
    bool *is_heavy = memory_alloc(count, sizeof *is_heavy);
    for (size_t i = 0; i < count; i++)
        is_heavy[order[i].value] = file.coding->trace->lender || i < SUMMARY_MOST_ZONES;
    free(order);
    return is_heavy;
}

/* Left out where it is 0, as it is in most rows. */
static void code_rare_total(struct codec codec, const char *key, int64_t *ns) {
    if (codec_is_present(codec, key, *ns != 0)) codec_total(codec, key, ns);
}

void code_stats(struct codec codec, struct stats *stats) {
    codec_tally(codec, "count", &stats->count);
    codec_total(codec, "total_ns", &stats->total_ns);
    code_rare_total(codec, "self_ns", &stats->self_ns);
    code_rare_total(codec, "lead_self_ns", &stats->lead_self_ns);
    code_rare_total(codec, "gpu_ns", &stats->gpu_ns);
    code_rare_total(codec, "self_gpu_ns", &stats->self_gpu_ns);
    codec_integer(codec, "min_ns", &stats->min_ns, -1, LIMIT_TIME_NS);
    codec_integer(codec, "max_ns", &stats->max_ns, -1, LIMIT_TIME_NS);
    codec_integer(codec, "median_ns", &stats->median_ns, -1, LIMIT_TIME_NS);
    codec_real(codec, "stddev_ns", &stats->stddev_ns, 0, (double)LIMIT_TIME_NS, NULLABLE);
}

/* The context is the list. */
static void code_surroundings(struct codec codec, struct zone_place *zone) {
    const struct zone_list *list = codec.context;
    const uint32_t *rows = list->row_of_zone;
    int64_t written[MOST_AROUND], *around = written;
    size_t depth = 0;
    for (uint32_t i = 0; i < zone->depth; i++)
        if (rows[zone->around[i]] != NO_ID) written[depth++] = rows[zone->around[i]];
    codec_index(codec, "depth", &depth, MOST_AROUND + 1, 0);
    codec_column(codec, "inside", &around, depth, 0, (int64_t)list->rows.count - 1);
    if (!codec_has_read(codec)) return;
    zone->around = codec_allocate(codec, depth, sizeof *zone->around);
    for (; zone->depth < depth; zone->depth++) zone->around[zone->depth] = (uint32_t)around[zone->depth];
}

static void code_zone(struct codec codec, void *item) {
    struct zone_row *zone = item;
    struct codec inner;
    codec_text(codec, "name", &zone->name, REQUIRED);
    codec_track(codec, "track", &zone->place.track, NULLABLE);
    if (zone->place.track != NO_ID) code_surroundings(codec, &zone->place);
    if (codec_object_if(codec, "in_scope", zone->stats.count > 0, &inner)) {
        code_stats(inner, &zone->stats);
        code_rare_total(inner, "waiting_ns", &zone->waiting.ns);
        code_rare_total(inner, "lead_waiting_ns", &zone->waiting.lead_ns);
    }
    if (codec_object_if(codec, "between_frames", zone->in_gaps.count > 0, &inner))
        code_stats(inner, &zone->in_gaps);
}

static void choose_rows(struct codec file, struct zone_list *list) {
    const uint32_t count = pool_count(&file.coding->trace->zones);
    list->row_of_zone = memory_alloc(count, sizeof *list->row_of_zone);
    for (uint32_t zone = 0; zone < count; zone++)
        list->row_of_zone[zone] =
            file.coding->lists_zone[zone] ? (uint32_t)ARRAY_PUSH(list->rows, row_of(file, zone)) : NO_ID;
}

static struct zone_totals totals_of(const struct stats *stats) {
    return (struct zone_totals){stats->count, stats->total_ns, stats->min_ns, stats->max_ns,
                                stats->stddev_ns};
}

/* The median of the two cannot be told from theirs, unless they are single calls. */
static void merge_stats(struct stats *sum, const struct stats *part) {
    struct zone_totals both = totals_of(sum);
    const struct zone_totals other = totals_of(part);
    zone_totals_merge(&both, &other);
    const int64_t median_ns = !sum->count       ? part->median_ns
                              : !part->count    ? sum->median_ns
                              : both.count == 2 ? both.max_ns
                                                : -1;
    *sum = (struct stats){.count = both.count,
                          .total_ns = both.total_ns,
                          .self_ns = sum->self_ns + part->self_ns,
                          .lead_self_ns = sum->lead_self_ns + part->lead_self_ns,
                          .gpu_ns = sum->gpu_ns + part->gpu_ns,
                          .self_gpu_ns = sum->self_gpu_ns + part->self_gpu_ns,
                          .min_ns = both.min_ns,
                          .max_ns = both.max_ns,
                          .median_ns = median_ns,
                          .stddev_ns = both.stddev_ns};
}

/* Gives the rows their ids, and makes the results by zone. Rows that fold into one name become one zone. */
static void take_rows(struct codec file, const struct zone_row *rows, size_t count) {
    struct trace *trace = file.coding->trace;
    struct stats *in_scope = CODED(file, ZONES) = codec_allocate(file, count, sizeof *in_scope);
    struct stats *in_gaps = CODED(file, GAP_ZONES) = codec_allocate(file, count, sizeof *in_gaps);
    struct zone_waiting *waiting = CODED(file, ZONE_WAITING) = codec_allocate(file, count, sizeof *waiting);
    struct zone_places *places = CODED(file, ZONE_PLACES);
    places->by_zone = codec_allocate(file, count, sizeof *places->by_zone);
    uint32_t *ids = memory_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++) {
        const uint32_t fresh = pool_count(&trace->zones);
        const uint32_t id = ids[i] = pool_add_text(&trace->zones, codec_folded_name(file, rows[i].name));
        if (id == fresh || rows[i].stats.max_ns > in_scope[id].max_ns) places->by_zone[id] = rows[i].place;
        if (id == fresh) {
            in_scope[id] = rows[i].stats;
            in_gaps[id] = rows[i].in_gaps;
        } else if (codec_check(file, "zones",
                               file.coding->folding &&
                                   MAX(in_scope[id].count, in_gaps[id].count) < LIMIT_TIME_NS)) {
            merge_stats(&in_scope[id], &rows[i].stats);
            merge_stats(&in_gaps[id], &rows[i].in_gaps);
        }
        waiting[id].ns += rows[i].waiting.ns;
        waiting[id].lead_ns += rows[i].waiting.lead_ns;
    }
    for (uint32_t id = 0; id < pool_count(&trace->zones); id++) {
        const struct zone_place *place = &places->by_zone[id];
        for (uint32_t i = 0; i < place->depth; i++) place->around[i] = ids[place->around[i]];
        if (!trace_has(trace, HAS_EVENTS)) ARRAY_PUSH(trace->totals, totals_of(&in_scope[id]));
    }
    free(ids);
}

void code_zones(struct codec file) {
    struct zone_list list = {0};
    file.context = &list;
    if (codec_writes(file)) choose_rows(file, &list);
    CODEC_LIST(file, "zones", list.rows, code_zone, LIST_NOT_KEPT);
    if (codec_has_read(file)) take_rows(file, list.rows.items, list.rows.count);
    free(list.rows.items);
    free(list.row_of_zone);
}
