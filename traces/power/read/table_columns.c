#include "traces/power/read/table_columns.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Collector *collector;
    const CsvReader *table;
    TableColumns *columns;
    int width;
} Finder;

static bool is_named(const Finder *finder, int column, const char *wanted) {
    const char *name = csv_column_name(finder->table, column);
    char *rest = NULL;
    const long number = strtol(wanted, &rest, 10);
    if (rest != wanted && !*rest)
        return number == column + 1;
    return *name &&
           (strchr(wanted, '*') ? fnmatch(wanted, name, 0) == 0 : column_name_is(name, wanted));
}

static bool fail_with_columns(const Finder *finder, Error *error) {
    enum { MOST_LISTED = 12 };
    Text list = {0};
    const bool has_header = csv_has_header(finder->table);
    for (int i = 0; i < LESSER(finder->width, MOST_LISTED); i++)
        text_add(&list, "%s%d '%.40s'", i ? ", " : "", i + 1,
                 has_header ? csv_column_name(finder->table, i) : csv_cell(finder->table, i));
    const Error cause = *error;
    error_set(error, "%s: %s. The columns %s %s%s", finder->collector->path, cause.message,
              has_header ? "are" : "begin", text_chars(&list),
              finder->width > MOST_LISTED ? ", ..." : "");
    text_free(&list);
    return false;
}

static bool take_named(const Finder *finder, PowerRole role, const char *wanted, Error *error) {
    if (wanted && text_equal(wanted, "-")) {
        finder->columns->of[role] = NO_COLUMN;
        return true;
    }
    for (int i = 0; wanted && i < finder->width; i++) {
        if (is_named(finder, i, wanted)) {
            finder->columns->of[role] = i;
            return true;
        }
    }
    return !wanted || FAIL(error, "there is no column '%.60s'", wanted);
}

// A column that is missing from the first row gives way to one that is not.
static int best_known(const Finder *finder, PowerRole role) {
    const PowerName *best = NULL;
    int column = NO_COLUMN;
    for (int i = 0; i < finder->width; i++) {
        const PowerName *name = power_name_find(csv_column_name(finder->table, i));
        if (!name || name->role != role)
            continue;
        const bool is_missing = value_is_missing(csv_cell(finder->table, i));
        const bool best_is_missing = value_is_missing(csv_cell(finder->table, column));
        if (!best || (is_missing == best_is_missing ? name < best : best_is_missing)) {
            best = name;
            column = i;
        }
    }
    return column;
}

static bool holds_time(const char *cell) {
    Timestamp time;
    const char *rest = NULL;
    return timestamp_scan(cell, DATE_ORDER_AUTO, &time, &rest) != SCAN_UNREADABLE;
}

static bool has_role(const Finder *finder, int column) {
    for (PowerRole role = 0; role < ROLE_POWER; role++)
        if (finder->columns->of[role] == column)
            return true;
    return false;
}

static bool find_labels(const Finder *finder, Error *error) {
    int *of = finder->columns->of;
    for (PowerRole role = 0; role < ROLE_POWER; role++)
        of[role] = best_known(finder, role);
    if (of[ROLE_TIME] == NO_COLUMN || strlen(csv_cell(finder->table, of[ROLE_DATE])) > 10) {
        of[ROLE_TIME] = of[ROLE_DATE];
        of[ROLE_DATE] = NO_COLUMN;
    }
    for (int i = 0; i < finder->width; i++) {
        if (of[ROLE_UUID] == NO_COLUMN && text_starts_with(csv_cell(finder->table, i), "GPU-"))
            of[ROLE_UUID] = i;
        if (of[ROLE_TIME] == NO_COLUMN && holds_time(csv_cell(finder->table, i)))
            of[ROLE_TIME] = i;
    }
    const PowerLogOptions *options = finder->collector->options;
    return take_named(finder, ROLE_TIME, options->time_column, error) &&
           take_named(finder, ROLE_INDEX, options->gpu_column, error);
}

