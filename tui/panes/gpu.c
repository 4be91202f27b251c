/* Pane 6: what the GPU did. */
#include <string.h>

#include "core/report/sheets/sheets.h"
#include "core/report/tables/torch.h"
#include "tui/panes/chosen_page.h"
#include "tui/panes/parts.h"

enum { MOST_ROWS = 5000, SUMMARY_ROWS = 5 };

static const char *const MODE_NAMES[] = {"summary", "kernels",     "idle",    "calls",
                                         "memory",  "collectives", "counters"};
static chosen_page *const CHOSEN_PAGES[GPU_PAGE_COUNT] = {
    [GPU_PAGE_MEMORY] = sheet_add_memory, [GPU_PAGE_COLLECTIVES] = sheet_add_gpu_collectives};
static const enum zone_column SORTS[] = {ZONE_TOTAL, ZONE_COUNT, ZONE_MEAN, ZONE_MEDIAN, ZONE_MIN, ZONE_MAX};

/* What decides the page. */
struct contents {
    enum gpu_page mode;
    uint32_t sort;
    uint32_t kernel_plus_one;
};

struct state {
    struct contents contents;
    struct sheet_place place;
    struct chosen_state chosen;
};
PANE_STATE_FITS(struct state);

struct cache {
    struct sheet_view page;
    struct chosen_cache chosen;
    struct contents contents;
    char filter[PROMPT_BYTES];
};

static bool filters(const struct contents *contents) {
    return contents->mode == GPU_PAGE_KERNELS && !contents->kernel_plus_one;
}

/* Without GPU work, the summary has the counters and the calls. */
static bool has_page(const struct run *run, enum gpu_page mode) {
    if (mode == GPU_PAGE_SUMMARY) return true;
    if (mode == GPU_PAGE_MEMORY) return run_has_gpu_work(run) || run_memory(run)->pools.count;
    if (mode == GPU_PAGE_COLLECTIVES) return run_collective_list(run)->count;
    return run_has_gpu_work(run) && (mode != GPU_PAGE_COUNTERS || run->trace->gpu.counters.count);
}

static enum gpu_page page_after(const struct run *run, enum gpu_page mode) {
    do mode = (enum gpu_page)((mode + 1) % GPU_PAGE_COUNT);
    while (!has_page(run, mode));
    return mode;
}

/* Its `fill` is NULL on the other pages. */
static struct chosen_view chosen_of(const struct view *view) {
    struct state *state = view->state;
    return (struct chosen_view){view,
                                state->contents.kernel_plus_one ? NULL : CHOSEN_PAGES[state->contents.mode],
                                &state->chosen, &((struct cache *)view->cache)->chosen};
}

static struct sheet_place *place_of(const struct view *view) {
    struct state *state = view->state;
    return chosen_of(view).fill ? &state->chosen.place : &state->place;
}

static void fill(struct sheet *sheet, const struct view *view, const struct contents *contents) {
    const struct run *run = view->run;
    const enum gpu_page mode = contents->mode;
    const size_t rows = mode == GPU_PAGE_SUMMARY ? SUMMARY_ROWS : MOST_ROWS;
    if (contents->kernel_plus_one) {
        sheet_add_kernel(sheet, run, contents->kernel_plus_one - 1, view->task);
        return;
    }
    if (mode == GPU_PAGE_COUNTERS || !run_has_gpu_work(run)) {
        sheet_add_counters(sheet, run, NO_ID, true);
        if (mode != GPU_PAGE_COUNTERS) sheet_add_cuda_calls(sheet, run, MOST_ROWS);
        return;
    }
    if (mode == GPU_PAGE_SUMMARY) sheet_add_gpu_verdict(sheet, run);
    if (mode == GPU_PAGE_SUMMARY || mode == GPU_PAGE_IDLE) sheet_add_devices(sheet, run);
    if (mode == GPU_PAGE_SUMMARY || mode == GPU_PAGE_KERNELS)
        sheet_add_kernels(sheet, run, mode == GPU_PAGE_SUMMARY ? 2 * rows : rows, SORTS[contents->sort],
                          filters(contents) ? view->filter : NULL);
    if (mode == GPU_PAGE_SUMMARY) sheet_add_copies(sheet, run);
    if (mode == GPU_PAGE_SUMMARY || mode == GPU_PAGE_IDLE) sheet_add_idle(sheet, run, rows);
    if (mode == GPU_PAGE_SUMMARY || mode == GPU_PAGE_CALLS) sheet_add_cuda_calls(sheet, run, rows);
    if (mode == GPU_PAGE_CALLS) sheet_add_copies(sheet, run);
    if (mode == GPU_PAGE_SUMMARY) sheet_add_counters(sheet, run, NO_ID, false);
}

static struct sheet_view *page(const struct view *view) {
    const struct contents *contents = &((const struct state *)view->state)->contents;
    struct cache *cache = view->cache;
    if (chosen_of(view).fill) return chosen_sheet(chosen_of(view));
    if (cache->page.filled && !memcmp(contents, &cache->contents, sizeof *contents) &&
        (!filters(contents) || !strcmp(cache->filter, view->filter)))
        return &cache->page;
    sheet_view_free(&cache->page);
    fill(&cache->page.sheet, view, contents);
    cache->page.filled = !view->task->cancelled;
    cache->contents = *contents;
    memcpy(cache->filter, view->filter, PROMPT_BYTES);
    return &cache->page;
}

