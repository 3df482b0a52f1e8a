#include "traces/power/read/table_columns.h"

#include "base/memory.h"
#include "traces/metrics/scrape_text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

// "GPU (%)" is a load, and a training run's "epoch" is no time.
static bool belies_name(const Finder *finder, int column, const PowerName *name) {
    if (name->role == ROLE_INDEX)
        return strchr(csv_column_name(finder->table, column), '%') ||
               strchr(csv_cell(finder->table, column), '%');
    return text_equal(name->name, "epoch") && !time_is_plain(csv_cell(finder->table, column)) &&
           !(time_bare_number(csv_cell(finder->table, column)) >= EARLIEST_EPOCH_S);
}

// A column that is missing from the first row gives way to one that is not.
static int best_known(const Finder *finder, PowerRole role) {
    const PowerName *best = NULL;
    int column = NO_COLUMN;
    for (int i = 0; i < finder->width; i++) {
        const PowerName *name = power_name_find(csv_column_name(finder->table, i));
        if (!name || name->role != role || belies_name(finder, i, name))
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

static bool has_role(const Finder *finder, int column) {
    for (PowerRole role = 0; role < ROLE_POWER; role++)
        if (finder->columns->of[role] == column)
            return true;
    return false;
}

// 0 for a column that holds no times. A date is surest, and a name that says so is next.
static int time_score(const Finder *finder, int column) {
    const char *cell = csv_cell(finder->table, column),
               *name = csv_column_name(finder->table, column);
    const double number = time_bare_number(cell);
    Timestamp time;
    const char *rest = NULL;
    if (isnan(number))
        return timestamp_scan(cell, DATE_ORDER_AUTO, &time, &rest) != SCAN_UNREADABLE ? 4 : 0;
    if (finder->collector->options->interval_s > 0)
        return 0;
    if (power_label_guess(name) == ROLE_TIME)
        return time_is_like_epoch(number) ? 3 : 2;
    if (column_name_is(name, "epoch"))
        return 1;
    return time_is_like_epoch(number) && power_name_guess(name) == ROLE_NONE &&
           !column_name_has(
               name, "energy counter mem memory vram bytes used free total clock hz id serial");
}

static void guess_labels(const Finder *finder) {
    int *of = finder->columns->of;
    const bool needs_time = of[ROLE_TIME] == NO_COLUMN;
    int best_score = 0;
    for (int i = 0; i < finder->width; i++) {
        const char *cell = csv_cell(finder->table, i);
        const PowerRole role =
            has_role(finder, i) ? ROLE_NONE : power_label_guess(csv_column_name(finder->table, i));
        if (of[ROLE_UUID] == NO_COLUMN &&
            (text_starts_with(cell, "GPU-") || text_starts_with(cell, "MIG-")))
            of[ROLE_UUID] = i;
        if (text_starts_with(cell, "GPU-") &&
            text_starts_with(csv_cell(finder->table, of[ROLE_UUID]), "MIG-")) {
            of[ROLE_PARTITION] = of[ROLE_UUID];
            of[ROLE_UUID] = i;
        }
        // A column of readings may be named after its device, as "GPU" is.
        const bool is_reading = strpbrk(cell, " %") ||
                                strchr(csv_column_name(finder->table, i), '%') ||
                                (strchr(cell, '.') && !isnan(time_bare_number(cell)));
        if ((role == ROLE_INDEX || role == ROLE_HOST) && of[role] == NO_COLUMN &&
            !(is_digit(*cell) && is_reading))
            of[role] = i;
        if (needs_time && time_score(finder, i) > best_score) {
            best_score = time_score(finder, i);
            of[ROLE_TIME] = i;
        }
    }
}

static bool find_labels(const Finder *finder, Error *error) {
    int *of = finder->columns->of;
    for (PowerRole role = 0; role < ROLE_POWER; role++)
        of[role] = best_known(finder, role);
    if (of[ROLE_TIME] == NO_COLUMN || strlen(csv_cell(finder->table, of[ROLE_DATE])) > 10) {
        of[ROLE_TIME] = of[ROLE_DATE];
        of[ROLE_DATE] = NO_COLUMN;
    }
    guess_labels(finder);
    collector_learn_text(finder->collector, csv_column_name(finder->table, of[ROLE_INDEX]));
    const PowerLogOptions *options = finder->collector->options;
    return take_named(finder, ROLE_TIME, options->time_column, error) &&
           take_named(finder, ROLE_INDEX, options->gpu_column, error);
}

// Columns that differ only in their partition, or in labels that name no device, are one card's.
static void find_card(ValueColumn *value, const char *name) {
    const char *brace = strchr(name, '{');
    DeviceLabels *labels = &value->labels;
    const size_t length = brace ? 0 : power_card_length(name);
    value->series = brace ? memory_copy_text(brace + 1) : text_format("%.*s", (int)length, name);
    if (brace && scrape_labels_scan(value->series, device_labels_take, labels) &&
        (labels->of[ROLE_PARTITION] || text_starts_with(name, "DCGM_FI_DEV_POWER_USAGE{")) &&
        (labels->of[ROLE_INDEX] || labels->of[ROLE_UUID]))
        labels->of[ROLE_PARTITION] = value->name;
    else if (length)
        *labels = (DeviceLabels){.of[ROLE_PARTITION] = value->name, .column = value->series};
    else
        *labels = (DeviceLabels){.column = value->name};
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
    unit = power_unit_size(unit, role) > 0 ? unit : power_name_unit(name, role);
    if (role == ROLE_COUNTER && !*unit && finder->collector->has_runs)
        unit = collector_bare_energy_unit(finder->collector, name);
    ValueColumn *value = APPEND(columns->values, columns->value_count);
    *value = (ValueColumn){.column = column, .name = own_name, .role = role, .unit = unit};
    find_card(value, name);
    collector_learn(finder->collector, power_name_find(name));
    collector_learn_text(finder->collector, name);
}

static void free_value(const ValueColumn *value) {
    free(value->name);
    free(value->series);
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
    if (role == ROLE_COUNTER && finder->collector->has_runs && power_name_is_energy(name))
        return true;
    return power_name_guess(name) == role || (has_number && power_unit_size(unit, role) > 0) ||
           power_unit_size(csv_column_unit(finder->table, column), role) > 0;
}

// Of several columns that seem to hold readings, only those of the best kind are added up.
typedef enum {
    KIND_NONE,
    KIND_CPU,
    KIND_INCLUDED,
    KIND_TOTAL,
    KIND_PART,
    KIND_GPU
} PowerColumnKind;

static bool has_gpu_power(const Finder *finder) {
    const ValueColumn *first = finder->columns->values;
    return finder->collector->log->is_of_gpus ||
           (first && first->role == ROLE_POWER && power_name_is_gpu(first->name));
}

static PowerColumnKind kind_of(const Finder *finder, int column, PowerRole role) {
    const char *name = csv_column_name(finder->table, column);
    if (!seems_to_hold(finder, column, role))
        return KIND_NONE;
    if (power_name_is_other_part(name) && has_gpu_power(finder))
        return KIND_CPU;
    for (int i = 0; power_name_is_part(name) && i < finder->width; i++)
        if (power_name_is_part_of(name, csv_column_name(finder->table, i)) &&
            seems_to_hold(finder, i, role))
            return KIND_INCLUDED;
    if (power_name_is_total(name))
        return KIND_TOTAL;
    return power_name_is_gpu(name) ? KIND_GPU : KIND_PART;
}

static void add_guessed(const Finder *finder, PowerRole role) {
    PowerColumnKind best = KIND_TOTAL;
    for (int i = 0; i < finder->width; i++)
        best = GREATER(best, kind_of(finder, i, role));
    for (int i = 0; i < finder->width; i++) {
        const PowerColumnKind kind = kind_of(finder, i, role);
        if (kind == best)
            add_value(finder, i, role);
        else if (kind && !finder->collector->has_runs)
            notes_add(&finder->collector->log->notes, "%s: '%.60s' %s", finder->collector->path,
                      csv_column_name(finder->table, i),
                      kind == KIND_TOTAL ? "is a total, and is not added to its parts"
                      : kind == KIND_INCLUDED
                          ? "is only a part of what a card draws, and is not added to it"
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

// Further known names for the same reading, for the rows in which the best has none.
static void add_fallbacks(const Finder *finder) {
    for (const PowerName *last = NULL, *next = NULL;; last = next, next = NULL) {
        int column = NO_COLUMN;
        for (int i = 0; i < finder->width; i++) {
            const PowerName *name = power_name_find(csv_column_name(finder->table, i));
            if (name && name->role == ROLE_POWER && (!last || name > last) &&
                (!next || name < next)) {
                next = name;
                column = i;
            }
        }
        if (!next)
            return;
        const bool was_averaged = finder->collector->log->is_averaged;
        add_value(finder, column, ROLE_POWER);
        finder->collector->log->is_averaged = was_averaged;
    }
}

// Whether each row is one card's, so that its columns cannot be several devices'.
static bool rows_are_cards(const Finder *finder, size_t power_count) {
    const TableColumns *columns = finder->columns;
    size_t filled = 0;
    for (size_t i = 0; i < power_count; i++)
        filled += !power_text_is_blank(csv_cell(finder->table, columns->values[i].column));
    return columns->of[ROLE_UUID] != NO_COLUMN ||
           text_mentions(csv_column_name(finder->table, columns->of[ROLE_INDEX]), "gpu") ||
           (columns->of[ROLE_INDEX] != NO_COLUMN && filled == 1 && power_count > 1 &&
            !strpbrk(columns->values->name, "0123456789"));
}

// Counters cannot be paired with several columns of power, so one kind serves alone.
static void keep_one_kind(const Finder *finder, size_t power_count) {
    TableColumns *columns = finder->columns;
    const size_t counter_count = columns->value_count - power_count;
    if (!columns->is_wide || !power_count || !counter_count)
        return;
    const PowerLogOptions *options = finder->collector->options;
    const bool counts = options->energy_columns || counter_count >= power_count;
    size_t kept = 0;
    for (size_t i = 0; i < columns->value_count; i++) {
        if ((columns->values[i].role == ROLE_COUNTER) == counts)
            columns->values[kept++] = columns->values[i];
        else
            free_value(&columns->values[i]);
    }
    columns->value_count = kept;
    notes_add(&finder->collector->log->notes, "%s: the columns of %s are read, and not those of %s",
              finder->collector->path, counts ? "energy" : "power", counts ? "power" : "energy");
}

static void doubt_devices(const Finder *finder) {
    const TableColumns *columns = finder->columns;
    const ValueColumn *first = columns->values, *other = first + 1;
    const char *flag = first->role == ROLE_POWER ? "--power-column" : "--energy-column";
    while (other < first + columns->value_count &&
           power_names_differ_in_digits(csv_column_name(finder->table, first->column),
                                        csv_column_name(finder->table, other->column)))
        other++;
    if (other < first + columns->value_count && !first->labels.of[ROLE_PARTITION] &&
        !power_text_is_blank(csv_cell(finder->table, first->column)) &&
        !power_text_is_blank(csv_cell(finder->table, other->column)))
        notes_add(&finder->collector->log->notes,
                  "%s: '%.60s' and '%.60s' are added up as separate devices; if they are not, "
                  "choose with %s",
                  finder->collector->path, first->name, other->name, flag);
}

// A tracker's rows have a duration and the energy used in it, and name the run or its emissions.
static bool holds_runs(const Finder *finder) {
    const int *of = finder->columns->of;
    bool has_energy = false, has_emissions = false;
    for (int i = 0; i < finder->width; i++) {
        const char *name = csv_column_name(finder->table, i);
        has_energy |= power_name_is_energy(name) || power_name_guess(name) == ROLE_COUNTER;
        has_emissions |=
            column_name_has(name, "emissions") || column_name_is(name, "energy_consumed");
    }
    return has_energy && of[ROLE_DURATION] != NO_COLUMN &&
           (of[ROLE_RUN] != NO_COLUMN || has_emissions);
}

static void note_bare_energy(const Finder *finder) {
    for (int i = 0; i < finder->width; i++) {
        const char *name = csv_column_name(finder->table, i);
        if (power_name_is_energy(name) && !power_name_is_other_part(name) &&
            !seems_to_hold(finder, i, ROLE_COUNTER))
            collector_bare_energy_unit(finder->collector, name);
    }
}

static bool find_all(const Finder *finder, Error *error) {
    const PowerLogOptions *options = finder->collector->options;
    TableColumns *columns = finder->columns;
    // A counter would win over the very columns that were asked for.
    const bool wants_counter = options->energy_columns || !options->power_columns;
    const bool is_guess = !options->power_columns && !options->energy_columns;
    if (!find_labels(finder, error))
        return false;
    finder->collector->has_runs = wants_counter && holds_runs(finder);
    if (!finder->collector->has_runs &&
        !find_values(finder, ROLE_POWER, options->power_columns, error))
        return false;
    const size_t power_count = columns->value_count;
    if (wants_counter && !find_values(finder, ROLE_COUNTER, options->energy_columns, error))
        return false;
    if (is_guess && columns->value_count == power_count)
        note_bare_energy(finder);
    const bool has_several = power_count > 1 || columns->value_count - power_count > 1;
    columns->has_rivals =
        has_several && is_guess && csv_has_header(finder->table) &&
        (rows_are_cards(finder, power_count) ||
         (power_count == 2 && columns->value_count <= 3 &&
          power_names_are_variants(columns->values[0].name, columns->values[1].name)));
    columns->is_wide = has_several && !columns->has_rivals;
    keep_one_kind(finder, power_count);
    if (is_guess && !csv_has_header(finder->table))
        return check_headless(finder, error);
    if (is_guess && columns->is_wide)
        doubt_devices(finder);
    if (!options->power_columns && !has_several && !finder->collector->has_runs)
        add_fallbacks(finder);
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
        free_value(&columns->values[i]);
    free(columns->values);
}
