#include "tui/term/signals.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/base.h"

static const int STOPPING[] = {SIGINT, SIGTERM, SIGHUP};
static const int FATAL[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};

/* Handlers take no arguments, so what they need is here. */
static volatile sig_atomic_t received, guarding;
static struct termios saved_modes;
static char reset_text[256];
static char handler_stack[1 << 16];

static void note_signal(int number) {
    received = number;
}

void signals_catch(void) {
    for (size_t i = 0; i < COUNT_OF(STOPPING); i++) {
        struct sigaction before;
        /* Under nohup a signal is ignored, and stays so. */
        if (sigaction(STOPPING[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(STOPPING[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART},
                      NULL);
    }
}

int signals_received(void) {
    return received;
}

void signals_release(void) {
    for (size_t i = 0; i < COUNT_OF(STOPPING); i++) {
        struct sigaction current;
        if (sigaction(STOPPING[i], NULL, &current) == 0 && current.sa_handler == note_signal)
            signal(STOPPING[i], SIG_DFL);
    }
    if (received) raise(received);
}

void signals_rescue_terminal(void) {
    if (!guarding) return;
    guarding = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
    if (write(STDOUT_FILENO, reset_text, strlen(reset_text)) < 0) return;
}

static void rescue_and_die(int number) {
    signals_rescue_terminal();
    raise(number);
}

void signals_guard_terminal(const struct termios *modes, const char *reset) {
    guarding = 0;
    if (!modes) return;
    saved_modes = *modes;
    snprintf(reset_text, sizeof reset_text, "%s", reset);
    guarding = 1;
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(FATAL); i++)
        sigaction(
            FATAL[i],
            &(struct sigaction){.sa_handler = rescue_and_die, .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK)},
            NULL);
}
