#include "traces/read/table.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

static bool read_optional_tokens(TraceTable *table, Role role, int32_t *tokens, Error *error) {
    return !has_cell_for(table, role) || table_read_tokens(table, role, tokens, error);
}

OUT_OF_LINE static bool explain_missing_input(const TraceTable *table, Error *error) {
    Text cause = {0};
    if (!has_cell_for(table, ROLE_INPUT))
        binding_explain_text(table->records, &cause);
    if (cause.length) {
        error_set(error, "the row has no length, and %s", cause.chars);
        fail_at_role(table, ROLE_INPUT, error);
    }
    text_free(&cause);
    return false;
}

static bool read_lengths(TraceTable *table, TraceRow *row, Error *error) {
    return (table_read_tokens(table, ROLE_INPUT, &row->input_tokens, error) ||
            explain_missing_input(table, error)) &&
           table_read_tokens(table, ROLE_OUTPUT, &row->output_tokens, error);
}

// A service logs other events too, and requests that have no reply yet.
static bool is_unfinished(const TraceTable *table) {
    return table->binding.is_service_log && !has_cell_for(table, ROLE_OUTPUT);
}

static bool read_priority(TraceTable *table, TraceRow *row, Error *error) {
    const char *text = cell_for(table, ROLE_PRIORITY);
    row->has_priority = true;
    for (row->priority = 0; row->priority < PRIORITY_COUNT; row->priority++)
        if (column_name_is(text, priority_names[row->priority]))
            return true;
    // As in vLLM, a larger number is less urgent, and 0 is the default.
    double rank = 0;
    if (value_number(text, &(Spelling){0}, &rank, NULL, error) == SCAN_OK) {
        row->priority = rank > 0 ? PRIORITY_LOW : PRIORITY_HIGH;
        return true;
    }
    error_set(error, "cannot read '%.40s'; write high or low, or set trace_columns to priority=-",
              text);
    return fail_at_role(table, ROLE_PRIORITY, error);
}

static bool read_request(TraceTable *table, TraceRow *row, Error *error) {
    int32_t prefix_tokens = 0, whole_tokens = 0, images = 0;
    const bool needs_group = table->binding.roles[ROLE_PREFIX_GROUP].name != NULL;
    if (!read_lengths(table, row, error) ||
        ((!needs_group || has_cell_for(table, ROLE_PREFIX_GROUP)) &&
         !read_optional_tokens(table, ROLE_PREFIX_TOKENS, &prefix_tokens, error)) ||
        !read_optional_tokens(table, ROLE_WHOLE_INPUT, &whole_tokens, error) ||
        (table->has_usage && !table_read_usage(table, row, prefix_tokens, error)) ||
        !read_optional_tokens(table, ROLE_IMAGES, &images, error) ||
        (has_cell_for(table, ROLE_PRIORITY) && !read_priority(table, row, error)))
        return false;
    table->images += images;
    const int64_t input_tokens = table_whole_input(table, row, prefix_tokens, whole_tokens);
    if (!check_token_limit(input_tokens, error))
        return fail_at_role(table, ROLE_INPUT, error);
    row->input_tokens = (int32_t)input_tokens;
    if (row->cached_tokens > row->input_tokens) {
        error_set(error, "more than the prompt's %d tokens; the input must count those cached",
                  row->input_tokens);
        return fail_at_role(table, ROLE_CACHED, error);
    }
    return !row->input_tokens || !row->output_tokens ||
           table_read_prefix(table, row, prefix_tokens, error);
}

OUT_OF_LINE static bool read_full_row(TraceTable *table, FileRow *file_row, Error *error) {
    TraceRow *row = &file_row->row;
    const bool has_failed = table_row_failed(table);
    row->kind = has_failed || is_unfinished(table) ? ROW_SKIPPED : ROW_REQUEST;
    if (row->kind == ROW_SKIPPED && !has_failed)
        table_tally(table, &table->unfinished_rows);
    const bool may_lack_time = row->kind == ROW_SKIPPED ||
                               (table->base.facts.has_waits && has_cell_for(table, ROLE_SESSION));
    const bool wants_time =
        table->base.facts.has_times &&
        (!may_lack_time || has_cell_for(table, ROLE_ARRIVAL) || has_cell_for(table, ROLE_END));
    if (wants_time && !table_read_arrival(table, file_row, error))
        return false;
    if (row->kind == ROW_REQUEST && has_cell_for(table, ROLE_REQUEST_ID) &&
        table_row_is_copy(table, file_row))
        row->kind = ROW_SKIPPED;
    if (row->kind == ROW_REQUEST &&
        (!table_read_session(table, file_row, error) || !read_request(table, row, error)))
        return false;
    if (row->kind == ROW_REQUEST && table->base.facts.has_times && !file_row->has_time &&
        !table_read_arrival(table, file_row, error))
        return false;
    file_row->tenant = has_cell_for(table, ROLE_TENANT) ? cell_for(table, ROLE_TENANT) : NULL;
    return true;
}

