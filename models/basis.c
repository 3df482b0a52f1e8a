#include "models/basis.h"

#include <math.h>

// A run is outside the measurements once it passes them by this factor.
static const double size_margin = 2, clock_margin = 1.1;

const Evidence *basis_evidence(const Deployment *deployment) {
    const Evidence *card = &deployment->gpu.evidence, *engine = &deployment->engine.evidence;
    if (card->rows > 0 && words_include(card->engines, deployment->engine.name))
        return card;
    return engine->rows > 0 && words_include(engine->cards, deployment->gpu.name) ? engine : NULL;
}

ModelKind basis_model_kind(const Deployment *deployment) {
    if (llm_recurrent_layers(&deployment->llm))
        return MODEL_HYBRID;
    return deployment->llm.experts ? MODEL_MIXTURE : MODEL_DENSE;
}

ErrorCase basis_errors(const Deployment *deployment) {
    const Evidence *evidence = basis_evidence(deployment);
    ErrorCase found = {.kind = basis_model_kind(deployment),
                       .misfit = {NAN, NAN, NAN, NAN, NAN, NAN}};
    if (!evidence)
        return found;
    for (size_t i = 0; i < evidence->case_count; i++)
        if (evidence->cases[i].kind == found.kind &&
            text_same_name(evidence->cases[i].engine, deployment->engine.name))
            return evidence->cases[i];
    // A fit that lists no cases has one error for all that it ran.
    if (!evidence->case_count &&
        (deployment->llm.experts ? evidence->has_experts : evidence->has_dense)) {
        found.rows = evidence->rows;
        found.labs = 1;
        found.left_out = evidence->is_cross_validated ? LEFT_OUT_ROWS : LEFT_OUT_NOTHING;
        found.misfit = evidence->misfit;
    }
    return found;
}

// Files of schema 1 give only the p90.
static double scatter_of(double scatter, double p90) {
    return isnan(scatter) ? log1p(p90) / NORMAL_P90 : scatter;
}

Misfit basis_scatter(const Deployment *deployment) {
    const Evidence *card = &deployment->gpu.evidence;
    ErrorCase own = basis_errors(deployment);
    own.misfit.time_scatter = scatter_of(own.misfit.time_scatter, own.misfit.time_p90);
    own.misfit.energy_scatter = scatter_of(own.misfit.energy_scatter, own.misfit.energy_p90);
    if (own.rows && !basis_evidence(deployment)->case_count)
        return cases_scatter(&own, 1, own.kind, own.engine);
    return cases_scatter(card->cases, card->case_count, own.kind, deployment->engine.name);
}

static void add_error(Text *text, const char *subject, double median, double p90) {
    if (isnan(median))
        text_add(text, " %s not measured", subject);
    else
        text_add(text, " %s %.*f%% (p90 %.*f%%)", subject, median < 0.01, 100 * median, p90 < 0.01,
                 100 * p90);
}

static void add_bases(const Gpu *gpu, Text *text) {
    static const char *const words[] = {"measured", "taken from similar cards",
                                        "estimated from the datasheet"};
    if (gpu->timing_basis != gpu->power_basis)
        text_add(text, "speed %s; power %s; caps", words[gpu->timing_basis],
                 words[gpu->power_basis]);
    else if (gpu->power_basis != gpu->clock_basis)
        text_add(text, "speed and power %s; caps", words[gpu->power_basis]);
    else
        text_add(text, "speed, power and the effect of caps are");
    text_add(text, " %s.", words[gpu->clock_basis]);
}

static const char *const kind_words[MODEL_KIND_COUNT] = {"dense models", "mixtures of experts",
                                                         "hybrid models"};

