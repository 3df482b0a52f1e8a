// The report of a capacity study.
#pragma once

#include "report/document/document.h"
#include "studies/capacity/capacity.h"

void capacity_describe(const Capacity *capacity, Document *document);

// The report's JSON and CSV.
void capacity_add_data(const Capacity *capacity, Document *document);
