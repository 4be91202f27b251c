/* "zones": each zone's figures in scope, and where it runs. */
#include "core/analysis/zones/zone_place.h"
#include "core/model/totals.h"
#include "core/summary/format.h"

bool *heaviest_zones(const struct summary *summary, bool all) {
    const size_t count = summary->zones.count;
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (size_t zone = 0; zone < count; zone++) {
        const struct summary_zone *row = &summary->zones.items[zone];
        order[zone] = (struct keyed){key_falling(row->stats.total_ns + row->in_gaps.total_ns), zone};
    }
    sort_keyed(order, count);
    bool *is_heavy = memory_alloc(count, sizeof *is_heavy);
    for (size_t i = 0; i < count; i++) is_heavy[order[i].value] = all || i < SUMMARY_MOST_ZONES;
    free(order);
    return is_heavy;
}

/* Left out where it is 0, as it is in most rows. */
static void code_rare_total(struct codec codec, const char *key, int64_t *ns) {
    if (codec_writes(codec) ? *ns != 0 : codec_has(codec, key)) codec_total(codec, key, ns);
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

/* While writing, the context gives each zone's row, or NO_ID. */
static void code_surroundings(struct codec codec, struct summary_zone *zone) {
    const uint32_t *rows = codec.context;
    int64_t written[MOST_AROUND], *around = written;
    size_t depth = 0;
    for (uint32_t i = 0; i < zone->depth; i++)
        if (rows[zone->around[i]] != NO_ID) written[depth++] = rows[zone->around[i]];
    codec_index(codec, "depth", &depth, MOST_AROUND + 1, 0);
    codec_column(codec, "inside", &around, depth, 0, (int64_t)codec.coding->summary->zones.count - 1);
    if (!codec_has_read(codec)) return;
    zone->around = codec_allocate(codec, depth, sizeof *zone->around);
    for (; zone->depth < depth; zone->depth++) zone->around[zone->depth] = (uint32_t)around[zone->depth];
}

static void code_zone(struct codec codec, void *item) {
    struct summary_zone *zone = item;
    struct codec inner;
    codec_text(codec, "name", &zone->name, REQUIRED);
    codec_track(codec, "track", &zone->track, NULLABLE);
    if (zone->track != NO_ID) code_surroundings(codec, zone);
    if (codec_object_if(codec, "in_scope", zone->stats.count > 0, &inner)) {
        code_stats(inner, &zone->stats);
        code_rare_total(inner, "waiting_ns", &zone->waiting.ns);
        code_rare_total(inner, "lead_waiting_ns", &zone->waiting.lead_ns);
    }
    if (codec_object_if(codec, "between_frames", zone->in_gaps.count > 0, &inner))
        code_stats(inner, &zone->in_gaps);
}

static void write_zones(struct codec file) {
    const struct summary *summary = file.coding->summary;
    uint32_t *rows = file.context = memory_alloc(summary->zones.count, sizeof *rows);
    ARRAY(struct summary_zone) listed = {0};
    for (size_t zone = 0; zone < summary->zones.count; zone++)
        rows[zone] =
            file.coding->lists_zone[zone] ? (uint32_t)ARRAY_PUSH(listed, summary->zones.items[zone]) : NO_ID;
    CODEC_LIST(file, "zones", listed, code_zone, 0);
    free(listed.items);
    free(rows);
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

static void merge_zones(struct summary_zone *sum, const struct summary_zone *part) {
    if (part->stats.max_ns > sum->stats.max_ns) {
        sum->track = part->track;
        sum->depth = part->depth;
        sum->around = part->around;
    }
    merge_stats(&sum->stats, &part->stats);
    merge_stats(&sum->in_gaps, &part->in_gaps);
    sum->waiting.ns += part->waiting.ns;
    sum->waiting.lead_ns += part->waiting.lead_ns;
}

/* Gives the rows their ids. Those that fold into one name become one. */
static void name_zones(struct codec file) {
    struct summary *summary = file.coding->summary;
    struct summary_zone *zones = summary->zones.items;
    uint32_t *ids = memory_alloc(summary->zones.count, sizeof *ids);
    size_t kept = 0;
    for (size_t row = 0; row < summary->zones.count; row++) {
        zones[row].name = codec_folded_name(file, zones[row].name);
        ids[row] = pool_add_text(&file.coding->trace->zones, zones[row].name);
        if (ids[row] == kept)
            zones[kept++] = zones[row];
        else if (codec_check(file, "zones",
                             file.coding->folding && zones[ids[row]].stats.count < LIMIT_TIME_NS &&
                                 zones[ids[row]].in_gaps.count < LIMIT_TIME_NS))
            merge_zones(&zones[ids[row]], &zones[row]);
    }
    summary->zones.count = kept;
    for (size_t id = 0; id < kept; id++)
        for (uint32_t i = 0; i < zones[id].depth; i++) zones[id].around[i] = ids[zones[id].around[i]];
    free(ids);
}

static void read_zones(struct codec file) {
    struct summary *summary = file.coding->summary;
    struct trace *trace = file.coding->trace;
    CODEC_LIST(file, "zones", summary->zones, code_zone, 0);
    if (codec_has_read(file)) name_zones(file);
    const size_t count = summary->zones.count;
    struct stats *in_scope = summary->results[ANALYSIS_ZONES] = codec_allocate(file, count, sizeof *in_scope),
                 *in_gaps = summary->results[ANALYSIS_GAP_ZONES] =
                     codec_allocate(file, count, sizeof *in_gaps);
    struct zone_waiting *waiting = summary->results[ANALYSIS_ZONE_WAITING] =
        codec_allocate(file, count, sizeof *waiting);
    for (size_t id = 0; id < count && codec_has_read(file); id++) {
        const struct summary_zone *zone = &summary->zones.items[id];

        in_scope[id] = zone->stats;
        in_gaps[id] = zone->in_gaps;
        waiting[id] = zone->waiting;
        if (!trace_has(trace, HAS_EVENTS)) ARRAY_PUSH(trace->totals, totals_of(&zone->stats));
    }
}

void code_zones(struct codec file) {
    if (codec_writes(file))
        write_zones(file);
    else
        read_zones(file);
}
