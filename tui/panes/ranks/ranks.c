/* Pane 9: the ranks of a job side by side, and who keeps the others waiting. */
#include "tui/panes/ranks/ranks.h"

#include "core/report/sheets/sheets.h"

static const char *const MODE_NAMES[] = {"map", "zones", "communication", "findings"};

const struct findings *ranks_findings(const struct view *view) {
    return view_job(view) ? &view_job(view)->findings : run_findings(view->run);
}

const struct findings *ranks_notices(const struct view *view) {
    return view_job(view) ? &view_job(view)->notices : run_notices(view->run);
}

static bool shows_map(const struct view *view) {
    const struct ranks_state *state = view->state;
    return state->mode == RANKS_MAP && state->page.kind == LINK_NONE;
}

/* In this pane a finding leads to its evidence here. */
static void add_findings(struct sheet *sheet, const struct run *run, const struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        const size_t entry = sheet->entries.count;
        sheet_add_finding(sheet, run, findings, i, WITH_ADVICE);
        if (findings->items[i].evidence.count)
            sheet->entries.items[entry].link = (struct link){.kind = LINK_RANKS, .index = i + 1};
        if (findings->items[i].fix) sheet_code(sheet, findings->items[i].fix);
    }
}

static void fill_page(struct sheet *sheet, const struct view *view) {
    const struct ranks_state *state = view->state;
    const struct job *job = view_ranks(view);
    const struct link page = state->page;
    if (page.kind == LINK_COST && page.id < job->peers.count &&
        page.index < job->peers.items[page.id].rank->costs.count) {
        sheet_add_cost(sheet, view->run, job, &job->peers.items[page.id].rank->costs.items[page.index]);
    } else if (page.kind == LINK_RANKS && page.index <= ranks_findings(view)->count) {
        sheet_add_evidence(sheet, view->run, &ranks_findings(view)->items[page.index - 1]);
    } else if (state->mode == RANKS_ZONES) {
        sheet_add_costs(sheet, view->run, job, SIZE_MAX);
    } else if (state->mode == RANKS_COMMUNICATION) {
        sheet_add_collectives(sheet, view->run, job, SIZE_MAX);
    } else {
        sheet_add_findings_heading(sheet, ranks_findings(view));
        add_findings(sheet, view->run, ranks_findings(view));
        if (ranks_notices(view)->count) sheet_heading(sheet, "Notices");
        add_findings(sheet, view->run, ranks_notices(view));
    }
    if (sheet->entries.count == 1) sheet_text(sheet, TONE_QUIET, "None were recorded.");
}

static struct sheet_view *page(const struct view *view) {
    const struct ranks_state *state = view->state;
    struct ranks_cache *cache = view->cache;
    const struct link *link = &cache->page_link;
    if (cache->page.filled && cache->mode == state->mode && link->kind == state->page.kind &&
        link->id == state->page.id && link->index == state->page.index)
        return &cache->page;
    sheet_view_free(&cache->page);
    fill_page(&cache->page.sheet, view);
    cache->page.filled = true;
    cache->mode = state->mode;
    cache->page_link = state->page;
    return &cache->page;
}

static void draw(const struct view *view, struct canvas canvas) {
    struct ranks_state *state = view->state;
    const struct job *job = view_ranks(view);
    const struct loop_facts *loop = &job->peers.items[job->reference].rank->loop;
    struct buffer title = {0};
    sheet_describe_job(&title, job);
    if (loop->stats.runtime && canvas.width >= 80)
        buffer_printf(&title, in_words(view->run, ", %s fps"),
                      units_rate(frame_stats_headline(&loop->stats, loop->frame_model)).text);
    parts_draw_title(canvas_take_top(&canvas, 1), title.text, MODE_NAMES, RANKS_MODE_COUNT, state->mode);
    free(title.text);
    if (view_job(view) && collection_is_stale(view->collection))
        canvas_text(canvas_take_top(&canvas, 1), 2, 0, BOLD(INK_WARNING),
                    "These figures are for the marker, scope and noise as they were.");
    if (shows_map(view))
        ranks_map_draw(view, canvas);
    else
        sheet_view_draw(page(view), &state->place, canvas, NULL);
}

