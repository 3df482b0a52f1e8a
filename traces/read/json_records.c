#include "base/containers/id_map.h"
#include "base/input/json_scanner.h"
#include "base/memory.h"
#include "traces/read/guess.h"
#include "traces/read/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// More are sampled while none has a length, as in a log that begins with other events.
enum { SAMPLED_RECORDS = 32, MOST_SAMPLED_RECORDS = 10000, MOST_KEYS = 2000, RECENT_KEYS = 64 };

typedef struct {
    const char *name;
    uint64_t hash;
    Role guessed;
    Text value;
    const char *filled_by; // the key that gave the value,
    int rank;              // and how good that is
} Selected;

// What the values of one key are for.
typedef struct {
    int selected; // NO_COLUMN if they are not read
    int rank;     // 0 for the very key that was selected
} KeyUse;

// Records mostly have the same keys in the same order, so each is hashed only when it changes.
typedef struct {
    char key[32];
    uint64_t path_hash, hash;
} RecentKey;

typedef struct {
    Records base;
    JsonScanner scanner;
    const char *wrapper;
    Spelling spelling;
    bool in_list;
    int64_t line_number;
    Selected selected[ROLE_COUNT + 1]; // and one that is looked at, and then passed over
    int selected_count;
    IdMap key_places; // in the columns and in `uses`, from 1
    KeyUse *uses;
    size_t use_count;
    Text path, value; // of the object that is being read, with a dot; of a key that stands in
    bool has_lengths;
    RecentKey recent[RECENT_KEYS];
    size_t keys_read; // of the present record
} JsonRecords;

static void enter_wrapper(JsonScanner *scanner, const char *wrapper) {
    json_scan_enter(scanner, '{');
    while (json_scan_member(scanner) && !text_equal(text_chars(&scanner->key), wrapper))
        json_scan_value(scanner, NULL);
}

static void rewind_records(Records *base) {
    JsonRecords *records = (JsonRecords *)base;
    json_scan_start(&records->scanner, records->scanner.input);
    if (records->wrapper)
        enter_wrapper(&records->scanner, records->wrapper);
    records->in_list = false;
}

// Steps into the next record.
static bool find_record(JsonRecords *records) {
    JsonScanner *scanner = &records->scanner;
    json_scan_limit(scanner, LONGEST_LINE_BYTES);
    while (!records->in_list || !json_scan_item(scanner)) {
        if (records->in_list && records->wrapper)
            return false; // the rest was checked in finding the wrapper
        if (json_scan_peek(scanner) == ',' && scanner->after_value) // as if the lines were a list
            scanner->at++;
        const char first = json_scan_peek(scanner);
        records->in_list = first == '[' && json_scan_enter(scanner, '[');
        if (!first)
            return false;
        if (!records->in_list)
            break;
    }
    records->line_number = scanner->line_number;
    records->keys_read = 0;
    return json_scan_enter(scanner, '{');
}

// The present key's place among the columns, from 1; 0 if there are too many.
static size_t place_of_key(JsonRecords *records, uint64_t hash) {
    const int64_t *place = id_map_find(&records->key_places, hash | 1);
    Records *base = &records->base;
    if (place || base->column_count == MOST_KEYS)
        return place ? (size_t)*place : 0;
    char *name =
        text_format("%s%.200s", text_chars(&records->path), text_chars(&records->scanner.key));
    *APPEND(base->columns, base->column_count) = (RecordColumn){.name = name, .unit = ""};
    records->has_lengths |= column_name_has(name, "tokens token toks count length len out osl");
    *id_map_at(&records->key_places, hash | 1) = (int64_t)base->column_count;
    return base->column_count;
}

static void take_sample(JsonRecords *records, RecordColumn *column) {
    const bool is_list = json_scan_peek(&records->scanner) == '[';
    text_clear(&records->value);
    json_scan_value(&records->scanner, is_list ? NULL : &records->value);
    const char *value = is_list ? "[" : text_chars(&records->value);
    if (is_list || !value_is_missing(value))
        snprintf(column->sample, sizeof column->sample, "%s", value);
}

// Keys that seem to hold a count are judged once, when they are first met.
static KeyUse use_of(JsonRecords *records, size_t place) {
    while (records->use_count < place) {
        const RoleGuess guess = guess_count_role(records->base.columns[records->use_count].name);
        KeyUse *use = APPEND(records->uses, records->use_count);
        *use = (KeyUse){NO_COLUMN, guess.rank};
        for (int i = 0; i < records->selected_count && guess.role != ROLE_COUNT; i++)
            use->selected = records->selected[i].guessed == guess.role ? i : use->selected;
    }
    return records->uses[place - 1];
}

// A count beats a blank, and one above 0 beats 0, under whichever key.
static void offer_value(JsonRecords *records, Selected *selected, const char *key, int rank) {
    enum { ZERO = 1000, BLANK = 2000 };
    text_clear(&records->value);
    json_scan_value(&records->scanner, &records->value);
    const char *value = text_chars(&records->value);
    if (rank && !guess_is_count(value))
        return;
    rank += value_is_missing(value) ? BLANK : text_equal(value, "0") ? ZERO : 0;
    if (selected->filled_by && rank >= selected->rank)
        return;
    const Text spare = selected->value;
    *selected =
        (Selected){selected->name, selected->hash, selected->guessed, records->value, key, rank};
    records->value = spare;
}

static void read_other(JsonRecords *records, uint64_t hash) {
    const size_t known = records->base.column_count, place = place_of_key(records, hash);
    RecordColumn *column = place ? &records->base.columns[place - 1] : NULL;
    const KeyUse use =
        place && records->selected_count ? use_of(records, place) : (KeyUse){NO_COLUMN, 0};
    if (use.selected != NO_COLUMN && json_scan_peek(&records->scanner) != '[')
        offer_value(records, &records->selected[use.selected], column->name, use.rank);
    else if (column && !*column->sample && (place > known || !records->selected_count))
        take_sample(records, column);
    else
        json_scan_value(&records->scanner, NULL);
}

