#include "base/input/timestamp.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *const date_order_names[] = {"auto", "day-first", "month-first", NULL};

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

const ZoneName zone_names[] = {
    {"Z", 0, NULL, false},     {"UTC", 0, NULL, false},   {"GMT", 0, "BST", false},
    {"BST", 1, NULL, true},    {"WET", 0, "WEST", false}, {"WEST", 1, NULL, false},
    {"CET", 1, "CEST", false}, {"CEST", 2, NULL, false},  {"EET", 2, "EEST", false},
    {"EEST", 3, NULL, false},  {"JST", 9, NULL, false},   {"EST", -5, NULL, false},
    {"EDT", -4, NULL, false},  {"MST", -7, NULL, false},  {"MDT", -6, NULL, false},
    {"PST", -8, NULL, false},  {"PDT", -7, NULL, false},  {0}};

typedef struct {
    int year, month, day;
} Date;

// One of a date's three parts.
typedef struct {
    int value;
    int length; // in digits; 0 for a month's name
} DatePart;

static bool is_leap_year(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int64_t days_from_date(int year, int month, int day) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    const int last_leapable = year - (month <= 2), leap_days_to_1970 = 477;
    const int leap_days = last_leapable / 4 - last_leapable / 100 + last_leapable / 400;
    return 365 * (year - 1970) + leap_days - leap_days_to_1970 + days_before[month - 1] + day - 1;
}

static bool is_real_date(Date date) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return date.year >= 1 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= lengths[date.month - 1] + (date.month == 2 && is_leap_year(date.year));
}

static DatePart scan_digits(const char **at, int most) {
    DatePart part = {0, 0};
    for (; part.length < most && is_digit((*at)[part.length]); part.length++)
        part.value = 10 * part.value + ((*at)[part.length] - '0');
    *at += part.length;
    return part;
}

static const char *after_spaces(const char *text) {
    while (*text == ' ')
        text++;
    return text;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

// Gives the name's place from 1, or 0. Three letters of it are enough.
static int scan_name(const char **at, const char *const *names, int count) {
    const size_t length = word_length(*at);
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            return i + 1;
        }
    }
    return 0;
}

static bool scan_parts(const char **at, DatePart *parts, char *separator) {
    for (int i = 0; i < 3; i++) {
        if (i > 0) {
            if (**at != '-' && **at != '/' && **at != '.' && **at != ' ' && **at != ',')
                return false;
            *separator = **at;
            *at = after_spaces(*at + 1);
        }
        parts[i] = scan_digits(at, 4);
        if (!parts[i].length && !(parts[i].value = scan_name(at, months, 12)))
            return false;
    }
    return parts[2].length && !is_digit(**at);
}

static ScanStatus arrange_year_last(const DatePart *parts, char separator, DateOrder order,
                                    Date *date, DateOrder *shown) {
    if (parts[2].length != 2 && parts[2].length != 4)
        return SCAN_UNREADABLE;
    if (!parts[0].length || !parts[1].length) {
        order = parts[0].length ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
    } else {
        if (parts[0].value > 12 || parts[1].value > 12)
            *shown = parts[0].value > 12 ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
        if (order == DATE_ORDER_AUTO)
            order = separator == '.' ? DATE_ORDER_DAY_FIRST : *shown;
    }
    if (order == DATE_ORDER_AUTO && parts[0].value != parts[1].value)
        return SCAN_AMBIGUOUS;
    const bool day_first = order == DATE_ORDER_DAY_FIRST;
    const int century = parts[2].length == 4 ? 0 : parts[2].value < 70 ? 2000 : 1900;
    *date = (Date){century + parts[2].value, parts[day_first].value, parts[!day_first].value};
    return SCAN_OK;
}

static ScanStatus scan_date(const char **at, DateOrder order, Date *date, DateOrder *shown) {
    if (!is_digit(**at) && scan_name(at, weekdays, 7))
        *at += strspn(*at, ", ");
    const char *start = *at;
    DatePart parts[3];
    char separator = 0;
    if (!scan_parts(at, parts, &separator)) {
        *at = start;
        const DatePart compact = scan_digits(at, 8); // 20231116T181546
        *date = (Date){compact.value / 10000, compact.value / 100 % 100, compact.value % 100};
        return compact.length == 8 && **at == 'T' ? SCAN_OK : SCAN_UNREADABLE;
    }
    if (parts[0].length != 4)
        return arrange_year_last(parts, separator, order, date, shown);
    *date = (Date){parts[0].value, parts[1].value, parts[2].value};
    return SCAN_OK;
}

static Ticks scan_fraction(const char **at) {
    if ((**at != '.' && **at != ',') || !is_digit((*at)[1]))
        return 0;
    static const Ticks places[] = {10000000000, 1000000000, 100000000, 10000000, 1000000, 100000,
                                   10000,       1000,       100,       10,       1};
    const char *digits = *at + 1;
    Ticks ticks = 0;
    size_t count = 0;
    for (; is_digit(digits[count]); count++)
        if (count < COUNT_OF(places))
            ticks += (digits[count] - '0') * places[count];
    *at = digits + count;
    return ticks;
}

