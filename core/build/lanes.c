/* Three steps. Planning sweeps each group once to give every record a lane, and notes how full the lanes
 * are at the start of each slice. Then the columns are allocated. Then the slices, now independent, are
 * copied in parallel: one thread that holds nearly all the ranges still uses every core. */
#include "core/build/lanes.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/build/placer.h"

/* Below this many records a piece is not worth a thread's turn of its own. */
enum { SMALL_PIECE = 4096 };
/* Nearly every slot is below this, and is kept in one byte. */
enum { HIGH_SLOT = UINT8_MAX };

/* A slot is a lane within a group: 2 * depth for a nested lane, 2 * n + 1 for a packed one. */
struct slice {
    struct plan *plan;
    struct record *records;
    size_t count;
    struct piece *owner;        /* set if the slice is the whole of a piece */
    uint8_t *slots;             /* of each record, or HIGH_SLOT for the next of `high_slots` */
    ARRAY(uint32_t) high_slots; /* NO_ID leaves a record out */
    size_t *filled;             /* of each slot, before this slice */
    size_t filled_count;
};

struct plan {
    struct piece *pieces;
    size_t piece_count;
    uint32_t track;
    enum lane_kind kind;
    ARRAY(struct slice) slices;
    ARRAY(size_t) sizes; /* of each slot; later, where it starts in the columns */
    struct lane columns;
    uint64_t total_ns;
    bool too_many_lanes;
};

struct build {
    ARRAY(struct plan) plans;
    ARRAY(struct slice) slices;
    const uint32_t *zone_ids;
};

static bool usable_as_they_are(const struct plan *plan, size_t record_count) {
    for (size_t i = 0; i < plan->piece_count; i++) {
        const struct piece *piece = &plan->pieces[i];
        if (!piece->sorted ||
            (i && record_precedes(&piece->records[0], &piece[-1].records[piece[-1].count - 1])))
            return false;
    }
    return plan->piece_count == 1 || record_count >= plan->piece_count * SMALL_PIECE;
}

static void release(struct piece *piece) {
    memory_discard(piece->records, piece->count * sizeof *piece->records);
    free(piece->records);
    piece->records = NULL;
}

static void join_and_sort(struct plan *plan, size_t record_count) {
    struct record *all = memory_alloc(record_count, sizeof *all);
    for (size_t i = 0, at = 0; i < plan->piece_count; at += plan->pieces[i++].count) {
        MEMORY_PREPARE(all, at, at + plan->pieces[i].count);
        memcpy(all + at, plan->pieces[i].records, plan->pieces[i].count * sizeof *all);
        release(&plan->pieces[i]);
    }
    records_sort(all, record_count);
    plan->pieces[0].records = all;
    plan->pieces[0].count = record_count;
    plan->piece_count = 1;
}

static uint32_t slot_for(struct kind kind, struct placer *placer, struct span range) {
    const uint32_t depth = kind.flags & KIND_NESTS ? placer_nest(placer, range) : NO_ID;
    if (depth != NO_ID) return 2 * depth;
    const uint32_t lane = placer_pack(placer, range);
    return kind.most_lanes && lane >= kind.most_lanes ? NO_ID : 2 * lane + 1;
}

static void place_slice(struct plan *plan, struct placer *placer, struct slice slice) {
    slice.slots = memory_alloc_bulk(slice.count, sizeof *slice.slots);
    slice.filled = memory_copy(plan->sizes.items, plan->sizes.count, sizeof *slice.filled);
    slice.filled_count = plan->sizes.count;
    const struct kind kind = KINDS[plan->kind];
    uint64_t total_ns = plan->total_ns;
    for (size_t i = 0; i < slice.count; i++) {
        const struct span range = {slice.records[i].start_ns, slice.records[i].end_ns};
        const uint32_t slot = slot_for(kind, placer, range);
        slice.slots[i] = (uint8_t)MIN(slot, HIGH_SLOT);
        if (slot >= HIGH_SLOT) ARRAY_PUSH(slice.high_slots, slot);
        if (slot >= plan->sizes.count) {
            if (slot == NO_ID) continue;
            plan->too_many_lanes |= slot / 2 >= LIMIT_LANES;
            if (plan->too_many_lanes) break;
            ARRAY_EXTEND(plan->sizes, (size_t)slot + 1);
        }
        plan->sizes.items[slot]++;
        total_ns = MIN(total_ns + (uint64_t)span_length(range), (uint64_t)LIMIT_TOTAL_NS);
    }
    plan->total_ns = total_ns;
    ARRAY_PUSH(plan->slices, slice);
}

