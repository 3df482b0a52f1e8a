// What each key does, declared once for both the keyboard and the help.
#pragma once

#include "report/live/cockpit.h"

typedef struct {
    const char *label, *help;
    int keys[8]; // ends with 0
    // `which` is the key's place in `keys`.
    void (*act)(Cockpit *cockpit, int which);
} KeyBinding;

// Ends with {0}.
extern const KeyBinding bindings[];

// Takes a character, or one of screen.h's presses.
void keys_press(Cockpit *cockpit, int key);
