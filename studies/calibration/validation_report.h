// The report of `validate`.
#pragma once

#include "report/document/document.h"
#include "studies/calibration/errors.h"

void validation_describe(const Predictions *predictions, Document *document);