static void plan_group(void *context, size_t index, size_t worker) {
    (void)worker;
    struct plan *plan = &((struct build *)context)->plans.items[index];
    size_t record_count = 0;
    for (size_t i = 0; i < plan->piece_count; i++) record_count += plan->pieces[i].count;
    if (!usable_as_they_are(plan, record_count)) join_and_sort(plan, record_count);
    struct placer placer = {0};
    for (size_t i = 0; i < plan->piece_count; i++) {
        struct piece *piece = &plan->pieces[i];
        for (size_t from = 0; from < piece->count && !plan->too_many_lanes; from += BATCH_RECORDS) {
            const size_t count = MIN(piece->count - from, (size_t)BATCH_RECORDS);
            place_slice(plan, &placer,
                        (struct slice){.plan = plan,
                                       .records = piece->records + from,
                                       .count = count,
                                       .owner = count == piece->count ? piece : NULL});
        }
    }
    placer_free(&placer);
}

static void *new_column(struct trace *trace, size_t count, size_t size) {
    ARRAY_PUSH(trace->columns, memory_alloc(count, size));
    return ARRAY_LAST(trace->columns);
}

static void allocate_lanes(struct plan *plan, struct trace *trace) {
    size_t total = 0, at = 0;
    for (size_t slot = 0; slot < plan->sizes.count; slot++) total += plan->sizes.items[slot];
    struct lane *all = &plan->columns;
    all->start_ns = new_column(trace, total, sizeof *all->start_ns);
    all->end_ns = new_column(trace, total, sizeof *all->end_ns);
    all->name = new_column(trace, total, sizeof *all->name);
    all->row = new_column(trace, total, sizeof *all->row);

    for (size_t packed = 0; packed < 2; packed++) {
        for (size_t slot = packed; slot < plan->sizes.count; slot += 2) {
            const size_t count = plan->sizes.items[slot];
            plan->sizes.items[slot] = at;
            if (count)
                ARRAY_PUSH(
                    trace->lanes,
                    (struct lane){.start_ns = all->start_ns + at,
                                  .end_ns = all->end_ns + at,
                                  .name = all->name + at,
                                  .row = all->row + at,
                                  .count = count,
                                  .kind = packed && plan->kind == LANE_NESTED ? LANE_CROSSING : plan->kind,
                                  .track = plan->track,
                                  .depth = (uint32_t)(slot / 2)});
            at += count;
        }
    }
}

static void prepare_columns(const struct lane *all, size_t from, size_t to) {
    MEMORY_PREPARE(all->start_ns, from, to);
    MEMORY_PREPARE(all->end_ns, from, to);
    MEMORY_PREPARE(all->name, from, to);
    MEMORY_PREPARE(all->row, from, to);
}

static void release_slots(struct slice *slice) {
    if (slice->slots) memory_discard(slice->slots, slice->count * sizeof *slice->slots);
    free(slice->slots);
    slice->slots = NULL;
    ARRAY_FREE(slice->high_slots);
}

