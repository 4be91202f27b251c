#include "core/diagnose/rank_words.h"

#include <stdio.h>

#include "core/base/text.h"

enum { FILE_CELLS = 32, MOST_LISTED = 6 };

struct short_name peer_name(const struct job *job, const struct peer *peer) {
    struct short_name name;
    if (job->evidence != RANK_ORDER)
        snprintf(name.text, sizeof name.text, "%u", peer->number);
    else if (peer->source == job->peers.items[peer == job->peers.items && job->peers.count > 1].source)
        snprintf(name.text, sizeof name.text, "%u (process %u)", peer->number, peer->rank->pid);
    else
        snprintf(name.text, sizeof name.text, "%u (%.200s)", peer->number,
                 name_within(text_base_name(peer->file), FILE_CELLS).text);
    return name;
}

void ranks_add_list(struct buffer *text, const uint32_t *numbers, size_t count) {
    for (size_t from = 0, listed = 0; from < count; listed++) {
        size_t to = from + 1;
        while (to < count && numbers[to] == numbers[to - 1] + 1) to++;
        if (to - from == 2) to--;
        if (listed == MOST_LISTED) {
            buffer_printf(text, " and %zu more", count - from);
            return;
        }
        buffer_printf(text, "%s%u", !from ? "" : to == count ? " and " : ", ", numbers[from]);
        if (to - from > 1) buffer_printf(text, " to %u", numbers[to - 1]);
        from = to;
    }
}

void lag_add_clause(struct buffer *text, const struct lag_place *place) {
    enum { NEGLIGIBLE_ONE_IN = 100 };
    if (place->cost->kind == COST_GPU)
        buffer_printf(text, "its GPU computes for %s", units_time(place->ns).text);
    else
        buffer_printf(text, "%s takes %s", short_name(place->cost->name).text, units_time(place->ns).text);
    if (place->usual_ns * NEGLIGIBLE_ONE_IN > place->ns)
        buffer_printf(text, ", not %s", units_time(place->usual_ns).text);
    if (place->kernel) buffer_printf(text, ", most of all in %s", short_name(place->kernel->name).text);
}