static void add_value(const Finder *finder, int column, PowerRole role) {
    TableColumns *columns = finder->columns;
    const char *name = csv_column_name(finder->table, column);
    bool needs_number = !*name;
    for (size_t i = 0; i < columns->value_count; i++) {
        if (columns->values[i].column == column)
            return;
        needs_number |= text_equal(columns->values[i].name, name);
    }
    char *own_name = needs_number
                         ? text_format("%s%scolumn %d", name, *name ? ", " : "", column + 1)
                         : memory_copy_text(name);
    const char *unit = csv_column_unit(finder->table, column);
    *APPEND(columns->values, columns->value_count) =
        (ValueColumn){column, own_name, role,
                      power_unit_size(unit, role) > 0 ? unit : power_name_unit(name, role)};
    collector_learn(finder->collector, power_name_find(name));
}

static bool add_listed(const Finder *finder, PowerRole role, const char *list, Error *error) {
    char *copy = memory_copy_text(list), *rest = NULL;
    bool found = true;
    for (char *wanted = strtok_r(copy, ",", &rest); wanted && found;
         wanted = strtok_r(NULL, ",", &rest)) {
        wanted = text_trim(wanted);
        found = false;
        for (int i = 0; i < finder->width; i++) {
            if (is_named(finder, i, wanted) && !has_role(finder, i)) {
                add_value(finder, i, role);
                found = true;
            }
        }
        if (!found)
            error_set(error, "there is no column of readings '%.60s'", wanted);
    }
    free(copy);
    return found;
}

static bool seems_to_hold(const Finder *finder, int column, PowerRole role) {
    const char *name = csv_column_name(finder->table, column), *unit = NULL;
    Decimal number;
    const bool has_number =
        decimal_scan(csv_cell(finder->table, column), DECIMAL_POINT, &number, &unit) == SCAN_OK;
    if (has_role(finder, column) || power_name_is_limit(name))
        return false;
    return power_name_guess(name) == role || (has_number && power_unit_size(unit, role) > 0) ||
           power_unit_size(csv_column_unit(finder->table, column), role) > 0;
}

// Of several columns that seem to hold readings, only those of the best kind are added up.
typedef enum { KIND_NONE, KIND_CPU, KIND_TOTAL, KIND_PART, KIND_GPU } PowerColumnKind;

static bool has_gpu_power(const Finder *finder) {
    const ValueColumn *first = finder->columns->values;
    return finder->collector->log->is_of_gpus ||
           (first && first->role == ROLE_POWER && text_mentions(first->name, "gpu"));
}

static PowerColumnKind kind_of(const Finder *finder, int column, PowerRole role) {
    const char *name = csv_column_name(finder->table, column);
    if (!seems_to_hold(finder, column, role))
        return KIND_NONE;
    if (text_mentions(name, "cpu") && !text_mentions(name, "gpu") && has_gpu_power(finder))
        return KIND_CPU;
    if (power_name_is_total(name))
        return KIND_TOTAL;
    return text_mentions(name, "gpu") ? KIND_GPU : KIND_PART;
}

static void add_guessed(const Finder *finder, PowerRole role) {
    PowerColumnKind best = KIND_TOTAL;
    for (int i = 0; i < finder->width; i++)
        best = GREATER(best, kind_of(finder, i, role));
    for (int i = 0; i < finder->width; i++) {
        const PowerColumnKind kind = kind_of(finder, i, role);
        if (kind == best)
            add_value(finder, i, role);
        else if (kind)
            notes_add(&finder->collector->log->notes, "%s: '%.60s' %s", finder->collector->path,
                      csv_column_name(finder->table, i),
                      kind == KIND_TOTAL ? "is a total, and is not added to its parts"
                      : role == ROLE_POWER
                          ? "is not a GPU's, and is read only if --power-column names it"
                          : "is not a GPU's, and is read only if --energy-column names it");
    }
}

static bool find_values(const Finder *finder, PowerRole role, const char *list, Error *error) {
    const int known = best_known(finder, role);
    if (list)
        return add_listed(finder, role, list, error);
    if (known == NO_COLUMN)
        add_guessed(finder, role);
    // Grafana repeats a name for each GPU unless its legend is set.
    for (int i = 0; known != NO_COLUMN && i < finder->width; i++)
        if (text_equal(csv_column_name(finder->table, i), csv_column_name(finder->table, known)))
            add_value(finder, i, role);
    return true;
}

// With neither a header nor units, nvidia-smi writes only power with two decimals.
static void guess_by_decimals(const Finder *finder) {
    for (int i = 0; i < finder->width; i++) {
        const char *cell = csv_cell(finder->table, i);
        const char *mark = cell + strspn(cell, "0123456789");
        if (mark > cell && (*mark == '.' || *mark == ',') && strlen(mark) == 3 &&
            !has_role(finder, i))
            add_value(finder, i, ROLE_POWER);
    }
}

