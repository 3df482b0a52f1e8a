// A field describes one member of a struct, so that parsing, bounds, defaults, help and output
// all follow from one row of a table. A table ends with {0}. Described structs hold no owned
// pointers, so they copy by assignment.
#pragma once

#include "base/quantity.h"
#include "base/text.h"

enum { NAME_SIZE = 64, PATH_SIZE = 4096 };

// The value of an integer or a choice that is unset. An unset number is NaN; unset text is empty.
enum { FIELD_UNSET = -1 };

// A true or false that may be unset: a FIELD_CHOICE of toggle_names.
typedef enum { TOGGLE_UNSET = FIELD_UNSET, TOGGLE_OFF, TOGGLE_ON } Toggle;
extern const char *const toggle_names[];

// A quantity that may be given as a share of a rating: 400W or 60%.
typedef struct {
    double value; // NaN when unset
    bool is_share;
} Amount;

static inline double amount_of(Amount amount, double whole) {
    return amount.is_share ? amount.value * whole : amount.value;
}

typedef enum {
    FIELD_TYPE_TEXT,    // char[N]
    FIELD_TYPE_PATH,    // char[N]: may name a file, relative to the file that it is written in
    FIELD_TYPE_BOOL,    // bool
    FIELD_TYPE_INTEGER, // int64_t
    FIELD_TYPE_NUMBER,  // double
    FIELD_TYPE_AMOUNT,  // Amount
    FIELD_TYPE_CHOICE,  // an enum that indexes `choices`
    FIELD_TYPE_CUSTOM,  // anything with a codec; all zeros when unset
} FieldType;

typedef struct {
    const char *syntax; // for help: "FROM..TO"
    bool (*parse)(const char *text, void *member, Error *error);
    // Writes text that `parse` reads back.
    void (*format)(const void *member, Text *text);
} FieldCodec;

typedef struct {
    const char *name;
    FieldType type;
    size_t offset, size;
    Unit unit;
    double min, max;            // inclusive; INFINITY as `max` allows "inf"
    const char *const *choices; // ends with NULL
    const FieldCodec *codec;
    const char *fallback;    // the default, as a user would write it; NULL leaves the member unset
    const char *unset_means; // for help, where there is no fallback: "the engine's"
    bool required;           // fields_bind refuses a file without it
    const char *help;        // one sentence, without a full stop
    // For settings: the topic of help that this field and those below it belong to, and whether
    // `run --help` shows the field too.
    const char *topic;
    bool is_common;
} Field;

#define FIELD_OF(Struct, key, member, field_type, ...)                                             \
    {                                                                                              \
        .name = (key), .type = (field_type), .offset = offsetof(Struct, member),                   \
        .size = sizeof(((Struct *)0)->member), __VA_ARGS__                                         \
    }
#define FIELD_TEXT(Struct, key, member, ...)                                                       \
    FIELD_OF(Struct, key, member, FIELD_TYPE_TEXT, __VA_ARGS__)
#define FIELD_PATH(Struct, key, member, ...)                                                       \
    FIELD_OF(Struct, key, member, FIELD_TYPE_PATH, __VA_ARGS__)
#define FIELD_BOOL(Struct, key, member, ...)                                                       \
    FIELD_OF(Struct, key, member, FIELD_TYPE_BOOL, __VA_ARGS__)
#define FIELD_INTEGER(Struct, key, member, least, most, ...)                                       \
    FIELD_OF(Struct, key, member, FIELD_TYPE_INTEGER, .min = (least), .max = (most), __VA_ARGS__)
#define FIELD_NUMBER(Struct, key, member, in_unit, least, most, ...)                               \
    FIELD_OF(Struct, key, member, FIELD_TYPE_NUMBER, .unit = (in_unit), .min = (least),            \
             .max = (most), __VA_ARGS__)
#define FIELD_AMOUNT(Struct, key, member, in_unit, least, most, ...)                               \
    FIELD_OF(Struct, key, member, FIELD_TYPE_AMOUNT, .unit = (in_unit), .min = (least),            \
             .max = (most), __VA_ARGS__)
#define FIELD_CHOICE(Struct, key, member, names, ...)                                              \
    FIELD_OF(Struct, key, member, FIELD_TYPE_CHOICE, .choices = (names), __VA_ARGS__)
#define FIELD_CUSTOM(Struct, key, member, with_codec, ...)                                         \
    FIELD_OF(Struct, key, member, FIELD_TYPE_CUSTOM, .codec = (with_codec), __VA_ARGS__)

// NULL if there is none. Letter case, and '-' for '_', are free.
const Field *fields_find(const Field *fields, const char *name);
// Gives every member its fallback, or unsets it.
void fields_reset(const Field *fields, void *object);

// Empty text, or "none" for a number without a fallback, resets the member. The error names
// neither the field nor the place.
bool field_parse(const Field *field, const char *text, void *object, Error *error);
bool field_is_set(const Field *field, const void *object);
// Text that field_parse reads back to the same value; nothing if the member is unset.
void field_format(const Field *field, const void *object, Text *text);
// What a value looks like, for help: "W|%", "continuous|static".
void field_syntax(const Field *field, Text *text);
// The default, or what leaving it unset means; "" if that needs no words.
const char *field_default(const Field *field);
// A number, an integer or an amount, as a double; NaN if it is unset or of another type.
double field_number(const Field *field, const void *object);
