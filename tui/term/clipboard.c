#include "tui/term/clipboard.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/base.h"

static void write_base64(const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        const size_t count = MIN(length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (i < count ? bytes[at + i] : 0U);
        for (size_t i = 0; i < 4; i++) putchar(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

void clipboard_offer(const char *text) {
    /* The Linux console has no clipboard, and older ones print the sequence. */
    const char *terminal = getenv("TERM");
    if (terminal && !strcmp(terminal, "linux")) return;
    fputs("\033]52;c;", stdout);
    write_base64((const unsigned char *)text, strlen(text));
    fputs("\a", stdout);
    fflush(stdout);
}
