#include "tests/support/random_trace.h"

#include "core/base/map.h"
#include "tests/support/basics.h"
#include "tests/support/export_file.h"

const char *random_zone_name(int zone) {
    static const char *const names[RANDOM_ZONES] = {"a", "b", "c", "d", "e", "f", "g"};
    return names[zone];
}

const char *random_trace_write(uint64_t seed, size_t count, struct plain_ranges *ranges) {
    struct export_file file = export_create(scratch_path("random.sqlite"));
    struct map taken = {0};
    seed <<= 32;
    *ranges = (struct plain_ranges){0};
    while (ranges->count < count) {
        const int64_t start_ns = 1 + random_below(&seed, (int64_t)count * 4),
                      length_ns = 1 + random_below(&seed, INT64_C(1) << random_below(&seed, 8));
        const struct plain_range range = {{start_ns, start_ns + length_ns},
                                          (int)random_below(&seed, RANDOM_ZONES),
                                          (int)random_below(&seed, RANDOM_THREADS),
                                          !random_below(&seed, 10)};
        const uint64_t key =
            map_pair((uint32_t)start_ns, (uint32_t)(length_ns * RANDOM_THREADS + range.thread));
        if (map_find_or_add(&taken, key, (uint32_t)ranges->count) != ranges->count) continue;
        ARRAY_PUSH(*ranges, range);
        file.inline_names = random_below(&seed, 2);
        export_on_thread(&file, 100, 100 + range.thread);
        export_event(&file, range.is_free ? 60 : 59, random_zone_name(range.zone), start_ns,
                     range.span.end_ns);
    }
    map_free(&taken);
    return export_finish(&file);
}
