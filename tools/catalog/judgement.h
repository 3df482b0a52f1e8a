// How well the catalog's fit predicts rows that it has not seen.
#pragma once

#include "studies/calibration/fit/fit.h"

// Each array has a place for each reading, and NaN where that fit was not made.
typedef struct {
    const Fit *fit;
    double *fitted;
    double *without_model, *without_lab;
    double *without_sweeps; // of the row's card: all its rows that set a cap or a clock
    Range *ranges;          // about `without_lab`
} Judgement;

// Predicts every row from the whole fit. Call judgement_free whatever it returns.
bool judgement_begin(Judgement *judgement, const Fit *fit, Error *error);
// Fits again without each model, each lab and each card's sweeps. This takes minutes.
bool judgement_leave_out(Judgement *judgement, Error *error);
void judgement_free(Judgement *judgement);

// Marks the rows that ran this card under a built-in engine. The caller frees the marks.
bool *rows_of_card(const Fit *fit, size_t card);
// Sets the evidence's cases from the marked rows.
void judgement_cases(const Judgement *judgement, const bool *rows, Evidence *evidence);

// How far a case with few rows is taken to scatter, as a logarithm: that of the usual case.
#define USUAL_CASE_SCATTER 0.13
