#include "studies/calibration/fitted_file.h"

#include "models/catalog.h"

#include <inttypes.h>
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

static bool is_knob(const Subject *subject, const Field *field) {
    for (size_t i = 0; i < subject->knob_count; i++)
        if (subject->knobs[i].coefficient->field.offset == field->offset)
            return true;
    return false;
}

static const CatalogKind *kind_of(FitPart part) {
    return part == FIT_GPU ? &catalog_gpus : &catalog_engines;
}

static void add_heading(const FittedFile *file, const CatalogKind *kind, Text *text) {
    const Measurements *set = file->fit->set;
    text_add(text, file->extends ? "; Written by `make catalog`.\n"
                                 : "; Written by `fleetwatt calibrate`, from:\n");
    for (size_t i = 0; !file->extends && i < set->table_count; i++) {
        text_add(text, ";   ");
        text_add_printable(text, path_base_name(set->tables[i].path));
        text_add(text, "%s\n", set->tables[i].is_relative ? " (its shape only)" : "");
    }
    text_add(text, "[%s]\nschema = %" PRId64 "\n", kind->section,
             stored_format_schema(&catalog_format));
    if (file->extends)
        text_add(text, "extends = %s\n", file->extends);
}

static void add_own_keys(const FittedFile *file, const Subject *subject, Text *text) {
    const Field *fields = kind_of(subject->part)->fields;
    for (const Field *field = fields; !file->extends && field->name; field++)
        if (field_is_set(field, file->object) && !is_claim(field) && !is_knob(subject, field) &&
            !text_equal(field->name, "name"))
            add_entry(field, file->object, NULL, text);
    text_add(text,
             "\n; Fitted. A value that the data did not pin is little more than its prior.\n");
    for (const Knob *knob = subject->knobs; knob < subject->knobs + subject->knob_count; knob++)
        add_entry(&knob->coefficient->field, file->object,
                  pinning_names[fit_pinning(file->fit, knob)], text);
    text_add(text, "\n; What the fit rests on, and its errors.\n");
    for (const Field *field = fields; field->name; field++)
        if (is_claim(field) && field_is_set(field, file->object))
            add_entry(field, file->object, NULL, text);
}

static void add_cases(const Evidence *evidence, Text *text) {
    for (const ErrorCase *each = evidence->cases; each < evidence->cases + evidence->case_count;
         each++) {
        text_add(text, "\n[errors %s %s]\n", model_kind_names[each->kind], each->engine);
        for (const Field *field = error_case_fields; field->name; field++)
            if (field_is_set(field, each))
                add_entry(field, each, NULL, text);
    }
}

static void add_doubts(const Coefficient *coefficients, const Doubts *doubts, Text *text) {
    static const int16_t none[DOUBT_DIRECTIONS];
    text_add(text, "\n; What the fit left undecided, for --draws: samples of its covariance, in "
                   "thousandths.\n[doubts]\n");
    for (size_t i = 0; coefficients[i].field.name; i++) {
        if (memcmp(doubts->along[i], none, sizeof none) == 0)
            continue;
        text_add(text, "%s =", coefficients[i].field.name);
        for (int direction = 0; direction < DOUBT_DIRECTIONS; direction++)
            text_add(text, " %d", doubts->along[i][direction]);
        text_add(text, "\n");
    }
}

// A card of schema 1 brings rules of its own, such as how the KV cache is sized.
static void add_changed_rules(const char *name, const Engine *engine, Text *text) {
    const PairNames names = {
        .gpu = embedded_next(CATALOG_GPUS, NULL)->name, .engine = name, .version = engine->version};
    Gpu gpu;
    Engine built_in;
    Error ignored;
    if (!catalog_load_pair(&names, &gpu, &built_in, NULL, &ignored))
        return;
    for (const Field *field = engine_fields; field->name; field++)
        if (field->type == FIELD_TYPE_NUMBER && !is_claim(field) && field_is_set(field, engine) &&
            !coefficients_find(engine_coefficients, field->name) &&
            field_number(field, engine) != field_number(field, &built_in))
            add_entry(field, engine, NULL, text);
    if (engine->pads_experts != built_in.pads_experts)
        add_entry(fields_find(engine_fields, "pads_experts"), engine, NULL, text);
}

static void add_partner(const Fit *fit, size_t subject, Text *text) {
    const Subject *partner = &fit->unknowns.subjects[subject];
    const CatalogKind *kind = kind_of(partner->part);
    size_t row = 0;
    while (fit->unknowns.rows[row].of[partner->part] != subject)
        row++;
    const Deployment *deployment = measurement_deployment(&fit->set->rows[row]);
    const void *object =
        partner->part == FIT_GPU ? (const void *)&deployment->gpu : &deployment->engine;
    text_add(text,
             "\n; The fit holds only beside these values, so they replace the built-in ones.\n"
             "[%s %s]\n",
             kind->section, partner->name);
    if (partner->part == FIT_ENGINE && deployment->engine.version[0])
        add_entry(fields_find(engine_fields, "version"), object, "unless engine_version is set",
                  text);
    for (const Coefficient *each = kind->coefficients; each->field.name; each++)
        if (field_is_set(&each->field, object))
            add_entry(&each->field, object, NULL, text);
    if (partner->part == FIT_ENGINE)
        add_changed_rules(partner->name, &deployment->engine, text);
}

void fitted_file_text(const FittedFile *file, Text *text) {
    const Unknowns *unknowns = &file->fit->unknowns;
    const Subject *subject = &unknowns->subjects[file->subject];
    const CatalogKind *kind = kind_of(subject->part);
    add_heading(file, kind, text);
    add_own_keys(file, subject, text);
    add_cases((const void *)((const char *)file->object + kind->evidence_offset), text);
    add_doubts(kind->coefficients, (const void *)((const char *)file->object + kind->doubts_offset),
               text);
    for (size_t i = 0; !file->extends && i < unknowns->subject_count; i++)
        if (!unknowns->subjects[i].is_fitted &&
            catalog_find(kind_of(unknowns->subjects[i].part), unknowns->subjects[i].name))
            add_partner(file->fit, i, text);
}
