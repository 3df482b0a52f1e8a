// A column names the device if it goes through the same few values at every poll, and never has
// another. Without it, the devices' readings would be averaged where they should be added.
#include "base/memory.h"
#include "traces/power/read/table_columns.h"

#include <math.h>
#include <string.h>

enum { MOST_CANDIDATES = 32, MOST_ROWS_IN_A_POLL = 4096 };

typedef struct {
    int column;
    IdMap values; // those of the first poll
    bool is_out;
} ColumnCandidate;

static bool may_name_devices(const CsvReader *table, const TableColumns *columns, int column) {
    for (PowerRole role = 0; role < ROLE_POWER; role++)
        if (columns->of[role] == column)
            return false;
    const char *name = csv_column_name(table, column);
    return *name && !*csv_column_unit(table, column) && power_name_guess(name) == ROLE_NONE &&
           !power_name_find(name) && power_label_guess(name) != ROLE_TIME &&
           !column_name_has(name,
                            "energy util utilization usage load temp temperature mem memory clock "
                            "mhz fan ms us sample seq metric field pid process profile");
}

// `poll_rows` is 0 while the first poll lasts.
static void try_row(ColumnCandidate *candidate, const char *cell, size_t poll_rows) {
    const uint64_t id = hash_bytes(HASH_START, cell, strlen(cell)) | 1;
    const bool is_known = id_map_find(&candidate->values, id);
    candidate->is_out |= poll_rows ? !is_known : is_known;
    if (!poll_rows)
        id_map_at(&candidate->values, id);
}

// The rows of a poll share a time, or come within milliseconds of one another.
static bool is_same_poll(CsvReader *table, int column, Ticks unit, Timestamp *last, size_t row) {
    const double longest_step_s = 0.025;
    const Timestamp before = *last;
    Error unused;
    return csv_time(table, column, unit, last, &unused) &&
           (!row || fabs(timestamp_to_s((Timestamp){.ticks = last->ticks - before.ticks})) <
                        longest_step_s);
}

int table_find_device_column(CsvReader *twin, const TableColumns *columns, Ticks time_unit) {
    ColumnCandidate candidates[MOST_CANDIDATES] = {0};
    size_t count = 0, row = 0, poll_rows = 0;
    for (int i = 0; i < csv_column_count(twin) && count < MOST_CANDIDATES; i++)
        if (may_name_devices(twin, columns, i))
            candidates[count++].column = i;
    Error unused;
    Timestamp time = {0};
    for (bool any = count; any && csv_next(twin, &unused) == READ_OK; row++) {
        if (!poll_rows && !is_same_poll(twin, columns->of[ROLE_TIME], time_unit, &time, row))
            poll_rows = GREATER(row, 1);
        any = false;
        for (ColumnCandidate *each = candidates; each < candidates + count; each++) {
            try_row(each, csv_cell(twin, each->column), poll_rows);
            each->is_out |= poll_rows == 1 || (!poll_rows && row > MOST_ROWS_IN_A_POLL);
            any |= !each->is_out;
        }
    }
    int found = NO_COLUMN;
    for (size_t i = count; i-- > 0; id_map_free(&candidates[i].values))
        if (!candidates[i].is_out && poll_rows && row >= 2 * poll_rows)
            found = candidates[i].column;
    return found;
}
