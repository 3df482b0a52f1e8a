#include "tests/traces/play.h"

#include "base/ini_file.h"
#include "base/memory.h"

#include <stdlib.h>

static struct {
    Request *requests;
    size_t count;
    Text notes, rows;
    Error error;
} kept;

static void forget_requests(void) {
    for (size_t i = 0; i < kept.count; i++)
        free(kept.requests[i].prefix);
    kept.count = 0;
}

static Prefix *copy_prefix(const Prefix *prefix) {
    if (!prefix)
        return NULL;
    const size_t size = sizeof *prefix + prefix->count * sizeof *prefix->spans;
    return memcpy(memory_new(1, size), prefix, size);
}

static void serve(Source *source, Play how) {
    const Ticks service = ticks_from_s(how.service_s);
    Ticks change = how.load > 0 ? ticks_from_s(how.load_at_s) : TICKS_NEVER;
    forget_requests();
    for (size_t done = 0;;) {
        const Ticks next = source_peek(source);
        const Ticks finish =
            done < kept.count ? kept.requests[done].arrival + service : TICKS_NEVER;
        if (next == TICKS_NEVER && finish == TICKS_NEVER)
            return;
        if (change <= LESSER(next, finish)) {
            source_set_load(source, how.load, change);
            change = TICKS_NEVER;
        } else if (finish <= next) {
            Request request = kept.requests[done];
            kept.requests[done++].prefix = copy_prefix(request.prefix);
            source_finish(source, &request, finish);
        } else {
            source_take(source, APPEND(kept.requests, kept.count));
            cr_assert_eq(kept.requests[kept.count - 1].arrival, next);
        }
    }
}

bool play_configure(Play how, Workload *workload, Notes *notes, Error *error) {
    fields_reset(workload_fields, workload);
    workload->trace_spool = -1;
    workload->trace_store = how.store;
    snprintf(workload->trace, sizeof workload->trace, "%s", how.trace ? how.trace : "");
    IniFile file;
    const bool ok = ini_file_parse(&file, "settings", how.settings ? how.settings : "", error) &&
                    fields_bind(workload_fields, &file, "", workload, error);
    ini_file_free(&file);
    return ok && workload_resolve(workload, false, notes, error);
}

static SourceStatus play_once(const Workload *workload, Play how, Played *played, Notes *notes) {
    Source *source = source_open(workload, &how.options, &played->error);
    if (!source)
        return SOURCE_FAILED;
    serve(source, how);
    const SourceStatus status = source_status(source, &played->error);
    played->counts = source_counts(source);
    if (status == SOURCE_OK)
        source_notes(source, notes);
    source_close(source);
    return status;
}

Played play_or_fail(Play how) {
    Played played = {0};
    Workload workload;
    Notes notes = {0};
    SourceStatus status = play_configure(how, &workload, &notes, &played.error)
                              ? play_once(&workload, how, &played, &notes)
                              : SOURCE_FAILED;
    if (status == SOURCE_UNSORTED) {
        played.sorted_first = how.options.sort_first = true;
        status = play_once(&workload, how, &played, &notes);
    }
    text_clear(&kept.notes);
    for (size_t i = 0; i < notes.count; i++)
        text_add(&kept.notes, "%s\n", notes.items[i]);
    notes_free(&notes);
    played.ok = status == SOURCE_OK;
    played.notes = text_chars(&kept.notes);
    played.requests = kept.requests;
    played.count = kept.count;
    for (size_t i = 0; i < kept.count; i++) {
        played.input_tokens += kept.requests[i].input_tokens;
        played.output_tokens += kept.requests[i].output_tokens;
    }
    return played;
}

Played play_well(Play how) {
    const Played played = play_or_fail(how);
    cr_assert(played.ok, "%s", played.error.message);
    return played;
}

const char *play_error(Play how) {
    const Played played = play_or_fail(how);
    kept.error = played.error;
    return played.ok ? "(it played)" : kept.error.message;
}

const char *played_rows(const Played *played) {
    text_clear(&kept.rows);
    for (const Request *at = played->requests; at < played->requests + played->count; at++)
        text_add(&kept.rows, "%s%.12g %d %d", kept.rows.length ? "; " : "", ticks_to_s(at->arrival),
                 at->input_tokens, at->output_tokens);
    return text_chars(&kept.rows);
}

int32_t common_tokens(const Request *a, const Request *b) {
    int32_t common = 0;
    for (size_t i = 0; a->prefix && b->prefix && i < LESSER(a->prefix->count, b->prefix->count);
         i++)
        if (a->prefix->spans[i].id == b->prefix->spans[i].id)
            common = LESSER(a->prefix->spans[i].end_token, b->prefix->spans[i].end_token);
    return LESSER(common, b->input_tokens);
}
