// Fits every built-in card and engine at once, from their priors, and writes their files. Prints
// each row's predictions, in and out of the fit, as JSON. tools/catalog/refit.sh runs it.
//
// Usage: fit_catalog FOLDER whole|quick [level|shape WORTH TABLE]...
// `quick` leaves nothing out, so its files state their errors in-sample.
#include "base/memory.h"
#include "base/output_file.h"
#include "models/catalog.h"
#include "report/document/json.h"
#include "studies/calibration/error_report.h"
#include "studies/calibration/fit_evidence.h"
#include "studies/calibration/fitted_file.h"
#include "studies/calibration/tables/table_reader.h"
#include "tools/catalog/judgement.h"

#include <stdio.h>
#include <stdlib.h>

// These were read directly, or else are assumed, and no load tells them from the rest.
static const char held[] = "bare_idle_power,context_power";

static bool read_tables(char **words, Measurements *set, Error *error) {
    const TableOptions options = {.overrides = &(Scenario){0}};
    for (; words[0] && words[1] && words[2]; words += 3) {
        if (!measurements_read(set, words[2], text_equal(words[0], "shape"), &options, NULL, error))
            return false;
        set->tables[set->table_count - 1].worth = strtod(words[1], NULL);
    }
    return set->table_count || FAIL(error, "no table is given; see tools/catalog/main.c");
}

// A card or an engine, as its prior gives it.
typedef struct {
    char name[NAME_SIZE + sizeof CATALOG_PRIORS];
    Gpu gpu;
    Engine engine;
    void *object;
} Prior;

static bool load_prior(FitPart part, const char *name, Prior *prior, Error *error) {
    snprintf(prior->name, sizeof prior->name, CATALOG_PRIORS "/%s", name);
    prior->object = part == FIT_GPU ? (void *)&prior->gpu : (void *)&prior->engine;
    return part == FIT_GPU ? catalog_load_gpu(prior->name, &prior->gpu, error)
                           : catalog_load_engine(prior->name, &prior->engine, error);
}

static bool add_subjects(Unknowns *unknowns, FitPart part, Error *error) {
    const char *folder = part == FIT_GPU ? CATALOG_GPUS : CATALOG_ENGINES;
    for (const EmbeddedFile *file = NULL; (file = embedded_next(folder, file));) {
        Prior prior;
        if (!load_prior(part, file->name, &prior, error))
            return false;
        unknowns_add(unknowns, part, file->name,
                     part == FIT_GPU ? prior.gpu.family : prior.engine.family, prior.object);
    }
    return true;
}

// Every family has rows, so a card has at least its relatives' behind it.
static void record_evidence(const Judgement *judgement, size_t card, Gpu *gpu) {
    bool *rows = rows_of_card(judgement->fit, card);
    const Testimony testimony = {judgement->fit, rows, judgement->fitted, judgement->fitted};
    gpu->timing_basis = gpu->power_basis = gpu->clock_basis = BASIS_SCALED;
    record_bases(&testimony, gpu);
    Evidence evidence = evidence_of(&testimony, USUAL_CASE_SCATTER);
    judgement_cases(judgement, rows, &evidence);
    evidence.misfit = gpu->evidence.misfit; // unset, since its cases give them
    if (evidence.case_count)
        gpu->evidence = evidence;
    free(rows);
}

static bool write_subject(const Judgement *judgement, size_t index, const char *folder,
                          Error *error) {
    const Fit *fit = judgement->fit;
    const Subject *subject = &fit->unknowns.subjects[index];
    Prior prior;
    if (!load_prior(subject->part, subject->name, &prior, error))
        return false;
    values_apply(subject->part, &fit->best.values[index], prior.object);
    prior.gpu.doubts = prior.engine.doubts = fit->best.doubts[index];
    if (subject->part == FIT_GPU)
        record_evidence(judgement, index, &prior.gpu);
    Text text = {0};
    fitted_file_text(&(FittedFile){fit, index, prior.object, prior.name}, &text);
    char *path = text_format("%s/%s/%s.ini", folder, subject->part == FIT_GPU ? "gpus" : "engines",
                             subject->name);
    OutputFile file = {0};
    const bool ok = output_file_open(&file, path, error) && fputs(text.chars, file.stream) >= 0 &&
                    output_file_commit(&file, error);
    free(path);
    text_free(&text);
    return ok;
}

static void put_predictions(json_t *report, const char *key, Predictions predictions) {
    json_t *object = json_object();
    json_put_comparison(object, &predictions);
    json_put(report, key, object);
}

static json_t *json_of_labs(const Fit *fit) {
    json_t *labs = json_object();
    for (size_t i = 0; i < fit->unknowns.subject_count; i++) {
        if (fit->unknowns.subjects[i].part != FIT_LAB)
            continue;
        json_t *lab = json_object();
        for (size_t place = 0; lab_coefficients[place].field.name; place++)
            json_put(lab, lab_coefficients[place].field.name,
                     json_from_number(fit->best.values[i].of[place]));
        json_put(labs, fit->unknowns.subjects[i].name, lab);
    }
    return labs;
}

static void print_judgement(const Judgement *judgement) {
    const Measurements *set = judgement->fit->set;
    json_t *report = json_object();
    put_predictions(report, "fitted", (Predictions){set, judgement->fitted, NULL});
    put_predictions(report, "without_model", (Predictions){set, judgement->without_model, NULL});
    put_predictions(report, "without_lab",
                    (Predictions){set, judgement->without_lab, judgement->ranges});
    put_predictions(report, "without_sweeps", (Predictions){set, judgement->without_sweeps, NULL});
    json_put(report, "labs", json_of_labs(judgement->fit));
    json_dumpf(report, stdout, JSON_REAL_PRECISION(6));
    json_decref(report);
}

static bool fit_and_write(Fit *fit, const char *folder, bool is_quick, Error *error) {
    Judgement judgement = {0};
    bool ok = add_subjects(&fit->unknowns, FIT_GPU, error) &&
              add_subjects(&fit->unknowns, FIT_ENGINE, error) &&
              unknowns_finish(&fit->unknowns, fit->set, held, error) && fit_run(fit, error) &&
              judgement_begin(&judgement, fit, error) &&
              (is_quick || judgement_leave_out(&judgement, error));
    for (size_t i = 0; ok && i < fit->unknowns.subject_count; i++)
        if (fit->unknowns.subjects[i].is_fitted && fit->unknowns.subjects[i].part != FIT_LAB)
            ok = write_subject(&judgement, i, folder, error);
    if (ok)
        print_judgement(&judgement);
    judgement_free(&judgement);
    return ok;
}

int main(int count, char **words) {
    Measurements set = {0};
    Fit fit = {.set = &set};
    Error error;
    const bool ok = read_tables(words + LESSER(count, 3), &set, &error) &&
                    fit_and_write(&fit, words[1], text_equal(words[2], "quick"), &error);
    if (!ok)
        fprintf(stderr, "fit_catalog: %s\n", error.message);
    fit_free(&fit);
    measurements_free(&set);
    return ok ? 0 : 2;
}
