// What a finished fit may claim.
#pragma once

#include "studies/calibration/calibration.h"

// Sets the basis and the evidence of calibration->fit.best.
void fit_record_evidence(Calibration *calibration);