static bool check_headless(const Finder *finder, Error *error) {
    TableColumns *columns = finder->columns;
    const bool lacks_units = !columns->value_count;
    if (lacks_units)
        guess_by_decimals(finder);
    if (columns->value_count != 1)
        return FAIL(error, "the log has no header to say which column is the power drawn; give "
                           "its number with --power-column");
    if (lacks_units)
        notes_add(&finder->collector->log->notes,
                  "%s: there is no header; column %d is read as watts, being the only one with two "
                  "decimals, unless --power-column says otherwise",
                  finder->collector->path, columns->values[0].column + 1);
    return true;
}

// Counters cannot be paired with several columns of power, so one kind serves alone.
static void keep_one_kind(const Finder *finder, size_t power_count) {
    TableColumns *columns = finder->columns;
    const size_t counter_count = columns->value_count - power_count;
    columns->is_wide = power_count > 1 || counter_count > 1;
    if (!columns->is_wide || !power_count || !counter_count)
        return;
    const PowerLogOptions *options = finder->collector->options;
    const bool counts = options->energy_columns || counter_count >= power_count;
    size_t kept = 0;
    for (size_t i = 0; i < columns->value_count; i++) {
        if ((columns->values[i].role == ROLE_COUNTER) == counts)
            columns->values[kept++] = columns->values[i];
        else
            free(columns->values[i].name);
    }
    columns->value_count = kept;
    notes_add(&finder->collector->log->notes, "%s: the columns of %s are read, and not those of %s",
              finder->collector->path, counts ? "energy" : "power", counts ? "power" : "energy");
}

static bool differ_only_in_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a || *a == '{') // Grafana's labels follow
            return *a == *b;
    }
}

// power_w and avg_power_w are one device's readings, where n1_watts and n2_watts are two devices'.
static bool check_are_devices(const Finder *finder, Error *error) {
    const TableColumns *columns = finder->columns;
    const ValueColumn *first = columns->values, *other = first + 1;
    const char *flag = first->role == ROLE_POWER ? "--power-column" : "--energy-column";
    if (columns->of[ROLE_UUID] != NO_COLUMN ||
        text_mentions(csv_column_name(finder->table, columns->of[ROLE_INDEX]), "gpu"))
        return FAIL(error,
                    "each row is one GPU's, but '%.60s' and '%.60s' could both hold its "
                    "readings; choose with %s",
                    first->name, other->name, flag);
    while (other < first + columns->value_count &&
           differ_only_in_digits(csv_column_name(finder->table, first->column),
                                 csv_column_name(finder->table, other->column)))
        other++;
    if (other < first + columns->value_count)
        notes_add(&finder->collector->log->notes,
                  "%s: '%.60s' and '%.60s' are added up as separate devices; if they are not, "
                  "choose with %s",
                  finder->collector->path, first->name, other->name, flag);
    return true;
}

static bool find_all(const Finder *finder, Error *error) {
    const PowerLogOptions *options = finder->collector->options;
    if (!find_labels(finder, error) ||
        !find_values(finder, ROLE_POWER, options->power_columns, error))
        return false;
    const size_t power_count = finder->columns->value_count;
    // A counter would win over the very columns that were asked for.
    const bool wants_counter = options->energy_columns || !options->power_columns;
    if (wants_counter && !find_values(finder, ROLE_COUNTER, options->energy_columns, error))
        return false;
    keep_one_kind(finder, power_count);
    const bool is_guess = !options->power_columns && !options->energy_columns;
    if (is_guess && !csv_has_header(finder->table))
        return check_headless(finder, error);
    if (is_guess && finder->columns->is_wide)
        return check_are_devices(finder, error);
    return finder->columns->value_count ||
           FAIL(error, "no column holds power or energy; log power.draw with nvidia-smi, or name "
                       "the columns of watts with --power-column");
}

bool table_columns_find(Collector *collector, const CsvReader *table, TableColumns *columns,
                        Error *error) {
    const Finder finder = {collector, table, columns, csv_column_count(table)};
    return find_all(&finder, error) || fail_with_columns(&finder, error);
}

void table_columns_free(TableColumns *columns) {
    for (size_t i = 0; i < columns->value_count; i++)
        free(columns->values[i].name);
    free(columns->values);
}
