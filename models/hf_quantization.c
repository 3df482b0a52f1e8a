#include "models/hf_quantization.h"

#include "base/memory.h"
#include "models/hf_json.h"
#include "models/hf_modules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUTED_EXPERTS "experts"

typedef struct {
    Llm *llm;
    Modules *modules;
    Error *error;
} Quantizing;

static bool format_by_name(const char *name, WeightFormat *format) {
    static const struct {
        const char *name;
        WeightFormat format;
    } known[] = {{"fp8", FORMAT_FP8},
                 {"fp8_e4m3", FORMAT_FP8},
                 {"fbgemm_fp8", FORMAT_FP8},
                 {"fp8_pb_wo", FORMAT_FP8},
                 {"fp8_per_channel_per_token", FORMAT_FP8},
                 {"mxfp8", FORMAT_FP8},
                 {"fp4", FORMAT_MXFP4},
                 {"mxfp4", FORMAT_MXFP4},
                 {"nvfp4", FORMAT_NVFP4},
                 {"nvfp4_awq", FORMAT_NVFP4},
                 {"w4a16_nvfp4", FORMAT_NVFP4},
                 {"int4", FORMAT_INT4},
                 {"uint4", FORMAT_INT4},
                 {"w4a16_awq", FORMAT_INT4},
                 {"w4a8_awq", FORMAT_INT4},
                 {"int8", FORMAT_INT8},
                 {"w8a8_sq_per_channel", FORMAT_INT8},
                 {"eetq", FORMAT_INT8},
                 {"bf16", FORMAT_NONE},
                 {"bfloat16", FORMAT_NONE}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_same_name(name, known[i].name)) {
            *format = known[i].format;
            return true;
        }
    }
    return false;
}

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bool is_true_in(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

// AWQ, GPTQ, bitsandbytes and compressed-tensors each say how many bits a weight has.
static bool format_by_bits(const json_t *weights, WeightFormat *format) {
    const bool is_float = text_equal(json_member_text(weights, "type"), "float");
    const double bits =
        is_true_in(weights, "load_in_4bit") ? 4
        : is_true_in(weights, "load_in_8bit")
            ? 8
            : fmax(number_in(weights, "num_bits"),
                   number_in(weights, json_object_get(weights, "w_bit") ? "w_bit" : "bits"));
    *format = bits == 8                                ? (is_float ? FORMAT_FP8 : FORMAT_INT8)
              : !is_float                              ? FORMAT_INT4
              : number_in(weights, "group_size") == 16 ? FORMAT_NVFP4
                                                       : FORMAT_MXFP4;
    return bits == 4 || bits == 8;
}

static const char *method_of(const json_t *weights) {
    for (const char *const *key = KEYS("quant_algo", "quant_method", "dtype"); *key; key++)
        if (*json_member_text(weights, *key))
            return json_member_text(weights, *key);
    return "";
}

// A group of whole-number weights has a 16-bit scale, and a zero as wide as a weight unless it is
// symmetric. MXFP8 has an 8-bit scale for 32 weights.
static void read_scales(const json_t *weights, WeightFormat format, Llm *llm) {
    const double group = fmax(number_in(weights, "group_size"), number_in(weights, "q_group_size"));
    if (format == FORMAT_INT4 && group >= 1)
        llm->int4_bits = 4 + (is_true_in(weights, "symmetric") ? 16 : 20) / group;
    if (format == FORMAT_INT8 && group >= 1)
        llm->int8_bits = 8 + (is_true_in(weights, "symmetric") ? 16 : 24) / group;
    if (format == FORMAT_FP8 && (group == 32 || text_same_name(method_of(weights), "mxfp8")))
        llm->fp8_bits = 8.25;
    llm->has_fp8_blocks |= json_is_array(json_object_get(weights, "weight_block_size")) ||
                           text_equal(json_member_text(weights, "strategy"), "block");
}

// `weights` is any object that describes a format. `pattern` names the modules that have it.
static bool apply_format(Quantizing *checkpoint, const json_t *weights, const char *pattern) {
    WeightFormat format = FORMAT_NONE;
    if (!format_by_name(method_of(weights), &format) && !format_by_bits(weights, &format))
        return FAIL(checkpoint->error,
                    "quantization_config: '%.40s' is not modelled; only 4- and 8-bit weights are",
                    *method_of(weights) ? method_of(weights) : "num_bits");
    read_scales(weights, format, checkpoint->llm);
    return modules_set(checkpoint->modules, pattern, format, checkpoint->error);
}

// compressed-tensors gives a format to each group's targets. Those for every matrix go first.
static bool apply_groups(Quantizing *checkpoint, json_t *groups, bool wants_general) {
    const char *name = NULL;
    json_t *group = NULL;
    json_object_foreach(groups, name, group) {
        const json_t *weights = json_object_get(group, "weights");
        const json_t *targets = json_object_get(group, "targets");
        for (size_t i = 0; json_is_object(weights) && i < GREATER(json_array_size(targets), 1);
             i++) {
            const char *target = json_string_value(json_array_get(targets, i));
            target = target ? target : "Linear";
            if (text_equal(target, "Linear") == wants_general &&
                !apply_format(checkpoint, weights, target))
                return false;
        }
    }
    return true;
}

// ModelOpt and Quark map modules to formats; Quark's are one level down.
static bool apply_map(Quantizing *checkpoint, json_t *map) {
    const char *pattern = NULL;
    json_t *entry = NULL;
    json_object_foreach(map, pattern, entry) {
        const json_t *weights = json_object_get(entry, "weight");
        if (!apply_format(checkpoint, weights ? weights : entry, pattern))
            return false;
    }
    return true;
}

static bool apply_formats(Quantizing *checkpoint, const json_t *scheme) {
    json_t *groups = json_object_get(scheme, "config_groups");
    json_t *listed = json_object_get(scheme, "quantized_layers");
    const json_t *quark = json_object_get(json_object_get(scheme, "global_quant_config"), "weight");
    if (json_object_size(listed))
        return apply_map(checkpoint, listed);
    const bool is_only_kv = !json_object_size(groups) &&
                            json_object_get(scheme, "kv_cache_scheme") &&
                            text_equal(method_of(scheme), "compressed-tensors");
    if ((json_object_size(groups) || is_only_kv) && !*json_member_text(scheme, "quant_algo"))
        return apply_groups(checkpoint, groups, true) && apply_groups(checkpoint, groups, false);
    // Engines apply the method "mxfp4" to routed experts only.
    const bool experts_only =
        text_same_name(method_of(scheme), "mxfp4") && checkpoint->llm->experts;
    return apply_format(checkpoint, quark ? quark : scheme,
                        experts_only ? ROUTED_EXPERTS : "Linear") &&
           apply_map(checkpoint, json_object_get(scheme, "layer_quant_config"));
}

static bool apply_ignore_lists(Quantizing *checkpoint, const json_t *scheme) {
    for (const char *const *key = KEYS("modules_to_not_convert", "ignored_layers", "ignore",
                                       "exclude_modules", "exclude", "llm_int8_skip_modules");
         *key; key++) {
        const json_t *list = json_object_get(scheme, *key);
        if (list && !json_is_null(list) && !json_is_array(list))
            return FAIL(checkpoint->error, "%s must be a list of modules", *key);
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *pattern = json_string_value(json_array_get(list, i));
            if (!pattern)
                return FAIL(checkpoint->error, "%s must list names, in quotes", *key);
            if (!modules_set(checkpoint->modules, pattern, FORMAT_NONE, checkpoint->error))
                return FAIL_AT(checkpoint->error, "%s", *key);
        }
    }
    return true;
}

