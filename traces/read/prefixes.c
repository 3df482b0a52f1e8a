#include "traces/read/prefixes.h"

#include "base/hot_path.h"
#include "base/input/decimal.h"
#include "base/memory.h"

#include <endian.h>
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
    start += *start == ' ';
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

// Reads eight lower-case hexadecimal digits at once, a byte each. False for any other text.
static bool scan_eight_hex(const char *text, uint64_t *number) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t bytes = 0;
    memcpy(&bytes, text, sizeof bytes);
    bytes = be64toh(bytes);
    uint64_t digits = ((bytes & 0x0f * ones) + 9 * (bytes >> 6 & ones)) & 0x0f * ones;
    const uint64_t spelled =
        digits + '0' * ones + ('a' - '9' - 1) * ((digits + 6 * ones) >> 4 & ones);
    digits = (digits | digits >> 4) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits | digits >> 8) & UINT64_C(0x0000ffff0000ffff);
    *number = (digits | digits >> 16) & UINT32_MAX;
    return spelled == bytes;
}

// One ID:END pair, in `length` characters or fewer. The C library reads what we would not write.
static const char *scan_span(const char *text, size_t length, uint64_t *id, long *end_token) {
    uint64_t high = 0, low = 0;
    const size_t digits = length > 17 ? 16 - (text[15] == ':') : 0;
    if (digits && text[digits] == ':' && is_digit(text[digits + 1]) &&
        scan_eight_hex(text, &high) && scan_eight_hex(text + digits - 8, &low)) {
        *id = high << 4 * (digits - 8) | low;
        for (text += digits + 1, *end_token = 0; is_digit(*text) && *end_token <= INT32_MAX; text++)
            *end_token = 10 * *end_token + (*text - '0');
        return text;
    }
    char *end = NULL;
    *id = strtoull(text, &end, 16);
    *end_token = end > text && *end == ':' ? strtol(end + 1, &end, 10) : 0;
    return end;
}

HOT_PATH bool prefix_from_spans(const char *list, TraceRow *row, Error *error) {
    enum { USUAL_PAIR_BYTES = 20 };
    const char *const last = list + strlen(list);
    size_t room = (size_t)(last - list) / USUAL_PAIR_BYTES + 1;
    Prefix *prefix = row->prefix = prefix_new(room);
    long last_end = 0;
    for (const char *end = NULL; *list; list = end) {
        uint64_t id = 0;
        long end_token = 0;
        end = scan_span(list, (size_t)(last - list), &id, &end_token);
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
