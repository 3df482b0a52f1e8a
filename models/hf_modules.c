// Families name their modules differently, so a pattern is first rewritten in the names of
// layer_kinds.c. Expert 0 stands for all the experts of its layer.
#include "models/hf_modules.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATTERN = 1000, MOST_MATCHES = 5000000, REGEX_COST = 20 };

typedef struct {
    char name[96]; // ".model.layers.3.mlp.up_proj.": the dots let a glob match whole parts
    ModelPart part;
    double parameters;
    WeightFormat format;
} Module;

struct Modules {
    Module *items;
    size_t count, matches_tried;
    int64_t layers;
    size_t starts[]; // of each layer's items, and their end
};

static void add_layer(Modules *modules, const Llm *llm, int64_t number, LayerKind kind) {
    const Layer layer = layer_describe(llm, kind, ONE_CARD);
    const bool is_mixer = llm->mamba_layers && llm->no_ffn_layers; // Nemotron-H's name for any half
    for (const LayerMatrix *matrix = layer.matrices; matrix < layer.matrices + layer.matrix_count;
         matrix++) {
        if (matrix->part >= PART_SMALL)
            continue;
        Module *module = APPEND(modules->items, modules->count);
        *module = (Module){.part = matrix->part, .parameters = matrix->parameters};
        snprintf(module->name, sizeof module->name, ".model.layers.%" PRId64 ".%s%s.", number,
                 is_mixer ? "mixer" : "",
                 matrix->name + (is_mixer ? strcspn(matrix->name, ".") : 0));
    }
}

Modules *modules_new(const Llm *llm, const LayerKinds *layers) {
    Modules *modules = memory_new(1, sizeof(Modules) + (size_t)(llm->layers + 1) * sizeof(size_t));
    modules->layers = llm->layers;
    for (int64_t i = 0; i < llm->layers; i++) {
        for (int kind = 0; kind < LAYER_KIND_COUNT; kind++)
            if (layers[i] & KIND_BIT(kind))
                add_layer(modules, llm, i, (LayerKind)kind);
        modules->starts[i + 1] = modules->count;
    }
    return modules;
}

void modules_free(Modules *modules) {
    free(modules->items);
    free(modules);
}

// Each replacement means the same in a glob and in a regular expression, or occurs in only one.
static char *in_our_names(const char *pattern) {
    static const char *const synonyms[][2] = {{"block_sparse_moe", "mlp"},
                                              {"feed_forward", "mlp"},
                                              {"shared_experts", "shared_expert"},
                                              {"shared_mlp", "mlp.shared_expert"},
                                              {"mamba", "linear_attn"},
                                              {"gate_up_proj", "[gu][a-z]*_proj"},
                                              {"qkv_proj", "[qkv]_proj"},
                                              {"in_proj_qkvz", "in_proj_[qz][a-z]*"},
                                              {"w1", "gate_proj"},
                                              {"w2", "down_proj"},
                                              {"w3", "up_proj"},
                                              {".attn", ".self_attn"},
                                              {".ffn", ".mlp"},
                                              {".weight", ""},
                                              {"\\d", "[0-9]"},
                                              {"(?:", "("},
                                              {"*?", "*"}};
    Text text = {0};
    text_add(&text, "%s", "");
    while (*pattern) {
        size_t i = 0;
        while (i < COUNT_OF(synonyms) && !text_starts_with(pattern, synonyms[i][0]))
            i++;
        const bool is_synonym = i < COUNT_OF(synonyms);
        text_add_bytes(&text, is_synonym ? synonyms[i][1] : pattern,
                       is_synonym ? strlen(synonyms[i][1]) : 1);
        pattern += is_synonym ? strlen(synonyms[i][0]) : 1;
    }
    return text_take(&text);
}

// From "layers" on, if what stands before is just the language model's path; else NULL.
static const char *from_layers(const char *pattern) {
    static const char *const words[] = {
        "language_model", "model", "backbone", "transformer", ".", "\\", "^"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(pattern, words[i]))
            return from_layers(pattern + strlen(words[i]));
    return text_starts_with(pattern, "layers") ? pattern : NULL;
}

// A pattern that spells out its layer's number is tried on that layer alone.
static void narrow_to_layer(const Modules *modules, const char *tail, size_t *first, size_t *end) {
    if (!tail || !text_starts_with(tail, "layers.") ||
        !isdigit((unsigned char)tail[strlen("layers.")]))
        return;
    char *after = NULL;
    const int64_t layer = strtoll(tail + strlen("layers."), &after, 10);
    if (*after && *after != '.')
        return;
    *first = modules->starts[LESSER(layer, modules->layers)];
    *end = modules->starts[LESSER(layer, modules->layers - 1) + 1];
}

