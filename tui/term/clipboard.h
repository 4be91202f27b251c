/* The clipboard of the terminal's own machine, which may be at the far end of an SSH connection. */
#pragma once

/* By OSC 52. A terminal does not answer, so whether it took the text cannot be known. */
void clipboard_offer(const char *text);
