#include "studies/calibration/fit/candidate.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

FitCandidate fit_candidate_at(const Unknowns *unknowns, const double *coordinates) {
    const FitCandidate candidate = {unknowns, NEW(CoefficientValues, unknowns->subject_count),
                                    NULL};
    for (size_t i = 0; i < unknowns->subject_count; i++)
        candidate.values[i] = subject_values(&unknowns->subjects[i], coordinates);
    return candidate;
}

static double four_digits(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.4g", value);
    return strtod(digits, NULL);
}

// Half the way between the values on either side, so that a bound narrows it.
static int16_t doubt_along(const Knob *knob, const double *coordinates, const double *sample) {
    const double distance = knob_distance(knob, coordinates), step = knob_distance(knob, sample);
    const double span = coefficient_distance(knob->coefficient, knob_value(knob, distance - step),
                                             knob_value(knob, distance + step));
    return (int16_t)lround(1000 * span / 2);
}

void fit_candidate_finish(FitCandidate *candidate, const Solution *solution) {
    const Unknowns *unknowns = candidate->unknowns;
    candidate->doubts = NEW(Doubts, unknowns->subject_count);
    for (int direction = 0; direction < DOUBT_DIRECTIONS; direction++) {
        double *sample = solution_sample(solution, (uint64_t)direction);
        for (size_t i = 0; i < unknowns->subject_count; i++) {
            const Subject *subject = &unknowns->subjects[i];
            for (const Knob *knob = subject->knobs; knob < subject->knobs + subject->knob_count;
                 knob++) {
                double *value = &candidate->values[i].of[knob->index];
                *value = four_digits(*value);
                candidate->doubts[i].along[knob->index][direction] =
                    doubt_along(knob, solution->coordinates, sample);
            }
        }
        free(sample);
    }
}

void fit_candidate_free(FitCandidate *candidate) {
    free(candidate->values);
    free(candidate->doubts);
}

RowValues row_values(const FitCandidate *candidate, size_t row) {
    RowValues values = {0};
    for (FitPart part = 0; part < (candidate->doubts ? FIT_LAB : FIT_PART_COUNT); part++) {
        const size_t subject = candidate->unknowns->rows[row].of[part];
        values.of[part] = subject == NO_SUBJECT ? NULL : &candidate->values[subject];
    }
    return values;
}

const Lab *row_values_deploy(const RowValues *values, Deployment *deployment, Lab *lab) {
    values_apply(FIT_GPU, values->of[FIT_GPU], &deployment->gpu);
    values_apply(FIT_ENGINE, values->of[FIT_ENGINE], &deployment->engine);
    if (!values->of[FIT_LAB])
        return NULL;
    values_apply(FIT_LAB, values->of[FIT_LAB], lab);
    lab_deploy(lab, deployment);
    return lab;
}

void fit_candidate_deploy(const FitCandidate *candidate, size_t row, Deployment *deployment) {
    const RowValues values = row_values(candidate, row);
    Lab lab;
    row_values_deploy(&values, deployment, &lab);
    if (!candidate->doubts)
        return;
    deployment->gpu.doubts = candidate->doubts[candidate->unknowns->rows[row].of[FIT_GPU]];
    deployment->engine.doubts = candidate->doubts[candidate->unknowns->rows[row].of[FIT_ENGINE]];
}
