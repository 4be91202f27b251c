#include "tui/widgets/theme.h"

#include "core/base/hash.h"

enum { BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE, DEFAULT = -1, CUBE = 16, CUBE_WHITE = 231 };

/* Each ink with 256 colours, and with 8. */
static const short INKS[INK_NAMED + NAMED_INKS][2] = {
    [INK_PLAIN] = {DEFAULT, DEFAULT},
    [INK_QUIET] = {244, DEFAULT},
    [INK_ACCENT] = {32, CYAN},
    [INK_GOOD] = {35, GREEN},
    [INK_WARNING] = {172, YELLOW},
    [INK_BAD] = {167, RED},
    [INK_BAR] = {37, CYAN},
    [INK_EDGE] = {103, MAGENTA},
    [INK_SELECTED] = {25, BLUE},
    [INK_MATCH] = {226, YELLOW},
    [INK_GIL] = {170, MAGENTA},
    [INK_IO] = {99, BLUE},
    [INK_RANKS] = {142, YELLOW},
    [INK_NAMED] = {110, CYAN},
    {150, GREEN},
    {180, WHITE},
    {182, MAGENTA},
    {116, CYAN},
    {187, WHITE},
    {174, MAGENTA},
    {146, WHITE},
    {108, GREEN},
    {216, MAGENTA},
    {153, CYAN},
    {144, GREEN},
};

struct style theme_for_tone(enum tone tone) {
    static const uint16_t inks[] = {
        [TONE_QUIET] = INK_QUIET, [TONE_GOOD] = INK_GOOD, [TONE_WARNING] = INK_WARNING, [TONE_BAD] = INK_BAD};
    return (struct style){.ink = inks[tone], .bold = tone == TONE_STRONG};
}

uint16_t theme_ink_for_name(const char *name) {
    return (uint16_t)(INK_NAMED + hash_bytes(name, strnlen(name, 256)) % NAMED_INKS);
}

uint16_t theme_ink_for_argb(uint32_t argb) {
    uint32_t color = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        const uint32_t value = argb >> shift & 0xff;
        color = color * 6 + (value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40);
    }
    return (uint16_t)(INK_EXACT + CUBE + color);
}

static bool is_dark(int color) {
    return color >= CUBE && color <= CUBE_WHITE &&
           3 * ((color - CUBE) / 36) + 6 * ((color - CUBE) / 6 % 6) + (color - CUBE) % 6 < 16;
}

static short color_of(uint16_t ink, int colors) {
    if (ink < INK_EXACT) return INKS[ink][colors < 256];
    const int cube = ink - INK_EXACT - CUBE;
    return (short)(colors >= 256
                       ? ink - INK_EXACT
                       : MAX((cube / 36 > 2) * RED + (cube / 6 % 6 > 2) * GREEN + (cube % 6 > 2) * BLUE,
                             BLUE * (cube > 0)));
}

struct paint theme_paint(struct style style, int colors) {
    struct paint paint = {DEFAULT, DEFAULT, .bold = style.bold, .underline = style.underline,
                          .dim = style.ink == INK_QUIET && colors < 256};
    const short color = (short)(colors >= 8 ? color_of(style.ink, colors) : DEFAULT);
    if (!style.filled) {
        paint.foreground = color;
    } else if (color == DEFAULT) {
        /* Without colour, only what must stand out is reversed. */
        paint.reverse = colors >= 8 || style.ink == INK_SELECTED || style.ink == INK_PLAIN;
        paint.bold |= style.ink == INK_MATCH;
        paint.underline |= style.ink == INK_MATCH;
    } else {
        paint.background = color;
        paint.foreground = (short)(colors >= 256                     ? (is_dark(color) ? CUBE_WHITE : CUBE)
                                   : color == BLUE || color == BLACK ? WHITE
                                                                     : BLACK);
    }
    return paint;
}
