#include "traces/read/binding.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "traces/read/guess.h"
#include "traces/time/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The hashes that a column answers to: its name, and its name without a unit.
typedef struct {
    uint64_t whole, stem;
} Alias;

typedef struct {
    ColumnBinding *binding;
    Records *records;
    const Workload *workload;
    Alias *aliases;
} ColumnSearch;

static Alias alias_of(const char *name) {
    Alias alias = {column_name_hash(name), column_stem_hash(name)};
    if (alias.stem == alias.whole && column_name_time_unit(name)) {
        char *stem = text_format("%.*s", (int)column_name_last_word(name), name);
        alias.stem = column_name_hash(stem);
        free(stem);
    }
    return alias;
}

bool binding_knows_column(const char *name, const void *workload) {
    const ColumnChoices *choices = &((const Workload *)workload)->trace_columns;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (*choices->roles[role].name && column_name_is(name, choices->roles[role].name))
            return true;
    const Alias alias = alias_of(name);
    for (size_t format = 0; format <= TRACE_GENERIC; format++) {
        for (const ColumnName *known = table_formats[format].columns; known->name; known++) {
            const uint64_t hash = column_name_hash(known->name);
            if (hash == alias.whole || hash == alias.stem)
                return true;
        }
    }
    return false;
}

static int find(const ColumnSearch *search, const char *name) {
    const uint64_t hash = column_name_hash(name);
    int by_stem = NO_COLUMN;
    for (size_t i = 0; i < search->records->column_count; i++) {
        if (search->aliases[i].whole == hash)
            return (int)i;
        if (by_stem == NO_COLUMN && search->aliases[i].stem == hash)
            by_stem = (int)i;
    }
    return by_stem;
}

static TraceFormatId detect(const ColumnSearch *search) {
    for (TraceFormatId format = 0; format < TRACE_GENERIC; format++) {
        const char *const *marks = table_formats[format].marks;
        bool all = true;
        for (size_t i = 0; all && i < COUNT_OF(table_formats->marks) && marks[i]; i++)
            all = find(search, marks[i]) != NO_COLUMN;
        if (all)
            return format;
    }
    return TRACE_GENERIC;
}

// A unit that the file states wins over the format's.
static void bind(const ColumnSearch *search, Role role, int column, Ticks format_unit) {
    const RecordColumn *found = &search->records->columns[column];
    Ticks unit = time_unit_named(search->workload->trace_columns.roles[role].unit);
    unit = unit ? unit : time_unit_named(found->unit);
    unit = unit ? unit : column_name_time_unit(found->name);
    search->binding->roles[role] =
        (BoundColumn){column, true, found->name, unit ? unit : format_unit, unit != 0};
}

static void list_columns(const Records *records, Text *text) {
    enum { MOST_LISTED = 24 };
    for (size_t i = 0; i < LESSER(records->column_count, MOST_LISTED); i++)
        text_add(text, "%s%.48s", i ? ", " : "It has: ", records->columns[i].name);
    text_add(text, "%s", records->column_count > MOST_LISTED ? ", ..." : "");
}

static bool fail_unknown_column(const Records *records, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < records->column_count; i++)
        suggestion_offer(&suggestion, records->columns[i].name);
    Text advice = {0};
    if (records->has_header)
        list_columns(records, &advice);
    else
        text_add(&advice, "The file has no header, so give columns by number, from 1");
    suggestion_explain(&suggestion, "column", text_chars(&advice), error);
    text_free(&advice);
    return FAIL_AT(error, "%s: trace_columns", records->path);
}

static int column_by_number(const Records *records, const char *name) {
    char *end = NULL;
    const long number = strtol(name, &end, 10);
    const bool valid = !*end && number >= 1 && (size_t)number <= records->column_count;
    return valid && !records->type->select ? (int)number - 1 : NO_COLUMN;
}

static Ticks unit_in_format(TraceFormatId format, const char *name) {
    for (const ColumnName *known = table_formats[format].columns; known->name; known++)
        if (column_name_is(name, known->name))
            return known->unit;
    return 0;
}

