#include "studies/calibration/validation_report.h"

#include "models/basis.h"
#include "report/document/json.h"
#include "studies/calibration/error_report.h"

#include <math.h>

static void remark_on_gaps(const Predictions *predictions, Document *document) {
    const Measurements *set = predictions->set;
    size_t gaps[METRIC_COUNT] = {0};
    for (size_t i = 0; i < set->reading_count; i++)
        gaps[set->readings[i].metric] += isfinite(predictions->predicted[i]) ? 0U : 1U;
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        if (gaps[id])
            notes_add(&document->remarks,
                      "%s is not compared where those settings give no such figure: %zu rows.",
                      metric_table[id].name, gaps[id]);
}

static void add_caution(const Measurements *set, Document *document) {
    bool has_fitted = false;
    for (size_t row = 0; row < set->row_count; row++)
        has_fitted |= basis_evidence(measurement_deployment(&set->rows[row])) != NULL;
    if (has_fitted)
        document_add(document, BLOCK_PARAGRAPH,
                     "If the card was fitted on these same rows, this is its in-sample error; "
                     "`calibrate` gives the error on models left out.");
}

void validation_describe(const Predictions *predictions, Document *document) {
    const Measurements *set = predictions->set;
    Text headline = {0};
    describe_headline_errors(predictions, &headline);
    document_set_title(document, "The model against %s%s", path_base_name(set->tables[0].path),
                       set->table_count > 1 ? " and others" : "");
    document_set_answer(document, "Over %zu row%s the median error is %s.", set->row_count,
                        set->row_count == 1 ? "" : "s", text_chars(&headline));
    text_free(&headline);
    add_metric_errors(predictions, "Errors (predicted over measured, less 1)", document);
    add_scatter_charts(predictions, "", document);
    add_group_errors(predictions, "", document);
    add_worst_rows(predictions, document);
    remark_on_gaps(predictions, document);
    add_caution(set, document);
    add_comparison_facts(set, document);
    document->json = json_new_report();
    json_put_comparison(document->json, predictions);
    comparison_to_csv(predictions, NULL, &document->csv);
}
