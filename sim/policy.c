#include "sim/policy.h"

#include "base/suggest.h"

#define ENTRY(name) extern const Policy name;
#include "policies.inc"
#undef ENTRY

const Policy *const policies[] = {
#define ENTRY(name) &(name),
#include "policies.inc"
#undef ENTRY
    NULL,
};

const char *const policy_kind_names[] = {"router",      "batcher",    "governor",
                                         "idle_policy", "autoscaler", "row_policy"};

static bool parse_choice(PolicyKind kind, const char *text, PolicyChoice *choice, Error *error) {
    Suggestion suggestion = {.typed = text};
    Text advice = {0};
    for (const Policy *const *policy = policies; *policy && !choice->policy; policy++) {
        if ((*policy)->kind != kind)
            continue;
        if (text_same_name((*policy)->name, text))
            choice->policy = *policy;
        suggestion_offer(&suggestion, (*policy)->name);
        text_add(&advice, "%s%s", advice.length ? ", " : "Choose from: ", (*policy)->name);
    }
    if (choice->policy)
        fields_reset(choice->policy->fields, choice->settings);
    else
        suggestion_explain(&suggestion, "policy", text_chars(&advice), error);
    text_free(&advice);
    return choice->policy != NULL;
}

static void format_choice(const void *member, Text *text) {
    text_add(text, "%s", ((const PolicyChoice *)member)->policy->name);
}

#define DEFINE_PARSER(function, kind)                                                              \
    static bool function(const char *text, void *member, Error *error) {                           \
        return parse_choice(kind, text, member, error);                                            \
    }
DEFINE_PARSER(parse_router, POLICY_ROUTER)
DEFINE_PARSER(parse_batcher, POLICY_BATCHER)
DEFINE_PARSER(parse_governor, POLICY_GOVERNOR)
DEFINE_PARSER(parse_idle, POLICY_IDLE)
DEFINE_PARSER(parse_autoscaler, POLICY_AUTOSCALER)
DEFINE_PARSER(parse_row, POLICY_ROW)

const FieldCodec policy_codecs[] = {
    [POLICY_ROUTER] = {"POLICY", parse_router, format_choice},
    [POLICY_BATCHER] = {"POLICY", parse_batcher, format_choice},
    [POLICY_GOVERNOR] = {"POLICY", parse_governor, format_choice},
    [POLICY_IDLE] = {"POLICY", parse_idle, format_choice},
    [POLICY_AUTOSCALER] = {"POLICY", parse_autoscaler, format_choice},
    [POLICY_ROW] = {"POLICY", parse_row, format_choice},
};