static bool bind_choices(const ColumnSearch *search, Error *error) {
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const char *name = search->workload->trace_columns.roles[role].name;
        if (!*name || text_equal(name, "-"))
            continue;
        int column = find(search, name);
        column = column != NO_COLUMN ? column : column_by_number(search->records, name);
        if (column == NO_COLUMN)
            return fail_unknown_column(search->records, name, error);
        bind(search, role, column, unit_in_format(search->binding->format, name));
    }
    return true;
}

static bool is_open(const ColumnSearch *search, Role role) {
    const ColumnChoices *choices = &search->workload->trace_columns;
    return search->binding->roles[role].column == NO_COLUMN && !*choices->roles[role].name &&
           !(role == ROLE_ARRIVAL && *choices->roles[ROLE_END].name);
}

static bool is_taken(const ColumnBinding *binding, int column) {
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (binding->roles[role].column == column)
            return true;
    return false;
}

static void bind_names(const ColumnSearch *search, const ColumnName *names, Role last_role) {
    for (; names->name; names++) {
        if (names->role > last_role || !is_open(search, names->role))
            continue;
        const int column = find(search, names->name);
        if (column != NO_COLUMN && !is_taken(search->binding, column))
            bind(search, names->role, column, names->unit);
    }
}

static bool is_count_role(Role role) {
    return role == ROLE_INPUT || role == ROLE_OUTPUT || (role >= ROLE_CACHED && role <= ROLE_TOTAL);
}

static bool may_guess(const ColumnSearch *search, Role role) {
    return search->binding->is_service_log && !*search->workload->trace_columns.roles[role].name;
}

static int best_guess(const ColumnSearch *search, Role role) {
    const RecordColumn *columns = search->records->columns;
    int best = NO_COLUMN, best_rank = 0;
    for (int i = 0; (size_t)i < search->records->column_count; i++) {
        const RoleGuess guess = guess_role(columns[i].name, columns[i].sample);
        const bool is_free =
            i == search->binding->roles[role].column || !is_taken(search->binding, i);
        if (guess.role == role && is_free && (best == NO_COLUMN || guess.rank < best_rank)) {
            best = i;
            best_rank = guess.rank;
        }
    }
    return best;
}

// A usual name of one word gives way if it holds no number: "input" may be the prompt itself.
// A length gives way to a count of tokens.
static void bind_guess(const ColumnSearch *search, Role role) {
    const RecordColumn *columns = search->records->columns;
    const int bound = search->binding->roles[role].column, best = best_guess(search, role);
    const bool is_outdone = bound != NO_COLUMN && best != NO_COLUMN &&
                            !guess_names_tokens(columns[bound].name) && role <= ROLE_OUTPUT &&
                            guess_names_tokens(columns[best].name);
    if (bound != NO_COLUMN && !is_outdone &&
        (is_digit(*columns[bound].sample) || column_name_count(columns[bound].name, NULL) > 1))
        return;
    if (best != NO_COLUMN)
        bind(search, role, best, 0);
    else if (bound != NO_COLUMN && role == ROLE_INPUT &&
             guess_is_prompt_text(columns[bound].name, columns[bound].sample) &&
             strchr(columns[bound].sample, ' '))
        search->binding->roles[role] = (BoundColumn){.column = NO_COLUMN};
}

// Whether a column's numbers fall from one of the first rows to the next.
static bool ever_falls(Records *records, int column) {
    enum { ROWS_COMPARED = 100 };
    if (records->type->select)
        column = records->type->select(records, records->columns[column].name, ROLE_COUNT);
    bool falls = false;
    double last = 0;
    Error later;
    for (int i = 0; i < ROWS_COMPARED && records->type->next(records, &later) == READ_OK; i++) {
        const double number = time_bare_number(records->type->cell(records, column));
        falls |= number < last;
        last = isnan(number) ? last : number;
    }
    records->type->rewind(records);
    return falls;
}

