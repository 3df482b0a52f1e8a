// Tells a JSON document of a known kind from a log of records, by its outermost keys.
#include "base/memory.h"
#include "traces/read/documents/document.h"

#include <string.h>

typedef struct {
    TraceFormatId format;
    const char *wrapper; // a key that holds a list of records
    bool is_bench_summary, is_usage_page, may_have_chains;
} JsonShape;

bool looks_like_json(Input *input) {
    Slice start;
    Error later; // whichever reader follows meets it again
    const bool readable = input_peek(input, 4096, &start, &later);
    if (!readable) {
        input_rewind(input);
        return false;
    }
    const char *at = start.chars;
    while (at += strspn(at, " \t\r\n"), *at && strchr("/`#", *at))
        at += strcspn(at, "\r\n");
    if (*at == '[')
        at += 1 + strspn(at + 1, " \t\r\n");
    return *at == '{' || *at == ']';
}

// NULL unless the key may hold the records, and is likelier to than `best`, which may be NULL.
static const char *as_wrapper(const char *key, const char *best) {
    static const char *const wrappers[] = {"requests",    "data",         "records",   "rows",
                                           "logs",        "observations", "items",     "spans",
                                           "generations", "calls",        "responses", "entries",
                                           "results",     "result",       "runs",      "events"};
    for (size_t i = 0; i < COUNT_OF(wrappers) && wrappers[i] != best; i++)
        if (text_equal(key, wrappers[i]))
            return wrappers[i];
    return NULL;
}

static void inspect_first_record(JsonScanner *scanner, JsonShape *found) {
    const bool is_requests = text_equal(text_chars(&scanner->key), "requests");
    const char *wrapper = as_wrapper(text_chars(&scanner->key), NULL);
    json_scan_enter(scanner, '[');
    if (!json_scan_item(scanner))
        return;
    if (json_scan_peek(scanner) == '{' && json_scan_enter(scanner, '{')) {
        found->wrapper = wrapper;
        for (; json_scan_member(scanner); json_scan_value(scanner, NULL)) {
            const char *key = text_chars(&scanner->key);
            if (is_requests && (text_equal(key, "in") || text_equal(key, "requests")))
                found->format = TRACE_WEKA;
            found->is_usage_page |= text_equal(key, "results");
        }
    } else {
        json_scan_value(scanner, NULL);
    }
    while (found->format == TRACE_GENERIC && json_scan_item(scanner))
        json_scan_value(scanner, NULL);
}

// LLMServingSim's single requests and chains may come in any order. This ends the scanner's use.
static bool has_chain(const JsonScanner *scanner) {
    Slice line;
    Error later;
    for (input_rewind(scanner->input); input_line(scanner->input, &line, &later) == READ_OK;)
        if (strstr(line.chars, "\"sub_requests\""))
            return true;
    return false;
}

static JsonShape inspect(JsonScanner *scanner) {
    JsonShape found = {.format = TRACE_GENERIC};
    if (json_scan_peek(scanner) != '{' || !json_scan_enter(scanner, '{'))
        return found;
    while (found.format == TRACE_GENERIC && json_scan_member(scanner)) {
        const char *key = text_chars(&scanner->key);
        found.is_bench_summary |= text_equal(key, "total_input_tokens");
        found.may_have_chains |= text_equal(key, "input_toks");
        if (text_equal(key, "input_lens"))
            found.format = TRACE_VLLM_BENCH;
        else if (text_equal(key, "benchmarks"))
            found.format = TRACE_GUIDELLM;
        else if (text_equal(key, "sub_requests"))
            found.format = TRACE_LLMSERVINGSIM_AGENTS;
        else if (as_wrapper(key, found.wrapper) && json_scan_peek(scanner) == '[')
            inspect_first_record(scanner, &found);
        else
            json_scan_value(scanner, NULL);
    }
    // What was found is then only of the first of many records.
    if (found.format == TRACE_GENERIC && json_scan_peek(scanner))
        found = (JsonShape){.format = found.may_have_chains && has_chain(scanner)
                                          ? TRACE_LLMSERVINGSIM_AGENTS
                                          : TRACE_GENERIC};
    return found;
}

static bool check_findings(const JsonShape *found, const JsonScanner *scanner, Error *error) {
    const char *path = input_name(scanner->input);
    if (scanner->failed)
        return FAIL(error, "%s", scanner->error.message);
    if (found->format == TRACE_GENERIC && found->is_usage_page)
        return FAIL(error, "%s: " USAGE_EXPORT_ADVICE, path);
    return found->format != TRACE_GENERIC || !found->is_bench_summary ||
           FAIL(error,
                "%s: this holds a benchmark's totals, but not its requests; run vllm bench "
                "serve with --save-detailed",
                path);
}

FileReader *json_reader_open(Input *input, const Workload *workload, const Spelling *spelling,
                             Error *error) {
    JsonScanner scanner = {0};
    json_scan_start(&scanner, input);
    json_scan_limit(&scanner, LARGEST_DOCUMENT_BYTES);
    const JsonShape found = inspect(&scanner);
    const bool ok = check_findings(&found, &scanner, error);
    json_scan_free(&scanner);
    if (!ok) {
        input_close(input);
        return NULL;
    }
    const TraceFormatId format =
        (int)workload->trace_format == FIELD_UNSET ? found.format : workload->trace_format;
    if (format > TRACE_GENERIC)
        return document_reader_open(input, format, workload, error);
    return table_reader_open(json_records_open(input, found.wrapper, spelling, error), workload,
                             error);
}
