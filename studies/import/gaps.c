// Fills the settings that neither a deployment file nor a flag gives.
#include "base/memory.h"
#include "models/catalog.h"
#include "studies/import/importing.h"
#include "traces/metrics/rebuild.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define FROM_CACHE_INFO "the metrics' cache_config_info"

// Passes over a value that the setting would refuse, such as a label's "None".
static void fill(Entries *settings, const char *name, const char *value, const char *place) {
    Setting setting;
    Error unused;
    if (*value && !text_same_name(value, "none") && !entries_find(settings, name) &&
        settings_find(name, &setting, &unused) && setting_check(&setting, value, &unused))
        entries_add(settings, name, value, place);
}

static void fill_count(Entries *settings, const char *name, double count, const char *place) {
    if (count >= 1)
        fill(settings, name, number_exact(round(count)).chars, place);
}

static double fact_number(const ModelTraffic *traffic, const char *name) {
    return strtod(label_value(&traffic->facts, name), NULL);
}

// Blocks times their size is wrong where recurrent state shares the blocks.
static double cache_tokens(const ModelTraffic *traffic) {
    const double stated = fmax(fact_number(traffic, "kv_cache_size_tokens"),
                               fact_number(traffic, "max_total_num_tokens"));
    const bool is_hybrid = fact_number(traffic, "mamba_block_size") > 0 ||
                           fact_number(traffic, "mamba_page_size_padded") > 0;
    return stated > 0 || is_hybrid
               ? stated
               : fact_number(traffic, "num_gpu_blocks") * fact_number(traffic, "block_size");
}

// Beside a deployment file, the cache is left to follow the settings that a study may vary.
static void fill_cache(Importing *importing, const ModelTraffic *traffic, Entries *settings) {
    const char *format = label_value(&traffic->facts, "cache_dtype");
    const char *caches = label_value(&traffic->facts, "enable_prefix_caching");
    if (!importing->has_deployment && !entries_find(settings, "gpu_memory_utilization"))
        fill_count(settings, "kv_cache_tokens", cache_tokens(traffic),
                   "the cache's size in the metrics");
    if (!entries_find(settings, "kv_cache_tokens"))
        fill(settings, "gpu_memory_utilization",
             label_value(&traffic->facts, "gpu_memory_utilization"), FROM_CACHE_INFO);
    fill(settings, "block_size", label_value(&traffic->facts, "block_size"), FROM_CACHE_INFO);
    fill(settings, "kv_offloading_size", label_value(&traffic->facts, "kv_offloading_size"),
         FROM_CACHE_INFO);
    fill(settings, "enable_prefix_caching",
         text_same_name(caches, "true") ? "true" : (text_same_name(caches, "false") ? "false" : ""),
         FROM_CACHE_INFO);
    if (text_starts_with(format, "fp8"))
        fill(settings, "kv_cache_dtype", "fp8", FROM_CACHE_INFO);
    else if (*format && !text_equal(format, "auto") && !text_mentions(format, "16"))
        notes_add(
            &importing->document->warnings,
            "The KV cache's format, %.40s, is not modelled; it is read at the model's precision.",
            format);
}

// The chance a for which a + a^2 + ... + a^drafts tokens are accepted in a step.
static double acceptance_for(double accepted, int64_t drafts) {
    double low = 0, high = 1;
    for (int halving = 0; halving < 30; halving++) {
        const double chance = (low + high) / 2;
        *(chance * (1 - pow(chance, (double)drafts)) / (1 - chance) < accepted ? &low : &high) =
            chance;
    }
    return round(low * 1000) / 1000;
}

static void fill_speculation(const Importing *importing, const Load *load, Entries *settings) {
    const Stretch whole = {0, importing->metrics.steps};
    const double drafts = counted_in(load, DRAFTS, whole);
    const char *place = "the metrics' counts of drafts";
    if (drafts < 1)
        return;
    if (!entries_find(settings, "speculative_model"))
        fill(settings, "speculative_method", "ngram",
             ASSUMED ": the metrics show drafts, but not what makes them");
    fill_count(settings, "num_speculative_tokens", counted_in(load, DRAFT_TOKENS, whole) / drafts,
               place);
    if (load->traffic->of[ACCEPTED_TOKENS].values)
        fill(settings, "speculative_acceptance",
             number_exact(acceptance_for(counted_in(load, ACCEPTED_TOKENS, whole) / drafts,
                                         entries_count(settings, "num_speculative_tokens", 1)))
                 .chars,
             place);
}

static void fill_fleet(Importing *importing, const Load *load, Entries *settings) {
    const double servers = round(stretch_servers(importing, load, importing->busiest));
    const Entry *given = entries_find(settings, "replicas");
    if (given && has_timeline(importing) && servers >= 1 &&
        (double)entries_count(settings, "replicas", 1) != servers)
        notes_add(&importing->document->warnings,
                  "%s gives %.20s replicas, but the metrics show %.0f at the busiest time; if that "
                  "is the service today, add --replicas %.0f.",
                  given->place, given->value, servers, servers);
    fill_count(settings, "replicas", servers,
               has_timeline(importing) ? "the servers in the metrics, at the busiest time"
                                       : "the servers that were scraped");
    if (importing->has_deployment && entries_find(settings, "engine"))
        return;
    const double ranks = load->traffic->is_summed ? 1 : (double)load->traffic->ranks;
    if (ranks > 1)
        fill_count(settings, "data_parallel_size", ranks, "the engines in each server's metrics");
    const double each = has_timeline(importing)
                            ? stretch_power(importing, load, importing->busiest).busy_gpus /
                                  (double)entries_count(settings, "replicas", 1) / ranks
                            : 0;
    const double cards = exp2(round(log2(each)));
    if (fabs(each / cards - 1) < 0.1 && !isnan(servers))
        fill_count(settings, "tensor_parallel_size", cards,
                   ASSUMED ": the busy GPUs for each server");
}

