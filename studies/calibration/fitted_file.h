// A fitted card or engine as the text of its INI file.
#pragma once

#include "studies/calibration/fit/fit.h"

typedef struct {
    const Fit *fit;
    size_t subject;
    const void *object; // the Gpu or the Engine, with its fitted values, doubts and evidence
    // The built-in prior whose facts it takes. Without one the file stands alone: it holds every
    // key, and keeps the coefficients of the built-in partners that it was fitted beside.
    const char *extends;
} FittedFile;

void fitted_file_text(const FittedFile *file, Text *text);
