// What ties a table's rows together: sessions, the pauses between their turns, and prefixes.
#include "traces/read/prefixes.h"
#include "traces/read/table.h"

#include <stdlib.h>
#include <string.h>

// Sixteen hexadecimal digits are how we write an id, and stand for themselves.
static uint64_t id_in(const TraceTable *table, Role role) {
    const char *text = cell_for(table, role);
    const size_t length = strlen(text);
    const uint64_t own =
        length == 16 && strspn(text, "0123456789abcdef") == 16 ? strtoull(text, NULL, 16) : 0;
    return own ? own : id_from_text(text, length);
}

// Where each turn has an id of its own, the session is named after the first.
static uint64_t root_of(TraceTable *table, uint64_t turn) {
    if (!has_cell_for(table, ROLE_PARENT) || *cell_for(table, ROLE_PARENT) == '-')
        return turn;
    const uint64_t parent = id_in(table, ROLE_PARENT);
    const int64_t *known = id_map_find(&table->session_roots, parent);
    const uint64_t root = known ? (uint64_t)*known : parent;
    id_map_remove(&table->session_roots, parent);
    *id_map_at(&table->session_roots, turn) = (int64_t)root;
    return root;
}

static bool read_pause_after(TraceTable *table, TraceRow *row, Error *error) {
    const int64_t *pause = id_map_find(&table->session_pauses, row->session);
    row->follows = pause != NULL;
    row->think = pause ? *pause : 0;
    Ticks after = 0;
    if (has_cell_for(table, ROLE_THINK_AFTER) &&
        !table_read_duration(table, ROLE_THINK_AFTER, &after, error))
        return false;
    *id_map_at(&table->session_pauses, row->session) = after;
    return true;
}

// It takes the time at which its parent's session started.
static bool read_fork(TraceTable *table, FileRow *file_row, Error *error) {
    TraceRow *row = &file_row->row;
    if (!table_read_duration(table, ROLE_THINK, &row->think, error))
        return false;
    row->follows = row->forks = true;
    row->logged_after = row->think;
    file_row->time -= row->think;
    const Int128 offset = file_row->has_time ? file_row->time - table->first_time : 0;
    if (offset >= -TICKS_LAST && offset <= TICKS_LAST)
        *id_map_at(&table->session_starts, row->session) = (int64_t)offset;
    return true;
}

// A turn that waits takes the time of the turn that did not, so that they are sorted together.
static bool read_wait(TraceTable *table, FileRow *file_row, Error *error) {
    TraceRow *row = &file_row->row;
    const int64_t *start = id_map_find(&table->session_starts, row->session);
    if (table->binding.roles[ROLE_THINK_AFTER].seen) {
        if (!read_pause_after(table, row, error))
            return false;
    } else if (has_cell_for(table, ROLE_THINK)) {
        row->follows = start != NULL;
        if (!table_read_duration(table, ROLE_THINK, &row->think, error))
            return false;
    } else {
        row->follows = start && !file_row->has_time;
    }
    const Int128 offset = file_row->has_time ? file_row->time - table->first_time : 0;
    if (offset < -TICKS_LAST || offset > TICKS_LAST)
        return true; // and the caller refuses it
    if (!row->follows || !start) {
        *id_map_at(&table->session_starts, row->session) = (int64_t)offset;
        return true;
    }
    row->logged_after = file_row->has_time && offset > *start ? (Ticks)offset - *start : 0;
    file_row->time = table->first_time + *start;
    file_row->has_time = table->base.facts.has_times;
    return true;
}

bool table_read_session(TraceTable *table, FileRow *row, Error *error) {
    if (!has_cell_for(table, ROLE_SESSION))
        return true;
    row->row.session = root_of(table, id_in(table, ROLE_SESSION));
    if (!table->base.facts.has_waits)
        return true;
    const char *flag = cell_for(table, ROLE_FORKS);
    const bool forks =
        (*flag == '1' || text_same_name(flag, "true")) && has_cell_for(table, ROLE_THINK);
    return forks ? read_fork(table, row, error) : read_wait(table, row, error);
}

// BLIS says which it means in a header file of its own, but writes resets only among added turns.
void table_learn_turns(TraceTable *table) {
    const TurnInput given = table->workload->trace_turn_input;
    const BoundColumn *whole = &table->binding.roles[ROLE_WHOLE_INPUT];
    const bool is_open = (int)given == FIELD_UNSET;
    table->adds_turns = is_open ? whole->seen && column_name_is(whole->name, "input_tokens_reset")
                                : given == TURN_INPUT_ADDED;
    table->doubts_turns =
        is_open && !table->adds_turns && table_formats[table->binding.format].may_add_turns;
}

int64_t table_whole_input(TraceTable *table, const TraceRow *row, int32_t prefix_tokens,
                          int32_t whole_tokens) {
    int64_t tokens = whole_tokens ? whole_tokens : row->input_tokens + prefix_tokens;
    if (!row->session || !(table->adds_turns || (table->doubts_turns && !table->has_shorter_turn)))
        return tokens;
    int64_t *history = id_map_at(&table->session_histories, row->session);
    if (table->adds_turns && *history && !whole_tokens)
        tokens = *history + row->input_tokens;
    table->has_shorter_turn |= !whole_tokens && tokens < *history;
    *history = tokens + row->output_tokens;
    return tokens;
}

void table_note_turns(const TraceTable *table, Notes *notes) {
    if (table->has_shorter_turn)
        notes_add(notes,
                  "%s: each turn's input is read as its whole prompt, though some are shorter than "
                  "the turn before with its reply; if they give only what they add, as AIPerf "
                  "and BLIS's session_context_growth take them, set trace_turn_input = added",
                  table->records->path);
    if (table->adds_turns && !table->session_histories.count)
        notes_add(notes, "trace_turn_input has no effect: %s has no sessions",
                  table->records->path);
}

static bool read_hash_ids(TraceTable *table, TraceRow *row, Error *error) {
    const TableFormat *format = &table_formats[table->binding.format];
    const int64_t given = table->workload->trace_block_tokens;
    const BlockScheme scheme = {given == FIELD_UNSET ? format->block_tokens : given,
                                format->hashes_blocks_alone, 0};
    if (!scheme.tokens)
        return FAIL(error, "the block size of these ids is unknown; set trace_block_tokens");
    return prefix_from_hash_ids(cell_for(table, ROLE_HASH_IDS), scheme, row, error);
}

bool table_read_prefix(TraceTable *table, TraceRow *row, int32_t prefix_tokens, Error *error) {
    const BoundColumn *roles = table->binding.roles;
    if (has_cell_for(table, ROLE_PREFIX_SPANS))
        return prefix_from_spans(cell_for(table, ROLE_PREFIX_SPANS), row, error) ||
               fail_at_role(table, ROLE_PREFIX_SPANS, error);
    // The ids of an added turn name its own blocks, and not where they stand in the prompt.
    if (has_cell_for(table, ROLE_HASH_IDS) && !(table->adds_turns && row->session))
        return read_hash_ids(table, row, error) || fail_at_role(table, ROLE_HASH_IDS, error);
    if (has_cell_for(table, ROLE_PREFIX_GROUP))
        row->prefix = prefix_add(NULL, id_in(table, ROLE_PREFIX_GROUP), prefix_tokens);
    // With nothing better to go by, each turn of a session begins with the turns before it.
    if (row->session && !has_cell_for(table, ROLE_CACHED) && !roles[ROLE_PREFIX_SPANS].seen)
        row->prefix = prefix_add(row->prefix, id_join(row->session, 0),
                                 (int64_t)row->input_tokens + row->output_tokens);
    return true;
}
