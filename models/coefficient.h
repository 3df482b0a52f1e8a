// The values of a card or an engine that are fitted to measurements and not read off a datasheet.
#pragma once

#include "base/field.h"

// Who is expected to have the same value, so that one's measurements teach the others.
typedef enum {
    SHARED_BY_ALL,    // it belongs to the models or the algorithms
    SHARED_BY_FAMILY, // it belongs to an architecture and the kernels written for it
    SHARED_IN_PART,   // relatives are alike, and each also has a part of its own
    SHARED_BY_NONE,   // a reading of one card, which the catalog's fit leaves as it is
} Sharing;

// A table of them ends with a nameless one.
typedef struct {
    Field field; // its bounds are the physical ones
    // How far it may be expected to lie from its prior: one standard deviation of its logarithm,
    // or of the value itself if it is linear. Every spread is assumed.
    double spread;
    Sharing sharing;
    bool is_linear;
} Coefficient;

#define COEFFICIENT(Struct, linear, key, member, unit, least, most, how_far, shared, ...)          \
    { FIELD_NUMBER(Struct, key, member, unit, least, most, __VA_ARGS__), how_far, shared, linear }

enum { MOST_COEFFICIENTS = 80, DOUBT_DIRECTIONS = 32 };

// What a fit left undecided. Its covariance is kept as a few random samples of it, the directions,
// which all cards and engines of one fit share. A plausible card is the fitted one plus a random
// mix of them. Each entry is in thousandths of the coefficient's logarithm, or of its value.
typedef struct {
    int16_t along[MOST_COEFFICIENTS][DOUBT_DIRECTIONS];
} Doubts;

static inline double *coefficient_in(const Coefficient *coefficient, void *object) {
    return (double *)(void *)((char *)object + coefficient->field.offset);
}

// NULL if there is none of that name.
const Coefficient *coefficients_find(const Coefficient *coefficients, const char *name);
// `value` after a move by this much of its logarithm, or of itself, kept within its bounds.
double coefficient_moved(const Coefficient *coefficient, double value, double distance);
// The move that leads from one value to another.
double coefficient_distance(const Coefficient *coefficient, double from, double to);