HOT_PATH static ReadStatus next(FileReader *reader, FileRow *row, Error *error) {
    TraceTable *table = (TraceTable *)reader;
    const ReadStatus status = table->records->type->next(table->records, error);
    if (status != READ_OK)
        return status;
    const bool ok =
        table->is_plain && !is_unfinished(table)
            ? table_read_arrival(table, row, error) && read_lengths(table, &row->row, error)
            : read_full_row(table, row, error);
    return ok ? READ_OK : READ_FAILED;
}

static void locate(const FileReader *reader, Error *error) {
    fail_at_role((const TraceTable *)reader, ROLE_ARRIVAL, error);
}

static void add_notes(const FileReader *reader, Notes *notes) {
    const TraceTable *table = (const TraceTable *)reader;
    const char *path = table->records->path;
    if (table->records->type->notes)
        table->records->type->notes(table->records, notes);
    table_note_times(table, notes);
    table_note_statuses(table, notes);
    table_note_copies(table, notes);
    table_note_turns(table, notes);
    table_note_usage(table, notes);
    if (table->images)
        notes_add(notes, "%s: images are not modelled; only the trace's token counts are used",
                  path);
    if (table->workload->trace_block_tokens != FIELD_UNSET &&
        !table->binding.roles[ROLE_HASH_IDS].seen)
        notes_add(notes, "trace_block_tokens has no effect: %s has no hash ids", path);
}

static void close_table(FileReader *reader) {
    TraceTable *table = (TraceTable *)reader;
    table->records->type->close(table->records);
    id_map_free(&table->session_starts);
    id_map_free(&table->session_pauses);
    id_map_free(&table->session_roots);
    id_map_free(&table->session_histories);
    table_free_copies(table);
    free(table);
}

static void learn_facts(TraceTable *table) {
    const BoundColumn *roles = table->binding.roles;
    table->is_plain = roles[ROLE_ARRIVAL].seen;
    for (Role role = ROLE_CACHED; role < ROLE_COUNT; role++)
        table->is_plain &= roles[role].column == NO_COLUMN;
    for (Role role = ROLE_CACHED; role <= ROLE_TOTAL; role++)
        table->has_usage |= roles[role].column != NO_COLUMN;
    const bool has_sessions = roles[ROLE_SESSION].column != NO_COLUMN;
    table->base.facts = (TraceFacts){
        .format = table->binding.format,
        .has_times = roles[ROLE_ARRIVAL].seen || roles[ROLE_END].seen,
        .has_waits =
            has_sessions && (roles[ROLE_THINK].column != NO_COLUMN || roles[ROLE_THINK_AFTER].seen),
    };
}

static bool check_tenant_column(const TraceTable *table, Error *error) {
    return !*table->workload->trace_tenant || table->binding.roles[ROLE_TENANT].seen ||
           FAIL(error,
                "%s: trace_tenant is set, but there is no tenant column; name one, as in "
                "trace_columns = tenant=NAME",
                table->records->path);
}

FileReader *table_reader_open(Records *records, const Workload *workload, Error *error) {
    if (!records)
        return NULL;
    TraceTable *table = NEW(TraceTable, 1);
    table->base =
        (FileReader){.next = next, .locate = locate, .notes = add_notes, .close = close_table};
    table->workload = workload;
    table->records = records;
    if (!binding_find(&table->binding, records, workload, error) ||
        !check_tenant_column(table, error)) {
        close_table(&table->base);
        return NULL;
    }
    learn_facts(table);
    table_learn_turns(table);
    table_learn_usage(table);
    table_learn_copies(table);
    return &table->base;
}
