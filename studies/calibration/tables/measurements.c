#include "studies/calibration/tables/measurements.h"

#include <inttypes.h>
#include <stdlib.h>

bool measurement_fail_at(const Measurements *set, const Measurement *row, Error *error) {
    return FAIL_AT(error, "%s:%" PRId64, set->tables[row->table].path, row->line);
}

void measurements_free(Measurements *set) {
    for (size_t i = 0; i < set->row_count; i++) {
        free(set->rows[i].label);
        free(set->rows[i].lab);
        free(set->rows[i].curve);
        config_free(&set->rows[i].config);
    }
    for (size_t i = 0; i < set->table_count; i++)
        free(set->tables[i].path);
    free(set->tables);
    free(set->rows);
    free(set->readings);
    *set = (Measurements){0};
}
