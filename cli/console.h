// Messages on stderr, and Ctrl-C.
#pragma once

#include "base/error.h"

void console_error(const Error *error);
void console_warn(const Notes *warnings);

// From now on Ctrl-C or SIGTERM only sets a flag, so that a command can end tidily. The program
// then exits with STATUS_INTERRUPTED, whatever the command returns. A further Ctrl-C, two seconds
// or more after the first, ends it at once.
void console_catch_interrupt(void);
// Fits Observer.should_stop, and may be called from any thread.
bool console_is_interrupted(void *unused);
