#include "base/input/csv_reader.h"
#include "base/memory.h"
#include "tests/support/support.h"

static Text found_text;
static Error error;

static bool knows(const char *name, const void *context) {
    (void)context;
    return column_name_is(name, "time") || column_name_is(name, "count");
}

// "seconds count|" for each row, or the error.
static const char *read_with(const char *content, CsvOptions options) {
    CsvReader *table = csv_reader_open(input_open(scratch_file("t.csv", content), NO_SPOOL, &error),
                                       &options, &error);
    ReadStatus status = READ_FAILED;
    text_clear(&found_text);
    while (table && (status = csv_next(table, &error)) == READ_OK) {
        Timestamp time;
        int64_t count = 0;
        const bool named = csv_has_header(table);
        if (!csv_time(table, named ? csv_column(table, "time") : 0, TICKS_PER_S, &time, &error) ||
            !csv_count(table, named ? csv_column(table, "count") : 1, &count, &error))
            break;
        text_add(&found_text, "%.12g %d|", timestamp_to_s(time), (int)count);
    }
    csv_reader_close(table);
    return status == READ_END ? text_chars(&found_text) : error.message;
}

static const char *read_table(const char *content) {
    return read_with(content, (CsvOptions){.knows_column = knows});
}

Test(csv_reader, a_table_is_the_same_however_it_was_saved) {
    const char *const variants[] = {
        "time,count\n1.25,1024\n2.5,7\n",
        "\ufeff\"Time\",\"Count\"\r\n\"1.25\",\"1,024\"\r\n\"2.5\",\" 7\"",
        "time;count\n1,25;1.024\n2,5;7\n",
        "time\tcount\n1.250\t1 024\n2.5\t7.0\n",
        "time|count\n1.25|1024\n2.5|7\n",
        "sep=;\ntime;count\n1,250;1024\n2,5;7\n",
        "time,count\n\"1,25\",1.024E+03\n\"2,5\",7\n",
        " COUNT , note , Time (s)\n1024, \"a, b\nc\", 1.25\n7, , 2.5\n",
        "My \"export\n\nMade,2024-01-01\ntime,count,a,b\n1.25,1024,,\n2.5,7,,\n",
        "Load,,\ntime,count,\n1.25,1024,\n,,\n  \n2.5,7,\n,,\n\n",
        "time,count\n-,-\n1.25,00001024\n2.5,000000007\n",
        "time,count\ns,tokens\n1.25,1024\n2.5,7\nTotal,1031\n",
        "```csv\n# a log\ntime,count\n1.25,1024\n# paused\n\ufefftime,count\n2.5,7\n```\n",
        "1.25,1024\n2.5,7\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        cr_expect_str_eq(read_table(variants[i]), "1.25 1024|2.5 7|", "%s", variants[i]);
        cr_expect_str_eq(read_with(variants[i], (CsvOptions){0}), "1.25 1024|2.5 7|",
                         "unguided: %s", variants[i]);
    }
}

Test(csv_reader, counts_with_thousands_settle_the_other_columns) {
    cr_assert_str_eq(read_table("time;count\n5;7\n1.028;1.574\n"), "5 7|1028 1574|");
    cr_assert_str_eq(read_table("time,count\n5,7\n\"1,028\",\"1,574\"\n"), "5 7|1028 1574|");
    cr_assert_str_eq(read_table("time,count\n5,7\n1.028,12345678\n"), "5 7|1.028 12345678|");
    assert_contains(read_table("time;count\n5;7\n1.028;9\n"), "decimals or thousands");
}

Test(csv_reader, a_later_row_settles_the_order_of_dates) {
    cr_assert_str_eq(read_table("time,count\n02/01/1970,1\n13/01/1970,2\n"), "86400 1|1036800 2|");
    cr_assert_str_eq(read_table("time,count\n1/2/1970,1\n1/13/1970,2\n"), "86400 1|1036800 2|");
}

Test(csv_reader, what_stays_ambiguous_names_the_setting_that_settles_it) {
    CsvOptions options = {.spelling = {.decimal_setting = "mark", .date_setting = "order"}};
    const char *dates = "time,count\n02/01/1970,1\n03/01/1970,2\n",
               *numbers = "time;count\n1,234;1\n";
    assert_contains(read_with(dates, options), "t.csv:2: time: the date in '02/01/1970'");
    assert_contains(read_with(numbers, options), "set mark to point or comma");
    assert_contains(read_with("time;count\n1;1.000\n", options), "decimals or thousands");
    options.spelling = (Spelling){DECIMAL_COMMA, DATE_ORDER_DAY_FIRST, NULL, NULL};
    cr_assert_str_eq(read_with(dates, options), "86400 1|172800 2|");
    cr_assert_str_eq(read_with(numbers, options), "1.234 1|");
}

Test(csv_reader, a_damaged_row_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {"time,count,x\n1,2,\"a\nb\"\n\n3,4", "t.csv:5: the row has 2 cells"},
        {"time,count\n1,1,024\n", "t.csv:2: the row has 3 cells"},
        {"time,count\n1,2\n3,\"4\n5,6\n", "t.csv:3: a quote is never closed"},
        {"time,count\n1,2\n3,4\"\n", "t.csv:3: a stray quote"},
        {"time,count\n1,2\nTotal,2\n3,4\n", "t.csv:3: a row of totals in the middle"},
        {"time,count\n1,#REF!\n", "t.csv:2: count: cannot read '#REF!'"},
        {"time,count\n#N/A,5\n", "t.csv:2: time: cannot read '#N/A'"},
        {"time,count\n1,\n", "t.csv:2: count: the value is empty"},
        {"\n \n", "the file is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(read_table(cases[i][0]), cases[i][1]);
    cr_assert_str_eq(read_with("time,count,x\n1,2\n",
                               (CsvOptions){.knows_column = knows, .allow_short_rows = true}),
                     "1 2|");
}

// Lines without quotes are split without libcsv.
Test(csv_reader, a_plain_line_has_the_cells_of_the_same_line_in_quotes) {
    enum { LONG_CELL = 70 };
    const char *const lines[] = {"%0*d,,x y,", "%0*d , , x y  ,  ", "\"%0*d\",\"\",\"x y\",\"\""};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        Text text = {0};
        text_add(&text, "a,b,c,d\n");
        text_add(&text, lines[i], LONG_CELL, 7);
        Error error;
        Input *input = input_open(scratch_file("t.csv", keep(text_take(&text))), NO_SPOOL, &error);
        CsvReader *table = csv_reader_open(input, &(CsvOptions){0}, &error);
        cr_assert_eq(csv_next(table, &error), READ_OK, "%s", error.message);
        cr_assert(strlen(csv_cell(table, 0)) == LONG_CELL && !*csv_cell(table, 1) &&
                  text_equal(csv_cell(table, 2), "x y") && !*csv_cell(table, 3));
        csv_reader_close(table);
    }
}
