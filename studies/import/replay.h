// Simulates the rows of measured.csv, to set the result beside what was observed.
#pragma once

#include "studies/import/importing.h"

typedef struct {
    Metrics observed, simulated; // over all a load's rows
    double rejected;
    Metrics even, bursty; // the busiest stretch as rebuilt, and with its requests bunched
} Replayed;

// What cannot be compared is NaN.
bool load_replay(const Importing *importing, const Load *load, Replayed *replayed, Error *error);
