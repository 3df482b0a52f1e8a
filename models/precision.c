#include "models/precision.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const part_names[] = {"attention",      "recurrent", "dense",
                                         "shared_experts", "experts",   NULL};
static const char fp8_kv_word[] = "kv:fp8";

static int index_in(const char *const *names, const char *name) {
    for (int i = 0; name && names[i]; i++)
        if (text_same_name(names[i], name))
            return i;
    return -1;
}

static double listed_share(const Precision *precision, int part) {
    double sum = 0;
    for (int format = 0; format < WEIGHT_FORMAT_COUNT; format++)
        sum += precision->shares[part][format];
    return sum;
}

static bool parse_word(char *word, Precision *precision, Error *error) {
    char *rest = NULL, *end = NULL;
    const int part = index_in(part_names, strtok_r(word, ":", &rest));
    const int format = index_in(weight_format_names, strtok_r(NULL, ":", &rest));
    const char *number = strtok_r(NULL, "", &rest);
    const double share = number ? strtod(number, &end) : 1;
    if (part < 0 || format < 0 || (end && *end) || !(share > 0))
        return FAIL(error,
                    "give words such as attention:none, experts:mxfp4:0.9 or %s; the parts are "
                    "attention, recurrent, dense, shared_experts and experts",
                    fp8_kv_word);
    precision->shares[part][format] += share;
    return listed_share(precision, part) <= 1 + 1e-9 ||
           FAIL(error, "the shares of %s come to more than 1; lower them", part_names[part]);
}

static bool parse_precision(const char *text, void *member, Error *error) {
    Precision *precision = memset(member, 0, sizeof(Precision));
    char *words = memory_copy_text(text), *rest = NULL;
    bool ok = true;
    for (char *word = strtok_r(words, " \t,", &rest); ok && word;
         word = strtok_r(NULL, " \t,", &rest)) {
        if (text_same_name(word, fp8_kv_word))
            precision->has_fp8_kv = true;
        else
            ok = parse_word(word, precision, error);
    }
    free(words);
    return ok;
}

static void format_precision(const void *member, Text *text) {
    const Precision *precision = member;
    const size_t start = text->length;
    for (int part = 0; part < QUANTISED_PART_COUNT; part++)
        for (int format = 0; format < WEIGHT_FORMAT_COUNT; format++)
            if (precision->shares[part][format] > 0)
                text_add(text, "%s%s:%s:%.17g", text->length > start ? " " : "", part_names[part],
                         weight_format_names[format], precision->shares[part][format]);
    if (precision->has_fp8_kv)
        text_add(text, "%s%s", text->length > start ? " " : "", fp8_kv_word);
}

const FieldCodec precision_codec = {"PART:FORMAT[:SHARE]...", parse_precision, format_precision};

static bool lists_a_part(const Precision *precision) {
    for (int part = 0; part < QUANTISED_PART_COUNT; part++)
        if (listed_share(precision, part) > 0)
            return true;
    return false;
}

double precision_share(const Precision *precision, WeightFormat named, bool is_mixture,
                       ModelPart part, WeightFormat format) {
    if (part >= PART_SMALL ||
        (named == FORMAT_MXFP4 && is_mixture && part != PART_EXPERTS && !lists_a_part(precision)))
        return format == FORMAT_NONE;
    return precision->shares[part][format] +
           (format == named ? fmax(1 - listed_share(precision, (int)part), 0) : 0);
}
