#include "base/memory.h"
#include "cli/console.h"
#include "cli/measurement_flags.h"
#include "studies/calibration/fit/prediction.h"
#include "studies/calibration/validation_report.h"

#include <stdlib.h>

static bool compare_with(const Invocation *invocation, const Measurements *set, Document *document,
                         Error *error) {
    double *predicted = NEW(double, set->reading_count);
    console_catch_interrupt();
    bool ok =
        predict_all(set, NULL, &(Watcher){.should_stop = console_is_interrupted}, predicted, error);
    if (ok) {
        scale_relative_tables(set, predicted, &document->remarks);
        validation_describe(&(Comparison){set, predicted}, document);
        ok = invocation_emit(invocation, document, error);
    }
    free(predicted);
    return ok;
}

static ExitStatus run_validate(Invocation *invocation, Error *error) {
    Measurements set;
    Document document = {0};
    const bool ok = invocation_measurements(invocation, &set, &document.warnings, error) &&
                    compare_with(invocation, &set, &document, error);
    document_free(&document);
    measurements_free(&set);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_validate = {
    .name = "validate",
    .rank = 70,
    .operands = "TABLE.csv...",
    .most_operands = SIZE_MAX,
    .summary =
        "How far is the model from these measurements? A setting's flag overrides its column",
    .examples = "  fleetwatt validate measured.csv\n"
                "  fleetwatt validate measured.csv --gpu my-card.ini --html errors.html\n",
    .shared_options = measurement_options,
    .takes_settings = true,
    .writes_html = true,
    .run = run_validate,
};
