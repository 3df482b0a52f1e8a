// One of WEKA's agent sessions: requests[] of t, in, out, hash_ids and think_time. An entry with
// requests of its own is a sub-agent, whose times count from the entry's.
#include "base/memory.h"
#include "traces/read/documents/document.h"
#include "traces/read/prefixes.h"

#include <stdlib.h>

enum { USUAL_BLOCK_TOKENS = 64 };

// The block size may come after the ids in the file, so they are kept as text until its end.
typedef struct {
    TraceDocument *document;
    char **hash_ids; // for each row
    size_t count;
    uint64_t agents;
    BlockScheme blocks;
    bool ids_are_global;
} Session;

typedef struct {
    FileRow row;
    Int128 think;
    char *hash_ids;
    bool has_input, has_output, has_think, is_agent;
} WekaEntry;

static void read_agent(Session *session);

static void read_entry_member(Session *session, WekaEntry *entry) {
    TraceDocument *document = session->document;
    if (document_at(document, "t")) {
        entry->row.has_time = document_time(document, TICKS_PER_S, &entry->row.time);
    } else if (document_at(document, "in")) {
        entry->has_input = document_tokens(document, &entry->row.row.input_tokens);
    } else if (document_at(document, "out")) {
        entry->has_output = document_tokens(document, &entry->row.row.output_tokens);
    } else if (document_at(document, "think_time")) {
        entry->has_think = document_time(document, TICKS_PER_S, &entry->think);
    } else if (document_at(document, "requests")) {
        entry->is_agent = true;
        read_agent(session);
    } else if (!document_at(document, "hash_ids") || entry->hash_ids) {
        json_scan_value(&document->scanner, NULL);
    } else if (document_text(document)) {
        entry->hash_ids = text_take(&document->value);
    }
}

static WekaEntry read_entry(Session *session) {
    TraceDocument *document = session->document;
    const size_t first_nested = document->count;
    WekaEntry entry = {0};
    for (json_scan_enter(&document->scanner, '{'); json_scan_member(&document->scanner);)
        read_entry_member(session, &entry);
    if (!entry.row.has_time || !(entry.is_agent || (entry.has_input && entry.has_output)))
        document_fail(document, "a request lacks '%s'; each needs t, in and out",
                      !entry.row.has_time ? "t"
                      : !entry.has_input  ? "in"
                                          : "out");
    if (entry.row.time < -TICKS_LAST || entry.row.time > TICKS_LAST || entry.think > TICKS_LAST)
        document_fail(document, "a time passes 500 days; give t and think_time in seconds");
    for (size_t i = first_nested; i < document->count && !document->scanner.failed; i++)
        document->rows[i].time += entry.row.time;
    return entry;
}

static void read_agent(Session *session) {
    TraceDocument *document = session->document;
    const bool is_main = !session->agents;
    uint64_t agent = session->agents++;
    bool started = false;
    Int128 start = 0;
    for (json_scan_enter(&document->scanner, '['); json_scan_item(&document->scanner);) {
        WekaEntry entry = read_entry(session);
        if (entry.is_agent || document->scanner.failed) {
            free(entry.hash_ids);
            continue;
        }
        TraceRow *row = &entry.row.row;
        row->follows = started && entry.has_think;
        if (started && !row->follows && !is_main) // it waits for no reply, so it forks anew
            agent = session->agents++;
        row->session = agent;
        start = row->follows ? start : entry.row.time;
        started |= row->input_tokens && row->output_tokens;
        row->think = (Ticks)GREATER(entry.think, 0);
        row->logged_after = (Ticks)GREATER(entry.row.time - start, 0);
        entry.row.time = start;
        *APPEND(document->rows, document->count) = entry.row;
        *APPEND(session->hash_ids, session->count) = entry.hash_ids;
    }
}

// A sub-agent goes with its parent, whenever that starts: in any loop, or once it gets a slot.
static void tie_sub_agents(const TraceDocument *document, size_t count) {
    const FileRow *parent = NULL;
    for (FileRow *each = document->rows; each < document->rows + count; each++) {
        TraceRow *row = &each->row;
        if (!row->session && row->input_tokens && row->output_tokens)
            parent = each;
        if (!row->session || !parent || each->time < parent->time ||
            each->time - parent->time > TICKS_LAST)
            continue;
        const Ticks offset = (Ticks)(each->time - parent->time);
        each->time = parent->time;
        row->logged_after = LESSER(row->logged_after, TICKS_LAST) + offset;
        row->forks = !row->follows;
        row->think = row->forks ? offset : row->think;
        row->follows = true;
    }
}

static void finish_rows(Session *session) {
    TraceDocument *document = session->document;
    tie_sub_agents(document, session->count);
    const uint64_t scope = document_id(document);
    session->blocks.scope = session->ids_are_global ? 0 : scope;
    if (document->workload->trace_block_tokens != FIELD_UNSET)
        session->blocks.tokens = document->workload->trace_block_tokens;
    for (size_t i = 0; i < session->count; i++) {
        TraceRow *row = &document->rows[i].row;
        Error error;
        row->session = id_join(scope, row->session);
        if (session->hash_ids[i] && row->input_tokens &&
            !prefix_from_hash_ids(session->hash_ids[i], session->blocks, row, &error))
            document_fail(document, "request %zu: %s", i + 1, error.message);
        free(session->hash_ids[i]);
    }
    free(session->hash_ids);
}

void read_weka(TraceDocument *document) {
    Session session = {document, .blocks = {USUAL_BLOCK_TOKENS, .hashed_alone = true}};
    for (json_scan_enter(&document->scanner, '{'); json_scan_member(&document->scanner);) {
        int32_t tokens = 0;
        if (document_at(document, "requests"))
            read_agent(&session);
        else if (document_at(document, "hash_id_scope"))
            session.ids_are_global =
                document_text(document) && text_same_name(document->value.chars, "global");
        else if (!document_at(document, "block_size"))
            json_scan_value(&document->scanner, NULL);
        else if (document_tokens(document, &tokens) && tokens)
            session.blocks.tokens = tokens;
    }
    finish_rows(&session);
}
