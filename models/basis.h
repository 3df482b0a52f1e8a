// What a deployment's figures rest on, for reports.
#pragma once

#include "models/deployment.h"

// The evidence that speaks for this pairing: the card's if it was fitted under this engine, else
// the engine's if it was fitted on this card. NULL if there is neither.
const Evidence *basis_evidence(const Deployment *deployment);

ModelKind basis_model_kind(const Deployment *deployment);
// The errors that apply to this card, kind of model and engine. `rows` is 0 and the figures are NaN
// if no measurement covers them.
ErrorCase basis_errors(const Deployment *deployment);
// How far a measurement of it may be expected to lie from the fit, whether or not any covers it.
Misfit basis_scatter(const Deployment *deployment);

// One or two sentences: measured, scaled or datasheet; the engine's version; the error that
// applies.
void basis_describe(const Deployment *deployment, Text *text);

// Adds one note if the run lies outside what was measured. Members of `extent` may be NaN.
void basis_note_outside(const Deployment *deployment, const Extent *extent, Notes *notes);
