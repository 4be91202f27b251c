#include "tui/widgets/svg.h"

#include <wchar.h>

#include "core/base/text.h"

/* In pixels. */
enum { CELL_WIDTH = 8, CELL_HEIGHT = 16, BASELINE = 12, MARGIN = 8 };
enum { PAPER_RGB = 0x16181d, INK_RGB = 0xd8dee9 };

/* Of most monospace fonts, as a part of their size. */
static const double LETTER_WIDTH = 0.602;

struct colors {
    uint32_t ink, paper;
};

/* Of the 256-colour palette, from which the theme takes only the cube and the greys. */
static uint32_t rgb_of(int color, uint32_t usual) {
    enum { CUBE = 16, GREYS = 232 };
    static const uint32_t levels[] = {0, 95, 135, 175, 215, 255};
    if (color < CUBE) return usual;
    if (color >= GREYS) return (uint32_t)(8 + 10 * (color - GREYS)) * 0x010101;
    return levels[(color - CUBE) / 36] << 16 | levels[(color - CUBE) / 6 % 6] << 8 |
           levels[(color - CUBE) % 6];
}

static struct paint paint_of(const struct grid *grid, const struct cell *cell) {
    return theme_paint(cell->style, grid->color ? 256 : 0);
}

static struct colors colors_of(struct paint paint) {
    const uint32_t ink = rgb_of(paint.foreground, INK_RGB), paper = rgb_of(paint.background, PAPER_RGB);
    return paint.reverse ? (struct colors){paper, ink} : (struct colors){ink, paper};
}

/* A part of a cell. Zeroed: the character is no block. */
struct block {
    int x, y, width, height;
    int lightness; /* in quarters */
};

static struct block block_of(uint32_t c) {
    if (c >= L'▁' && c <= L'█') {
        const int height = (int)(c - L'▁' + 1) * CELL_HEIGHT / 8;
        return (struct block){0, CELL_HEIGHT - height, CELL_WIDTH, height, 0};
    }
    if (c >= L'▉' && c <= L'▏')
        return (struct block){0, 0, (int)(L'▏' - c + 1) * CELL_WIDTH / 8, CELL_HEIGHT, 0};
    if (c >= L'░' && c <= L'▓') return (struct block){0, 0, CELL_WIDTH, CELL_HEIGHT, (int)(L'▓' - c + 1)};
    if (c == L'▀') return (struct block){0, 0, CELL_WIDTH, CELL_HEIGHT / 2, 0};
    if (c == L'─') return (struct block){0, CELL_HEIGHT / 2, CELL_WIDTH, 1, 0};
    if (c == L'━') return (struct block){0, CELL_HEIGHT / 2 - 1, CELL_WIDTH, 3, 0};
    if (c == L'│') return (struct block){CELL_WIDTH / 2, 0, 1, CELL_HEIGHT, 0};
    return (struct block){0};
}

/* A path from the cell's top left corner, or NULL. Many fonts lack these, or have them as wide emoji. */
static const char *outline_of(uint32_t c) {
    static const wchar_t symbols[] = L"┌┐└┘├┤┬┴▶▸◂▾▼▲◆";
    static const char *const paths[] = {
        "m4 8h4v1h-3v7h-1z",       "m0 8h5v8h-1v-7h-4z",    "m4 0h1v8h3v1h-4z",
        "m4 0h1v9h-5v-1h4z",       "m4 0h1v8h3v1h-3v7h-1z", "m4 0h1v16h-1v-7h-4v-1h4z",
        "m0 8h8v1h-3v7h-1v-7h-4z", "m4 0h1v8h3v1h-8v-1h4z", "m1 4l7 4l-7 4z",
        "m2 5l5 3l-5 3z",          "m6 5l-5 3l5 3z",        "m1 6h6l-3 5z",
        "m1 5h7l-3.5 7z",          "m1 12h7l-3.5 -7z",      "m4 4l4 4l-4 4l-4 -4z"};
    _Static_assert(COUNT_OF(symbols) == COUNT_OF(paths) + 1, "every symbol has a path");
    const wchar_t *symbol = c ? wcschr(symbols, (wchar_t)c) : NULL;
    return symbol ? paths[symbol - symbols] : NULL;
}

static bool is_letter(const struct cell *cell) {
    return cell->code_point != ' ' && !block_of(cell->code_point).width && !outline_of(cell->code_point);
}

static bool same_style(const struct cell *a, const struct cell *b) {
    return a->style.ink == b->style.ink && a->style.filled == b->style.filled &&
           a->style.bold == b->style.bold && a->style.underline == b->style.underline;
}

static void write_block(FILE *out, int x, int y, struct block block, uint32_t rgb) {
    static const char *const opacities[] = {"", " opacity=\".75\"", " opacity=\".5\"", " opacity=\".25\""};
    fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"%s/>\n",
            x * CELL_WIDTH + block.x, y * CELL_HEIGHT + block.y, block.width, block.height, rgb,
            opacities[block.lightness]);
}

