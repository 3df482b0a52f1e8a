// Plausible cards and engines, for ranges.
#pragma once

#include "models/deployment.h"

// Turns a deployment into the plausible one numbered `draw`, of `draws`. It has two parts:
//   - the coefficients move together by what their fit left undecided;
//   - all steps run slower or faster, and draw more or less, by as much as measurements scatter
//     about that fit for this card, kind of model and engine.
// The draws spread evenly over each of those doubts. They depend on nothing but the two numbers,
// so runs that differ in their other settings share them.
void deployment_draw(Deployment *deployment, int32_t draw, int32_t draws);
// The same with a scatter of the caller's own.
void deployment_draw_with(Deployment *deployment, const Misfit *misfit, int32_t draw,
                          int32_t draws);
