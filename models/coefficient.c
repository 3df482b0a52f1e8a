#include "models/coefficient.h"

#include <math.h>

const Coefficient *coefficients_find(const Coefficient *coefficients, const char *name) {
    for (; coefficients->field.name; coefficients++)
        if (text_same_name(coefficients->field.name, name))
            return coefficients;
    return NULL;
}

double coefficient_moved(const Coefficient *coefficient, double value, double distance) {
    const double moved = coefficient->is_linear ? value + distance : value * exp(distance);
    return isnan(value) ? value : fmin(fmax(moved, coefficient->field.min), coefficient->field.max);
}

double coefficient_distance(const Coefficient *coefficient, double from, double to) {
    return coefficient->is_linear ? to - from : log(to / from);
}
