/* Signals, and putting the terminal right when the program cannot go on. */
#pragma once

#include <termios.h>

/* From here on SIGINT, SIGTERM and SIGHUP only set a flag, so that work can stop and clean up. */
void signals_catch(void);
/* The signal that asked us to stop, or 0. */
int signals_received(void);
/* Gives those signals their usual effect again, and dies of the one received, if any. */
void signals_release(void);

/* What signals_rescue_terminal() restores and sends; NULL modes for nothing. Crashes call it by themselves.
 */
void signals_guard_terminal(const struct termios *modes, const char *reset);
/* Safe in a signal handler, and on any thread. */
void signals_rescue_terminal(void);
