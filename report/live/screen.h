// The terminal, through ncurses. While it is open, it is put back as it was found on Ctrl-Z, on a
// fatal signal and on exit.
#pragma once

#include "report/charts/area.h"

// Keys that are not characters.
enum {
    PRESS_NONE = -1,
    PRESS_LEFT = -2,
    PRESS_RIGHT = -3,
    PRESS_UP = -4,
    PRESS_DOWN = -5,
    PRESS_REDRAW = -6,
    PRESS_HANG_UP = -7,
    PRESS_ESCAPE = 27,
};

typedef struct Screen Screen;

// One at a time. Uses the terminal that any standard stream is on, so the others may be
// redirected. NULL on failure.
Screen *screen_open(Error *error);
void screen_close(Screen *screen);

// A blank sheet of the terminal's size, for screen_show.
Area screen_begin(Screen *screen);
void screen_show(Screen *screen);
// Waits for a key, a signal or the time to pass.
int screen_key(Screen *screen, int wait_ms);
