// One scenario run again on other draws or seeds, and the ranges that those runs give.
#pragma once

#include "report/document/document.h"
#include "studies/trials/metric_text.h"
#include "studies/trials/range.h"
#include "studies/trials/trial.h"

// Starts zeroed, which is no runs and no ranges.
typedef struct {
    Trial *trials;
    size_t count;
} Repeats;

Repeats repeats_new(size_t count);
// Runs a scenario on every draw. Fails if any run does, or if it is stopped.
bool repeats_run_draws(Repeats *draws, const Scenario *scenario, const Parallel *parallel,
                       Error *error);
// Fails with the reason of the first draw that could not run.
bool repeats_check(const Repeats *draws, Error *error);
void repeats_free(Repeats *repeats);

// A range is NaN unless there are runs, and all have results.
// Each range is widened, if need be, to hold `figure`, the estimate that it stands beside.
Range repeats_range(const Repeats *repeats, const MetricPath *path, double figure);
// Of the change from each run of `before` to the same run of `after`; as a share if `is_relative`.
Range repeats_change(const Repeats *before, const Repeats *after, const MetricPath *path,
                     bool is_relative, double figure);

// An object of `low` and `high`, or null.
json_t *json_from_range(Range range);
// The range of each metric that the estimate has, keyed by its whole name; or null.
json_t *json_from_repeats(const Repeats *repeats, const Results *estimate);
// For CSV: note_low.METRIC and note_high.METRIC, names that a measurement table may have.
void table_add_range_columns(Table *table, const MetricList *metrics);
void table_add_ranges(Table *table, const MetricList *metrics, const Repeats *repeats,
                      const Results *estimate);

typedef struct {
    char chars[112];
} RangeText;

// "21 ms to 27 ms", without a unit such as J/token; "" if the range is NaN or has no width.
RangeText range_shown(MetricId id, Range range);
// Of a relative change: "-12% to -9.5%".
RangeText change_range_shown(Range range);
void point_set_range(Point *point, Range range);
// The paragraph that says what ranges mean. `clause` goes on with its last sentence.
void document_explain_draws(Document *document, size_t draws, const char *clause);
