#include "models/evidence.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *const basis_names[] = {"measured", "scaled", "datasheet", NULL};
const char *const model_kind_names[] = {"dense", "mixture", "hybrid", NULL};
const char *const left_out_names[] = {"nothing", "rows", "model", "lab", NULL};

const Field error_case_fields[] = {
    FIELD_CHOICE(ErrorCase, "kind", kind, model_kind_names, .required = true,
                 .help = "The kind of model"),
    FIELD_TEXT(ErrorCase, "engine", engine, .required = true, .help = "The engine's name"),
    FIELD_INTEGER(ErrorCase, "rows", rows, 1, 1e9, .required = true, .help = "Measured rows"),
    FIELD_INTEGER(ErrorCase, "labs", labs, 1, 1e9, .fallback = "1", .help = "Who measured them"),
    FIELD_CHOICE(ErrorCase, "left_out", left_out, left_out_names, .fallback = "nothing",
                 .help = "What the fit had not seen of the rows that judged it"),
    MISFIT_FIELDS(ErrorCase, "", misfit),
    {0},
};

// Assumed: about that of the measured cases that scatter most, on cards and engines that have many.
static const double unmeasured_scatter = 0.22;
// Assumed: under an engine that nobody measured, a kind of model scatters this much more. Engines
// share their kernels for dense models, and each has its own for the other kinds.
static const double other_engine_factors[MODEL_KIND_COUNT] = {1, 1.75, 1.75};

// Over the cases of this kind, and of this engine unless it is NULL. NaN if there are none.
static double pooled_scatter(const ErrorCase *cases, size_t count, ModelKind kind,
                             const char *engine, bool of_energy) {
    double rows = 0, squares = 0;
    for (const ErrorCase *each = cases; each < cases + count; each++) {
        const double scatter = of_energy ? each->misfit.energy_scatter : each->misfit.time_scatter;
        if (each->kind != kind || (engine && !text_same_name(each->engine, engine)) ||
            isnan(scatter))
            continue;
        rows += (double)each->rows;
        squares += (double)each->rows * scatter * scatter;
    }
    return rows > 0 ? sqrt(squares / rows) : NAN;
}

static double best_scatter(const ErrorCase *cases, size_t count, ModelKind kind, const char *engine,
                           bool of_energy) {
    const double own = pooled_scatter(cases, count, kind, engine, of_energy);
    const double others = pooled_scatter(cases, count, kind, NULL, of_energy);
    return !isnan(own)      ? own
           : !isnan(others) ? other_engine_factors[kind] * others
                            : unmeasured_scatter;
}

Misfit cases_scatter(const ErrorCase *cases, size_t count, ModelKind kind, const char *engine) {
    return (Misfit){NAN,
                    NAN,
                    NAN,
                    NAN,
                    best_scatter(cases, count, kind, engine, false),
                    best_scatter(cases, count, kind, engine, true)};
}

bool words_include(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (; *words; words += strcspn(words, " "), words += strspn(words, " "))
        if (strncasecmp(words, word, length) == 0 && (!words[length] || words[length] == ' '))
            return true;
    return false;
}
