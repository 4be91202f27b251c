/* A box with a list to choose from. Typing narrows the list. */
#pragma once

#include "tui/widgets/prompt.h"
#include "tui/widgets/table.h"

enum pick_mark { PICK_PLAIN, PICK_OFF, PICK_ON };

struct pick {
    char *label, *note;
    enum pick_mark mark;
    int kind; /* these two are the owner's */
    uint32_t id;
};

/* A zeroed picker is empty. */
struct picker {
    const char *title, *footer;
    ARRAY(struct pick) picks;
    ARRAY(size_t) rows; /* the picks that pass the filter */
    struct cursor cursor;
    char filter[PROMPT_BYTES];
    bool typing;
};

enum picker_result { PICKER_STAYS, PICKER_CLOSED, PICKER_TOGGLED, PICKER_CHOSEN };

/* Takes ownership of the pick's strings. */
void picker_add(struct picker *picker, struct pick pick);
/* `action` is what the key means outside the picker. After a toggle or a choice there is a current pick. */
enum picker_result picker_press(struct picker *picker, int key, enum action action);
const struct pick *picker_current(const struct picker *picker);
void picker_draw(struct picker *picker, struct canvas screen);
/* Removes the picks, but keeps the cursor and the filter for the list that replaces them. */
void picker_empty(struct picker *picker);