static void fill_card(Importing *importing, Entries *settings) {
    const Notes *names = &importing->metrics.cards;
    const char *card = names->count == 1 ? card_for_label(names->items[0]) : NULL;
    const Entry *given = entries_find(settings, "gpu");
    if (names->count && !card && !given)
        notes_add(&importing->document->warnings,
                  "DCGM names %s%s; choose a card with --gpu, from `fleetwatt list gpus` or a file "
                  "of your own.",
                  names->items[0],
                  names->count > 1 ? " among other cards" : ", which the catalog lacks");
    if (card && given && catalog_has_gpu(given->value) && !text_equal(card, given->value))
        notes_add(&importing->document->warnings,
                  "%s gives %s, but DCGM names %s; --gpu settles it.", given->place, given->value,
                  names->items[0]);
    fill(settings, "gpu", card ? card : "", "DCGM's label modelName");
    Gpu gpu;
    Error unused;
    const double limit_w = importing->metrics.power_limit_w;
    if (limit_w > 0 && entries_find(settings, "gpu") &&
        catalog_load_gpu(entries_value(settings, "gpu"), &gpu, &unused) && limit_w < gpu.rated_w)
        fill_count(settings, "power_cap", limit_w, "DCGM's power limit, in watts");
}

static void assume(Entries *settings, const char *name) {
    const char *fallback = fields_find(pool_fields, name)->fallback;
    fill(settings, name, fallback ? fallback : "1", ASSUMED);
}

static void fill_pool(Importing *importing, Server *server) {
    Entries *settings = &server->settings;
    const Load *load = NULL;
    size_t partners = 0;
    for (size_t i = 0; i < importing->load_count; i++)
        load = importing->loads[i].traffic && serves(server, &importing->loads[i]) &&
                       (!load || server == importing->loads[i].server)
                   ? &importing->loads[i]
                   : load;
    for (size_t i = 0; load && i < importing->service.count; i++)
        partners += serves(&importing->service.servers[i], load);
    if (importing->has_deployment && entries_find(settings, "engine"))
        fill(settings, "tensor_parallel_size", "1", "the engine's default");
    if (load && (partners == 1 || !importing->has_deployment))
        fill_fleet(importing, load, settings);
    if (load && server->phase != PHASE_PREFILL) {
        fill(settings, "engine", load->traffic->engine, "the metrics' names");
        fill_cache(importing, load->traffic, settings);
        fill_speculation(importing, load, settings);
    }
    fill_card(importing, settings);
    assume(settings, "gpu");
    assume(settings, "engine");
    assume(settings, "replicas");
    assume(settings, "tensor_parallel_size");
}

static double fill_lengths(Load *load, const char *name, Counted tokens,
                           const LengthHistogram *histogram) {
    const Stretch all = {0, 1};
    const double mean =
        fmax(counted_in(load, tokens, all) / counted_in(load, load->traffic->requests, all), 1);
    const double variation = lengths_variation(histogram, 1, mean);
    char *value = text_format("lognormal(mean=%.0f cv=%.2f)", mean,
                              isnan(variation) ? 1 : fmax(variation, 0.01));
    fill(&load->settings, name, value,
         isnan(variation) ? "the scrape's totals; the spread is assumed"
                          : "the scrape's histogram");
    free(value);
    return mean;
}

static void fill_workload(const Importing *importing, Load *load) {
    Entries *settings = &load->settings;
    if (has_timeline(importing)) {
        fill(settings, "trace", REQUESTS_FILE, "the metrics");
        if (importing->load_count > 1)
            fill(settings, "trace_tenant", load->server->name, "the metrics' label model_name");
        return;
    }
    const ModelTraffic *traffic = load->traffic;
    if (!traffic || entries_find(settings, "trace"))
        return;
    const double mean =
        fill_lengths(load, "input_tokens", traffic->prompts, &traffic->prompt_lengths);
    fill_lengths(load, "output_tokens", traffic->replies, &traffic->reply_lengths);
    fill_count(settings, "shared_prefix_tokens", mean * traffic_cached_share(traffic, 1),
               "the scrape's cache hits, as if one prefix made them all");
}

void gaps_fill(Importing *importing) {
    for (size_t i = 0; i < importing->service.count; i++)
        fill_pool(importing, &importing->service.servers[i]);
    for (size_t i = 0; i < importing->service.count; i++) {
        Entries *settings = &importing->service.servers[i].settings;
        if (!entries_find(settings, "model"))
            notes_add(&importing->document->warnings,
                      "No source names the model; give it with --model.");
        assume(settings, "model");
    }
    for (size_t i = 0; i < importing->load_count; i++)
        fill_workload(importing, &importing->loads[i]);
}
