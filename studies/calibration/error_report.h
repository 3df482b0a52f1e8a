// The parts of a report on errors that `validate` and `calibrate` share.
#pragma once

#include "report/document/document.h"
#include "studies/calibration/errors.h"

// `errors`, keyed by metric; the same under `by_table`, `by_gpu`, `by_model`, `by_kind`,
// `by_engine` and `by_lab`; `rows`.
void json_put_comparison(json_t *object, const Predictions *predictions);
// A line for each reading. `left_out` may be NULL.
void comparison_to_csv(const Predictions *predictions, const double *left_out, Table *table);

// "3.1% in throughput.output_tokens_per_s and 4.2% in energy.gpu.j_per_token"
void describe_headline_errors(const Predictions *predictions, Text *text);
void add_metric_errors(const Predictions *predictions, const char *title, Document *document);
// By each grouping that has several groups; `suffix` ends the titles.
void add_group_errors(const Predictions *predictions, const char *suffix, Document *document);
void add_worst_rows(const Predictions *predictions, Document *document);
void add_scatter_charts(const Predictions *predictions, const char *suffix, Document *document);
// What was compared, to end a page.
void add_comparison_facts(const Measurements *set, Document *document);
// A share, such as "3.1%".
void table_add_percent(Table *table, double share, bool is_signed);
