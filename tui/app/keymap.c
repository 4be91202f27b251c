#include "tui/app/keymap.h"
#include "core/base/text.h"

enum {
    OVERVIEW = 1 << PANE_OVERVIEW,
    FRAMES = 1 << PANE_FRAMES,
    ZONES = 1 << PANE_ZONES,
    TIMELINE = 1 << PANE_TIMELINE,
    STACKS = 1 << PANE_STACKS,
    GPU = 1 << PANE_GPU,
    CAPTURE = 1 << PANE_CAPTURE,
    COMPARE = 1 << PANE_COMPARE,
    RANKS = 1 << PANE_RANKS,
};

/* clang-format off */
static const struct binding BINDINGS[] = {
    {{PRESS_ENTER}, ACT_OPEN, EVERY_PANE, "Enter", "open", "go deeper into what is selected"},
    {{PRESS_ESCAPE, PRESS_BACKSPACE}, ACT_BACK, EVERY_PANE, "Esc", "back", "go back, to exactly where you were"},
    {{'i'}, ACT_WHAT_IF, OVERVIEW | FRAMES | ZONES | TIMELINE | STACKS | GPU | COMPARE, "i", "what if", "what if this took half as long? Again: no time at all"},
    {{'b'}, ACT_OTHER_RUN, EVERY_PANE, "b", "other run", "with two files or jobs: show before or after"},
    {{PRESS_RIGHT}, ACT_RIGHT, STACKS, "← →", "sample", "fold and unfold; in the sample view, the previous and next"},
    {{'a'}, ACT_VIEW, ZONES | STACKS | GPU | CAPTURE | RANKS, "a", "view", "the next view; the title lists them"},
    {{PRESS_RIGHT}, ACT_RIGHT, RANKS, "← →", "step", "the previous and next step in the map"},
    {{'n'}, ACT_NEXT_MATCH, RANKS, "n N", "next late", "the next and previous step in which a rank was late"},
    {{'o'}, ACT_TIMELINE, RANKS, "o", "timeline", "the timeline of this rank, beside the marked ones or a usual one"},
    {{' '}, ACT_SELECT, RANKS, "Space", "mark", "mark a rank for the timeline"},
    {{'s'}, ACT_SORT, RANKS, "s", "sort", "the latest ranks first, or by number"},
    {{' '}, ACT_SELECT, COMPARE, "Space", "mark", "in a series: mark a run, so that Enter compares another with it"},
    {{'+', '='}, ACT_ZOOM_IN, FRAMES | TIMELINE | ZONES | STACKS, "+ -", "zoom", "zoom the chart, timeline or flame graph"},
    {{'-', '_'}, ACT_ZOOM_OUT, FRAMES | TIMELINE | ZONES | STACKS, NULL, NULL, NULL},
    {{'e'}, ACT_WHAT_ENDED, TIMELINE, "e", "ended by", "from a wait, or a range with one, to what ended it; and back"},
    {{'L'}, ACT_CRITICAL_PATH, TIMELINE, "L", "path", "light the critical path of this frame, and dim the rest"},
    {{',', '<'}, ACT_PAN_LEFT, TIMELINE, ", .", "pan", "pan left and right"},
    {{'.', '>'}, ACT_PAN_RIGHT, TIMELINE, NULL, NULL, NULL},
    {{'u'}, ACT_LAUNCH, TIMELINE, "u", "launch", "from a kernel to its launch; from a range to its kernels"},
    {{'r'}, ACT_SOURCE, STACKS, "r", "source", "the next kind of stacks: Python, CUDA calls, native, waits"},
    {{'e'}, ACT_WEIGHT, STACKS, "e", "weight", "weigh backtraces and waits by call time, GPU time or count"},
    {{'H'}, ACT_HOT_PATH, ZONES | STACKS, "H", "hot path", "go down the tree, always to the heaviest child"},
    {{'z'}, ACT_FOLD_LIBRARY, STACKS, "z", "libraries", "fold the libraries, so that your own code stands out"},
    {{'L'}, ACT_BY_LINE, STACKS, "L", "lines", "group by function or by line"},
    {{'f'}, ACT_FOCUS, STACKS, "f", "focus", "only the stacks through this function"},
    {{'C'}, ACT_COLORS, FRAMES, "C", "states", "stack the bars by state: running, or waiting and for what"},
    {{'s'}, ACT_SORT, FRAMES | ZONES | STACKS | GPU, "s", "sort", "sort by the next column"},
    {{'S'}, ACT_REVERSE, FRAMES | ZONES | STACKS | GPU, "S", NULL, "reverse the order"},
    {{'T'}, ACT_TOTALS, ZONES, "T", "totals", "show all sums per frame, or as totals"},
    {{'/'}, ACT_FILTER, ZONES, "/", "filter", "filter the table as you type, or search the view"},
    {{'/'}, ACT_FILTER, OVERVIEW, "/", NULL, "search"},
    {{'/'}, ACT_FILTER, TIMELINE | STACKS | GPU | CAPTURE | COMPARE, "/", "search", "search, or filter a flat list"},
    {{'n'}, ACT_NEXT_MATCH, EVERY_PANE & ~(FRAMES | RANKS), "n N", NULL, "next and previous match"},
    {{'N'}, ACT_PREVIOUS_MATCH, EVERY_PANE & ~FRAMES, NULL, NULL, NULL},
    {{'o'}, ACT_TIMELINE, EVERY_PANE & ~(TIMELINE | CAPTURE | RANKS), "o", "timeline", "open this in the timeline"},
    {{'v'}, ACT_SELECT, FRAMES | TIMELINE, "v", "select", "start a selection; move; Enter makes it the scope"},
    {{'L'}, ACT_LOG_SCALE, FRAMES, "L", "log", "linear or logarithmic frame times"},
    {{'a'}, ACT_VIEW, FRAMES, "a", "bins", "move between the list and the distribution's bins"},
    {{'f'}, ACT_FIT, FRAMES | TIMELINE, "f", "fit", "fit the selection"},
    {{'f'}, ACT_FIT, ZONES, NULL, NULL, NULL},
    {{'0'}, ACT_ZOOM_ALL, FRAMES | TIMELINE | ZONES | STACKS, "0", NULL, "zoom all the way out"},
    {{' '}, ACT_FOLD, ZONES | STACKS, "Space", "fold", "fold or unfold"},
    {{'p'}, ACT_NEXT_PHASE, EVERY_PANE, "p P", "phase", "the next phase: startup, loading, runtime, shutdown or all"},
    {{'P'}, ACT_PREVIOUS_PHASE, EVERY_PANE, NULL, NULL, NULL},
    {{'x'}, ACT_NOISE, EVERY_PANE, "x", "noise", "show or hide the noise, such as idle threads and wrappers"},
    {{'X'}, ACT_NOISE_GROUPS, EVERY_PANE, "X", NULL, "choose which groups of noise are hidden"},
    {{'y'}, ACT_STACKS, OVERVIEW | FRAMES | ZONES | TIMELINE | COMPARE, "y", "stacks", "the stacks sampled inside this"},
    {{'d'}, ACT_HIDE_ZONE, OVERVIEW | FRAMES | ZONES | TIMELINE | COMPARE, "d", "hide", "hide this zone; X brings it back"},
    {{'J'}, ACT_NEXT_THREAD, TIMELINE, "J K", "thread", "next and previous thread"},
    {{'K'}, ACT_PREVIOUS_THREAD, TIMELINE, NULL, NULL, NULL},
    {{'H'}, ACT_HOT_PATH, TIMELINE, "H", NULL, "follow the longest children down"},
    {{' '}, ACT_FOLD, TIMELINE, "Space", "fold", "fold or unfold this thread"},
    {{'*'}, ACT_PIN, TIMELINE, "*", "pin", "pin this thread to the top"},
    {{'D'}, ACT_HIDE_THREAD, TIMELINE, "D", NULL, "hide this thread; c brings it back"},
    {{'C'}, ACT_COLORS, TIMELINE, "C", NULL, "colour by name, or by NVTX colour"},
    {{'m'}, ACT_MARKER, EVERY_PANE, "m", "marker", "choose the marker: the zone that is one frame"},
    {{'t'}, ACT_THREADS, EVERY_PANE, "t", "threads", "choose the process and threads"},
    {{'w'}, ACT_WRITE_PICTURE, EVERY_PANE, "w", "picture", "write this view to a new file, as a picture (SVG)"},
    {{'E'}, ACT_WRITE_DATA, EVERY_PANE, "E", "export", "write its data to a new file: CSV, folded stacks or text"},
    {{'Y'}, ACT_COMMAND, EVERY_PANE, "Y", NULL, "show and copy the command that reopens this view"},
    {{'W'}, ACT_SAVE_SETTINGS, EVERY_PANE, "W", NULL, "save the marker and the hide list as settings; it asks first"},
    {{'['}, ACT_PREVIOUS_FRAME, EVERY_PANE, "[ ]", NULL, "previous and next frame"},
    {{']'}, ACT_NEXT_FRAME, EVERY_PANE, NULL, NULL, NULL},
    {{':'}, ACT_GO_TO, EVERY_PANE, ":", NULL, "go to a frame (31) or a time (1.5s)"},
    {{'c'}, ACT_CLEAR, EVERY_PANE, "c", NULL, "clear the selected frames or time, and the filter"},
    {{'1', '2', '3', '4'}, ACT_PANE, EVERY_PANE, "1…9", NULL, "go to a pane"},
    {{'5', '6', '7', '8'}, ACT_PANE, EVERY_PANE, NULL, NULL, NULL},
    {{'9'}, ACT_PANE, EVERY_PANE, NULL, NULL, NULL},
    {{PRESS_TAB}, ACT_NEXT_PANE, EVERY_PANE, "Tab", NULL, "the next pane; with Shift, the previous"},
    {{PRESS_BACK_TAB}, ACT_PREVIOUS_PANE, EVERY_PANE, NULL, NULL, NULL},
    {{PRESS_RIGHT}, ACT_RIGHT, FRAMES, "← →", NULL, "the previous and next frame in the chart"},
    {{PRESS_RIGHT}, ACT_RIGHT, TIMELINE, "← →", NULL, "previous and next range; ↑ ↓ parent, child, other thread"},
    {{PRESS_UP, 'k'}, ACT_UP, EVERY_PANE, "↑ ↓ ← →", NULL, "move; so do k j h l"},
    {{PRESS_DOWN, 'j'}, ACT_DOWN, EVERY_PANE, NULL, NULL, NULL},
    {{PRESS_LEFT, 'h'}, ACT_LEFT, EVERY_PANE, NULL, NULL, NULL},
    {{PRESS_RIGHT, 'l'}, ACT_RIGHT, EVERY_PANE, NULL, NULL, NULL},
    {{PRESS_PAGE_UP}, ACT_PAGE_UP, EVERY_PANE, "PgUp PgDn", NULL, "move by a page"},
    {{PRESS_PAGE_DOWN}, ACT_PAGE_DOWN, EVERY_PANE, NULL, NULL, NULL},
    {{'g', PRESS_HOME}, ACT_FIRST, EVERY_PANE, "g G", NULL, "the first and the last"},
    {{'G', PRESS_END}, ACT_LAST, EVERY_PANE, NULL, NULL, NULL},
    {{'?'}, ACT_HELP, EVERY_PANE, "?", NULL, "this help"},
    {{'q'}, ACT_QUIT, EVERY_PANE, "q", NULL, "quit"},
};
/* clang-format on */

