#define NCURSES_WIDECHAR 1
#include "tui/term/term.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tui/term/signals.h"

enum { ESCAPE_DELAY_MS = 50, CTRL_H = 8 };

bool term_choose_locale(void) {
    if (!setlocale(LC_CTYPE, "")) {
        /* SSH forwards the client's locale, which the server may lack. Its name still tells the encoding. */
        const char *name = getenv("LC_ALL");
        if (!name || !*name) name = getenv("LC_CTYPE");
        if (!name || !*name) name = getenv("LANG");
        if (name && (text_contains(name, "UTF-8") || text_contains(name, "utf8")) &&
            !setlocale(LC_CTYPE, "C.UTF-8"))
            setlocale(LC_CTYPE, "en_US.UTF-8");
    }
    return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static SCREEN *open_screen(void) {
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen) screen = newterm("xterm-256color", stdout, stdin);
#ifdef BUILT_IN_TERMINFO
    /* The static build carries that entry, for a node with no terminfo where ncurses looks. */
    if (!screen && setenv("TERMINFO", BUILT_IN_TERMINFO, 1) == 0)
        screen = newterm("xterm-256color", stdout, stdin);
#endif
    return screen;
}

static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text && (intptr_t)text != -1 && !strstr(text, "$<") ? text : "";
}

static void prepare_rescue(const struct termios *modes, bool mouse) {
    char *reset = string_printf("%s%s%s%s%s\r\n", mouse ? "\033[?1000l\033[?1006l" : "", capability("sgr0"),
                                capability("rmkx"), capability("cnorm"), capability("rmcup"));
    signals_guard_terminal(modes, reset);
    free(reset);
}

bool term_open(struct term *term, bool color, bool mouse) {
    const char *name = getenv("TERM");
    struct termios modes;
    if (!isatty(STDOUT_FILENO) || !name || !*name || !strcmp(name, "dumb") || !signals_await_foreground() ||
        tcgetattr(STDIN_FILENO, &modes) != 0)
        return false;
    /* Otherwise curses handles Ctrl-Z. It takes the terminal back as soon as the program is continued, which
     * stops a background job again before it can obey a kill. */
    signals_catch_suspension();
    *term = (struct term){.screen = open_screen(), .mouse = mouse};
    const char *addressing = term->screen ? tigetstr("cup") : NULL;
    if (!addressing || (intptr_t)addressing == -1) {
        term_close(term);
        return false;
    }
    prepare_rescue(&modes, mouse);
    if (!getenv("ESCDELAY")) set_escdelay(ESCAPE_DELAY_MS);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    curs_set(0);
    if (color && has_colors() && start_color() == OK && use_default_colors() == OK)
        term->colors = COLORS > 256 ? 8 : COLORS;
    if (mouse) {
        mouseinterval(0);
        mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    }
    return true;
}

/* The shell may have taken the terminal already, and waiting for it could be for ever. */
static void hand_back(void) {
    const sigset_t before = signals_allow_background_output();
    if (!isendwin()) endwin();
    signals_guard_terminal(NULL, "");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void term_close(struct term *term) {
    if (term->screen) {
        hand_back();
        delscreen(term->screen);
        term->screen = NULL;
    }
    signals_release_suspension();
}

bool term_suspend_if_asked(const struct term *term) {
    if (!signals_suspension_asked()) return false;
    hand_back();
    signals_suspend();
    if (!signals_await_foreground()) return true;
    /* The user may have run stty in the meantime. */
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) prepare_rescue(&modes, term->mouse);
    def_shell_mode();
    refresh();
    return true;
}

void term_size(int *width, int *height) {
    *width = COLS;
    *height = LINES;
}

static short pair_for(struct term *term, struct style style, struct paint paint) {
    short *pair = &term->pairs[style.ink][style.filled];
    if (!*pair && (paint.foreground >= 0 || paint.background >= 0) && term->pair_count + 1 < COLOR_PAIRS) {
        *pair = ++term->pair_count;
        init_pair(*pair, paint.foreground, paint.background);
    }
    return *pair;
}

void term_show(struct term *term, const struct grid *grid) {
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            const struct cell *cell = &grid->cells[(ptrdiff_t)y * grid->width + x];
            if (!cell->code_point) continue;
            const struct paint paint = theme_paint(cell->style, term->colors);
            const attr_t attributes = (paint.bold ? A_BOLD : 0) | (paint.dim ? A_DIM : 0) |
                                      (paint.reverse ? A_REVERSE : 0) | (paint.underline ? A_UNDERLINE : 0);
            /* Curses and the terminal could disagree about a character whose width this system does not know.
             */
            const bool known = cell->code_point < 0x80 || wcwidth((wchar_t)cell->code_point) > 0;
            const wchar_t text[] = {known ? (wchar_t)cell->code_point : L'?', (wchar_t)cell->accent, 0};
            cchar_t glyph;
            setcchar(&glyph, text, attributes, pair_for(term, cell->style, paint), NULL);
            mvadd_wch(y, x, &glyph);
            if (!known && text_cells_of(cell->code_point) == 2) add_wch(&glyph);
        }
    }
    refresh();
}

static struct event mouse_event(void) {
    MEVENT mouse;
    if (getmouse(&mouse) != OK) return (struct event){.kind = EVENT_RESIZE};
    if (mouse.bstate & BUTTON1_PRESSED)
        return (struct event){.kind = EVENT_CLICK, .x = mouse.x, .y = mouse.y};
    if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        return (struct event){.kind = EVENT_KEY,
                              .key = mouse.bstate & BUTTON4_PRESSED ? PRESS_UP : PRESS_DOWN};
    return (struct event){.kind = EVENT_RESIZE};
}

static struct event event_for(int code) {
    static const int keys[][2] = {
        {KEY_UP, PRESS_UP},       {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT}, {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},       {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_ENTER, PRESS_ENTER}, {'\r', PRESS_ENTER},        {KEY_BACKSPACE, PRESS_BACKSPACE},
        {CTRL_H, PRESS_BACKSPACE}};
    if (code == KEY_MOUSE) return mouse_event();
    if (code == PRESS_CTRL_L) clearok(curscr, TRUE);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] == code) return (struct event){.kind = EVENT_KEY, .key = keys[i][1]};
    /* Whatever else it is, drawing again does no harm. */
    return code > 0xff || code == PRESS_CTRL_L ? (struct event){.kind = EVENT_RESIZE}
                                               : (struct event){.kind = EVENT_KEY, .key = code};
}

struct event term_read(bool wait) {
    /* Signals are held from the last look until the wait begins, so that none is slept through. */
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int code = getch();
    const bool woken = code == ERR && wait && !signals_received() && !signals_suspension_asked() &&
                       ppoll(&input, 1, NULL, &usual) > 0;
    if (woken) code = getch();
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (code != ERR) return event_for(code);
    /* A terminal that has hung up is ready for ever, and gives nothing. */
    return (struct event){.kind = woken && poll(&input, 1, 0) > 0 &&
                                          input.revents & (POLLHUP | POLLERR | POLLNVAL)
                                      ? EVENT_GONE
                                      : EVENT_NONE};
}