static bool act(const struct view *view, enum action action) {
    struct ranks_state *state = view->state;
    if (action == ACT_VIEW) {
        state->mode = (enum ranks_mode)((state->mode + 1) % RANKS_MODE_COUNT);
        state->page = NO_LINK;
        state->place = (struct sheet_place){0};
        return true;
    }
    /* Opening another rank forgets the way back. */
    if (action == ACT_BACK && state->page.kind != LINK_NONE && !view_can_go_back(view)) {
        state->page = NO_LINK;
        state->place = (struct sheet_place){0};
    }
    if (shows_map(view)) return ranks_map_act(view, action);
    return action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH ||
           sheet_view_act(page(view), &state->place, action, "");
}

static bool offers(const struct view *view, enum action action) {
    const struct job *job = view_ranks(view);
    if (action == ACT_RIGHT) return shows_map(view) && job_is_judged(job) && job->step_count > 1;
    if (action == ACT_NEXT_MATCH) return shows_map(view) && job->lost_steps;
    if (action == ACT_SORT) return shows_map(view) && job->lost_steps;
    return shows_map(view) || (action != ACT_SELECT && action != ACT_TIMELINE);
}

static struct link selected(const struct view *view) {
    return shows_map(view) ? ranks_map_selected(view)
                           : sheet_view_link(page(view), &((struct ranks_state *)view->state)->place);
}

static void open(const struct view *view, struct link link) {
    struct ranks_state *state = view->state;
    state->page = link.kind == LINK_COST || link.index ? link : NO_LINK;
    state->place = (struct sheet_place){0};
    if (state->page.kind == LINK_NONE) state->mode = RANKS_MAP;
}

static void list_place(const struct view *view, struct place_words *words) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    const struct link was = state->page;
    state->mode = (enum ranks_mode)words_choice(words, MODE_NAMES, RANKS_MODE_COUNT, state->mode);
    const size_t finding = words_number(words, "finding", was.kind == LINK_RANKS ? was.index : 0,
                                        ranks_findings(view)->count + 1),
                 peer = words_peer(words, "of", job, was.kind == LINK_COST ? was.id : SIZE_MAX),
                 cost = words_number(words, "zone", was.kind == LINK_COST ? was.index : 0, WORDS_ANY);
    if (finding) state->page = (struct link){.kind = LINK_RANKS, .index = finding};
    if (peer != SIZE_MAX) state->page = (struct link){.kind = LINK_COST, .id = (uint32_t)peer, .index = cost};
    if (shows_map(view))
        ranks_map_list_place(view, words);
    else
        words_sheet(words, page(view), &state->place);
}

static void change_run(const struct view *view, const struct run *from) {
    (void)from;
    *(struct ranks_state *)view->state = (struct ranks_state){0};
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view_ranks(view)->peers.count) return false;
    sheet_heading(sheet, "One rank");
    sheet_text(sheet, TONE_PLAIN,
               "To see which rank holds a job back, open the folder that has a capture of each:");
    sheet_code(sheet, "nvtop-report job/");
    return true;
}

static bool shows_all(const struct view *view) {
    return view_job(view) != NULL;
}

static void write_table(const struct view *view, FILE *out) {
    report_write_peers_csv(out, view->run, view_ranks(view), NULL);
}

static void forget(void *memory) {
    struct ranks_cache *cache = memory;
    free(cache->order);
    sheet_view_free(&cache->page);
    sheet_view_free(&cache->head);
}

const struct pane ranks_pane = {.name = "Ranks",
                                .cache_size = sizeof(struct ranks_cache),
                                .explain = explain,
                                .shows_all = shows_all,
                                .draw = draw,
                                .act = act,
                                .offers = offers,
                                .selected = selected,
                                .open = open,
                                .change_run = change_run,
                                .list_place = list_place,
                                .write = write_table,
                                .file_type = "csv",
                                .forget = forget};
