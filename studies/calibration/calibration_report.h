// The report of `calibrate`.
#pragma once

#include "report/document/document.h"
#include "studies/calibration/calibration.h"

// `paths` says where each part was written; NULL if it was not.
void calibration_describe(const Calibration *calibration, const char *const paths[FIT_FILE_COUNT],
                          Document *document);
