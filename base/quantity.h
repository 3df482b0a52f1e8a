// Numbers with units, read as users type them and written for people or for machines.
#pragma once

#include "base/error.h"

typedef enum {
    UNIT_NONE,
    UNIT_FRACTION, // 0.9 or 90%
    UNIT_WATTS,
    UNIT_MHZ,
    UNIT_SECONDS,
    UNIT_JOULES,
    UNIT_BYTES,
    UNIT_GIB, // memory that vLLM takes as a bare number of GiB
    UNIT_BYTES_PER_S,
    UNIT_CELSIUS,
} Unit;

// Reads "0.4kW" as 400. A bare number is in W, MHz, s, J, bytes or degrees Celsius. "inf" is read;
// NaN is not. A decimal comma is read unless it could also separate thousands.
bool quantity_parse(const char *text, Unit unit, double *value, Error *error);
// The unit of a bare number: "W", or "" for none.
const char *unit_symbol(Unit unit);

// Small enough to return by value: printf("%s", number_exact(x).chars).
typedef struct {
    char chars[48];
} NumberText;

// The shortest text that reads back as the same double.
NumberText number_exact(double value);
// About `digits` significant digits with thousands separators: "0.0123", "19,366". NaN is "-".
NumberText number_rounded(double value, int digits);
// A whole number with thousands separators.
NumberText number_count(double value);
// Three significant digits in the unit that suits: "2.41 kW", "38.2 ms", "97.5%". NaN is "-".
NumberText quantity_rounded(double value, Unit unit);
#define SHOW(value, unit) quantity_rounded(value, unit).chars
