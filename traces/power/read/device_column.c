// A column names the device if it goes through the same few values at every poll, and never has
// another; or if it changes just where the times begin again. Without it, the devices' readings
// would be averaged where they should be added.
#include "base/memory.h"
#include "traces/power/read/table_columns.h"

#include <math.h>
#include <string.h>

enum { MOST_CANDIDATES = 32, MOST_ROWS_IN_A_POLL = 4096, MOST_SLOW_ROWS = 16 };

// Assumed. A script that asks for each device in turn takes longer than one call for all.
#define SAME_TIME_S 0.025
#define SLOWEST_QUERY_S 0.25

typedef struct {
    int column;
    IdMap values; // those of the first poll
    uint64_t last;
    bool breaks_polls, breaks_blocks;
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
                            "mhz fan ms us sample seq metric field pid process profile step iter "
                            "iteration phase run trial repeat experiment config");
}

// The rows so far, and their times.
typedef struct {
    size_t row, poll_rows; // the latter is 0 while the first poll lasts
    size_t falls;
    Timestamp first, last;
    double step_s, poll_step_s; // the last, and the mean within the first poll
} Polls;

static double seconds_between(Timestamp from, Timestamp to) {
    return timestamp_to_s((Timestamp){.ticks = to.ticks - from.ticks});
}

static bool next_row(CsvReader *twin, const TableColumns *columns, Ticks unit, Polls *polls) {
    const Timestamp before = polls->last;
    Error unused;
    if (csv_next(twin, &unused) != READ_OK ||
        !csv_time(twin, columns->of[ROLE_TIME], unit, &polls->last, &unused))
        return false;
    polls->first = polls->row ? polls->first : polls->last;
    polls->step_s = polls->row ? seconds_between(before, polls->last) : 0;
    polls->falls += polls->step_s < -SAME_TIME_S;
    return true;
}

// The rows of a poll share a time, or come much sooner after one another than the next poll does.
static void find_first_poll(Polls *polls) {
    if (polls->poll_rows || !polls->row)
        return;
    const double longest_s =
        polls->row == 1 ? SLOWEST_QUERY_S : fmax(SAME_TIME_S, 4 * polls->poll_step_s);
    if (fabs(polls->step_s) >= longest_s || polls->row > MOST_ROWS_IN_A_POLL)
        polls->poll_rows = polls->row;
    else
        polls->poll_step_s = seconds_between(polls->first, polls->last) / (double)polls->row;
}

static void try_row(ColumnCandidate *candidate, const char *cell, const Polls *polls) {
    const uint64_t id = hash_text(HASH_START, cell) | 1;
    const bool is_known = id_map_find(&candidate->values, id);
    candidate->breaks_polls |= polls->poll_rows == 1 || (polls->poll_rows ? !is_known : is_known);
    candidate->breaks_blocks |=
        polls->row && (id != candidate->last) != (polls->step_s < -SAME_TIME_S);
    candidate->last = id;
    if (!polls->poll_rows)
        id_map_at(&candidate->values, id);
}

int table_find_device_column(CsvReader *twin, const TableColumns *columns, Ticks time_unit) {
    ColumnCandidate candidates[MOST_CANDIDATES] = {0};
    size_t count = 0;
    for (int i = 0; i < csv_column_count(twin) && count < MOST_CANDIDATES; i++)
        if (may_name_devices(twin, columns, i))
            candidates[count++].column = i;
    Polls polls = {0};
    for (bool any = count; any && next_row(twin, columns, time_unit, &polls); polls.row++) {
        find_first_poll(&polls);
        any = false;
        for (ColumnCandidate *each = candidates; each < candidates + count; each++) {
            try_row(each, csv_cell(twin, each->column), &polls);
            any |= !each->breaks_polls || !each->breaks_blocks;
        }
    }
    const bool has_polls = polls.poll_rows && polls.row >= 2 * polls.poll_rows &&
                           (polls.poll_step_s < SAME_TIME_S || polls.poll_rows <= MOST_SLOW_ROWS);
    const bool has_blocks = polls.falls && 3 * polls.falls < polls.row;
    int found = NO_COLUMN;
    for (size_t i = count; i-- > 0; id_map_free(&candidates[i].values))
        if ((has_polls && !candidates[i].breaks_polls) ||
            (has_blocks && !candidates[i].breaks_blocks))
            found = candidates[i].column;
    return found;
}

// Devices' rows share a time, or their numbers are small, or mostly go up by one.
bool table_index_is_no_device(CsvReader *twin, const TableColumns *columns, Ticks time_unit) {
    const double longest_poll_s = 2, most_gpus_in_a_host = 16; // assumed
    const int column = columns->of[ROLE_INDEX];
    bool counts_rows = true, may_be_load = column_name_is(csv_column_name(twin, column), "gpu");
    double last = NAN, lowest = INFINITY, highest = 0;
    size_t steps_of_one = 0;
    Polls polls = {0};
    for (; (counts_rows || may_be_load) && next_row(twin, columns, time_unit, &polls);
         polls.row++) {
        const double number = time_bare_number(csv_cell(twin, column));
        steps_of_one += number == last + 1;
        counts_rows = steps_of_one == polls.row;
        may_be_load &= number <= 100 && (!polls.row || polls.step_s >= SAME_TIME_S);
        lowest = fmin(lowest, number);
        highest = fmax(highest, number);
        last = number;
    }
    return (counts_rows && seconds_between(polls.first, polls.last) > longest_poll_s) ||
           (may_be_load && highest > most_gpus_in_a_host && 2 * steps_of_one < polls.row &&
            highest > lowest);
}