const struct binding *keymap_bindings(size_t *count) {
    *count = COUNT_OF(BINDINGS);
    return BINDINGS;
}

enum action keymap_action(enum pane_id pane, int key) {
    for (size_t i = 0; key != PRESS_NONE && i < COUNT_OF(BINDINGS); i++)
        for (size_t at = 0; at < COUNT_OF(BINDINGS[i].keys); at++)
            if (BINDINGS[i].keys[at] == key && BINDINGS[i].panes >> pane & 1) return BINDINGS[i].action;
    return ACT_NONE;
}

static char key_for(enum action action) {
    const struct binding *binding = BINDINGS;
    while (binding->action != action) binding++;
    return (char)binding->keys[0];
}

struct key_names keymap_names(void) {
    return (struct key_names){.marker = key_for(ACT_MARKER),
                              .phase = key_for(ACT_NEXT_PHASE),
                              .zones_pane = (char)(key_for(ACT_PANE) + PANE_ZONES),
                              .next_view = key_for(ACT_VIEW),
                              .write = key_for(ACT_WRITE_DATA)};
}

void keymap_add_help(struct sheet *sheet, const struct run *run, enum pane_id pane, const char *pane_name) {
    enum { KEYS_CELLS = 9 };
    for (int everywhere = 0; everywhere < 2; everywhere++) {
        sheet_heading(sheet, "%s", everywhere ? "Everywhere" : in_words(run, pane_name));
        for (const struct binding *binding = BINDINGS; binding < BINDINGS + COUNT_OF(BINDINGS); binding++) {
            if (!binding->shown || !(binding->panes >> pane & 1) ||
                (binding->panes == EVERY_PANE) != everywhere)
                continue;
            /* Padded, so that both lists line up. */
            char *keys = string_printf("%*s%s", KEYS_CELLS - text_cells(binding->shown), "", binding->shown);
            SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN("", 0, value_taking(VALUE_PAIR, keys)),
                      SHOWN("", 0, AS_NAME(in_words(run, binding->help))));
        }
    }
}
