#include "tui/term/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/base.h"

/* With the real-time signals, these two lists hold all that end a process by default and can be caught, but
 * for SIGPIPE and SIGXFSZ, which main() turns into write errors. After a fault, the work cannot go on to
 * clean up. */
static const int ENDING[] = {SIGHUP,   SIGINT,    SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                             SIGALRM,  SIGVTALRM, SIGPROF, SIGXCPU, SIGIO,   SIGPWR,
#ifdef SIGSTKFLT
                             SIGSTKFLT
#endif
};
static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/* Handlers take no arguments, so what they need is here. */
static volatile sig_atomic_t received, guarding, suspension_asked;
static struct termios saved_modes;
static char reset_text[256];
static char handler_stack[1 << 16];

static void rescue_and_die(int number) {
    signals_rescue_terminal();
    signal(number, SIG_DFL);
    raise(number);
}

static void note_ending(int number, siginfo_t *origin, void *context) {
    (void)context;
    /* Ctrl-\ after an earlier signal that had no effect ends a stuck program at once. */
    if (received && number == SIGQUIT && origin->si_code == SI_KERNEL) rescue_and_die(number);
    if (!received) received = number;
}

static void note_suspension(int number) {
    (void)number;
    suspension_asked = 1;
}

/* A signal that is ignored, as under nohup, or that a profiler handles, stays so. */
static void catch_if_default(int number, const struct sigaction *action) {
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, action, NULL);
}

static void catch_ending(int number) {
    /* No SA_RESTART: a call that waits for the terminal must return, so that the flag is seen. */
    catch_if_default(number, &(struct sigaction){.sa_sigaction = note_ending, .sa_flags = SA_SIGINFO});
}

static void release_ending(int number) {
    struct sigaction current;
    if (sigaction(number, NULL, &current) == 0 && current.sa_sigaction == note_ending)
        signal(number, SIG_DFL);
}

static void for_each_ending(void (*visit)(int number)) {
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) visit(ENDING[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) visit(number);
}

void signals_catch(void) {
    for_each_ending(catch_ending);
}

int signals_received(void) {
    return received;
}

void signals_release(void) {
    for_each_ending(release_ending);
    if (received) raise(received);
}

void signals_catch_suspension(void) {
    catch_if_default(SIGTSTP, &(struct sigaction){.sa_handler = note_suspension, .sa_flags = SA_RESTART});
}

void signals_release_suspension(void) {
    struct sigaction current;
    if (sigaction(SIGTSTP, NULL, &current) == 0 && current.sa_handler == note_suspension)
        signal(SIGTSTP, SIG_DFL);
    suspension_asked = 0;
}

bool signals_suspension_asked(void) {
    return suspension_asked;
}

void signals_suspend(void) {
    signals_release_suspension();
    if (!received) raise(SIGTSTP);
    signals_catch_suspension();
}

bool signals_await_foreground(void) {
    /* This changes nothing, but the kernel stops a background job that tries it, and tries again on waking.
     */
    while (!received && tcdrain(STDIN_FILENO) != 0 && errno == EINTR) continue;
    return !received;
}

sigset_t signals_allow_background_output(void) {
    sigset_t output, before;
    sigemptyset(&output);
    sigaddset(&output, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &output, &before);
    return before;
}

void signals_rescue_terminal(void) {
    if (!guarding) return;
    guarding = 0;
    signals_allow_background_output();
    tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
    if (write(STDOUT_FILENO, reset_text, strlen(reset_text)) < 0) return;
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
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &(struct sigaction){.sa_handler = rescue_and_die, .sa_flags = SA_ONSTACK}, NULL);
}