static void copy_slice(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct build *build = context;
    struct slice *slice = &build->slices.items[index];
    const struct plan *plan = slice->plan;
    const struct lane all = plan->columns;
    const uint32_t *zone_ids = kind_is(plan->kind, KIND_ZONE) ? build->zone_ids : NULL;
    size_t *next = memory_copy(plan->sizes.items, plan->sizes.count, sizeof *next);
    for (size_t slot = 0; slot < slice->filled_count; slot++) next[slot] += slice->filled[slot];
    /* The next slice, if it is of this plan, tells how far this one fills each lane. */
    const struct slice *after = index + 1 < build->slices.count && slice[1].plan == plan ? slice + 1 : NULL;
    for (size_t slot = 0; after && slot < after->filled_count; slot++)
        prepare_columns(&all, next[slot], plan->sizes.items[slot] + after->filled[slot]);
    for (size_t i = 0, high = 0; i < slice->count; i++) {
        const uint32_t slot =
            slice->slots[i] == HIGH_SLOT ? slice->high_slots.items[high++] : slice->slots[i];
        if (slot == NO_ID) continue;
        const struct record record = slice->records[i];
        const size_t at = next[slot]++;
        all.start_ns[at] = record.start_ns;
        all.end_ns[at] = record.end_ns;
        all.name[at] = zone_ids ? zone_ids[record.name] : record.name;
        all.row[at] = record.row;
    }
    free(next);
    release_slots(slice);
    if (slice->owner)
        release(slice->owner);
    else
        memory_discard(slice->records, slice->count * sizeof *slice->records);
}

static bool within_limits(const struct build *build, struct error *error) {
    uint64_t total_ns = 0, events = 0;
    for (size_t i = 0; i < build->plans.count; i++) {
        const struct plan *plan = &build->plans.items[i];
        if (plan->too_many_lanes)
            return error_set(error,
                             "thread %u has more than %s ranges open at once, which is past the limit. Check "
                             "that every push has its pop",
                             key_number(plan->pieces[0].group >> KIND_BITS), units_count(LIMIT_LANES).text);
        for (size_t slot = 0; slot < plan->sizes.count; slot++) events += plan->sizes.items[slot];
        if (events >= NO_ID)
            return error_set(error, "it has over 4 billion events, which is past the limit. Export a part "
                                    "with nsys export --times");
        if (!kind_is(plan->kind, KIND_OPEN_ENDED)) total_ns += plan->total_ns;
        if (total_ns >= (uint64_t)LIMIT_TOTAL_NS)
            return error_set(
                error,
                "its ranges add up to more than 70 years, so its timestamps are damaged. Export it again");
    }
    return true;
}

bool lanes_build(struct builder *builder, struct trace *trace, const uint32_t *zone_ids, struct task *task,
                 struct error *error) {
    struct build build = {.zone_ids = zone_ids};
    struct piece *pieces = builder->pieces.items;
    for (size_t i = 0; i < builder->pieces.count; i++) {
        if (!i || pieces[i].group != pieces[i - 1].group)
            ARRAY_PUSH(build.plans,
                       (struct plan){.pieces = &pieces[i],
                                     .track = builder_track_of(builder, pieces[i].group >> KIND_BITS),
                                     .kind = group_kind(pieces[i].group)});
        ARRAY_LAST(build.plans).piece_count++;
    }
    bool ok = task_run(task, build.plans.count, plan_group, &build) && within_limits(&build, error);
    for (size_t i = 0; i < build.plans.count; i++) {
        struct plan *plan = &build.plans.items[i];
        if (ok) allocate_lanes(plan, trace);
        for (size_t j = 0; j < plan->slices.count; j++) ARRAY_PUSH(build.slices, plan->slices.items[j]);
        ARRAY_FREE(plan->slices);
    }
    ok = ok && task_run(task, build.slices.count, copy_slice, &build);
    for (size_t i = 0; i < build.slices.count; i++) {
        release_slots(&build.slices.items[i]);
        free(build.slices.items[i].filled);
    }
    for (size_t i = 0; i < build.plans.count; i++) free(build.plans.items[i].sizes.items);
    free(build.plans.items);
    free(build.slices.items);
    return ok;
}