static void draw(const struct view *view, struct canvas canvas) {
    const struct contents *contents = &((const struct state *)view->state)->contents;
    struct sheet_view *shown = page(view);
    sheet_view_draw(shown, place_of(view), canvas, view->filter);
    const char *names[GPU_PAGE_COUNT];
    size_t count = 0, current = 0;
    for (enum gpu_page mode = 0; mode < GPU_PAGE_COUNT; mode++) {
        if (mode == contents->mode) current = count;
        if (mode == contents->mode || has_page(view->run, mode)) names[count++] = MODE_NAMES[mode];
    }
    if (!contents->kernel_plus_one && !place_of(view)->top && count > 1)
        parts_draw_title(canvas,
                         shown->sheet.entries.count
                             ? sheet_text_at(&shown->sheet, shown->sheet.entries.items, 0)
                             : "No copies or calls",
                         names, count, current);
}

static bool offers(const struct view *view, enum action action) {
    const struct contents *contents = &((const struct state *)view->state)->contents;
    if (action == ACT_VIEW)
        return contents->kernel_plus_one || page_after(view->run, contents->mode) != contents->mode;
    if (action != ACT_SORT && action != ACT_REVERSE) return true;
    return chosen_has_rows(chosen_of(view)) ||
           (action == ACT_SORT && run_has_gpu_work(view->run) && !contents->kernel_plus_one &&
            (contents->mode == GPU_PAGE_SUMMARY || contents->mode == GPU_PAGE_KERNELS));
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    struct contents *contents = &state->contents;
    if (action == ACT_VIEW)
        *state = (struct state){.contents = {.mode = contents->kernel_plus_one
                                                         ? contents->mode
                                                         : page_after(view->run, contents->mode),
                                             .sort = contents->sort}};
    else if (chosen_of(view).fill)
        return chosen_act(chosen_of(view), action);
    else if (action == ACT_SORT && offers(view, action))
        *state = (struct state){
            .contents = {.mode = contents->mode, .sort = (contents->sort + 1) % COUNT_OF(SORTS)}};
    else if (filters(contents) && *view->filter)
        /* The filter matches full names, which a search of the page would not find. */
        return sheet_view_act(page(view), &state->place, match_as_move(action), view->filter) ||
               action == ACT_FILTERED;
    else
        return sheet_view_act(page(view), &state->place, action, view->filter);
    return true;
}

static struct link selected(const struct view *view) {
    return sheet_view_link(page(view), place_of(view));
}

static void open(const struct view *view, struct link link) {
    *(struct state *)view->state =
        (struct state){.contents = {.mode = link.kind == LINK_GPU ? link.id : GPU_PAGE_SUMMARY,
                                    .kernel_plus_one = link.kind == LINK_KERNEL ? link.id + 1 : 0}};
    *view->filter = '\0';
}

static void list_place(const struct view *view, struct place_words *words) {
    static const char *const sorts[COUNT_OF(SORTS)] = {"by-total",  "by-count", "by-mean",
                                                       "by-median", "by-min",   "by-max"};
    struct state *state = view->state;
    struct contents *contents = &state->contents;
    contents->mode = (enum gpu_page)words_choice(words, MODE_NAMES, GPU_PAGE_COUNT, contents->mode);
    contents->sort = (uint32_t)words_choice(words, sorts, COUNT_OF(sorts), contents->sort);
    contents->kernel_plus_one =
        words_select(words, &view->run->trace->symbols, contents->kernel_plus_one - 1) + 1;
    if (chosen_of(view).fill)
        chosen_list_place(chosen_of(view), words);
    else
        words_sheet(words, page(view), &state->place);
}

static void change_run(const struct view *view, const struct run *from) {
    uint32_t *kernel_plus_one = &((struct state *)view->state)->contents.kernel_plus_one;
    if (*kernel_plus_one)
        *kernel_plus_one =
            pool_find_text(&view->run->trace->symbols, trace_symbol(from->trace, *kernel_plus_one - 1)) + 1;
}

static bool explain(const struct view *view, struct sheet *sheet) {
    const struct trace *trace = view->run->trace;
    if (run_has_gpu_work(view->run) || trace->gpu.counters.count || trace_count_events(trace, LANE_CALLS))
        return false;
    sheet_heading(sheet, "No CUDA work");
    if (!parts_add_notice(view, sheet, "kit-no-kernels"))
        sheet_text(sheet, TONE_PLAIN, "This capture has no CUDA kernels, copies or memsets.");
    if (parts_add_recipe(sheet, view->run->trace->capture.format->gpu)) return true;
    sheet_text(sheet, TONE_PLAIN, "If the program uses CUDA, this records it:");
    sheet_code(sheet, NSYS_CUDA_COMMAND);
    return true;
}

static void write_page(const struct view *view, FILE *out) {
    parts_write_sheet(view, page(view), out);
}

static void forget(void *cache) {
    sheet_view_free(&((struct cache *)cache)->page);
    sheet_view_free(&((struct cache *)cache)->chosen.sheet);
}

const struct pane gpu_pane = {.name = "GPU",
                              .cache_size = sizeof(struct cache),
                              .explain = explain,
                              .draw = draw,
                              .act = act,
                              .offers = offers,
                              .selected = selected,
                              .open = open,
                              .list_place = list_place,
                              .change_run = change_run,
                              .write = write_page,
                              .forget = forget};
