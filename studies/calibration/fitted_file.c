#include "studies/calibration/fitted_file.h"

#include "models/catalog.h"

#include <math.h>
#include <string.h>

enum { COMMENT_COLUMN = 36 };

static void add_value(const Field *field, const void *object, Text *text) {
    const double number = field_number(field, object);
    if (field->type == FIELD_TYPE_NUMBER && field->unit == UNIT_SECONDS) {
        text_add(text, "%.12gus", 1e6 * number);
    } else if (field->type == FIELD_TYPE_TEXT &&
               strpbrk((const char *)object + field->offset, ";#")) {
        text_add(text, "\"%s\"", (const char *)object + field->offset);
    } else {
        field_format(field, object, text);
    }
}

static void add_entry(const Field *field, const void *object, const char *comment, Text *text) {
    const size_t start = text->length;
    text_add(text, "%s = ", field->name);
    add_value(field, object, text);
    if (comment) {
        const int used = (int)(text->length - start);
        text_add(text, "%*s ; %s", used < COMMENT_COLUMN ? COMMENT_COLUMN - used : 0, "", comment);
    }
    text_add(text, "\n");
}

static bool is_claim(const Field *field) {
    return field->choices == basis_names || text_starts_with(field->name, EVIDENCE_PREFIX);
}

static bool is_fitted(const Fit *fit, const Field *field) {
    for (size_t i = 0; i < fit->coefficients.count; i++)
        if (fit->coefficients.items[i].field == field)
            return true;
    return false;
}

static void add_heading(const Measurements *set, Text *text) {
    text_add(text, "; Written by `fleetwatt calibrate`, from:\n");
    for (size_t i = 0; i < set->table_count; i++) {
        text_add(text, ";   ");
        text_add_printable(text, path_base_name(set->tables[i].path));
        text_add(text, "%s\n", set->tables[i].is_relative ? " (its shape only)" : "");
    }
}

void fitted_file_text(const Calibration *calibration, FitPart part, Text *text) {
    const Fit *fit = &calibration->fit;
    const PoolConfig *pool = &fit->set->rows[0].config.pools[0];
    const char *prior = part == FIT_GPU ? pool->gpu : pool->engine;
    const bool extends = text_starts_with(prior, CATALOG_PRIORS "/") &&
                         (part == FIT_GPU ? catalog_has_gpu(prior) : catalog_has_engine(prior));
    const Field *fields = part == FIT_GPU ? gpu_fields : engine_fields;
    const void *object = candidate_part(&fit->best, part);

    add_heading(fit->set, text);
    text_add(text, "[%s]\nschema = " CATALOG_SCHEMA "\n", part == FIT_GPU ? "gpu" : "engine");
    if (extends)
        text_add(text, "extends = %s\n", prior);
    for (const Field *field = fields; !extends && field->name; field++)
        if (field_is_set(field, object) && !is_claim(field) && !is_fitted(fit, field) &&
            !text_equal(field->name, "name"))
            add_entry(field, object, NULL, text);
    text_add(text,
             "\n; Fitted. A value that the data did not pin is little more than its prior.\n");
    for (size_t i = 0; i < fit->coefficients.count; i++)
        if (fit->coefficients.items[i].part == part)
            add_entry(fit->coefficients.items[i].field, object,
                      pinning_names[calibration_pinning(calibration, i)], text);
    text_add(text, "\n; What the fit rests on, and its errors.\n");
    for (const Field *field = fields; field->name; field++)
        if (is_claim(field) && field_is_set(field, object))
            add_entry(field, object, NULL, text);
}
