#include "scenarios/topics.h"

const Topic topics[] = {
    {"traffic", "Generated requests: rates, lengths, cycles and bursts", "scenarios.md"},
    {"sessions", "Conversations of several turns, and shared prefixes", "scenarios.md"},
    {"replay", "Requests from a trace file", "input-files.md"},
    {"slo", "Latency limits and priorities", "scenarios.md"},
    {"servers", "The card, model, engine and deployment file", "engines.md"},
    {"fleet", "Replicas, parallelism and number formats", "model-families.md"},
    {"power", "Power caps, clock locks and governors", "levers.md"},
    {"batching", "Batch limits, admission and queues", "levers.md"},
    {"kv-cache", "The KV cache's size, prefix caching and offload", "model-families.md"},
    {"speculation", "Speculative decoding", "model-families.md"},
    {"routing", "Routers, and separate prefill and decode pools", "levers.md"},
    {"scaling", "Idle replicas and the autoscaler", "levers.md"},
    {"scripts", "Policies of your own, in Lua", "own-policy.md"},
    {"site", "PUE, nodes, rows and breakers", "plan-a-row.md"},
    {"row-policies", "Holding a row within its power budget", "levers.md"},
    {"heat", "Cooling and temperatures", "model.md"},
    {"cost", "Prices, carbon, and deferring work to better hours", "cost-and-carbon.md"},
    {"sensor", "What nvidia-smi would report", "model.md"},
    {"simulation", "The seed, the warm-up and the steady state", "scenarios.md"},
    {0},
};

const Topic *topic_find(const char *name) {
    for (const Topic *topic = topics; topic->name; topic++)
        if (text_same_name(topic->name, name))
            return topic;
    return NULL;
}

const Topic *topic_of(const Setting *setting) {
    const char *wanted =
        setting->policy ? policy_kind_names[setting->policy->kind] : setting->field->name;
    const char *topic = "";
    for (Setting each = {0}; settings_next(&each);) {
        if (each.field->topic)
            topic = each.field->topic;
        if (text_equal(each.field->name, wanted))
            return topic_find(topic);
    }
    return NULL;
}

bool topic_next(const Topic *topic, Setting *setting) {
    while (settings_next(setting))
        if (topic_of(setting) == topic)
            return true;
    return false;
}
