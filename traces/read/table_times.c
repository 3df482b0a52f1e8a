// A table's arrival times: their unit, and what must stay the same from row to row.
#include "traces/read/table.h"

#include "base/hot_path.h"
#include "traces/time/unit.h"

#include <math.h>
#include <string.h>

static bool read_time(const TraceTable *table, Role role, Timestamp *time, Error *error) {
    const BoundColumn *bound = &table->binding.roles[role];
    const Ticks unit = bound->unit ? bound->unit : TICKS_PER_S;
    return table->records->type->time(table->records, bound->column, unit, time, error);
}

OUT_OF_LINE bool table_read_duration(TraceTable *table, Role role, Ticks *ticks, Error *error) {
    Timestamp time;
    if (!read_time(table, role, &time, error))
        return false;
    *ticks = (Ticks)time.ticks;
    if (time.ticks >= 0 && time.ticks <= TICKS_LAST)
        return true;
    error_set(error, "'%.60s' is no length of time; write one from 0 to 500 days",
              cell_for(table, role));
    return fail_at_role(table, role, error);
}

// A trace hardly begins on the stroke of midnight, so a whole number is no spreadsheet's date.
static bool check_not_date(const TraceTable *table, Role role, double number, Error *error) {
    const char *text = cell_for(table, role), *name = table->binding.roles[role].name;
    name = *name ? name : "N";
    if (time_is_like_compact_date(time_bare_number(text)))
        error_set(error,
                  "'%.60s' could be a date without separators; write dates as YYYY-MM-DD "
                  "hh:mm:ss, or give the unit, as in trace_columns = '%s=%s:ms'",
                  text, role_names[role], name);
    else if (time_is_like_spreadsheet_date(number) && number != floor(number))
        error_set(error,
                  "'%.60s' could be seconds, or a spreadsheet's date in days; set trace_columns to "
                  "'%s=%s:s' or to '%s=%s:d'",
                  text, role_names[role], name, role_names[role], name);
    else
        return true;
    return fail_at_role(table, role, error);
}

OUT_OF_LINE static bool learn_from_first(TraceTable *table, Role role, Timestamp *time,
                                         Error *error) {
    BoundColumn *bound = &table->binding.roles[role];
    const double written = time_bare_number(cell_for(table, role));
    const bool is_bare = !isnan(written);
    // Other logs use Mooncake's plain names, with other units.
    const bool only_like_mooncake = table->binding.format == TRACE_MOONCAKE &&
                                    !table->binding.roles[ROLE_HASH_IDS].seen &&
                                    !*table->workload->trace_columns.roles[role].unit;
    // A format's usual unit gives way to one in which the number is a date of our times.
    if (!bound->unit_is_stated && time_is_like_epoch(written) &&
        bound->unit != time_unit_by_size(written))
        bound->unit = 0;
    table->unit_is_assumed = is_bare && (!bound->unit || only_like_mooncake);
    if (is_bare && !bound->unit) {
        bound->unit = time_unit_by_size(written);
        if (!check_not_date(table, role, written, error) || !read_time(table, role, time, error))
            return false;
    }
    table->has_first_time = true;
    table->is_dated = time->has_date;
    table->is_zoned = time->has_zone;
    table->first_time = table->last_time = time->ticks;
    return true;
}

static bool passes_midnight(const TraceTable *table, Role role, const Timestamp *time) {
    return !time->has_date && table->last_time - time->ticks > (Int128)TICKS_PER_S * 12 * 3600 &&
           strchr(cell_for(table, role), ':');
}

static bool check_like_first(TraceTable *table, Role role, const Timestamp *time, Error *error) {
    table->mixes_zones |= time->has_zone != table->is_zoned;
    if (time->has_date != table->is_dated)
        error_set(error, "'%.60s' %s a date, unlike the rows above; write all times one way",
                  cell_for(table, role), time->has_date ? "has" : "lacks");
    else if (passes_midnight(table, role, time))
        error_set(error, "the times have no date and seem to pass midnight; add the dates");
    else
        return true;
    return fail_at_role(table, role, error);
}

static Role time_role(const TraceTable *table) {
    return table->binding.roles[ROLE_ARRIVAL].seen ? ROLE_ARRIVAL : ROLE_END;
}

static bool add_date(const TraceTable *table, Role role, Timestamp *time, Error *error) {
    if (!table->binding.roles[ROLE_DATE].seen || time->has_date ||
        !strchr(cell_for(table, role), ':'))
        return true;
    Timestamp day;
    if (!read_time(table, ROLE_DATE, &day, error))
        return false;
    time->ticks += day.ticks;
    time->has_date = day.has_date;
    if (!day.has_date)
        error_set(error, "cannot read '%.60s'; write a date such as 2024-05-10",
                  cell_for(table, ROLE_DATE));
    return day.has_date || fail_at_role(table, ROLE_DATE, error);
}

bool table_read_arrival(TraceTable *table, FileRow *row, Error *error) {
    const Role role = time_role(table);
    Timestamp time;
    if (!read_time(table, role, &time, error) || !add_date(table, role, &time, error) ||
        !(table->has_first_time ? check_like_first(table, role, &time, error)
                                : learn_from_first(table, role, &time, error)))
        return false;
    table->last_time = time.ticks;
    Ticks latency = 0;
    if (role == ROLE_END && table->binding.roles[ROLE_LATENCY].seen &&
        (row->row.kind != ROW_SKIPPED || has_cell_for(table, ROLE_LATENCY)) &&
        !table_read_duration(table, ROLE_LATENCY, &latency, error))
        return false;
    row->time = time.ticks - latency;
    row->has_time = true;
    return true;
}

static void note_unit(const TraceTable *table, Role role, Notes *notes) {
    const BoundColumn *bound = &table->binding.roles[role];
    const char *unit = !bound->unit || bound->unit == TICKS_PER_S ? "seconds"
                       : bound->unit == TICKS_PER_S / 1000        ? "milliseconds"
                       : bound->unit == TICKS_PER_S / 1000000     ? "microseconds"
                                                                  : "nanoseconds";
    notes_add(notes,
              "%s: the %s column is read as %s; for another unit, set trace_columns like "
              "'%s=%s:%s'",
              table->records->path, *bound->name ? bound->name : role_names[role], unit,
              role_names[role], *bound->name ? bound->name : "N", *unit == 's' ? "ms" : "s");
}

void table_note_times(const TraceTable *table, Notes *notes) {
    const BoundColumn *latency = &table->binding.roles[ROLE_LATENCY];
    const bool by_end = table->has_first_time && time_role(table) == ROLE_END;
    if (table->unit_is_assumed)
        note_unit(table, time_role(table), notes);
    if (by_end && latency->seen && !latency->unit)
        note_unit(table, ROLE_LATENCY, notes);
    if (by_end && !latency->seen)
        notes_add(notes,
                  "%s: end times stand in for arrivals; to subtract each request's latency, "
                  "name it in trace_columns, as latency=NAME",
                  table->records->path);
    if (table->mixes_zones)
        notes_add(notes, "%s: some times have a zone and some have none; those are read as UTC",
                  table->records->path);
}