// GPTQModel's `dynamic` maps "-:REGEX" to modules left in 16 bits, and "+:REGEX" to other widths.
// AutoRound's `extra_config` maps names to widths.
static bool apply_exceptions(Quantizing *checkpoint, json_t *map, bool has_regexes) {
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(map, key, entry) {
        const bool is_signed = has_regexes && key[0] && key[1] == ':';
        const double bits = is_signed && *key == '-' ? 16 : number_in(entry, "bits");
        char *pattern = text_format("%s%s", has_regexes || strstr(key, ".*") ? "re:" : "",
                                    key + (is_signed ? 2 : 0));
        const bool ok = bits == 0 || (bits >= 16 ? modules_set(checkpoint->modules, pattern,
                                                               FORMAT_NONE, checkpoint->error)
                                                 : apply_format(checkpoint, entry, pattern));
        free(pattern);
        if (!ok)
            return false;
    }
    return true;
}

static bool apply_scheme(Quantizing *checkpoint, const json_t *scheme) {
    const json_t *sparsity = json_object_get(scheme, "sparsity_config");
    const bool is_sparse =
        json_object_size(sparsity) && !text_equal(json_member_text(sparsity, "format"), "dense");
    if (is_sparse || json_array_size(json_object_get(scheme, "modules_in_block_to_quantize")))
        return FAIL(checkpoint->error,
                    "quantization_config: %s is not modelled; remove it, and "
                    "list the 16-bit modules in modules_to_not_convert",
                    is_sparse ? "sparsity_config" : "modules_in_block_to_quantize");
    return apply_formats(checkpoint, scheme) &&
           apply_exceptions(checkpoint, json_object_get(scheme, "dynamic"), true) &&
           apply_exceptions(checkpoint, json_object_get(scheme, "extra_config"), false) &&
           apply_ignore_lists(checkpoint, scheme);
}