static bool may_try(Modules *modules, size_t matches, Error *error) {
    modules->matches_tried += matches;
    return modules->matches_tried <= MOST_MATCHES ||
           FAIL(error, "its lists of modules have too many patterns to try; shorten them");
}

static bool set_by_glob(Modules *modules, const char *pattern, WeightFormat format, Error *error) {
    const char *tail = from_layers(pattern);
    size_t first = 0, end = modules->count;
    narrow_to_layer(modules, tail, &first, &end);
    if (!may_try(modules, end - first, error))
        return false;
    char *glob = text_format("*.%s%s*", tail ? tail : pattern + (*pattern == '.'),
                             text_ends_with(pattern, ".") ? "" : ".");
    for (size_t i = first; i < end; i++)
        if (fnmatch(glob, modules->items[i].name, 0) == 0)
            modules->items[i].format = format;
    free(glob);
    return true;
}

// Look-arounds are not POSIX; back-references and repeated groups of repeats could take for ever.
static bool is_plain_regex(const char *regex) {
    int repeats = 0;
    for (const char *at = regex; *at; at++) {
        if (*at == '\\' && isdigit((unsigned char)at[1]))
            return false;
        if (*at == '{' && (++repeats > 2 || strcspn(at, "}") > strlen("{1,2")))
            return false;
        if (*at == '+' && at > regex && strchr("+*?)}", at[-1]))
            return false;
    }
    return !strstr(regex, "(?") && !strstr(regex, "){") && !strstr(regex, "}{");
}

static bool set_by_regex(Modules *modules, const char *regex, WeightFormat format, Error *error) {
    if (!may_try(modules, REGEX_COST * modules->count, error))
        return false;
    const char *tail = from_layers(regex);
    char *anchored = text_format("^(%s%s)", tail ? "model." : "", tail ? tail : regex);
    regex_t compiled;
    const bool ok =
        is_plain_regex(regex) && regcomp(&compiled, anchored, REG_EXTENDED | REG_NOSUB) == 0;
    free(anchored);
    if (!ok)
        return FAIL(error, "cannot follow the pattern 're:%.200s'; list its modules by name",
                    regex);
    for (Module *module = modules->items; module < modules->items + modules->count; module++) {
        char name[sizeof module->name];
        snprintf(name, sizeof name, "%.*s", (int)strlen(module->name) - 2, module->name + 1);
        if (regexec(&compiled, name, 0, NULL, 0) == 0)
            module->format = format;
    }
    regfree(&compiled);
    return true;
}

bool modules_set(Modules *modules, const char *pattern, WeightFormat format, Error *error) {
    if (strlen(pattern) > LONGEST_PATTERN)
        return FAIL(error, "the pattern '%.40s...' is over %d characters; split it", pattern,
                    LONGEST_PATTERN);
    char *ours = in_our_names(text_equal(pattern, "Linear") ? "*" : pattern);
    const bool ok = text_starts_with(ours, "re:")
                        ? set_by_regex(modules, ours + strlen("re:"), format, error)
                        : set_by_glob(modules, ours, format, error);
    free(ours);
    return ok;
}

WeightFormat modules_main_format(const Modules *modules) {
    double parameters[WEIGHT_FORMAT_COUNT] = {0};
    WeightFormat most = FORMAT_NONE;
    for (const Module *module = modules->items; module < modules->items + modules->count;
         module++) {
        parameters[module->format] += module->format == FORMAT_NONE ? 0 : module->parameters;
        most = parameters[module->format] > parameters[most] ? module->format : most;
    }
    return most;
}

Precision modules_precision(const Modules *modules) {
    Precision precision = {0};
    double totals[QUANTISED_PART_COUNT] = {0};
    for (const Module *module = modules->items; module < modules->items + modules->count;
         module++) {
        precision.shares[module->part][module->format] += module->parameters;
        totals[module->part] += module->parameters;
    }
    for (int part = 0; part < QUANTISED_PART_COUNT; part++)
        for (int format = 0; totals[part] > 0 && format < WEIGHT_FORMAT_COUNT; format++)
            precision.shares[part][format] /= totals[part];
    return precision;
}
