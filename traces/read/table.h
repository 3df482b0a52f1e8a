// The state of a trace that is a table, shared by the files that read its columns.
#pragma once

#include "base/containers/id_map.h"
#include "traces/read/binding.h"
#include "traces/read/file_reader.h"

// What a log has shown of one part of its usage: the cached, cache-write or reasoning tokens.
typedef struct {
    // Each is the part's name, or NULL.
    const char *exceeds_whole, *is_apart_in_totals, *is_inside_in_totals;
    const char *added, *added_by_name, *doubted;
} UsagePart;

enum { USAGE_PART_COUNT = ROLE_TOTAL - ROLE_CACHED, SURVEYED_ROWS = 1000 };

// The first of some rows, and how many there are.
typedef struct {
    int64_t count;
    char place[256];
} RowTally;

typedef struct {
    IdMap child_sums;                    // by the parent span's id
    IdMap longest_outputs, reply_starts; // by a reply's id and input; starts are from `first_time`
    bool merges;                         // the rows of one reply
    bool has_choices;     // a column numbers the several outputs that one reply may hold
    uint64_t recent[256]; // ids and inputs, to notice repeats that are not merged
    RowTally chunks, repeats, sums, odd_parents;
} RowCopies;

typedef struct {
    FileReader base;
    const Workload *workload;
    Records *records;
    ColumnBinding binding;
    bool is_plain;  // has only times and lengths
    bool has_usage; // columns from ROLE_CACHED to ROLE_TOTAL

    bool has_first_time, is_dated, is_zoned, mixes_zones, unit_is_assumed;
    Int128 last_time;
    IdMap session_starts; // from `first_time`
    Int128 first_time;
    IdMap session_pauses, session_roots;
    IdMap session_histories; // in tokens
    bool adds_turns, doubts_turns, has_shorter_turn;
    bool has_flagged_row;    // by ROLE_ERROR
    char unknown_status[32]; // the first
    int64_t images, incomplete_rows;
    UsagePart usage[USAGE_PART_COUNT];
    RowTally unfinished_rows, odd_totals, cache_hits;
    RowCopies copies;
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

// table_copies.c
// Looks over the rows, and goes back to the start.
void table_learn_copies(TraceTable *table);
// Whether another row counts this one's tokens. If not, it may move to its reply's first time.
bool table_row_is_copy(TraceTable *table, FileRow *row);
void table_note_copies(const TraceTable *table, Notes *notes);
void table_free_copies(TraceTable *table);

// table_usage.c
bool table_read_tokens(TraceTable *table, Role role, int32_t *tokens, Error *error);
// Looks over the first rows, and goes back to the start.
void table_learn_usage(TraceTable *table);
// Sets the cached tokens, and adds to the row's lengths whatever the log counts apart from them.
bool table_read_usage(TraceTable *table, TraceRow *row, int32_t prefix_tokens, Error *error);
void table_note_usage(const TraceTable *table, Notes *notes);
// Counts the present row.
void table_tally(const TraceTable *table, RowTally *tally);

// table_sessions.c
void table_learn_turns(TraceTable *table);
void table_note_turns(const TraceTable *table, Notes *notes);
// The length of the row's prompt. `prefix_tokens` and `whole_tokens` are 0 where it gives none.
int64_t table_whole_input(TraceTable *table, const TraceRow *row, int32_t prefix_tokens,
                          int32_t whole_tokens);
bool table_read_session(TraceTable *table, FileRow *row, Error *error);
bool table_read_prefix(TraceTable *table, TraceRow *row, int32_t prefix_tokens, Error *error);
