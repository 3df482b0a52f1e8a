// The unit of a column of times that are bare numbers, in a trace, a log or a series.
#pragma once

#include "base/error.h"
#include "base/ticks.h"

// A number of seconds from here on counts from 1970, and not from a log's start.
#define EARLIEST_EPOCH_S 1e9

// NaN unless the text is a number and nothing else.
double time_bare_number(const char *text);
// Times since 1970 tell by their size whether they are in seconds, or in thousandths, millionths
// or billionths of one. Any smaller number is taken as seconds.
Ticks time_unit_by_size(double number);
// Whether that makes it a time from 2015 to 2040.
bool time_is_like_epoch(double number);
// Whether the text is such a number, or a date or a time of day.
bool time_is_plain(const char *text);
// To a spreadsheet, 45246.76 is an evening in 2023.
bool time_is_like_spreadsheet_date(double number);
// 20240510, with or without the time of day in four or six more digits.
bool time_is_like_compact_date(double number);

// For a column with this name, `stated` unit (or "") and first value. Refuses a number that could
// be a date. The error names no place.
bool time_unit_find(const char *name, const char *stated, const char *first, Ticks *unit,
                    Error *error);
// Whether that unit rests on nothing but habit.
bool time_unit_is_assumed(const char *name, const char *stated, const char *first);
