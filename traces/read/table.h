// The state of a trace that is a table, shared by the files that read its columns.
#pragma once

#include "base/containers/id_map.h"
#include "traces/read/binding.h"
#include "traces/read/file_reader.h"

typedef struct {
    FileReader base;
    const Workload *workload;
    Records *records;
    ColumnBinding binding;
    bool is_plain; // has only times and lengths

    bool has_first_time, is_dated, is_zoned, mixes_zones, unit_is_assumed;
    Int128 last_time;
    IdMap session_starts; // from `first_time`
    Int128 first_time;
    IdMap session_pauses, session_roots;
    IdMap session_histories; // in tokens
    bool adds_turns, doubts_turns, has_shorter_turn;
    bool has_flagged_row;    // by ROLE_ERROR
    char unknown_status[32]; // the first
    int64_t images;
} TraceTable;

static inline const char *cell_for(const TraceTable *table, Role role) {
    return table->records->type->cell(table->records, table->binding.roles[role].column);
}

// False if the row has nothing in this column.
static inline bool has_cell_for(const TraceTable *table, Role role) {
    return table->binding.roles[role].column != NO_COLUMN &&
           !value_is_missing(cell_for(table, role));
}

static inline bool fail_at_role(const TraceTable *table, Role role, Error *error) {
    table->records->type->fail_at(table->records, table->binding.roles[role].column, error);
    return false;
}

// table_times.c
bool table_read_arrival(TraceTable *table, FileRow *row, Error *error);
bool table_read_duration(TraceTable *table, Role role, Ticks *ticks, Error *error);
void table_note_times(const TraceTable *table, Notes *notes);

// table_status.c
bool table_row_failed(TraceTable *table);
void table_note_statuses(const TraceTable *table, Notes *notes);

// table_sessions.c
void table_learn_turns(TraceTable *table);
void table_note_turns(const TraceTable *table, Notes *notes);
// The length of the row's prompt. `prefix_tokens` and `whole_tokens` are 0 where it gives none.
int64_t table_whole_input(TraceTable *table, const TraceRow *row, int32_t prefix_tokens,
                          int32_t whole_tokens);
bool table_read_session(TraceTable *table, FileRow *row, Error *error);
bool table_read_prefix(TraceTable *table, TraceRow *row, int32_t prefix_tokens, Error *error);
