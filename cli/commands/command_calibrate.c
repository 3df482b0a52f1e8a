#include "base/output_file.h"
#include "cli/measurement_flags.h"
#include "cli/progress.h"
#include "models/catalog.h"
#include "studies/calibration/calibration_report.h"
#include "studies/calibration/fitted_file.h"

#include <unistd.h>

static const char *const output_options[FIT_FILE_COUNT] = {"out", "engine-out"};

static void show_stage(const char *stage) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s...\n", stage);
}

// Before the fit, so that a bad path costs no waiting.
static bool open_outputs(const Invocation *invocation, const char **paths, OutputFile *files,
                         Error *error) {
    for (FitPart part = 0; part < FIT_LAB; part++) {
        paths[part] = invocation_value(invocation, output_options[part]);
        if (!paths[part])
            continue;
        if (part == FIT_GPU ? catalog_has_gpu(paths[part]) : catalog_has_engine(paths[part]))
            return FAIL(error,
                        "--%s: '%s' could not be loaded as a file; give a name such as mine.ini",
                        output_options[part], paths[part]);
        if (part == FIT_ENGINE && paths[FIT_GPU] && paths_same_file(paths[FIT_GPU], paths[part]))
            return FAIL(error, "--out and --engine-out both name %s; give each its own file",
                        paths[part]);
        if (!output_file_open(&files[part], paths[part], error))
            return FAIL_AT(error, "--%s", output_options[part]);
    }
    return true;
}

static bool write_outputs(const Calibration *calibration, OutputFile *files, Error *error) {
    for (FitPart part = 0; part < FIT_LAB; part++) {
        if (!files[part].stream)
            continue;
        Text text = {0};
        fitted_file_text(&(FittedFile){&calibration->fit, calibration->subjects[part],
                                       calibration_part(calibration, part), NULL},
                         &text);
        fputs(text_chars(&text), files[part].stream);
        text_free(&text);
    }
    return output_file_commit(&files[FIT_GPU], error) &&
           output_file_commit(&files[FIT_ENGINE], error);
}

static CalibrationOptions options_of(const Invocation *invocation, const char *const *paths) {
    const char *held = invocation_value(invocation, "hold");
    return (CalibrationOptions){
        .fits = {[FIT_GPU] = paths[FIT_GPU] || !paths[FIT_ENGINE],
                 [FIT_ENGINE] = paths[FIT_ENGINE] != NULL},
        .paths = paths,
        .held = held ? held : "",
        .skips_cross_validation = invocation_value(invocation, "no-cross-validation") != NULL,
        .on_stage = show_stage,
    };
}

static bool fit_to(const Invocation *invocation, const Measurements *set, Document *document,
                   Error *error) {
    Progress progress = {0};
    const char *paths[FIT_FILE_COUNT] = {0};
    OutputFile files[FIT_FILE_COUNT] = {0};
    Calibration calibration = {0};
    bool ok = progress_start(&progress, invocation, "rows", error) &&
              open_outputs(invocation, paths, files, error);
    progress.parallel.on_progress = NULL; // a fit passes over the rows an unknown number of times
    const CalibrationOptions options = options_of(invocation, paths);
    ok = ok &&
         calibrate(set, &options, &progress.parallel, &calibration, &document->remarks, error) &&
         write_outputs(&calibration, files, error);
    if (ok) {
        if (!paths[FIT_GPU] && !paths[FIT_ENGINE])
            notes_add(&document->warnings, "The fitted card is not kept; add --out my-card.ini.");
        calibration_describe(&calibration, paths, document);
        ok = invocation_emit(invocation, document, error);
    }
    for (FitPart part = 0; part < FIT_LAB; part++)
        output_file_discard(&files[part]);
    calibration_free(&calibration);
    return ok;
}

static ExitStatus run_calibrate(Invocation *invocation, Error *error) {
    Measurements set;
    Document document = {0};
    const bool ok = invocation_measurements(invocation, &set, &document.warnings, error) &&
                    fit_to(invocation, &set, &document, error);
    document_free(&document);
    measurements_free(&set);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_calibrate = {
    .name = "calibrate",
    .rank = 71,
    .operands = "TABLE.csv...",
    .most_operands = SIZE_MAX,
    .summary =
        "Fit a card, an engine or both to these measurements, starting from --gpu and --engine",
    .examples = "  fleetwatt calibrate measured.csv --gpu h100-sxm --out my-card.ini\n"
                "  fleetwatt calibrate measured.csv --engine vllm --engine-out my-engine.ini\n",
    .options =
        (const Option[]){
            {"out", "FILE", .help = "Fit the card, and write it here"},
            {"engine-out", "FILE", .help = "Fit the engine, and write it here"},
            {"hold", "KEY,KEY", .help = "Coefficients to leave as they are"},
            {"no-cross-validation", NULL,
             .help = "Skip the fits that leave out one model at a time"},
            OPTION_JOBS,
            {0},
        },
    .shared_options = measurement_options,
    .takes_settings = true,
    .writes_html = true,
    .run = run_calibrate,
};
