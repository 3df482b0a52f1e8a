// What a fit's files say about the rows behind them.
#pragma once

#include "studies/calibration/fit/fit.h"

typedef struct {
    const Fit *fit;
    const bool *rows;     // that the evidence is about; NULL for all
    const double *fitted; // by reading: what the finished fit predicts
    const double *judged; // the predictions whose errors are stated: left out if possible
} Testimony;

// The errors are those of `judged`, and the scatter that of `fitted`. With few rows the scatter
// stays near `usual_scatter`; `unseen_scatter` is added for what these rows cannot show.
Misfit misfit_of(const Testimony *testimony, double usual_scatter, double unseen_scatter);
// Everything but the cases.
Evidence evidence_of(const Testimony *testimony, double usual_scatter);
// Marks the card's timing, power and clock response as measured where those rows measure them.
void record_bases(const Testimony *testimony, Gpu *gpu);
