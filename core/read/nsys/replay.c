#include "core/read/nsys/replay.h"

#include <string.h>

#include "core/base/buffer.h"
#include "core/base/memory.h"

/* A large terminal. No code reaches further, which bounds the work that a few bytes can ask for. */
enum { SCREEN_ROWS = 128, SCREEN_COLUMNS = 512 };
enum { ESCAPE = 0x1b };
enum erasing { TO_END, TO_CURSOR, WHOLE };

/* The bytes of one character, the unused ones zero. */
struct cell {
    char bytes[4];
};

NAMED_ARRAY(row, struct cell);

/* Rows are numbered from the start of the text. Those from `top` to `bottom` can still change. */
struct screen {
    struct row rows[SCREEN_ROWS];
    size_t top, bottom, y, x;
    struct buffer done;
};

static const struct cell BLANK = {" "};

static struct row *row_at(struct screen *screen, size_t y) {
    return &screen->rows[y % SCREEN_ROWS];
}

static void retire_top_row(struct screen *screen) {
    struct row *row = row_at(screen, screen->top);
    while (row->count && *ARRAY_LAST(*row).bytes == ' ') row->count--;
    /* Packed in place: no cell has more bytes than it takes. */
    char *const packed = (char *)row->items;
    size_t length = 0;
    for (size_t x = 0; x < row->count; x++) {
        const struct cell cell = row->items[x];
        for (size_t i = 0; i < sizeof cell.bytes && cell.bytes[i]; i++) packed[length++] = cell.bytes[i];
    }
    if (length) buffer_add_bytes(&screen->done, packed, length);
    if (screen->top++ < screen->bottom) buffer_add(&screen->done, "\n");
    row->count = 0;
}

static void start_line(struct screen *screen) {
    screen->x = 0;
    if (screen->y++ < screen->bottom) return;
    if (++screen->bottom - screen->top == SCREEN_ROWS) retire_top_row(screen);
}

static const char *put_character(struct screen *screen, const char *at) {
    struct cell cell = {{*at}};
    const bool is_lead = (unsigned char)*at++ >= 0xc0;
    for (size_t i = 1; is_lead && i < sizeof cell.bytes && (*at & 0xc0) == 0x80; i++) cell.bytes[i] = *at++;
    struct row *row = row_at(screen, screen->y);
    while (row->count <= screen->x) ARRAY_PUSH(*row, BLANK);
    row->items[screen->x++] = cell;
    return at;
}

static void erase_in_line(struct screen *screen, size_t how) {
    struct row *row = row_at(screen, screen->y);
    if (how == TO_END) {
        row->count = MIN(row->count, screen->x);
    } else if (how == WHOLE || screen->x >= SCREEN_COLUMNS) {
        row->count = 0;
        screen->x = MIN(screen->x, (size_t)SCREEN_COLUMNS);
    } else {
        for (size_t x = 0; x <= screen->x && x < row->count; x++) row->items[x] = BLANK;
    }
}

static void erase_below(struct screen *screen) {
    erase_in_line(screen, TO_END);
    for (; screen->bottom > screen->y; screen->bottom--) row_at(screen, screen->bottom)->count = 0;
}

static void obey(struct screen *screen, char command, size_t number) {
    const size_t steps = MAX(number, 1);
    switch (command) {
    case 'A':
    case 'F': screen->y -= MIN(steps, screen->y - screen->top); break;
    case 'B':
    case 'E': screen->y = MIN(screen->y + steps, screen->bottom); break;
    case 'C': screen->x += steps; break;
    case 'D': screen->x -= MIN(steps, screen->x); return;
    case 'G': screen->x = steps - 1; break;
    case 'J':
        if (number == TO_END) erase_below(screen);
        return;
    case 'K': erase_in_line(screen, number); return;
    default: return;
    }
    screen->x = command == 'E' || command == 'F' ? 0 : MIN(screen->x, (size_t)SCREEN_COLUMNS);
}

/* `at` follows the escape byte. A code that is cut short ends there, and takes no text with it. */
static const char *follow_code(struct screen *screen, const char *at) {
    if (*at == ']') { /* a window's title or a link's address, up to a bell or the next code */
        at += strcspn(at, "\a\033\n");
        return at + (*at == '\a');
    }
    if (*at != '[') {
        while (*at >= ' ' && *at <= '/') at++;
        return at + (*at >= '0' && *at <= '~');
    }
    size_t number = 0;
    for (at++; *at >= '0' && *at <= '9'; at++)
        number = MIN(number * 10 + (size_t)(*at - '0'), (size_t)SCREEN_COLUMNS);
    while (*at >= '0' && *at <= '?') at++;
    if (*at < '@' || *at > '~') return at;
    obey(screen, *at, number);
    return at + 1;
}

bool replay_is_needed(const char *text) {
    return strpbrk(text, "\r\b\033") != NULL;
}

char *replay_text(const char *text, struct task *task) {
    struct screen screen = {0};
    const char *const start = text;
    for (size_t asked_at = 0; *text && task_continues_at(task, (size_t)(text - start), &asked_at);) {
        switch (*text) {
        case ESCAPE: text = follow_code(&screen, text + 1); continue;
        case '\n': start_line(&screen); break;
        case '\r': screen.x = 0; break;
        case '\b': screen.x -= screen.x > 0; break;
        default: text = put_character(&screen, text); continue;
        }
        text++;
    }
    while (screen.top <= screen.bottom) retire_top_row(&screen);
    for (size_t y = 0; y < SCREEN_ROWS; y++) free(screen.rows[y].items);
    return buffer_take(&screen.done);
}
