// How far predictions lie from measurements. An error is predicted / measured - 1.
#pragma once

#include "studies/calibration/tables/measurements.h"
#include "studies/trials/range.h"

// A prediction for each reading of a set; NaN where there is none.
typedef struct {
    const Measurements *set;
    const double *predicted;
    const Range *ranges; // NULL without draws
} Predictions;

typedef struct {
    size_t count;
    double median, p90, worst; // of the errors' sizes; NaN if there are none
    double signed_median;
    double coverage, range_ratio; // the share within their ranges, and the median high / low
} ErrorSummary;

typedef enum {
    GROUP_TABLE,
    GROUP_GPU,
    GROUP_MODEL,
    GROUP_KIND,
    GROUP_ENGINE,
    GROUP_LAB,
    GROUPING_COUNT
} Grouping;
extern const char *const grouping_names[GROUPING_COUNT];

// Its table's path, its card, its model, "dense" or "moe", its engine or its lab; "mixed" if its
// pools differ.
const char *group_of(const Measurements *set, size_t row, Grouping grouping);
// Whether no earlier row is in its group.
bool opens_group(const Measurements *set, size_t row, Grouping grouping);

// Which readings to summarise. All zeros takes every one.
typedef struct {
    const bool *metrics; // by MetricId
    const char *group;
    Grouping grouping;
    bool skips_relative_tables;
    const bool *rows;
} Selection;

double reading_error(const Predictions *predictions, size_t reading);
ErrorSummary errors_summarise(const Predictions *predictions, const Selection *selection);
// For one metric, in `group` unless that is NULL.
ErrorSummary errors_of_metric(const Predictions *predictions, MetricId metric, Grouping grouping,
                              const char *group);

// Scales each metric of each curve of each relative table so that its median error is 0, and notes
// the factors. `ranges` may be NULL.
void scale_relative_tables(const Measurements *set, double *predicted, Range *ranges, Notes *notes);