// Beside a column of whole timestamps, a "time" that goes up and down is a latency.
static void prefer_timestamps(const ColumnSearch *search) {
    const RecordColumn *columns = search->records->columns;
    BoundColumn *roles = search->binding->roles;
    const int bound = roles[ROLE_ARRIVAL].column;
    if (bound == NO_COLUMN || !may_guess(search, ROLE_ARRIVAL) ||
        !guess_is_latency(columns[bound].name, columns[bound].sample))
        return;
    const int best =
        roles[ROLE_DATE].seen ? roles[ROLE_DATE].column : best_guess(search, ROLE_ARRIVAL);
    if (best != NO_COLUMN &&
        (strchr(columns[best].sample, ':') ||
         time_is_like_epoch(time_bare_number(columns[best].sample))) &&
        ever_falls(search->records, bound))
        bind(search, ROLE_ARRIVAL, best, 0);
}

// Only in a tracer's log is a parent a span; in a chat's it is the turn before.
static void bind_spans(const ColumnSearch *search) {
    static const ColumnName parents[] = {{ROLE_PARENT_SPAN, "parent_span_id", 0},
                                         {ROLE_PARENT_SPAN, "parent_run_id", 0},
                                         {ROLE_PARENT_SPAN, "parent_observation_id", 0},
                                         {ROLE_PARENT_SPAN, "parent_id", 0},
                                         {0}};
    static const ColumnName ids[] = {
        {ROLE_REQUEST_ID, "span_id", 0},        {ROLE_REQUEST_ID, "context.span_id", 0},
        {ROLE_REQUEST_ID, "observation_id", 0}, {ROLE_REQUEST_ID, "id", 0},
        {ROLE_REQUEST_ID, "run_id", 0},         {0}};
    bool is_traced = false;
    for (size_t i = 0; i < search->records->column_count; i++)
        is_traced |=
            column_name_has(search->records->columns[i].name, "span run observation trace");
    if (is_traced && search->binding->format == TRACE_GENERIC)
        bind_names(search, parents, ROLE_COUNT);
    if (search->binding->roles[ROLE_PARENT_SPAN].seen)
        bind_names(search, ids, ROLE_COUNT);
}

static void bind_guesses(const ColumnSearch *search) {
    const BoundColumn *roles = search->binding->roles;
    prefer_timestamps(search);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const bool lacks_time = (role == ROLE_ARRIVAL || role == ROLE_END) &&
                                is_open(search, role) && !roles[ROLE_ARRIVAL].seen &&
                                (!roles[ROLE_END].seen || role == ROLE_ARRIVAL) &&
                                !*search->workload->trace_columns.roles[ROLE_ARRIVAL].name;
        const bool is_label =
            (role == ROLE_STATUS || role == ROLE_REQUEST_ID || role == ROLE_CACHE_HIT) &&
            table_formats[search->binding->format].is_service_log;
        if (lacks_time ||
            (may_guess(search, role) && (is_count_role(role) || (is_label && !roles[role].seen))))
            bind_guess(search, role);
    }
}

// A service's log may happen to use the plain names of our format or of Mooncake's.
static bool holds_usage(const ColumnSearch *search) {
    const TraceFormatId format = search->binding->format;
    const Records *records = search->records;
    bool holds = table_formats[format].is_service_log;
    for (size_t i = 0;
         (format == TRACE_FLEETWATT || format == TRACE_MOONCAKE) && i < records->column_count; i++)
        holds |=
            !is_taken(search->binding, (int)i) && !guess_is_bare(records->columns[i].name) &&
            is_count_role(guess_role(records->columns[i].name, records->columns[i].sample).role);
    return holds;
}

void binding_explain_text(const Records *records, Text *text) {
    for (const RecordColumn *each = records->columns;
         each < records->columns + records->column_count; each++) {
        if (guess_is_prompt_text(each->name, each->sample)) {
            text_add(text,
                     "'%.60s' gives a prompt as text, which cannot be counted without the model's "
                     "tokenizer; give each request's length in tokens",
                     each->name);
            return;
        }
    }
}

