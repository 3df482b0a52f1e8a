// The report of a comparison.
#pragma once

#include "report/document/document.h"
#include "studies/compare/compare.h"
#include "studies/trials/metric_text.h"

// People see the metrics of `shown`, or the usual ones if it is empty. JSON and CSV have them all.
void comparison_describe(const Comparison *comparison, const MetricList *shown, Document *document);

json_t *json_from_comparison(const Comparison *comparison);
// A row for each metric of each side after the first.
void comparison_fill_csv(const Comparison *comparison, Table *table);
// The settings in which any side differs from the first.
Notes comparison_unlike_settings(const Comparison *comparison);
