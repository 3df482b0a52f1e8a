#include "base/memory.h"
#include "cli/measurement_flags.h"
#include "cli/progress.h"
#include "studies/calibration/fit/prediction.h"
#include "studies/calibration/validation_report.h"

#include <stdlib.h>

static bool compare_with(const Invocation *invocation, const Measurements *set, Document *document,
                         Error *error) {
    Progress progress = {0};
    int64_t draws = 0;
    if (!invocation_integer(invocation, "draws", FEWEST_DRAWS, MOST_DRAWS, &draws, error) ||
        !progress_start(&progress, invocation, "rows", error))
        return false;
    const Forecast forecast = {set, &progress.parallel, .draws = (int32_t)draws,
                               .predicted = no_predictions(set),
                               .ranges = draws ? NEW(Range, set->reading_count) : NULL};
    bool ok = forecast_run(&forecast, error);
    progress_end(&progress);
    if (ok) {
        scale_relative_tables(set, forecast.predicted, forecast.ranges, &document->remarks);
        validation_describe(&(Predictions){set, forecast.predicted, forecast.ranges}, document);
        ok = invocation_emit(invocation, document, error);
    }
    free(forecast.predicted);
    free(forecast.ranges);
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
    .options =
        (const Option[]){
            {"draws", "N",
             .help = "Repeat each row on N plausible cards and engines, and count the measurements "
                     "within their ranges"},
            OPTION_JOBS,
            {0},
        },
    .shared_options = measurement_options,
    .takes_settings = true,
    .writes_html = true,
    .run = run_validate,
};
