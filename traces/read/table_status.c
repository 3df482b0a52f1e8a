// Whether a table's row is a request that a GPU served.
#include "traces/read/table.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef enum { STATUS_GOOD, STATUS_BAD, STATUS_UNKNOWN } RowStatusKind;

static bool starts_with_any(const char *text, const char *const *starts) {
    for (; *starts; starts++)
        if (strncasecmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

static bool mentions_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (text_mentions(text, *words))
            return true;
    return false;
}

static RowStatusKind judge_status(const char *status) {
    static const char *const good[] = {"ok",       "succe",    "complete", "done", "finish",
                                       "stop",     "true",     "yes",      "2",    "length",
                                       "no error", "no_error", NULL};
    static const char *const bad[] = {"err",   "fail",   "timeout", "timed", "cancel",
                                      "abort", "reject", "false",   NULL};
    if (starts_with_any(status, good))
        return STATUS_GOOD;
    const bool is_bad = *status == '4' || *status == '5' || column_name_is(status, "no") ||
                        column_name_is(status, "time out") || mentions_any(status, bad);
    return is_bad ? STATUS_BAD : STATUS_UNKNOWN;
}

static bool is_flagged(const TraceTable *table) {
    if (!has_cell_for(table, ROLE_ERROR))
        return false;
    const char *flag = cell_for(table, ROLE_ERROR);
    return strcasecmp(flag, "false") != 0 && !text_equal(flag, "0") && !text_equal(flag, "{}");
}

bool table_row_failed(TraceTable *table) {
    if (is_flagged(table))
        return table->has_flagged_row = true;
    if (!has_cell_for(table, ROLE_STATUS))
        return false;
    const char *status = cell_for(table, ROLE_STATUS);
    if (is_digit(*status) && column_name_is(table->binding.roles[ROLE_STATUS].name, "success"))
        return *status == '0';
    // Its lengths tell whether it was served: a reply that reached its limit is incomplete too.
    if (column_name_is(status, "incomplete")) {
        table->incomplete_rows++;
        return false;
    }
    const RowStatusKind verdict = judge_status(status);
    if (verdict == STATUS_UNKNOWN && !*table->unknown_status)
        snprintf(table->unknown_status, sizeof table->unknown_status, "%s", status);
    return verdict == STATUS_BAD;
}

// Agents log a reply once for each of its blocks, and streams once for each chunk.
bool table_row_repeats(TraceTable *table, const TraceRow *row) {
    const uint64_t request = hash_bytes(hash_text(HASH_START, cell_for(table, ROLE_REQUEST_ID)),
                                        &row->input_tokens, sizeof row->input_tokens);
    const bool is_same = request == table->last_request;
    const bool repeats = is_same && row->output_tokens == table->last_output_tokens;
    if (is_same)
        table_tally(table, repeats ? &table->repeated_rows : &table->continued_rows);
    table->last_request = request;
    table->last_output_tokens = row->output_tokens;
    return repeats;
}

static void note_repeats(const TraceTable *table, const RowTally *rows, const char *outcome,
                         Notes *notes) {
    if (rows->count)
        notes_add(notes, "%s: rows with the %.80s and the input of the row before (%s) %s",
                  rows->place, table->binding.roles[ROLE_REQUEST_ID].name,
                  number_count((double)rows->count).chars, outcome);
}

// A gateway's flag means that no GPU served the request, and a server's that its prefix was cached.
static void note_cache_flag(const TraceTable *table, Notes *notes) {
    const Records *records = table->records;
    if (table->binding.format != TRACE_GENERIC ||
        *table->workload->trace_columns.roles[ROLE_ERROR].name)
        return;
    for (const RecordColumn *each = records->columns;
         each < records->columns + records->column_count; each++)
        if ((column_name_is(each->name, "cached") || column_name_is(each->name, "cache_hit")) &&
            (text_same_name(each->sample, "true") || text_same_name(each->sample, "false")))
            notes_add(notes,
                      "%s: rows count as requests whatever their %.80s; if it marks a gateway's "
                      "own answers, set trace_columns to 'error=%.80s'",
                      records->path, each->name, each->name);
}

void table_note_statuses(const TraceTable *table, Notes *notes) {
    const char *path = table->records->path;
    note_repeats(
        table, &table->repeated_rows,
        "are skipped where the output is the same too; trace_columns = request_id=- keeps them",
        notes);
    note_repeats(table, &table->continued_rows,
                 "count as requests where the output differs; if they are chunks of one reply, "
                 "keep only its last",
                 notes);
    if (*table->unknown_status)
        notes_add(notes,
                  "%s: rows whose status, such as '%s', is not known to mean failure count as "
                  "requests",
                  path, table->unknown_status);
    if (table->incomplete_rows)
        notes_add(notes,
                  "%s: rows that are marked incomplete (%s) count as requests wherever they have "
                  "both lengths",
                  path, number_count((double)table->incomplete_rows).chars);
    if (table->unfinished_rows.count)
        notes_add(
            notes,
            "%s: from here on, %s row%s no %.80s, and %s skipped as unfinished or as no request",
            table->unfinished_rows.place, number_count((double)table->unfinished_rows.count).chars,
            table->unfinished_rows.count == 1 ? " has" : "s have",
            table->binding.roles[ROLE_OUTPUT].name,
            table->unfinished_rows.count == 1 ? "is" : "are");
    note_cache_flag(table, notes);
    if (table->has_flagged_row &&
        column_name_is(table->binding.roles[ROLE_ERROR].name, "cache_hit"))
        notes_add(notes,
                  "%s: rows that the gateway answered from its cache are skipped, since no GPU "
                  "served them; trace_columns = error=- keeps them",
                  path);
}
