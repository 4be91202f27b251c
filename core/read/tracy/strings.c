/* Strings, thread names and source locations. */
#include "core/base/limits.h"
#include "core/read/tracy/file.h"

enum { LOCATION_BYTES = 35, REFERENCE_IS_INDEX = 1, REFERENCE_IS_SET = 2 };

const char *tracy_string(struct tracy_file *file, uint64_t index) {
    if (index > file->strings.count)
        tracy_fail(&file->stream, TRACY_MISFIT, "it names a string that it lacks");
    return index && index <= file->strings.count ? pool_text(&file->texts, file->strings.items[index - 1])
                                                 : "";
}

const char *tracy_literal(const struct tracy_file *file, uint64_t address) {
    const uint32_t id = map_find(&file->literals, address);
    return id == NO_ID ? "" : pool_text(&file->texts, id);
}

const char *tracy_read_reference(struct tracy_file *file) {
    const uint64_t value = tracy_number(&file->stream, 8), flags = tracy_number(&file->stream, 1);
    return !(flags & REFERENCE_IS_SET)  ? ""
           : flags & REFERENCE_IS_INDEX ? tracy_string(file, value + 1)
                                        : tracy_literal(file, value);
}

/* The other tables name a string by the address that it had in Tracy's own memory. */
static struct map read_texts(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    struct map addresses = {0};
    char *text = memory_alloc(LIMIT_NAME_BYTES + 1, 1);
    for (uint64_t left = tracy_count(stream, 16); left && tracy_ok(stream); left--) {
        const uint64_t address = tracy_number(stream, 8), length = tracy_count(stream, 1);
        const size_t kept = (size_t)MIN(length, LIMIT_NAME_BYTES + 1);
        tracy_read_across_blocks(stream, text, kept);
        tracy_skip(stream, length - kept);
        ARRAY_PUSH(file->strings, pool_add(&file->texts, text, strnlen(text, kept)));
        map_find_or_add(&addresses, address, ARRAY_LAST(file->strings));
    }
    free(text);
    return addresses;
}

static void read_names(struct tracy_stream *stream, const struct map *addresses, struct map *names) {
    for (uint64_t left = tracy_count(stream, 16); left && tracy_ok(stream); left--) {
        const uint64_t key = tracy_number(stream, 8);
        const uint32_t id = map_find(addresses, tracy_number(stream, 8));
        if (id != NO_ID) map_find_or_add(names, key, id);
    }
}

void tracy_read_strings(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    struct map addresses = read_texts(file);
    read_names(stream, &addresses, &file->literals);
    read_names(stream, &addresses, &file->threads);
    map_free(&addresses);
    tracy_skip_list(stream, 24); /* the names of other programs' threads */
    tracy_skip_list(stream, 8);  /* the ids of this program's threads, and of those */
    tracy_skip_list(stream, 8);
}

static struct tracy_location read_definition(struct tracy_file *file) {
    const char *name = tracy_read_reference(file), *function = tracy_read_reference(file);
    struct tracy_location location = {.name = *name ? name : function, .file = tracy_read_reference(file)};
    location.line = (uint32_t)tracy_number(&file->stream, 4);
    tracy_skip(&file->stream, 4); /* its colour */
    return location;
}

static size_t count_locations(struct tracy_stream *stream, size_t item_bytes) {
    const uint64_t count = tracy_count(stream, item_bytes);
    if (count > TRACY_LOCATIONS / 2)
        tracy_fail(stream, TRACY_MISFIT, "it has more source locations than Tracy can number");
    return tracy_ok(stream) ? (size_t)count : 0;
}

/* Those that were compiled in are defined by their address, and then numbered from 0. */
static void read_compiled_locations(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    const size_t count = count_locations(stream, LOCATION_BYTES);
    struct tracy_location *defined = memory_alloc(count, sizeof *defined);
    struct map places = {0};
    for (uint32_t i = 0; i < count; i++) {
        map_find_or_add(&places, tracy_number(stream, 8), i);
        defined[i] = read_definition(file);
    }
    for (size_t id = 0, end = count_locations(stream, 8); id < end; id++) {
        const uint32_t place = map_find(&places, tracy_number(stream, 8));
        file->locations[id] =
            place == NO_ID ? (struct tracy_location){.name = "", .file = ""} : defined[place];
    }
    map_free(&places);
    free(defined);
}

void tracy_read_locations(struct tracy_file *file) {
    enum { COUNT_BYTES = 10 };
    struct tracy_stream *stream = &file->stream;
    read_compiled_locations(file);
    /* Those made at run time are numbered from -1 downwards. */
    for (size_t i = 0, end = count_locations(stream, LOCATION_BYTES); i < end; i++)
        file->locations[TRACY_LOCATIONS - 1 - i] = read_definition(file);
    for (uint64_t left = tracy_count(stream, COUNT_BYTES); left && tracy_ok(stream); left--) {
        struct tracy_location *location = &file->locations[tracy_number(stream, 2)];
        location->zones_due = (int64_t)tracy_count(stream, 1);
    }
    tracy_skip_list(stream, COUNT_BYTES); /* the same for the GPU */
}

struct tracy_location *tracy_read_location(struct tracy_file *file) {
    struct tracy_location *location = &file->locations[tracy_number(&file->stream, 2)];
    if (!location->name) tracy_fail(&file->stream, TRACY_MISFIT, "it names a source location that it lacks");
    return location;
}
