// APIs count cached and reasoning tokens either inside the input and output, or apart from them.
// A GPU holds and generates them either way. The first of these that applies tells which it is:
//
//  1. the user, through trace_columns;
//  2. a part that is larger than its whole, in any of the first rows;
//  3. the row's total, or else other rows' totals;
//  4. the names.
#include "base/memory.h"
#include "traces/read/guess.h"
#include "traces/read/table.h"

#include <stdio.h>
#include <string.h>

enum { CACHED = 0, REASONING = ROLE_REASONING - ROLE_CACHED };

// A set of parts has a bit for each.
typedef unsigned PartSet;

typedef struct {
    int32_t parts[USAGE_PART_COUNT], total;
    const char *names[USAGE_PART_COUNT];
    int64_t counted;     // the input and output
    PartSet apart, sure; // those not inside; those that no total can change
    bool is_odd;         // no choice of parts makes up its total
} RowUsage;

bool table_read_tokens(TraceTable *table, Role role, int32_t *tokens, Error *error) {
    int64_t count = 0;
    if (!table->records->type->count(table->records, table->binding.roles[role].column, &count,
                                     error))
        return false;
    *tokens = (int32_t)LESSER(count, MOST_REQUEST_TOKENS);
    return check_token_limit(count, error) || fail_at_role(table, role, error);
}

void table_tally(const TraceTable *table, RowTally *tally) {
    if (tally->count++)
        return;
    Error place = {""};
    table->records->type->fail_at(table->records, NO_COLUMN, &place);
    snprintf(tally->place, sizeof tally->place, "%.*s",
             (int)LESSER(strlen(place.message) - strlen(": "), sizeof tally->place - 1),
             place.message);
}

static const char *name_in_row(const TraceTable *table, Role role) {
    return table->records->type->cell_name(table->records, table->binding.roles[role].column);
}

static Role whole_of(int part) {
    return part == REASONING ? ROLE_OUTPUT : ROLE_INPUT;
}

static void judge_part(TraceTable *table, const TraceRow *row, int part, RowUsage *usage) {
    const ColumnChoices *choices = &table->workload->trace_columns;
    const bool is_chosen = *choices->roles[ROLE_CACHED + part].name;
    UsagePart *known = &table->usage[part];
    const char *name = usage->names[part];
    bool is_apart = false, is_sure = true;
    if (is_chosen || !table->binding.is_service_log ||
        (part == CACHED && *choices->roles[ROLE_PREFIX_TOKENS].name)) {
        is_apart = is_chosen && part != CACHED;
    } else {
        if (usage->parts[part] > (part == REASONING ? row->output_tokens : row->input_tokens))
            known->exceeds_whole = name;
        is_sure = known->exceeds_whole == name;
        is_apart = is_sure || known->is_apart_in_totals == name ||
                   (known->is_inside_in_totals != name &&
                    names_say_apart(name, name_in_row(table, whole_of(part))));
    }
    usage->apart |= (PartSet)is_apart << part;
    usage->sure |= (PartSet)is_sure << part;
}

static bool adds_up(const RowUsage *usage, PartSet apart) {
    int64_t sum = usage->counted;
    for (int part = 0; part < USAGE_PART_COUNT; part++)
        sum += apart >> part & 1 ? usage->parts[part] : 0;
    return sum == usage->total;
}

// False if no choice of parts makes up the total. Some gateways leave a part out of the total too.
static bool follow_total(TraceTable *table, RowUsage *usage) {
    PartSet apart = usage->apart;
    for (PartSet tried = 0; !adds_up(usage, apart); apart = tried++)
        if (tried >> USAGE_PART_COUNT)
            return false;
    usage->apart = (usage->apart & usage->sure) | (apart & ~usage->sure);
    for (int part = 0; part < USAGE_PART_COUNT; part++) {
        UsagePart *known = &table->usage[part];
        if (usage->parts[part])
            *(apart >> part & 1 ? &known->is_apart_in_totals : &known->is_inside_in_totals) =
                usage->names[part];
    }
    return true;
}

static bool judge_row(TraceTable *table, const TraceRow *row, RowUsage *usage, Error *error) {
    for (int part = 0; part < USAGE_PART_COUNT; part++) {
        const Role role = (Role)(ROLE_CACHED + part);
        if (has_cell_for(table, role) &&
            !table_read_tokens(table, role, &usage->parts[part], error))
            return false;
        if (usage->parts[part]) {
            usage->names[part] = name_in_row(table, role);
            judge_part(table, row, part, usage);
        }
    }
    Error unused; // a total is only a check
    if (has_cell_for(table, ROLE_TOTAL))
        table_read_tokens(table, ROLE_TOTAL, &usage->total, &unused);
    usage->counted += (int64_t)row->input_tokens + row->output_tokens;
    usage->is_odd = usage->total && !follow_total(table, usage);
    return true;
}

