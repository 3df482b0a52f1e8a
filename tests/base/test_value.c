#include "base/input/column_name.h"
#include "base/input/value.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <time.h>

static const Spelling any = {0};
static Error error;

Test(value, numbers_are_read_in_each_spelling) {
    const char *const spellings[] = {"1234.5",     "1,234.5",      "1.234,5",  "1234,5",
                                     "1 234,5",    "1\u00a0234,5", "1'234.5",  "+1234.50",
                                     "1.2345E+03", "1,2345e3",     "123450e-2"};
    double number = 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        cr_assert_eq(value_number(spellings[i], &any, &number, NULL, &error), SCAN_OK, "%s",
                     spellings[i]);
        cr_assert_eq(number, 1234.5, "%s", spellings[i]);
    }
    const char *unit = NULL;
    cr_assert(!value_number("\u22120,25 kW", &any, &number, &unit, &error) && number == -0.25);
    cr_assert_str_eq(unit, "kW");
    cr_assert(!value_number("1.234.567", &any, &number, NULL, &error) && number == 1234567);
}

Test(value, what_is_no_number_is_refused) {
    const char *const bad[] = {"",        ".",    "-",     "nan",     "inf",
                               "1e999",   "0x10", "1.2.3", "12,34,5", "16.11.2023",
                               "about 5", "5 W",  "1e",    "1,2.3",   "#DIV/0!"};
    double number = 0;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(value_number(bad[i], &any, &number, NULL, &error), SCAN_UNREADABLE, "%s",
                     bad[i]);
    cr_assert_eq(value_number("1,234", &any, &number, NULL, &error), SCAN_AMBIGUOUS);
    int64_t count = 0;
    cr_assert(!value_count("512.0", &any, &count, &error) && count == 512);
    cr_assert(value_count("512.5", &any, &count, &error) &&
              value_count("-1", &any, &count, &error) && value_count("1e19", &any, &count, &error));
}

Test(value, doubles_match_strtod) {
    for (uint64_t i = 0; i < 20000; i++) {
        const uint64_t bits = random_mix(i);
        char text[64];
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", (int)(bits % 10),
                 (double)(bits >> 20) / (double)(1 << 14 << bits % 16));
        double number = 0;
        cr_assert(!value_number(text, &(Spelling){DECIMAL_POINT, 0, 0, 0}, &number, NULL, &error));
        cr_assert_eq(number, strtod(text, NULL), "%s", text);
    }
}

Test(value, one_moment_is_read_in_each_spelling) {
    const char *const spellings[] = {"1700158546.5",
                                     "1700158546500 ms",
                                     "2023-11-16 18:15:46.5000000",
                                     "2023-11-16T18:15:46,5Z",
                                     "2023-11-16T23:45:46.5+05:30",
                                     "2023-11-16 13:15:46.5 -0500",
                                     "2023/11/16 18:15:46.500",
                                     "16.11.2023 19:15:46,5 CET",
                                     "16/11/2023 18:15:46.5",
                                     "11/16/23 6:15:46.5 PM",
                                     "Thu, 16 Nov 2023 18:15:46.5 GMT",
                                     "November 16, 2023, 6:15:46.5 pm",
                                     "20231116T181546.5Z",
                                     "Thu Nov 16 19:15:46.5 CET 2023",
                                     "16/Nov/2023:19:15:46.5 +0100",
                                     "2023-11-16 18:15:46.5 +0000 UTC",
                                     "16-Nov-23 18:15:46.5"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Timestamp time;
        cr_assert(!value_time(spellings[i], &any, TICKS_PER_S, &time, &error), "%s", error.message);
        cr_assert(time.ticks == (Int128)17001585465 * TICKS_PER_S / 10, "%s", spellings[i]);
    }
    Timestamp time;
    cr_assert(!value_time("1762551801663056063", &any, 100, &time, &error));
    cr_assert(time.ticks == (Int128)1762551801663056063 * 100);
}

Test(value, dates_match_the_c_library) {
    for (time_t second = 0; second < 5000000000; second += 863999) {
        char text[32];
        strftime(text, sizeof text, "%F %T", gmtime(&second));
        Timestamp time;
        cr_assert(!value_time(text, &any, TICKS_PER_S, &time, &error));
        cr_assert(time.ticks == (Int128)second * TICKS_PER_S, "%s", text);
    }
}

Test(value, what_is_no_time_is_refused) {
    const char *const bad[] = {
        "2023-02-29 00:00",     "2023-13-01",          "2023-11-16 25:00", "15:46.7",
        "2023-11-16 18:15 CST", "2023-11-16 13:00 PM", "yesterday",        "1e80"};
    Timestamp time;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(value_time(bad[i], &any, TICKS_PER_S, &time, &error), SCAN_UNREADABLE, "%s",
                     bad[i]);
    cr_assert_eq(value_time("01/02/2024", &any, TICKS_PER_S, &time, &error), SCAN_AMBIGUOUS);
}

Test(value, names_match_by_their_letters_and_may_end_in_a_unit) {
    cr_assert(column_name_is("Input Tokens", "input_tokens") &&
              column_name_is("power.draw [W]", "power.draw"));
    cr_assert_not(column_name_is("power.draw.average [W]", "power.draw"));
    cr_assert_eq(column_name_time_unit("startMs"), TICKS_PER_S / 1000);
    cr_assert_eq(column_name_time_unit("Time (us)"), TICKS_PER_S / 1000000);
    cr_assert_eq(column_name_time_unit("tokens") + column_name_time_unit("ts"), 0);
}
