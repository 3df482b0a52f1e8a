// Rows whose tokens another row counts too. A stream logs its usage so far with each chunk, an
// agent logs a reply once for each of its blocks, and a tracer gives a span the sum of its
// children. The other row may come before or after, so such a log is read twice.
#include "base/memory.h"
#include "traces/read/guess.h"
#include "traces/read/table.h"

typedef struct {
    int32_t input, output;
} Counts;

// False if the row lacks either. Reading it as a request reports what is wrong.
static bool read_counts(TraceTable *table, Counts *counts) {
    Error later;
    return has_cell_for(table, ROLE_OUTPUT) &&
           table_read_tokens(table, ROLE_INPUT, &counts->input, &later) &&
           table_read_tokens(table, ROLE_OUTPUT, &counts->output, &later);
}

static uint64_t span_key(const TraceTable *table, Role role) {
    return hash_text(HASH_START, cell_for(table, role)) | 1;
}

static uint64_t reply_key(const TraceTable *table) {
    return hash_text(hash_text(HASH_START, cell_for(table, ROLE_REQUEST_ID)),
                     cell_for(table, ROLE_INPUT)) |
           1;
}

// Both counts in one number, so that sums of them can be compared.
static uint64_t packed(Counts counts) {
    return (uint64_t)counts.input << 32 | (uint64_t)counts.output;
}

// A retry or a conversation's next turn may share a request's id, but never a reply's.
static bool names_reply(const TraceTable *table) {
    return *table->workload->trace_columns.roles[ROLE_REQUEST_ID].name ||
           (!table->copies.has_choices && guess_is_reply_id(cell_for(table, ROLE_REQUEST_ID)));
}

// Gives whether the row's id has come before.
static bool survey_row(TraceTable *table) {
    Counts counts;
    if (!has_cell_for(table, ROLE_REQUEST_ID) || !read_counts(table, &counts))
        return false;
    if (has_cell_for(table, ROLE_PARENT_SPAN) &&
        !text_equal(cell_for(table, ROLE_PARENT_SPAN), cell_for(table, ROLE_REQUEST_ID))) {
        int64_t *sum = id_map_at(&table->copies.child_sums, span_key(table, ROLE_PARENT_SPAN));
        *sum = (int64_t)((uint64_t)*sum + packed(counts));
    }
    if (!names_reply(table))
        return false;
    IdMap *outputs = &table->copies.longest_outputs;
    const size_t known = outputs->count;
    int64_t *longest = id_map_at(outputs, reply_key(table));
    *longest = GREATER(*longest, counts.output);
    return outputs->count == known;
}

void table_learn_copies(TraceTable *table) {
    if (!table->binding.roles[ROLE_REQUEST_ID].seen)
        return;
    Records *records = table->records;
    for (size_t i = 0; i < records->column_count; i++)
        table->copies.has_choices |= column_name_has(records->columns[i].name, "choice sample");
    bool has_copies = *table->workload->trace_columns.roles[ROLE_REQUEST_ID].name;
    const bool has_spans = table->binding.roles[ROLE_PARENT_SPAN].seen;
    Error later;
    for (int64_t i = 0; (has_copies || has_spans || i < SURVEYED_ROWS) &&
                        records->type->next(records, &later) == READ_OK;
         i++)
        has_copies |= survey_row(table);
    if (!has_copies)
        id_map_free(&table->copies.longest_outputs);
    table->copies.merges = has_copies;
    records->type->rewind(records);
}

static bool sums_its_children(TraceTable *table, Counts counts) {
    RowCopies *copies = &table->copies;
    const int64_t *sum = id_map_find(&copies->child_sums, span_key(table, ROLE_REQUEST_ID));
    const bool does = sum && (uint64_t)*sum == packed(counts);
    if (does || (sum && *sum && counts.output))
        table_tally(table, does ? &copies->sums : &copies->odd_parents);
    return does;
}

// A reply's row with the longest output stands for it, at the earliest time so far.
static bool is_lesser_chunk(TraceTable *table, FileRow *row, uint64_t key, Counts counts) {
    RowCopies *copies = &table->copies;
    const int64_t *longest = id_map_find(&copies->longest_outputs, key);
    const int64_t *start = id_map_find(&copies->reply_starts, key);
    if (start && (!row->has_time || table->first_time + *start < row->time)) {
        row->time = table->first_time + *start;
        row->has_time = true;
    }
    if (longest && *longest == counts.output) {
        id_map_remove(&copies->longest_outputs, key);
        id_map_remove(&copies->reply_starts, key);
        return false;
    }
    const Int128 offset = row->time - table->first_time;
    if (longest && row->has_time && offset >= -TICKS_LAST && offset <= TICKS_LAST)
        *id_map_at(&copies->reply_starts, key) = (int64_t)offset;
    table_tally(table, &copies->chunks);
    return true;
}

bool table_row_is_copy(TraceTable *table, FileRow *row) {
    RowCopies *copies = &table->copies;
    Counts counts = {0};
    if ((copies->child_sums.count || copies->merges) && !read_counts(table, &counts))
        return false;
    if (copies->child_sums.count && sums_its_children(table, counts))
        return true;
    const uint64_t key = reply_key(table);
    if (copies->merges && names_reply(table))
        return is_lesser_chunk(table, row, key, counts);
    uint64_t *recent = &copies->recent[key / 2 % COUNT_OF(copies->recent)];
    if (*recent == key)
        table_tally(table, &copies->repeats);
    *recent = key;
    return false;
}

void table_note_copies(const TraceTable *table, Notes *notes) {
    const RowCopies *copies = &table->copies;
    const char *id = table->binding.roles[ROLE_REQUEST_ID].name;
    if (copies->chunks.count)
        notes_add(notes,
                  "%s: rows with one %.80s and input are one reply, so all but the longest are "
                  "skipped (%s); trace_columns = request_id=- keeps them",
                  copies->chunks.place, id, number_count((double)copies->chunks.count).chars);
    if (copies->repeats.count)
        notes_add(notes,
                  "%s: rows with the %.80s and the input of an earlier row (%s) count as requests, "
                  "as retries do; if they are chunks or copies of one reply, set trace_columns to "
                  "'request_id=%.80s'",
                  copies->repeats.place, id, number_count((double)copies->repeats.count).chars, id);
    if (copies->sums.count)
        notes_add(notes,
                  "%s: spans whose counts are the sum of their children's are skipped (%s); "
                  "trace_columns = parent_span=- keeps them",
                  copies->sums.place, number_count((double)copies->sums.count).chars);
    if (copies->odd_parents.count)
        notes_add(notes,
                  "%s: spans whose counts are not the sum of their children's (%s) count as "
                  "requests beside them; if they are none, export only the calls to the model",
                  copies->odd_parents.place, number_count((double)copies->odd_parents.count).chars);
}

void table_free_copies(TraceTable *table) {
    id_map_free(&table->copies.child_sums);
    id_map_free(&table->copies.longest_outputs);
    id_map_free(&table->copies.reply_starts);
}
