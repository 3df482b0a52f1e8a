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

static bool is_cache_hit(const TraceTable *table) {
    if (!has_cell_for(table, ROLE_CACHE_HIT))
        return false;
    const char *flag = cell_for(table, ROLE_CACHE_HIT);
    return text_equal(flag, "1") || column_name_has(flag, "hit true yes");
}

bool table_row_failed(TraceTable *table) {
    if (is_flagged(table))
        return table->has_flagged_row = true;
    // A gateway's hit reached no GPU, but a server's only had its prefix cached. The user knows
    // which.
    if (is_cache_hit(table)) {
        if (*table->workload->trace_columns.roles[ROLE_CACHE_HIT].name)
            return true;
        table_tally(table, &table->cache_hits);
    }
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

void table_note_statuses(const TraceTable *table, Notes *notes) {
    const char *path = table->records->path;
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
    const char *flag = table->binding.roles[ROLE_CACHE_HIT].name;
    if (table->cache_hits.count)
        notes_add(notes,
                  "%s: rows that %.80s marks as hits (%s) count as requests, as a prefix cache's "
                  "do; if a gateway answered them itself, set trace_columns to 'cache_hit=%.80s'",
                  table->cache_hits.place, flag,
                  number_count((double)table->cache_hits.count).chars, flag);
    if (table->has_flagged_row &&
        column_name_is(table->binding.roles[ROLE_ERROR].name, "cache_hit"))
        notes_add(notes,
                  "%s: rows that the gateway answered from its cache are skipped, since no GPU "
                  "served them; trace_columns = error=- keeps them",
                  path);
}
