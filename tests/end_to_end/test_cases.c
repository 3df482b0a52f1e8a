// Runs every row of tests/cases/*/cases.csv. tests/cases/README.md describes the columns.
#include "base/input/csv_reader.h"
#include "base/memory.h"
#include "tests/support/support.h"

#include <glob.h>
#include <regex.h>
#include <stdlib.h>

static bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    cr_assert_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB), 0, "%s",
                 pattern);
    const bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

static bool is_right(Outcome outcome, const char *metric, const char *right, double tolerance) {
    if (text_equal(metric, "exit"))
        return outcome.status == strtol(right, NULL, 10);
    if (text_equal(metric, "says"))
        return matches(outcome.err, right) || matches(outcome.out, right);
    const json_t *report = keep(json_loads(outcome.out, 0, NULL));
    const json_t *value = report ? json_at(report, metric) : NULL;
    if (json_is_number(value))
        return fabs(json_number_value(value) - strtod(right, NULL)) <=
               tolerance * strtod(right, NULL) + 1e-9;
    return json_is_string(value)
               ? text_mentions(json_string_value(value), right)
               : json_is_boolean(value) &&
                     text_same_name(right, json_is_true(value) ? "true" : "false");
}

static void run_table(const char *path) {
    char *folder = keep(realpath(path, NULL));
    *strrchr(folder, '/') = '\0';
    Error error;
    CsvReader *table =
        csv_reader_open(input_open(path, NO_SPOOL, &error), &(CsvOptions){0}, &error);
    cr_assert(table, "%s", error.message);
#define CELL(name) csv_cell(table, csv_column(table, name))
    ReadStatus status = READ_OK;
    while ((status = csv_next(table, &error)) == READ_OK) {
        const Outcome outcome =
            shell("cd '%s' && fleetwatt %s --format json", folder, CELL("arguments"));
        cr_expect(is_right(outcome, CELL("metric"), CELL("right"), strtod(CELL("tolerance"), NULL)),
                  "%s: %s should be %s. %s\n%.500s", CELL("name"), CELL("metric"), CELL("right"),
                  CELL("why"), outcome.err);
    }
    cr_assert_eq(status, READ_END, "%s", error.message);
    csv_reader_close(table);
}

Test(cases, every_row_of_every_table_is_right) {
    glob_t tables;
    cr_assert_eq(glob("tests/cases/*/cases.csv", 0, NULL, &tables), 0);
    for (size_t i = 0; i < tables.gl_pathc; i++)
        run_table(tables.gl_pathv[i]);
    globfree(&tables);
}