static bool apply_meridiem(const char **at, int *hour) {
    const char *word =
        after_spaces(*at + (**at == '\xe2' && text_starts_with(*at, "\u202f") ? 3 : 0));
    const bool after_noon = *word == 'p' || *word == 'P';
    if ((!after_noon && *word != 'a' && *word != 'A') || (word[1] != 'm' && word[1] != 'M'))
        return true;
    *at = word + 2;
    const bool valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (after_noon ? 12 : 0);
    return valid;
}

// Without a date the seconds must be there, since 15:46 may be minutes and seconds.
static bool scan_clock(const char **at, bool has_date, Ticks *ticks) {
    DatePart hour = scan_digits(at, 2), second = {0, 0};
    const bool colons = **at == ':';
    *at += colons;
    const DatePart minute = scan_digits(at, 2);
    if (**at == ':' || !colons) {
        *at += colons;
        second = scan_digits(at, 2);
    }
    const Ticks fraction = second.length ? scan_fraction(at) : 0;
    if (**at && !apply_meridiem(at, &hour.value))
        return false;
    *ticks = (hour.value * 3600 + minute.value * 60 + second.value) * TICKS_PER_S + fraction;
    return hour.length && minute.length == 2 && minute.value < 60 && second.value <= 60 &&
           (has_date ? hour.value <= 24 : colons && second.length == 2);
}

static bool scan_zone_name(const char **at, int *offset_s) {
    const char *word = after_spaces(*at);
    const size_t length = word_length(word);
    for (const ZoneName *zone = zone_names; length && zone->name; zone++) {
        if (strncasecmp(word, zone->name, length) == 0 && !zone->name[length] &&
            !zone->is_ambiguous) {
            *offset_s = zone->hours * 3600;
            *at = word + length;
            return true;
        }
    }
    return false;
}

static bool scan_offset(const char **at, int *offset_s) {
    const char *sign = after_spaces(*at), *text = sign + 1;
    if (*sign != '+' && *sign != '-')
        return false;
    const DatePart hours = scan_digits(&text, 2);
    text += *text == ':';
    const DatePart minutes = scan_digits(&text, 2);
    if (!hours.length || hours.value > 14 || minutes.value > 59)
        return false;
    *offset_s = (*sign == '-' ? -1 : 1) * (hours.value * 3600 + minutes.value * 60);
    *at = text;
    return true;
}

static bool scan_zone(const char **at, int *offset_s) {
    const bool named = **at != '+' && scan_zone_name(at, offset_s);
    if (!scan_offset(at, offset_s))
        return named;
    int repeated_s = 0; // "+0100 CET"
    if (**at)
        scan_zone_name(at, &repeated_s);
    return true;
}

static bool skip_to_clock(const char **at) {
    const char *text = *at;
    text = after_spaces(text + (*text == 'T' || *text == ',' || *text == ':' || *text == '_'));
    if (!is_digit(*text))
        return false;
    *at = text;
    return true;
}

// `date` writes the year last: Sun Mar 1 12:00:00 UTC 2026.
OUT_OF_LINE static bool scan_year_after_clock(const char *text, Timestamp *time,
                                              const char **rest) {
    char month[4], day[3], clock[24], zone[8] = "", year[5], reordered[48];
    int start = 0, length = 0;
    if (sscanf(text, "%*3[A-Za-z] %3[A-Za-z] %2[0-9] %23[0-9:.] %n", month, day, clock, &start) !=
            3 ||
        (sscanf(text + start, "%4[0-9]%n", year, &length) != 1 &&
         sscanf(text + start, "%7s %4[0-9]%n", zone, year, &length) != 2))
        return false;
    snprintf(reordered, sizeof reordered, "%s %s %s %s %s", day, month, year, clock, zone);
    const char *left = NULL;
    if (!strchr(clock, ':') || timestamp_scan(reordered, DATE_ORDER_AUTO, time, &left) != SCAN_OK ||
        *left)
        return false;
    *rest = after_spaces(text + start + length);
    return true;
}

ScanStatus timestamp_scan(const char *text, DateOrder order, Timestamp *time, const char **rest) {
    const char *at = *rest = after_spaces(text);
    if (!is_digit(*at) && scan_year_after_clock(at, time, rest))
        return SCAN_OK;
    *time = (Timestamp){.has_date = !(at[0] && at[1] && (at[1] == ':' || at[2] == ':'))};
    Date date = {1970, 1, 1};
    const ScanStatus status = time->has_date ? scan_date(&at, order, &date, &time->shown) : SCAN_OK;
    if (status != SCAN_OK)
        return status;
    Ticks clock = 0;
    int offset_s = 0;
    const bool has_clock = !time->has_date || skip_to_clock(&at);
    if (!is_real_date(date) || (has_clock && !scan_clock(&at, time->has_date, &clock)))
        return SCAN_UNREADABLE;
    time->has_zone = has_clock && *at && scan_zone(&at, &offset_s);
    const int64_t seconds = days_from_date(date.year, date.month, date.day) * 86400 - offset_s;
    time->ticks = (Int128)seconds * TICKS_PER_S + clock;
    *rest = after_spaces(at);
    return SCAN_OK;
}