static uint64_t hash_of_key(JsonRecords *records, uint64_t path_hash) {
    const Text *key = &records->scanner.key;
    RecentKey *recent = &records->recent[records->keys_read++ % RECENT_KEYS];
    if (key->length >= sizeof recent->key)
        return column_name_hash_more(path_hash, key->chars);
    if (recent->path_hash != path_hash || !text_equal(recent->key, text_chars(key))) {
        *recent = (RecentKey){.path_hash = path_hash,
                              .hash = column_name_hash_more(path_hash, text_chars(key))};
        memcpy(recent->key, text_chars(key), key->length);
    }
    return recent->hash;
}

static void read_members(JsonRecords *records, uint64_t path_hash) {
    JsonScanner *scanner = &records->scanner;
    while (json_scan_member(scanner)) {
        const uint64_t hash = hash_of_key(records, path_hash);
        Selected *selected = NULL;
        for (int i = 0; i < records->selected_count; i++)
            selected = records->selected[i].hash == hash ? &records->selected[i] : selected;
        const bool is_object = json_scan_peek(scanner) == '{';
        if (selected && selected->guessed == ROLE_COUNT) {
            text_clear(&selected->value);
            json_scan_value(scanner, &selected->value);
        } else if (selected && !is_object) {
            offer_value(records, selected, selected->name, 0);
        } else if (!is_object) {
            read_other(records, hash);
        } else if (json_scan_enter(scanner, '{')) {
            const size_t length = records->path.length;
            text_add_bytes(&records->path, text_chars(&scanner->key),
                           LESSER(scanner->key.length, 200));
            text_add_bytes(&records->path, ".", 1);
            read_members(records, hash);
            records->path.chars[records->path.length = length] = '\0';
        }
    }
}

static ReadStatus next(Records *base, Error *error) {
    JsonRecords *records = (JsonRecords *)base;
    for (int i = 0; i < records->selected_count; i++) {
        text_clear(&records->selected[i].value);
        records->selected[i].filled_by = NULL;
    }
    const bool found = find_record(records);
    if (found)
        read_members(records, HASH_START);
    if (!records->scanner.failed)
        return found ? READ_OK : READ_END;
    *error = records->scanner.error;
    return READ_FAILED;
}

static int select_key(Records *base, const char *name, Role guessed) {
    JsonRecords *records = (JsonRecords *)base;
    const uint64_t hash = column_name_hash(name);
    for (int i = 0; i < records->selected_count; i++)
        if (records->selected[i].hash == hash)
            return i;
    records->selected[records->selected_count] =
        (Selected){.name = name, .hash = hash, .guessed = guessed};
    return records->selected_count++;
}

static const char *cell(const Records *base, int column) {
    return column == NO_COLUMN ? ""
                               : text_chars(&((const JsonRecords *)base)->selected[column].value);
}

static const char *cell_name(const Records *base, int column) {
    const Selected *selected = &((const JsonRecords *)base)->selected[column];
    return selected->filled_by ? selected->filled_by : selected->name;
}

static bool fail_at(const Records *base, int column, Error *error) {
    const JsonRecords *records = (const JsonRecords *)base;
    if (column != NO_COLUMN)
        error_prefix(error, "%s", cell_name(base, column));
    return FAIL_AT(error, "%s:%" PRId64, base->path, records->line_number);
}

static bool read_count(Records *base, int column, int64_t *count, Error *error) {
    return value_count(cell(base, column), &((JsonRecords *)base)->spelling, count, error) ==
               SCAN_OK ||
           fail_at(base, column, error);
}

static bool read_time(Records *base, int column, Ticks unit, Timestamp *time, Error *error) {
    const Spelling *spelling = &((JsonRecords *)base)->spelling;
    return value_time(cell(base, column), spelling, unit, time, error) == SCAN_OK ||
           fail_at(base, column, error);
}

static void close_records(Records *base) {
    JsonRecords *records = (JsonRecords *)base;
    for (size_t i = 0; i < base->column_count; i++)
        free((char *)base->columns[i].name);
    free(base->columns);
    for (int i = 0; i < records->selected_count; i++)
        text_free(&records->selected[i].value);
    id_map_free(&records->key_places);
    free(records->uses);
    text_free(&records->path);
    text_free(&records->value);
    input_close(records->scanner.input);
    json_scan_free(&records->scanner);
    free(records);
}

static const RecordsType json_type = {next, cell,           read_count, read_time,     fail_at,
                                      NULL, rewind_records, cell_name,  close_records, select_key};

Records *json_records_open(Input *input, const char *wrapper, const Spelling *spelling,
                           Error *error) {
    JsonRecords *records = NEW(JsonRecords, 1);
    records->base = (Records){.type = &json_type, .path = input_name(input), .has_header = true};
    records->wrapper = wrapper;
    records->spelling = *spelling;
    if (!spelling->decimal_mark)
        records->spelling.decimal_mark = DECIMAL_POINT;
    records->scanner.input = input;
    rewind_records(&records->base);
    for (int i = 0; i < (records->has_lengths ? SAMPLED_RECORDS : MOST_SAMPLED_RECORDS) &&
                    find_record(records);
         i++)
        read_members(records, HASH_START);
    if (records->scanner.failed || !records->base.column_count) {
        *error = records->scanner.error;
        if (!records->scanner.failed)
            error_set(error, "%s: the trace has no requests; check what wrote it",
                      input_name(input));
        close_records(&records->base);
        return NULL;
    }
    rewind_records(&records->base);
    return &records->base;
}
