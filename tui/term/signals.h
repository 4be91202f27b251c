/* Signals, and putting the terminal right when the program cannot go on. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

/* From here on a signal that would end the program, other than a fault, only sets a flag, so that work can
 * stop and clean up. */
void signals_catch(void);
/* The signal that asked us to stop, or 0. */
int signals_received(void);
/* Gives those signals their usual effect again, and dies of the one received, if any. */
void signals_release(void);

/* Between these two, Ctrl-Z only sets a flag, so that the terminal can be handed back first. */
void signals_catch_suspension(void);
void signals_release_suspension(void);
bool signals_suspension_asked(void);
/* Does what Ctrl-Z asked for, and returns when the program is continued. */
void signals_suspend(void);
/* Keeps a background job stopped until it has the terminal. False if a signal asks it to end instead. */
bool signals_await_foreground(void);
/* Lets this thread put the terminal right even as a background job. Returns the signal mask to go back to. */
sigset_t signals_allow_background_output(void);

/* What signals_rescue_terminal() restores and sends; NULL modes for nothing. Crashes call it by themselves.
 */
void signals_guard_terminal(const struct termios *modes, const char *reset);
/* Safe in a signal handler, and on any thread. */
void signals_rescue_terminal(void);
