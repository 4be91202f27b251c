#include "tui/widgets/prompt.h"

#include <string.h>

#include "tui/widgets/action.h"

bool prompt_edit(char text[PROMPT_BYTES], int key) {
    size_t length = strlen(text);
    if (key == PRESS_CTRL_U) {
        length = 0;
    } else if (key == PRESS_BACKSPACE) {
        while (length && (text[--length] & 0xc0) == 0x80) continue;
    } else if (key < ' ' || key > 0xff) {
        return false;
    } else if (length + 1 < PROMPT_BYTES) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
    return true;
}

void prompt_draw(struct canvas line, const char *label, const char *text, const char *hint) {
    int x = canvas_text(line, 1, 0, BOLD(INK_ACCENT), label) + 1;
    x = canvas_fit(line, x, 0, line.width - x - 2, PLAIN, text);
    canvas_put(line, x, 0, FILLED(INK_PLAIN), ' ');
    if (!*text) canvas_text(line, x + 2, 0, QUIET, hint);
}
