#include "traces/read/prefixes.h"

#include "base/hot_path.h"
#include "base/input/decimal.h"
#include "base/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

uint64_t id_from_text(const char *text, size_t length) {
    if (length > 2 && text[length - 2] == '.' && text[length - 1] == '0')
        length -= 2;
    return id_join(0, hash_bytes(HASH_START, text, length));
}

static bool separates_ids(char letter) {
    static const bool marks[UCHAR_MAX + 1] = {
        ['\t'] = true, ['\n'] = true, ['\r'] = true, [' '] = true, [','] = true,
        [';'] = true,  ['"'] = true,  ['['] = true,  [']'] = true};
    return marks[(unsigned char)letter];
}

// Moves past the next id in the list, and gives it as id_from_text would; 0 at the end.
static uint64_t next_id(const char **list) {
    const char *start = *list;
    while (separates_ids(*start))
        start++;
    const char *end = start;
    uint64_t hash = HASH_START;
    for (; is_digit(*end); end++) // nearly every id is a whole number
        hash = hash_bytes(hash, end, 1);
    if (end > start && *end == ',') {
        *list = end + 1;
        return id_join(0, hash);
    }
    while (*end && !separates_ids(*end))
        end++;
    *list = end;
    return end > start ? id_from_text(start, (size_t)(end - start)) : 0;
}

static bool fail_block_count(size_t count, BlockScheme scheme, const TraceRow *row, Error *error) {
    return FAIL(error,
                "%zu hash id%s for a prompt of %d tokens, but the block size is %" PRId64
                " tokens an id; set trace_block_tokens to the trace's block size",
                count, count == 1 ? "" : "s", row->input_tokens, scheme.tokens);
}

HOT_PATH bool prefix_from_hash_ids(const char *list, BlockScheme scheme, TraceRow *row,
                                   Error *error) {
    const int64_t tokens = row->input_tokens;
    const size_t most = (size_t)((tokens + scheme.tokens - 1) / scheme.tokens);
    uint64_t own = next_id(&list);
    if (!own)
        return true;
    size_t count = 0;
    Prefix *prefix = row->prefix = prefix_new(LESSER(most, strlen(list) + 1));
    for (uint64_t id = scheme.scope; own; own = next_id(&list)) {
        id = id_join(scheme.hashed_alone ? id : scheme.scope, own);
        if (++count <= most)
            prefix->spans[prefix->count++] =
                (PrefixSpan){id, (int32_t)LESSER((int64_t)count * scheme.tokens, tokens)};
    }
    // A last, partial block may have an id or not.
    return (count <= most && count >= (size_t)(tokens / scheme.tokens)) ||
           fail_block_count(count, scheme, row, error);
}

// As strtoull, which reads what this does not, but several times faster on the digits that we
// write.
static uint64_t scan_digits(const char *text, uint64_t base, const char **end) {
    static const uint8_t values_from_1[UCHAR_MAX + 1] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16};
    const char *at = text;
    uint64_t number = 0;
    for (uint64_t digit = 0; (digit = values_from_1[(unsigned char)*at] - UINT64_C(1)) < base; at++)
        number = number * base + digit;
    *end = at;
    if (at > text && at - text <= 16 && (*at == ':' || *at == ' ' || !*at))
        return number;
    char *rest = NULL;
    number = strtoull(text, &rest, (int)base);
    *end = rest;
    return number;
}

HOT_PATH bool prefix_from_spans(const char *list, TraceRow *row, Error *error) {
    enum { USUAL_PAIR_BYTES = 20 };
    size_t room = strlen(list) / USUAL_PAIR_BYTES + 1;
    Prefix *prefix = row->prefix = prefix_new(room);
    uint64_t last_end = 0;
    for (const char *end = NULL; *list; list = end) {
        const uint64_t id = scan_digits(list, 16, &end);
        const uint64_t end_token = end > list && *end == ':' ? scan_digits(end + 1, 10, &end) : 0;
        while (*end == ' ')
            end++;
        if (end_token <= last_end || end_token > INT32_MAX)
            return FAIL(error, "cannot read '%.40s'; write ID:END pairs with rising ends", list);
        if (prefix->count == room)
            prefix = row->prefix =
                memory_resize(prefix, 1, sizeof *prefix + (room *= 2) * sizeof *prefix->spans);
        prefix->spans[prefix->count++] = (PrefixSpan){id, (int32_t)end_token};
        last_end = end_token;
    }
    return true;
}

void prefix_format_spans(const Prefix *prefix, Text *text) {
    for (size_t i = 0; prefix && i < prefix->count; i++)
        text_add(text, "%s%" PRIx64 ":%d", i ? " " : "", prefix->spans[i].id,
                 prefix->spans[i].end_token);
}
