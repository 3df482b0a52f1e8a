#include "studies/calibration/fit/unknowns.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "studies/calibration/fit/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Coefficient *const coefficients_of_part[FIT_PART_COUNT] = {
    gpu_coefficients, engine_coefficients, lab_coefficients};

// The part of a coefficient's variance that belongs to all subjects, to a family and to one
// subject. Assumed.
static const double variance_shares[][MOST_TERMS] = {[SHARED_BY_ALL] = {1, 0, 0},
                                                     [SHARED_BY_FAMILY] = {0.5, 0.5, 0},
                                                     [SHARED_IN_PART] = {0.4, 0.4, 0.2},
                                                     [SHARED_BY_NONE] = {0, 0, 1}};
// How far a series' level may be off: if only its shape is trusted, and otherwise. Assumed.
static const double free_level_spread = 1, level_spread = 0.03;
// In standard deviations: how far any coefficient may go, and the half-width of a bound's corner.
static const double farthest = 8, corner = 0.2;

static Subject *add_subject(Unknowns *unknowns, FitPart part, const char *name, const void *prior) {
    Subject *subject = APPEND(unknowns->subjects, unknowns->subject_count);
    *subject = (Subject){.part = part, .name = name ? memory_copy_text(name) : NULL};
    for (size_t i = 0; coefficients_of_part[part][i].field.name; i++)
        subject->priors.of[i] = field_number(&coefficients_of_part[part][i].field, prior);
    return subject;
}

void unknowns_add(Unknowns *unknowns, FitPart part, const char *name, const char *family,
                  const void *prior) {
    Subject *subject = add_subject(unknowns, part, name, prior);
    subject->is_fitted = true;
    snprintf(subject->family, sizeof subject->family, "%s", family);
}

static size_t subject_for(Unknowns *unknowns, FitPart part, const char *name, const void *prior) {
    for (size_t i = 0; i < unknowns->subject_count; i++) {
        const Subject *subject = &unknowns->subjects[i];
        if (subject->part == part && (!subject->name || text_equal(subject->name, name)))
            return i;
    }
    add_subject(unknowns, part, name, prior)->is_fitted = part == FIT_LAB;
    return unknowns->subject_count - 1;
}

// One lab's unknowns cannot be told from its card, and are what its user wants predicted.
static bool names_several_labs(const Measurements *set) {
    const char *first = NULL;
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        first = first ? first : row->lab;
        if (row->lab && !text_equal(row->lab, first))
            return true;
    }
    return false;
}

static void link_rows(Unknowns *unknowns, const Measurements *set) {
    const bool has_labs = names_several_labs(set);
    unknowns->rows = NEW(RowSubjects, set->row_count);
    for (size_t i = 0; i < set->row_count; i++) {
        const PoolConfig *pool = &set->rows[i].config.pools[0];
        size_t *of = unknowns->rows[i].of;
        of[FIT_GPU] = subject_for(unknowns, FIT_GPU, pool->gpu, &pool->deployment.gpu);
        of[FIT_ENGINE] = subject_for(unknowns, FIT_ENGINE, pool->engine, &pool->deployment.engine);
        of[FIT_LAB] = has_labs && set->rows[i].lab
                          ? subject_for(unknowns, FIT_LAB, set->rows[i].lab, &usual_lab)
                          : NO_SUBJECT;
    }
}

// Takes over `owner`.
static size_t coordinate_for(Unknowns *unknowns, const Coefficient *coefficient, char *owner) {
    for (size_t i = 0; i < unknowns->coordinate_count; i++) {
        const Coordinate *each = &unknowns->coordinates[i];
        if (each->coefficient == coefficient && text_equal(each->owner, owner)) {
            free(owner);
            return i;
        }
    }
    *APPEND(unknowns->coordinates, unknowns->coordinate_count) = (Coordinate){coefficient, owner};
    return unknowns->coordinate_count - 1;
}

// A subject without a name is the only one of its part, and has nobody to share with.
static void add_knob(Unknowns *unknowns, Subject *subject, size_t index) {
    const Coefficient *coefficient = &coefficients_of_part[subject->part][index];
    const double *shares = variance_shares[subject->name ? coefficient->sharing : SHARED_BY_ALL];
    const char *const owners[MOST_TERMS] = {"", subject->family, subject->name};
    Knob *knob = &subject->knobs[subject->knob_count++];
    *knob = (Knob){coefficient, index, subject->priors.of[index], .term_count = 0};
    for (int i = 0; i < MOST_TERMS; i++)
        if (shares[i] > 0)
            knob->terms[knob->term_count++] =
                (Term){coordinate_for(unknowns, coefficient, text_format("%d %s", i, owners[i])),
                       coefficient->spread * sqrt(shares[i])};
}

