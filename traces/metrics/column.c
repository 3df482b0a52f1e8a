#include "base/memory.h"
#include "base/quantity.h"
#include "traces/metrics/gathering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double column_sum(const Column *column, int64_t from, int64_t to) {
    double sum = 0;
    for (int64_t step = from; step < to; step++)
        sum += column_at(column, step);
    return sum;
}

double step_position(const Gathering *gathering, double time_s) {
    const double position = (time_s - gathering->origin_s) / gathering->metrics->step_s;
    const double edge = rint(position);
    return fabs(position - edge) < 0.1 ? edge : position;
}

static bool make_room(Gathering *gathering, Column *column, int64_t first, int64_t last) {
    const int64_t spare = column->count / 2, old_end = column->first + column->count;
    if (column->values) {
        first = first < column->first ? first - spare : column->first;
        last = last >= old_end ? last + spare : old_end - 1;
    }
    const int64_t count = last - first + 1;
    gathering->cells += count - column->count;
    if (gathering->cells > MOST_CELLS)
        return FAIL(gathering->error,
                    "too many steps for so many models; query fewer models, a shorter time or a "
                    "longer step");
    double *values = NEW(double, (size_t)count);
    if (column->values)
        memcpy(values + (column->first - first), column->values,
               (size_t)column->count * sizeof *values);
    free(column->values);
    *column = (Column){values, first, count};
    return true;
}

bool column_add(Gathering *gathering, Column *column, double from_s, double to_s, double amount) {
    const double from = step_position(gathering, from_s), to = step_position(gathering, to_s);
    if (!(from > -MOST_STEPS && to < MOST_STEPS))
        return FAIL(gathering->error,
                    "the metrics span over %s steps of %s; import a shorter time, or use a longer "
                    "step",
                    number_count(MOST_STEPS).chars, SHOW(gathering->metrics->step_s, UNIT_SECONDS));
    const int64_t last = (int64_t)ceil(to) - 1, first = LESSER((int64_t)floor(from), last);
    if ((!column->values || first < column->first || last >= column->first + column->count) &&
        !make_room(gathering, column, first, last))
        return false;
    double *values = column->values + (first - column->first);
    if (first == last)
        *values += amount;
    for (int64_t step = first; first < last && amount > 0 && step <= last; step++)
        *values++ += amount * (fmin(to, (double)step + 1) - fmax(from, (double)step)) / (to - from);
    return true;
}
