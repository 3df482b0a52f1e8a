#include "models/hub_id.h"

#include "base/memory.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *word;
    WeightFormat format;
} format_words[] = {
    {"bf16", FORMAT_NONE},
    {"fp8", FORMAT_FP8},
    {"mxfp8", FORMAT_FP8},
    {"int8", FORMAT_INT8},
    {"w8a8", FORMAT_INT8},
    {"w8a16", FORMAT_INT8},
    {"quantized.w8a8", FORMAT_INT8},
    {"quantized.w8a16", FORMAT_INT8},
    {"int4", FORMAT_INT4},
    {"awq", FORMAT_INT4},
    {"gptq", FORMAT_INT4},
    {"w4a16", FORMAT_INT4},
    {"quantized.w4a16", FORMAT_INT4},
    {"4bit", FORMAT_INT4},
    {"8bit", FORMAT_INT8},
    {"bnb", FORMAT_INT4},
    {"nvfp4a16", FORMAT_NVFP4},
    {"mxfp4", FORMAT_MXFP4},
    {"nvfp4", FORMAT_NVFP4},
    {"fp4", FORMAT_NVFP4},
};

// Words that change neither shape nor format: anywhere in a name, and only after its format.
static const char *const free_words[] = {"instruct", "it",   "pt",     "chat", "base",
                                         "hf",       "meta", "nvidia", NULL};
static const char *const suffix_words[] = {"dynamic", "static", "block", "kv",
                                           "preview", "v2",     NULL};

static bool is_among(const char *const *words, const char *word) {
    for (; *words; words++)
        if (text_same_name(*words, word))
            return true;
    return false;
}

// The last of several format words wins, as in GPTQ-Int8; but W8A8 after FP8 only says its widths.
static bool read_format(const char *word, int *format) {
    for (size_t i = 0; i < COUNT_OF(format_words); i++) {
        if (text_same_name(word, format_words[i].word)) {
            const bool is_float =
                *format == FORMAT_FP8 || *format == FORMAT_MXFP4 || *format == FORMAT_NVFP4;
            *format =
                is_float && *format_words[i].word == 'w' ? *format : (int)format_words[i].format;
            return true;
        }
    }
    return false;
}

// The words that tell one shape from another, to be freed. `format` is FIELD_UNSET without a
// suffix.
static char *stem_of(const char *id, int *format) {
    char *path = memory_copy_text(id), *rest = NULL, *words = strstr(path, "models--");
    // The hub's cache keeps a checkpoint in models--OWNER--NAME/snapshots/HASH.
    words = words ? strstr(words + strlen("models--"), "--") : NULL;
    words = words ? strsep(&words, "/") : basename(path);
    Text stem = {0};
    text_add(&stem, "-");
    *format = FIELD_UNSET;
    for (char *word = strtok_r(words, "-", &rest); word; word = strtok_r(NULL, "-", &rest))
        if (!read_format(word, format) && !is_among(free_words, word) &&
            !(*format != FIELD_UNSET && is_among(suffix_words, word)))
            text_add(&stem, "%s-", word);
    free(path);
    return text_take(&stem);
}

static size_t owner_length(const char *id) {
    return (size_t)(path_base_name(id) - id);
}

int hub_id_format(const char *id) {
    int format = FIELD_UNSET;
    free(stem_of(id, &format));
    return format;
}

bool hub_id_adopt(const char *id, Llm *llm, Notes *notes) {
    int format = FIELD_UNSET, unused = FIELD_UNSET;
    char *stem = stem_of(id, &format), *rest = NULL;
    char *known = text_format("%s %s", llm->name, llm->hub_ids);
    bool matches = false, has_owner = false;
    for (char *each = strtok_r(known, " ", &rest); each; each = strtok_r(NULL, " ", &rest)) {
        char *other = stem_of(each, &unused);
        matches |= text_same_name(stem, other);
        has_owner |= strncasecmp(id, each, owner_length(id)) == 0;
        free(other);
    }
    if (matches && format != FIELD_UNSET)
        llm->format = (WeightFormat)format;
    if (matches && !has_owner)
        notes_add(notes, "%s is taken to have the shape of %s; give its config.json to be sure.",
                  id, llm->name);
    free(known);
    free(stem);
    return matches;
}