static bool check_held_name(const Unknowns *unknowns, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < unknowns->subject_count; i++) {
        const Coefficient *each = coefficients_of_part[unknowns->subjects[i].part];
        for (; unknowns->subjects[i].is_fitted && each->field.name; each++) {
            if (text_same_name(each->field.name, name))
                return true;
            suggestion_offer(&suggestion, each->field.name);
        }
    }
    suggestion_explain(&suggestion, "coefficient", "Name one that this fit would move", error);
    return false;
}

static bool list_held(const Unknowns *unknowns, const char *held, Notes *names, Error *error) {
    bool ok = true;
    char *copy = memory_copy_text(held), *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); ok && name; name = strtok_r(NULL, ", ", &rest)) {
        ok = check_held_name(unknowns, name, error);
        notes_add(names, "%s", name);
    }
    free(copy);
    return ok;
}

static bool is_held(const Notes *held, const Subject *subject, const Coefficient *coefficient) {
    for (size_t i = 0; subject->part != FIT_LAB && i < held->count; i++)
        if (text_same_name(held->items[i], coefficient->field.name))
            return true;
    return false;
}

static void add_levels(Unknowns *unknowns, const Measurements *set) {
    unknowns->levels = NEW(Term, set->reading_count);
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        const bool is_relative = set->tables[row->table].is_relative;
        for (size_t i = 0; (is_relative || row->curve) && i < row->reading_count; i++) {
            char *owner =
                text_format("%zu %d %s", row->table, set->readings[row->first_reading + i].metric,
                            row->curve ? row->curve : "");
            unknowns->levels[row->first_reading + i] =
                (Term){coordinate_for(unknowns, NULL, owner),
                       is_relative ? free_level_spread : level_spread};
        }
    }
}

bool unknowns_finish(Unknowns *unknowns, const Measurements *set, const char *held, Error *error) {
    Notes names = {0};
    const bool ok = list_held(unknowns, held, &names, error);
    link_rows(unknowns, set);
    for (size_t i = 0; i < unknowns->subject_count; i++) {
        Subject *subject = &unknowns->subjects[i];
        const Coefficient *all = coefficients_of_part[subject->part];
        for (size_t index = 0; subject->is_fitted && all[index].field.name; index++)
            if ((all[index].is_linear || subject->priors.of[index] > 0) &&
                !is_held(&names, subject, &all[index]))
                add_knob(unknowns, subject, index);
    }
    add_levels(unknowns, set);
    notes_free(&names);
    return ok;
}

void unknowns_free(Unknowns *unknowns) {
    for (size_t i = 0; i < unknowns->subject_count; i++)
        free(unknowns->subjects[i].name);
    for (size_t i = 0; i < unknowns->coordinate_count; i++)
        free(unknowns->coordinates[i].owner);
    free(unknowns->subjects);
    free(unknowns->coordinates);
    free(unknowns->rows);
    free(unknowns->levels);
}

double knob_distance(const Knob *knob, const double *coordinates) {
    double distance = 0;
    for (size_t i = 0; i < knob->term_count; i++)
        distance += knob->terms[i].slope * coordinates[knob->terms[i].coordinate];
    return distance;
}

static double distance_to(const Knob *knob, double bound) {
    const double reach = farthest * knob->coefficient->spread;
    return fmin(fmax(coefficient_distance(knob->coefficient, knob->prior, bound), -reach), reach);
}

// The lesser of the two, with a rounded corner so that the solver sees no kink.
static double soft_lesser(double value, double bound, double half_width) {
    const double inside = fmax(half_width - fabs(value - bound), 0);
    return fmin(value, bound) - inside * inside / (4 * half_width);
}

double knob_value(const Knob *knob, double distance) {
    const Field *field = &knob->coefficient->field;
    const double half_width = corner * knob->coefficient->spread;
    const double below_top = soft_lesser(distance, distance_to(knob, field->max), half_width);
    const double within = -soft_lesser(-below_top, -distance_to(knob, field->min), half_width);
    return coefficient_moved(knob->coefficient, knob->prior, within);
}

bool knob_is_at_bound(const Knob *knob, double distance) {
    return distance >= distance_to(knob, knob->coefficient->field.max) ||
           distance <= distance_to(knob, knob->coefficient->field.min);
}

CoefficientValues subject_values(const Subject *subject, const double *coordinates) {
    CoefficientValues values = subject->priors;
    for (const Knob *knob = subject->knobs; knob < subject->knobs + subject->knob_count; knob++)
        values.of[knob->index] = knob_value(knob, knob_distance(knob, coordinates));
    return values;
}

void values_apply(FitPart part, const CoefficientValues *values, void *object) {
    for (size_t i = 0; coefficients_of_part[part][i].field.name; i++)
        *coefficient_in(&coefficients_of_part[part][i], object) = values->of[i];
    if (part == FIT_GPU)
        gpu_keep_sound(object);
}