static const struct cell *line_of(const struct grid *grid, int y) {
    return grid->cells + (ptrdiff_t)y * grid->width;
}

static void write_backgrounds(FILE *out, const struct grid *grid, int y) {
    const struct cell *cells = line_of(grid, y);
    for (int x = 0, end = 0; x < grid->width; x = end) {
        const uint32_t paper = colors_of(paint_of(grid, &cells[x])).paper;
        while (end < grid->width && colors_of(paint_of(grid, &cells[end])).paper == paper) end++;
        if (paper != PAPER_RGB)
            write_block(out, x, y, (struct block){.width = (end - x) * CELL_WIDTH, .height = CELL_HEIGHT},
                        paper);
    }
}

/* Blocks that touch become one, so that no seam shows when the picture is scaled. */
static void write_shapes(FILE *out, const struct grid *grid, int y) {
    const struct cell *cells = line_of(grid, y);
    for (int x = 0, end = 1; x < grid->width; x = end++) {
        const uint32_t c = cells[x].code_point, ink = colors_of(paint_of(grid, &cells[x])).ink;
        struct block block = block_of(c);
        while (block.width == CELL_WIDTH && end < grid->width && cells[end].code_point == c &&
               same_style(&cells[x], &cells[end]))
            end++;
        block.width *= end - x;
        if (block.width) write_block(out, x, y, block, ink);
        if (outline_of(c))
            fprintf(out, "<path d=\"M%d %d%s\" fill=\"#%06x\" shape-rendering=\"auto\"/>\n", x * CELL_WIDTH,
                    y * CELL_HEIGHT, outline_of(c), ink);
    }
}

/* A grid holds no control characters, which leaves two that XML forbids. */
static void add_escaped(struct buffer *text, uint32_t c) {
    const char *entity = c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : NULL;
    if (entity)
        buffer_add(text, entity);
    else if (c)
        text_add_code_point(text, c == 0xfffe || c == 0xffff ? 0xfffd : c);
}

/* Words of one style that single spaces part stay together, so that a name can be found and copied. */
static int end_of_phrase(const struct grid *grid, const struct cell *cells, int from) {
    int end = from + 1;
    for (int x = end; x < grid->width && x <= end + 1 && same_style(&cells[from], &cells[x]); x++) {
        if (is_letter(&cells[x]))
            end = x + 1;
        else if (cells[x].code_point != ' ')
            break;
    }
    return end;
}

/* Each phrase is given its place and its width, so columns line up whatever the font's own widths are. */
static void write_phrases(FILE *out, const struct grid *grid, int y) {
    const struct cell *cells = line_of(grid, y);
    struct buffer text = {0};
    for (int x = 0, end = 1; x < grid->width; x = end++) {
        if (!is_letter(&cells[x])) continue;
        const struct paint paint = paint_of(grid, &cells[x]);
        end = end_of_phrase(grid, cells, x);
        buffer_clear(&text);
        for (int at = x; at < end; at++) {
            add_escaped(&text, cells[at].code_point);
            add_escaped(&text, cells[at].accent);
        }
        fprintf(out, "<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"#%06x\"%s%s%s>%s</text>\n",
                x * CELL_WIDTH, y * CELL_HEIGHT + BASELINE, (end - x) * CELL_WIDTH, colors_of(paint).ink,
                paint.bold ? " font-weight=\"bold\"" : "", paint.dim ? " opacity=\".6\"" : "",
                paint.underline ? " text-decoration=\"underline\"" : "", buffer_text(&text));
    }
    free(text.text);
}

static bool is_blank(const struct grid *grid, int y) {
    for (const struct cell *cell = line_of(grid, y); cell < line_of(grid, y + 1); cell++)
        if (cell->code_point != ' ' || cell->style.filled) return false;
    return true;
}

void svg_write(FILE *out, const struct grid *grid, int rows) {
    while (rows > 0 && is_blank(grid, rows - 1)) rows--;
    const int width = grid->width * CELL_WIDTH + 2 * MARGIN, height = rows * CELL_HEIGHT + 2 * MARGIN;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
            "<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#%06x\"/>\n"
            "<g transform=\"translate(%d %d)\" shape-rendering=\"crispEdges\" font-size=\"%.2f\" "
            "font-family=\"Menlo, 'DejaVu Sans Mono', Consolas, 'Liberation Mono', monospace\">\n",
            width, height, width, height, PAPER_RGB, MARGIN, MARGIN, CELL_WIDTH / LETTER_WIDTH);
    for (int y = 0; y < rows; y++) {
        write_backgrounds(out, grid, y);
        write_shapes(out, grid, y);
    }
    for (int y = 0; y < rows; y++) write_phrases(out, grid, y);
    fputs("</g>\n</svg>\n", out);
}
