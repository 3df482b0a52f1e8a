#include "studies/calibration/errors.h"

#include "base/memory.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

const char *const grouping_names[GROUPING_COUNT] = {"table", "gpu",    "model",
                                                    "kind",  "engine", "lab"};

static const char *group_of_pool(const Measurements *set, size_t row, size_t pool,
                                 Grouping grouping) {
    const Deployment *deployment = &set->rows[row].config.pools[pool].deployment;
    const char *const groups[GROUPING_COUNT] = {set->tables[set->rows[row].table].path,
                                                deployment->gpu.name,
                                                deployment->llm.name,
                                                deployment->llm.experts ? "moe" : "dense",
                                                deployment->engine.name,
                                                set->rows[row].lab ? set->rows[row].lab
                                                                   : "unnamed"};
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

double reading_error(const Predictions *predictions, size_t reading) {
    return predictions->predicted[reading] / predictions->set->readings[reading].measured - 1;
}

static bool takes_row(const Measurements *set, size_t row, const Selection *selection) {
    return (!selection->rows || selection->rows[row]) &&
           !(selection->skips_relative_tables && set->tables[set->rows[row].table].is_relative) &&
           (!selection->group ||
            text_equal(selection->group, group_of(set, row, selection->grouping)));
}

static size_t gather(const Predictions *predictions, const Selection *selection, size_t *readings) {
    const Measurements *set = predictions->set;
    size_t count = 0;
    for (size_t row = 0; row < set->row_count; row++) {
        if (!takes_row(set, row, selection))
            continue;
        const size_t first = set->rows[row].first_reading;
        for (size_t i = first; i < first + set->rows[row].reading_count; i++)
            if ((!selection->metrics || selection->metrics[set->readings[i].metric]) &&
                isfinite(predictions->predicted[i]))
                readings[count++] = i;
    }
    return count;
}

static void summarise_ranges(const Predictions *predictions, const size_t *readings, double *ratios,
                             ErrorSummary *summary) {
    size_t within = 0;
    for (size_t i = 0; i < summary->count; i++) {
        const Range range = predictions->ranges[readings[i]];
        const double measured = predictions->set->readings[readings[i]].measured;
        within += measured >= range.low && measured <= range.high;
        ratios[i] = range.low > 0 ? range.high / range.low : INFINITY;
    }
    summary->coverage = (double)within / (double)summary->count;
    summary->range_ratio = gsl_stats_median(ratios, 1, summary->count);
}

ErrorSummary errors_summarise(const Predictions *predictions, const Selection *selection) {
    size_t *readings = NEW(size_t, predictions->set->reading_count);
    ErrorSummary summary = {gather(predictions, selection, readings), NAN, NAN, NAN, NAN, NAN, NAN};
    double *errors = NEW(double, summary.count + 1);
    for (size_t i = 0; i < summary.count; i++)
        errors[i] = reading_error(predictions, readings[i]);
    if (summary.count) {
        summary.signed_median = gsl_stats_median(errors, 1, summary.count);
        for (size_t i = 0; i < summary.count; i++)
            errors[i] = fabs(errors[i]);
        gsl_sort(errors, 1, summary.count);
        summary.median = gsl_stats_median_from_sorted_data(errors, 1, summary.count);
        summary.p90 = gsl_stats_quantile_from_sorted_data(errors, 1, summary.count, 0.9);
        summary.worst = errors[summary.count - 1];
    }
    if (summary.count && predictions->ranges)
        summarise_ranges(predictions, readings, errors, &summary);
    free(readings);
    free(errors);
    return summary;
}

ErrorSummary errors_of_metric(const Predictions *predictions, MetricId metric, Grouping grouping,
                              const char *group) {
    bool metrics[METRIC_COUNT] = {0};
    metrics[metric] = true;
    return errors_summarise(predictions, &(Selection){metrics, group, grouping, false, NULL});
}

static bool rows_share_curve(const Measurement *one, const Measurement *other) {
    return one->table == other->table &&
           text_equal(one->curve ? one->curve : "", other->curve ? other->curve : "");
}

static void scale_metric(const Measurements *set, const bool *rows, MetricId metric, double factor,
                         double *predicted, Range *ranges) {
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            if (!rows[row - set->rows] || set->readings[i].metric != metric)
                continue;
            predicted[i] *= factor;
            if (ranges)
                ranges[i] = (Range){ranges[i].low * factor, ranges[i].high * factor};
        }
    }
}

static void scale_curve(const Measurements *set, const Measurement *first, const bool *rows,
                        double *predicted, Range *ranges, Notes *notes) {
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        bool metrics[METRIC_COUNT] = {0};
        metrics[metric] = true;
        const double ratio = 1 + errors_summarise(&(Predictions){set, predicted, NULL},
                                                  &(Selection){metrics, .rows = rows})
                                     .signed_median;
        if (!(ratio > 0))
            continue;
        scale_metric(set, rows, metric, 1 / ratio, predicted, ranges);
        notes_add(notes, "%s is relative, so its predicted %s is multiplied by %.3f%s%s.",
                  set->tables[first->table].path, metric_table[metric].name, 1 / ratio,
                  first->curve ? " for " : "", first->curve ? first->curve : "");
    }
}

void scale_relative_tables(const Measurements *set, double *predicted, Range *ranges,
                           Notes *notes) {
    bool *is_scaled = NEW(bool, set->row_count), *rows = NEW(bool, set->row_count);
    for (size_t first = 0; first < set->row_count; first++) {
        if (is_scaled[first] || !set->tables[set->rows[first].table].is_relative)
            continue;
        for (size_t row = 0; row < set->row_count; row++) {
            rows[row] = rows_share_curve(&set->rows[first], &set->rows[row]);
            is_scaled[row] |= rows[row];
        }
        scale_curve(set, &set->rows[first], rows, predicted, ranges, notes);
    }
    free(is_scaled);
    free(rows);
}
