#include "tui/panes/chosen_page.h"

#include <string.h>

enum { MOST_ROWS = 5000 };

struct sheet_view *chosen_sheet(struct chosen_view chosen) {
    const struct chosen_state *state = chosen.state;
    struct chosen_cache *cache = chosen.cache;
    if (cache->sheet.filled && cache->fill == chosen.fill && cache->sort == state->sort &&
        cache->is_reversed == state->is_reversed && !strcmp(cache->filter, chosen.view->filter))
        return &cache->sheet;
    sheet_view_free(&cache->sheet);
    *cache =
        (struct chosen_cache){.fill = chosen.fill, .sort = state->sort, .is_reversed = state->is_reversed};
    memcpy(cache->filter, chosen.view->filter, PROMPT_BYTES);
    chosen.fill(&cache->sheet.sheet, chosen.view->run,
                (struct row_choice){MOST_ROWS, state->sort, state->is_reversed, cache->filter});
    cache->sheet.filled = !chosen.view->task->cancelled;
    return &cache->sheet;
}

bool chosen_has_rows(struct chosen_view chosen) {
    if (!chosen.fill) return false;
    const struct sheet *sheet = &chosen_sheet(chosen)->sheet;
    for (size_t i = 0; i < sheet->entries.count; i++)
        if (sheet->entries.items[i].kind == ENTRY_ROW) return true;
    return false;
}

bool chosen_act(struct chosen_view chosen, enum action action) {
    struct chosen_state *state = chosen.state;
    if (action != ACT_SORT && action != ACT_REVERSE && action != ACT_FILTERED)
        return sheet_view_act(chosen_sheet(chosen), &state->place,
                              *chosen.view->filter ? match_as_move(action) : action, chosen.view->filter);
    state->sort += action == ACT_SORT;
    state->is_reversed ^= action == ACT_REVERSE;
    state->place = (struct sheet_place){0};
    return true;
}

void chosen_list_place(struct chosen_view chosen, struct place_words *words) {
    struct chosen_state *state = chosen.state;
    state->sort = (uint32_t)words_number(words, "column", state->sort, WORDS_ANY);
    state->is_reversed = words_switch(words, "reversed", state->is_reversed);
    words_sheet(words, chosen_sheet(chosen), &state->place);
}
