#include "core/build/scheduling.h"

#define ON_CPU INT64_MIN

bool scheduling_add_lanes(struct switches *switches, struct trace *trace, struct builder *builder,
                          struct task *task) {
    if (!switches->count) return true;
    builder_note_pieces(builder);
    const uint32_t name = pool_add_text(&trace->symbols, "(switched out)");
    int64_t *out_since_ns = memory_alloc(builder->known_tracks.count, sizeof *out_since_ns);
    for (size_t i = 0; i < builder->known_tracks.count; i++) out_since_ns[i] = ON_CPU;
    struct batch batch = {0};
    sort_keyed(switches->items, switches->count);
    for (size_t i = 0, handed = 0; i < switches->count; i++) {
        const uint64_t thread = switches->items[i].value >> 1;
        const int64_t time_ns = (int64_t)(switches->items[i].key ^ key_rising(0));
        const bool is_in = switches->items[i].value & 1;
        const uint32_t known = map_find(&builder->known_track_ids, thread);
        if (known == NO_ID) continue;
        if (is_in && out_since_ns[known] != ON_CPU && out_since_ns[known] < time_ns)
            batch_add(&batch, thread, LANE_OFF_CPU,
                      (struct record){out_since_ns[known], time_ns, name, NO_ID});
        /* Of two switches out in a row, the switch in between was lost; only the later is sure. */
        out_since_ns[known] = is_in ? ON_CPU : time_ns;
        if (batch.records.count < BATCH_RECORDS) continue;
        builder_take(builder, &batch, i);
        memory_discard(switches->items + handed, (i - handed) * sizeof *switches->items);
        handed = i;
        if (!task_continues(task)) break;
    }
    builder_take(builder, &batch, switches->count);
    batch_free(&batch);
    free(out_since_ns);
    ARRAY_FREE(*switches);
    return !task->cancelled;
}