static void add_errors(const ErrorCase *errors, Text *text) {
    const Misfit *misfit = &errors->misfit;
    static const char *const runs[] = {[LEFT_OUT_NOTHING] = "the real runs in the fit",
                                       [LEFT_OUT_ROWS] = "real runs not in the fit",
                                       [LEFT_OUT_MODEL] = "real runs of new models",
                                       [LEFT_OUT_LAB] = "an outside lab's GPUs"};
    text_add(text, " Median error against %s:", runs[errors->left_out]);
    add_error(text, "time", misfit->time_median, misfit->time_p90);
    text_add(text, ",");
    add_error(text, "energy", misfit->energy_median, misfit->energy_p90);
    text_add(text, ".");
}

void basis_describe(const Deployment *deployment, Text *text) {
    const Engine *engine = &deployment->engine;
    const ErrorCase errors = basis_errors(deployment);
    text_add(text, "%s, %s%s%s: ", deployment->gpu.name, engine->name,
             engine->version[0] ? " " : "", engine->version);
    add_bases(&deployment->gpu, text);
    if (!errors.rows)
        text_add(text,
                 " No measurement covers %s on this card and engine, so the error is unknown.",
                 kind_words[errors.kind]);
    else if (isnan(errors.misfit.time_median) && isnan(errors.misfit.energy_median))
        text_add(text, " Fitted to too few runs to know its error.");
    else
        add_errors(&errors, text);
}

PRINTF_LIKE(2) static void add_reason(Text *reasons, const char *format, ...) {
    text_add(reasons, "%s", reasons->length ? "; " : "");
    TEXT_ADD_ARGUMENTS(reasons, format);
}

static void check_size(Text *reasons, const char *what, double value, double most) {
    if (value > size_margin * most)
        add_reason(reasons, "%s of %s (measured up to %s)", what, number_count(value).chars,
                   number_count(most).chars);
}

static void check_deployment(Text *reasons, const Deployment *deployment,
                             const Evidence *evidence) {
    const char *format = weight_format_names[deployment->weight_format];
    const double parameters = llm_total_parameters(&deployment->llm);
    if (!words_include(evidence->formats, format))
        add_reason(reasons, "%s weights",
                   deployment->weight_format == FORMAT_NONE ? "16-bit" : format);
    if (!(deployment->llm.experts ? evidence->has_experts : evidence->has_dense))
        add_reason(reasons, "a %s", deployment->llm.experts ? "mixture of experts" : "dense model");
    if (parameters > size_margin * evidence->most_parameters ||
        parameters * size_margin < evidence->least_parameters)
        add_reason(reasons, "%.3g billion parameters (measured from %.3g to %.3g)",
                   parameters / 1e9, evidence->least_parameters / 1e9,
                   evidence->most_parameters / 1e9);
    if (evidence->most_cards > 0 && deployment->tensor_parallel_size > evidence->most_cards)
        add_reason(reasons, "tensor_parallel_size %d (measured up to %d)",
                   (int)deployment->tensor_parallel_size, (int)evidence->most_cards);
}

void basis_note_outside(const Deployment *deployment, const Extent *extent, Notes *notes) {
    const Evidence *evidence = basis_evidence(deployment);
    Text reasons = {0};
    if (evidence) {
        const Extent *limits = &evidence->limits;
        check_deployment(&reasons, deployment, evidence);
        check_size(&reasons, "a mean batch", extent->mean_batch, limits->mean_batch);
        check_size(&reasons, "a mean context", extent->mean_context_tokens,
                   limits->mean_context_tokens);
        check_size(&reasons, "a mean prompt", extent->mean_prompt_tokens,
                   limits->mean_prompt_tokens);
        if (extent->mean_clock_mhz * clock_margin < limits->mean_clock_mhz)
            add_reason(&reasons, "a mean clock of %.0f MHz (measured down to %.0f)",
                       extent->mean_clock_mhz, limits->mean_clock_mhz);
    } else if (deployment->gpu.evidence.rows > 0) {
        add_reason(&reasons, "the %s engine", deployment->engine.name);
    }
    if (reasons.length)
        notes_add(notes, "Outside what was measured on %s: %s.", deployment->gpu.name,
                  text_chars(&reasons));
    text_free(&reasons);
}
