// What a card or an engine was fitted on, and how well the fit predicts. `calibrate` writes it.
#pragma once

#include "base/field.h"

typedef enum { BASIS_MEASURED, BASIS_SCALED, BASIS_DATASHEET } Basis;
extern const char *const basis_names[];

// What a run asks of the physics. Means are over its steps.
typedef struct {
    double mean_batch;
    double mean_context_tokens; // of one sequence
    double mean_prompt_tokens;
    double mean_clock_mhz;
} Extent;

// Sizes of relative errors, over the metrics of time and over those of power and energy. Each is
// NaN where nothing measured it.
typedef struct {
    double time_median, time_p90, energy_median, energy_p90;
    // How far measurements lie from the finished fit, as standard deviations of logarithms. This is
    // the part of a range that more rows would not shrink.
    double time_scatter, energy_scatter;
} Misfit;

// Nine tenths of a normal distribution lie within this many standard deviations.
#define NORMAL_P90 1.645

typedef enum { MODEL_DENSE, MODEL_MIXTURE, MODEL_HYBRID, MODEL_KIND_COUNT } ModelKind;
extern const char *const model_kind_names[];

// What the fit had not seen of the rows that judged it.
typedef enum { LEFT_OUT_NOTHING, LEFT_OUT_ROWS, LEFT_OUT_MODEL, LEFT_OUT_LAB } LeftOut;
extern const char *const left_out_names[];

// The errors on one kind of model under one engine: an [errors] section of a card's file.
typedef struct {
    ModelKind kind;
    char engine[NAME_SIZE];
    int64_t rows, labs;
    LeftOut left_out;
    Misfit misfit;
} ErrorCase;
extern const Field error_case_fields[];

enum { MOST_ERROR_CASES = 16 };

// Without a fit, `rows` is FIELD_UNSET and the numbers are NaN.
typedef struct {
    int64_t rows;
    char cards[NAME_SIZE * 4], engines[NAME_SIZE * 2]; // names, between spaces
    char formats[NAME_SIZE];                           // weight formats, between spaces
    bool has_dense, has_experts;
    double least_parameters, most_parameters;
    int64_t most_cards;
    Extent limits; // the largest of each, but the lowest clock

    bool is_cross_validated;
    Misfit misfit; // over all rows
    ErrorCase cases[MOST_ERROR_CASES];
    size_t case_count;
} Evidence;

#define EVIDENCE_PREFIX "fit_"
#define EVIDENCE_NUMBER(Struct, key, member, text)                                                 \
    FIELD_NUMBER(Struct, key, member, UNIT_NONE, 0, 1e15, .help = (text))
#define EVIDENCE_LIMIT(Struct, key, member, text)                                                  \
    EVIDENCE_NUMBER(Struct, EVIDENCE_PREFIX key, evidence.member, text)
#define EVIDENCE_SWITCH(Struct, key, member, text)                                                 \
    FIELD_BOOL(Struct, EVIDENCE_PREFIX key, evidence.member, .fallback = "false", .help = (text))
#define EVIDENCE_COUNT(Struct, key, member, text)                                                  \
    FIELD_INTEGER(Struct, EVIDENCE_PREFIX key, evidence.member, 1, 1e9, .help = (text))
#define EVIDENCE_WORDS(Struct, key, member, text)                                                  \
    FIELD_TEXT(Struct, EVIDENCE_PREFIX key, evidence.member, .help = (text))

// The rows of a field table, for a Misfit at `member`.
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot stand in parentheses
#define MISFIT_FIELDS(Struct, prefix, member)                                                      \
    EVIDENCE_NUMBER(Struct, prefix "time_error_median", member.time_median,                        \
                    "The median error of times and rates"),                                        \
        EVIDENCE_NUMBER(Struct, prefix "time_error_p90", member.time_p90, "Its 90th percentile"),  \
        EVIDENCE_NUMBER(Struct, prefix "energy_error_median", member.energy_median,                \
                        "The median error of power and energy"),                                   \
        EVIDENCE_NUMBER(Struct, prefix "energy_error_p90", member.energy_p90,                      \
                        "Its 90th percentile"),                                                    \
        EVIDENCE_NUMBER(Struct, prefix "time_scatter", member.time_scatter,                        \
                        "How far measured times lie from the fit"),                                \
        EVIDENCE_NUMBER(Struct, prefix "energy_scatter", member.energy_scatter,                    \
                        "How far measured energies do")
// NOLINTEND(bugprone-macro-parentheses)

// The rows of a field table, for a struct with a member named `evidence`.
#define EVIDENCE_FIELDS(Struct)                                                                    \
    EVIDENCE_COUNT(Struct, "rows", rows, "Measured rows in the fit"),                              \
        EVIDENCE_WORDS(Struct, "cards", cards, "The cards of those rows"),                         \
        EVIDENCE_WORDS(Struct, "engines", engines, "Their engines"),                               \
        EVIDENCE_WORDS(Struct, "formats", formats, "Their weight formats"),                        \
        EVIDENCE_SWITCH(Struct, "dense", has_dense, "Whether any ran a dense model"),              \
        EVIDENCE_SWITCH(Struct, "experts", has_experts, "Whether any ran a mixture of experts"),   \
        EVIDENCE_LIMIT(Struct, "least_parameters", least_parameters, "Their smallest model"),      \
        EVIDENCE_LIMIT(Struct, "most_parameters", most_parameters, "Their largest model"),         \
        EVIDENCE_COUNT(Struct, "most_tensor_parallel_size", most_cards, "Their largest"),          \
        EVIDENCE_LIMIT(Struct, "most_batch", limits.mean_batch, "Their largest mean batch"),       \
        EVIDENCE_LIMIT(Struct, "most_context_tokens", limits.mean_context_tokens,                  \
                       "Their longest mean context"),                                              \
        EVIDENCE_LIMIT(Struct, "most_prompt_tokens", limits.mean_prompt_tokens,                    \
                       "Their longest mean prompt"),                                               \
        FIELD_NUMBER(Struct, EVIDENCE_PREFIX "least_clock", evidence.limits.mean_clock_mhz,        \
                     UNIT_MHZ, 0, 1e4, .help = "Their lowest mean clock"),                         \
        EVIDENCE_SWITCH(Struct, "cross_validated", is_cross_validated,                             \
                        "Whether the errors are of rows left out of the fit"),                     \
        MISFIT_FIELDS(Struct, EVIDENCE_PREFIX, evidence.misfit)

// The scatter to expect of this kind of model under this engine, from a card's cases: that case's
// own, or else that of the same kind under other engines, widened. Without either it is wide.
Misfit cases_scatter(const ErrorCase *cases, size_t count, ModelKind kind, const char *engine);

// Whether a list between spaces has this word. Letter case is free, and the word may hold spaces,
// as a file's name may.
bool words_include(const char *words, const char *word);
