/* Colours by role. Text keeps the terminal's own background, and every ink reads on dark and on light. */
#pragma once

#include "core/diagnose/link.h"

enum ink {
    INK_PLAIN,
    INK_QUIET,
    INK_ACCENT,
    INK_GOOD,
    INK_WARNING,
    INK_BAD,
    INK_BAR,
    INK_EDGE, /* start-up, warm-up and shutdown */
    INK_SELECTED,
    INK_MATCH,
    INK_GIL,
    INK_IO,
    INK_RANKS,      /* communication */
    INK_NAMED,      /* the first of NAMED_INKS, which tell names apart */
    INK_EXACT = 64, /* plus a colour of the 256-colour palette */
    INK_COUNT = INK_EXACT + 256,
};

enum { NAMED_INKS = 12 };

struct style {
    uint16_t ink;
    bool filled; /* the ink is the background */
    bool bold, underline;
};

#define STYLE(ink_) ((struct style){.ink = (ink_)})
#define BOLD(ink_) ((struct style){.ink = (ink_), .bold = true})
#define FILLED(ink_) ((struct style){.ink = (ink_), .filled = true})
#define PLAIN STYLE(INK_PLAIN)
#define QUIET STYLE(INK_QUIET)

struct style theme_for_tone(enum tone tone);
uint16_t theme_ink_for_name(const char *name);
uint16_t theme_ink_for_argb(uint32_t argb);

/* How a terminal with this many colours (0 for none) shows a style. -1 is its default colour. */
struct paint {
    short foreground, background;
    bool bold, dim, reverse, underline;
};

struct paint theme_paint(struct style style, int colors);
