// Writes a fitted card or engine as a file that the catalog's loader reads.
#pragma once

#include "studies/calibration/calibration.h"

// It holds every value, so that a later refit of the catalog cannot change what was validated. Only
// a fit from one of the catalog's priors extends that, which keeps the sources of its facts.
void fitted_file_text(const Calibration *calibration, FitPart part, Text *text);