static bool apply_expert_dtype(Quantizing *checkpoint, const json_t *dtype) {
    WeightFormat format = FORMAT_NONE;
    if (!dtype || json_is_null(dtype))
        return true;
    if (!json_is_string(dtype) || !format_by_name(json_string_value(dtype), &format))
        return FAIL(checkpoint->error, "this expert_dtype is not modelled; give fp4, fp8 or bf16");
    return modules_set(checkpoint->modules, ROUTED_EXPERTS, format, checkpoint->error);
}

static bool asks_for_fp8_kv(const json_t *scheme) {
    return text_same_name(json_member_text(scheme, "kv_cache_quant_algo"), "fp8") ||
           number_in(json_object_get(scheme, "kv_cache_scheme"), "num_bits") == 8;
}

// The checkpoint goes by its scheme's format, even where expert_dtype overrules that for most
// weights.
static bool read_scheme(const HfConfig *config, const json_t *scheme, const LayerKinds *layers,
                        Llm *llm) {
    const json_t *expert_dtype = json_object_get(config->shape, "expert_dtype");
    expert_dtype = expert_dtype ? expert_dtype : json_object_get(scheme, "expert_dtype");
    if (!scheme && !expert_dtype)
        return true;
    Quantizing checkpoint = {llm, modules_new(llm, layers), config->error};
    bool ok = !scheme || apply_scheme(&checkpoint, scheme);
    llm->format = modules_main_format(checkpoint.modules);
    ok = ok && apply_expert_dtype(&checkpoint, expert_dtype);
    if (llm->format == FORMAT_NONE)
        llm->format = modules_main_format(checkpoint.modules);
    if (llm->format != FORMAT_NONE) {
        llm->precisions[llm->format] = modules_precision(checkpoint.modules);
        llm->precisions[llm->format].has_fp8_kv = asks_for_fp8_kv(scheme);
    }
    modules_free(checkpoint.modules);
    return ok;
}

// NAME.json may have NAME.hf_quant_config.json; config.json has the plain name.
static char *nvidia_path(const char *path) {
    const bool is_plain = text_equal(path_base_name(path), "config.json");
    const char *ending = is_plain ? "config.json" : text_ends_with(path, ".json") ? "json" : "";
    return text_format("%.*shf_quant_config.json", (int)(strlen(path) - strlen(ending)), path);
}

static const json_t *own_scheme(const HfConfig *config) {
    for (const char *const *key = KEYS("quantization_config", "compression_config"); *key; key++) {
        if (json_is_object(json_object_get(config->root, *key)))
            return json_object_get(config->root, *key);
        if (json_is_object(json_object_get(config->shape, *key)))
            return json_object_get(config->shape, *key);
    }
    return NULL;
}

// A checkpoint that was cast to float8 has no scheme, and says so only in its dtype.
static json_t *scheme_of_dtype(const HfConfig *config) {
    for (const char *const *key = KEYS("dtype", "torch_dtype"); *key; key++) {
        if (!text_mentions(json_member_text(config->root, *key), "float8") &&
            !text_mentions(json_member_text(config->shape, *key), "float8"))
            continue;
        notes_add(config->notes,
                  "%s: %s is float8, so the weights are read as fp8; if the engine widens them to "
                  "16 bits, set quantization = none",
                  config->path, *key);
        return memory_checked(json_pack("{ss}", "quant_method", "fp8"));
    }
    return NULL;
}

bool hf_read_quantization(const HfConfig *config, const LayerKinds *layers, Llm *llm) {
    const json_t *scheme = own_scheme(config);
    char *beside = nvidia_path(config->path);
    const bool is_beside = !scheme && access(beside, F_OK) == 0;
    json_t *root = is_beside ? hf_json_load(beside, config->error)
                   : scheme  ? NULL
                             : scheme_of_dtype(config);
    scheme = root ? root : scheme;
    if (json_is_object(json_object_get(scheme, "quantization"))) // as ModelOpt nests it
        scheme = json_object_get(scheme, "quantization");
    const bool ok =
        (root || !is_beside) && (read_scheme(config, scheme, layers, llm) ||
                                 FAIL_AT(config->error, "%s", is_beside ? beside : config->path));
    json_decref(root);
    free(beside);
    return ok;
}
