#include "traces/read/documents/document.h"

#include "traces/read/prefixes.h"

#include <string.h>

static const Spelling json_spelling = {.decimal_mark = DECIMAL_POINT};

void document_fail(TraceDocument *document, const char *format, ...) {
    if (document->scanner.failed)
        return;
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    error_set(&document->scanner.error, "%s", text_chars(&text));
    text_free(&text);
    json_scan_fail(&document->scanner);
}

uint64_t document_id(const TraceDocument *document) {
    const char *name = path_base_name(input_name(document->scanner.input));
    return id_join(id_from_text(name, strlen(name)), (uint64_t)document->documents);
}

bool document_text(TraceDocument *document) {
    text_clear(&document->value);
    return json_scan_value(&document->scanner, &document->value) && document->value.length &&
           !text_equal(document->value.chars, "null");
}

static bool fail_in_value(TraceDocument *document, const Error *error) {
    document_fail(document, "%.60s: %s", text_chars(&document->scanner.key), error->message);
    return false;
}

bool document_tokens(TraceDocument *document, int32_t *tokens) {
    Error error;
    int64_t count = 0;
    if (!document_text(document))
        return false;
    if (value_count(document->value.chars, &json_spelling, &count, &error) != SCAN_OK ||
        !check_token_limit(count, &error))
        return fail_in_value(document, &error);
    *tokens = (int32_t)count;
    return true;
}

bool document_time(TraceDocument *document, Ticks unit, Int128 *ticks) {
    Error error;
    Timestamp time;
    if (!document_text(document))
        return false;
    if (value_time(document->value.chars, &json_spelling, unit, &time, &error) != SCAN_OK)
        return fail_in_value(document, &error);
    *ticks = time.ticks;
    return true;
}
