// The lines of nvidia-smi or amd-smi that set some of a machine's cards.
#pragma once

#include "models/gpu.h"

typedef struct {
    const Gpu *gpu;
    int64_t first, count; // as the machine numbers them
} Cards;

// Keeps the driver loaded, which otherwise forgets caps and locks after its last client.
void cards_add_persistence(Cards cards, Text *text);
// NaN lifts the cap, or the lock.
void cards_add_cap(Cards cards, double watts, Text *text);
void cards_add_lock(Cards cards, double mhz, Text *text);
// The variables that give a server these cards alone, to stand before its command.
void cards_add_visibility(Cards cards, Text *text);
