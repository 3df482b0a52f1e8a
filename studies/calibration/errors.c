#include "studies/calibration/errors.h"

#include "base/memory.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

const char *const grouping_names[GROUPING_COUNT] = {"table", "gpu", "model", "kind"};

static const char *group_of_pool(const Measurements *set, size_t row, size_t pool,
                                 Grouping grouping) {
    const Deployment *deployment = &set->rows[row].config.pools[pool].deployment;
    const char *const groups[GROUPING_COUNT] = {set->tables[set->rows[row].table].path,
                                                deployment->gpu.name, deployment->llm.name,
                                                deployment->llm.experts ? "moe" : "dense"};
    return groups[grouping];
}

const char *group_of(const Measurements *set, size_t row, Grouping grouping) {
    const char *group = group_of_pool(set, row, 0, grouping);
    for (size_t pool = 1; pool < set->rows[row].config.pool_count; pool++)
        if (!text_equal(group, group_of_pool(set, row, pool, grouping)))
            return "mixed";
    return group;
}

bool opens_group(const Measurements *set, size_t row, Grouping grouping) {
    for (size_t earlier = row; earlier-- > 0;)
        if (text_equal(group_of(set, earlier, grouping), group_of(set, row, grouping)))
            return false;
    return true;
}

double reading_error(const Comparison *comparison, size_t reading) {
    return comparison->predicted[reading] / comparison->set->readings[reading].measured - 1;
}

static bool takes_row(const Measurements *set, size_t row, const Selection *selection) {
    return !(selection->skips_relative_tables && set->tables[set->rows[row].table].is_relative) &&
           (!selection->group ||
            text_equal(selection->group, group_of(set, row, selection->grouping)));
}

static size_t gather(const Comparison *comparison, const Selection *selection, double *errors) {
    const Measurements *set = comparison->set;
    size_t count = 0;
    for (size_t row = 0; row < set->row_count; row++) {
        if (!takes_row(set, row, selection))
            continue;
        const size_t first = set->rows[row].first_reading;
        for (size_t i = first; i < first + set->rows[row].reading_count; i++)
            if ((!selection->metrics || selection->metrics[set->readings[i].metric]) &&
                isfinite(comparison->predicted[i]))
                errors[count++] = reading_error(comparison, i);
    }
    return count;
}

ErrorSummary errors_summarise(const Comparison *comparison, const Selection *selection) {
    double *errors = NEW(double, comparison->set->reading_count);
    ErrorSummary summary = {gather(comparison, selection, errors), NAN, NAN, NAN, NAN};
    if (summary.count) {
        summary.signed_median = gsl_stats_median(errors, 1, summary.count);
        for (size_t i = 0; i < summary.count; i++)
            errors[i] = fabs(errors[i]);
        gsl_sort(errors, 1, summary.count);
        summary.median = gsl_stats_median_from_sorted_data(errors, 1, summary.count);
        summary.p90 = gsl_stats_quantile_from_sorted_data(errors, 1, summary.count, 0.9);
        summary.worst = errors[summary.count - 1];
    }
    free(errors);
    return summary;
}

ErrorSummary errors_of_metric(const Comparison *comparison, MetricId metric, Grouping grouping,
                              const char *group) {
    bool metrics[METRIC_COUNT] = {0};
    metrics[metric] = true;
    return errors_summarise(comparison, &(Selection){metrics, group, grouping, false});
}

static void scale_metric(const Measurements *set, size_t table, MetricId metric, double factor,
                         double *predicted) {
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++)
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
            if (row->table == table && set->readings[i].metric == metric)
                predicted[i] *= factor;
}

void scale_relative_tables(const Measurements *set, double *predicted, Notes *notes) {
    const Comparison comparison = {set, predicted};
    for (size_t table = 0; table < set->table_count; table++) {
        const char *path = set->tables[table].path;
        for (MetricId metric = 0; set->tables[table].is_relative && metric < METRIC_COUNT;
             metric++) {
            const double ratio =
                1 + errors_of_metric(&comparison, metric, GROUP_TABLE, path).signed_median;
            if (!(ratio > 0))
                continue;
            scale_metric(set, table, metric, 1 / ratio, predicted);
            notes_add(notes, "%s is relative, so its predicted %s is multiplied by %.3f.", path,
                      metric_table[metric].name, 1 / ratio);
        }
    }
}