void table_learn_usage(TraceTable *table) {
    const BoundColumn *roles = table->binding.roles;
    if (!table->binding.is_service_log ||
        !(roles[ROLE_CACHED].seen || roles[ROLE_CACHE_WRITE].seen || roles[ROLE_REASONING].seen))
        return;
    Records *records = table->records;
    Error later;
    for (int i = 0; i < SURVEYED_ROWS && records->type->next(records, &later) == READ_OK; i++) {
        TraceRow row = {0};
        if (table_read_tokens(table, ROLE_INPUT, &row.input_tokens, &later) &&
            table_read_tokens(table, ROLE_OUTPUT, &row.output_tokens, &later) && row.output_tokens)
            judge_row(table, &row, &(RowUsage){0}, &later);
    }
    records->type->rewind(records);
}

static void remember_part(UsagePart *known, int part, const RowUsage *usage) {
    const char *name = usage->names[part];
    const bool is_shown = usage->sure >> part & 1 || known->is_apart_in_totals == name ||
                          known->is_inside_in_totals == name;
    if (usage->apart >> part & 1)
        *(is_shown ? &known->added : &known->added_by_name) = name;
    else if (part == REASONING && !is_shown && !names_say_inside(name))
        known->doubted = name;
}

bool table_read_usage(TraceTable *table, TraceRow *row, int32_t prefix_tokens, Error *error) {
    RowUsage usage = {.counted = prefix_tokens};
    if (!judge_row(table, row, &usage, error))
        return false;
    if (usage.is_odd)
        table_tally(table, &table->odd_totals);
    row->cached_tokens = usage.parts[CACHED];
    for (int part = 0; part < USAGE_PART_COUNT; part++) {
        if (usage.parts[part])
            remember_part(&table->usage[part], part, &usage);
        if (usage.apart >> part & 1)
            *(part == REASONING ? &row->output_tokens : &row->input_tokens) += usage.parts[part];
    }
    return check_token_limit(row->output_tokens, error) || fail_at_role(table, ROLE_OUTPUT, error);
}

// Cached tokens may be nearly all of a prompt.
static void note_uncounted_cache(const TraceTable *table, Notes *notes) {
    const BoundColumn *roles = table->binding.roles;
    if (roles[ROLE_PREFIX_TOKENS].seen || roles[ROLE_CACHED].seen)
        return;
    for (size_t i = 0; i < table->records->column_count; i++) {
        const char *name = table->records->columns[i].name;
        if (table->binding.is_service_log && *table->records->columns[i].sample == '{' &&
            column_name_has(name, "usage metadata"))
            notes_add(notes,
                      "%s: %.80s holds JSON as text, which is not read; if it counts cached or "
                      "reasoning tokens, give them columns of their own",
                      table->records->path, name);
        if (!table->binding.is_service_log && text_mentions(name, "cache_read"))
            notes_add(notes,
                      "%s: %.80s is not counted; if %.80s leaves it out, set trace_columns to "
                      "'prefix_tokens=%.80s cached=%.80s'",
                      table->records->path, name, roles[ROLE_INPUT].name, name, name);
    }
}

void table_note_usage(const TraceTable *table, Notes *notes) {
    const char *path = table->records->path;
    for (int part = 0; part < USAGE_PART_COUNT; part++) {
        const UsagePart *known = &table->usage[part];
        const char *whole = role_names[whole_of(part)], *role = role_names[ROLE_CACHED + part];
        if (known->added && !*table->workload->trace_columns.roles[ROLE_CACHED + part].name)
            notes_add(notes,
                      "%s: %.80s is added to the %s, since the counts show that it is left out",
                      path, known->added, whole);
        if (known->added_by_name)
            notes_add(notes,
                      "%s: %.80s is added to the %s, which by their names leaves it out; if it is "
                      "counted already, set trace_columns to '%s=%.80s'",
                      path, known->added_by_name, whole, role,
                      part == CACHED ? known->added_by_name : "-");
        if (known->doubted)
            notes_add(notes,
                      "%s: no total tells whether the output counts %.80s, and it is taken to; to "
                      "add them, set trace_columns to 'reasoning=%.80s'",
                      path, known->doubted, known->doubted);
    }
    if (table->odd_totals.count)
        notes_add(
            notes,
            "%s: in %s row%s from here on, the counts that are read do not add up to the total; "
            "name what is missing in trace_columns, as prefix_tokens=NAME or reasoning=NAME",
            table->odd_totals.place, number_count((double)table->odd_totals.count).chars,
            table->odd_totals.count == 1 ? "" : "s");
    note_uncounted_cache(table, notes);
}