static void select_json_keys(const ColumnSearch *search, const ColumnName *names) {
    Records *records = search->records;
    BoundColumn *roles = search->binding->roles;
    for (; names->name; names++)
        if (is_open(search, names->role) && !roles[names->role].name)
            roles[names->role] = (BoundColumn){NO_COLUMN, false, names->name, names->unit, false};
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (roles[role].name)
            roles[role].column = records->type->select(
                records, roles[role].name,
                is_count_role(role) && may_guess(search, role) ? role : ROLE_COUNT);
}

static bool check_complete(const ColumnSearch *search, Error *error) {
    const Records *records = search->records;
    const BoundColumn *roles = search->binding->roles;
    if (roles[ROLE_INPUT].seen && roles[ROLE_OUTPUT].seen)
        return true;
    if (!records->has_header)
        return FAIL(error,
                    "%s: no header names the columns; add one, such as "
                    "arrival_s,input_tokens,output_tokens, or set trace_columns to "
                    "'arrival=1 input=2 output=3'",
                    records->path);
    Text columns = {0};
    if (!roles[ROLE_INPUT].seen)
        binding_explain_text(records, &columns);
    text_add(&columns, "%s", columns.length ? ". " : "");
    list_columns(records, &columns);
    const char *role = role_names[roles[ROLE_INPUT].seen ? ROLE_OUTPUT : ROLE_INPUT];
    error_set(error,
              "%s: no column is known to hold %s tokens; name it, as in trace_columns = "
              "%s=NAME. %s",
              records->path, role, role, text_chars(&columns));
    text_free(&columns);
    return false;
}

// OpenAI's and LiteLLM's names are certain. A plainer one gives way to a user who names columns.
static bool check_not_buckets(const ColumnSearch *search, Error *error) {
    static const char *const certain[] = {"num_model_requests", "bucket_width", "api_requests"};
    static const char *const likely[] = {"requests", "num_requests", "n_requests", "request_count"};
    const char *path = search->records->path;
    for (size_t i = 0; i < COUNT_OF(certain); i++)
        if (find(search, certain[i]) != NO_COLUMN)
            return FAIL(error, "%s: " USAGE_EXPORT_ADVICE, path);
    const bool is_vouched_for = search->binding->format != TRACE_GENERIC ||
                                *search->workload->trace_columns.roles[ROLE_INPUT].name;
    for (size_t i = 0; i < COUNT_OF(likely) && !is_vouched_for; i++)
        if (find(search, likely[i]) != NO_COLUMN)
            return FAIL(error,
                        "%s: going by its column '%s', " USAGE_EXPORT_ADVICE
                        ". If each row is one request, set trace_columns = input=NAME",
                        path, likely[i]);
    return true;
}

static bool bind_all(const ColumnSearch *search, Error *error) {
    const TraceFormatId given = search->workload->trace_format;
    ColumnBinding *binding = search->binding;
    binding->format = (int)given == FIELD_UNSET ? detect(search) : given;
    if (!check_not_buckets(search, error) || !bind_choices(search, error))
        return false;
    const ColumnName *names = table_formats[binding->format].columns;
    bind_names(search, names, ROLE_COUNT);
    // A known format whose times go by another name must not pass for one without times.
    bind_names(search, table_formats[TRACE_GENERIC].columns, ROLE_DATE);
    binding->is_service_log = holds_usage(search);
    bind_spans(search);
    bind_guesses(search);
    if (binding->roles[ROLE_ARRIVAL].seen && *search->workload->trace_columns.roles[ROLE_END].name)
        return FAIL(error, "trace_columns: give arrival, or end and latency, but not both");
    if (search->records->type->select)
        select_json_keys(search, names);
    return check_complete(search, error);
}

bool binding_find(ColumnBinding *binding, Records *records, const Workload *workload,
                  Error *error) {
    for (size_t role = 0; role < ROLE_COUNT; role++)
        binding->roles[role] = (BoundColumn){.column = NO_COLUMN};
    const ColumnSearch search = {binding, records, workload, NEW(Alias, records->column_count)};
    for (size_t i = 0; i < records->column_count; i++)
        search.aliases[i] = alias_of(records->columns[i].name);
    const bool ok = bind_all(&search, error);
    free(search.aliases);
    return ok;
}
