/* What the files of the Stacks pane share: stacks.c answers keys and links, stacks_draw.c paints,
 * stacks_diff.c shows two runs at once, and stacks_words.c puts the state in words. */
#pragma once

#include "core/diagnose/compare/stack_diff.h"
#include "tui/panes/stacks/stacks_sample.h"
#include "tui/widgets/tree_view.h"

enum stacks_mode {
    STACKS_TOP_DOWN,
    STACKS_BOTTOM_UP,
    STACKS_FLAT,
    STACKS_FLAME,
    STACKS_SAMPLE,
    STACKS_DIFF, /* only with two runs */
    STACKS_MODE_COUNT
};

extern const char *const STACKS_MODE_NAMES[STACKS_MODE_COUNT];

static inline size_t stacks_mode_count(const struct view *view) {
    return view->study->run_count > 1 ? STACKS_MODE_COUNT : STACKS_DIFF;
}

/* Samples inside a zone, or inside a span, perhaps of one thread. Zeroed: those in scope. */
struct stacks_within {
    enum link_kind kind; /* of the link that chose them */
    uint32_t id;         /* a zone, a lane or a track */
    size_t index;
    struct span span; /* empty with LINK_STACKS: the whole scope */
    bool is_chain;    /* the range is an OS call, whose own stack is wanted whatever the source */
};

struct stacks_state {
    enum stacks_mode mode;
    struct stacks_within within;
    bool by_line, fold_library, by_total;
    uint8_t weight_turns; /* how often the weight was changed from the natural one */
    uint32_t focus_plus_one;
    uint64_t generation; /* of the study, when the places below were valid */
    struct tree_place tree;
    struct cursor flat, levels;
    size_t sample;
    uint32_t stepped_plus_one; /* step only through the samples in this function */
};

struct stacks_cache {
    bool given_up; /* the last build was cancelled, and left nothing to show */
    bool narrowed;
    struct stacks_within within;
    struct profile own; /* when narrowed */
    struct stack_panel panel;
    bool viewed;
    struct profile_view view;
    struct tree_view tree;
    bool is_diff; /* the tree is of both runs */
    struct stack_diff diff;
    bool listed, by_total;
    char filter[PROMPT_BYTES];
    struct profile_rows rows;
    uint32_t heaviest_key_plus_one; /* the last answer of stacks_heaviest_leaf(), which each paint asks for */
    const struct profile_leaf *heaviest;
};

struct stacks_pane {
    const struct view *view;
    struct stacks_state *state;
    struct stacks_cache *cache;
    const struct profile *profile;
};

/* The one thread whose samples those are, or NO_ID. */
uint32_t stacks_thread_of(const struct trace *trace, const struct stacks_within *within);
/* The key of the selected row or node, or NO_ID. */
uint32_t stacks_selected_key(const struct stacks_pane *pane);
/* The leaf with the most weight among those through a key, or NULL. */
const struct profile_leaf *stacks_heaviest_leaf(const struct stacks_pane *pane, uint32_t key);
/* The part of the state that decides which samples are shown, and how. */
void stacks_list_choices(const struct view *view, struct place_words *words);
void stacks_draw(const struct stacks_pane *pane, struct canvas canvas);

/* Fills the cache's tree with both runs' stacks. It stays empty if they cannot be paired. False if cancelled.
 */
bool stacks_diff_build(const struct stacks_pane *pane);
/* The key that the run in view has for the function of a node of that tree, or NO_ID. */
uint32_t stacks_diff_key(const struct stacks_pane *pane, const struct tree_node *node);
void stacks_diff_draw(const struct stacks_pane *pane, struct canvas canvas);
