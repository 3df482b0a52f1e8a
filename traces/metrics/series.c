// Which metrics we read, and which server, model and column each series belongs to.
#include "base/memory.h"
#include "base/random.h"
#include "traces/metrics/gathering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SHAPE_COUNTER, SHAPE_HISTOGRAM, SHAPE_LENGTHS, SHAPE_FACT } Shape;

// From vLLM's metrics/loggers.py and SGLang's metrics_collector.py, without the engine's prefix.
// An old name and a new one are one series, so a release that writes both is counted once.
static const struct Known {
    const char *name;
    Shape shape;
    Counted counted;
} known_names[] = {
    {"request_prompt_tokens", SHAPE_LENGTHS, PROMPT_SUM},
    {"prompt_tokens_histogram", SHAPE_LENGTHS, PROMPT_SUM},
    {"request_generation_tokens", SHAPE_LENGTHS, REPLY_SUM},
    {"generation_tokens_histogram", SHAPE_LENGTHS, REPLY_SUM},
    {"time_to_first_token_seconds", SHAPE_HISTOGRAM, TTFT_SUM_S},
    {"request_time_per_output_token_seconds", SHAPE_HISTOGRAM, TPOT_SUM_S},
    {"inter_token_latency_seconds", SHAPE_HISTOGRAM, ITL_SUM_S},
    {"time_per_output_token_seconds", SHAPE_HISTOGRAM, ITL_SUM_S},
    {"e2e_request_latency_seconds", SHAPE_HISTOGRAM, E2E_SUM_S},
    {"request_queue_time_seconds", SHAPE_HISTOGRAM, QUEUE_SUM_S},
    {"queue_time_seconds", SHAPE_HISTOGRAM, QUEUE_SUM_S},
    {"request_success", SHAPE_COUNTER, FINISHED},
    {"num_requests", SHAPE_COUNTER, FINISHED},
    {"prompt_tokens", SHAPE_COUNTER, PROMPT_TOKENS},
    {"generation_tokens", SHAPE_COUNTER, REPLY_TOKENS},
    {"prefix_cache_queries", SHAPE_COUNTER, CACHE_QUERIES},
    {"gpu_prefix_cache_queries", SHAPE_COUNTER, CACHE_QUERIES},
    {"prefix_cache_hits", SHAPE_COUNTER, CACHE_HITS},
    {"gpu_prefix_cache_hits", SHAPE_COUNTER, CACHE_HITS},
    {"prompt_tokens_cached", SHAPE_COUNTER, CACHED_TOKENS},
    {"cached_tokens", SHAPE_COUNTER, CACHED_TOKENS},
    {"spec_decode_num_drafts", SHAPE_COUNTER, DRAFTS},
    {"spec_decode_num_draft_tokens", SHAPE_COUNTER, DRAFT_TOKENS},
    {"spec_decode_num_accepted_tokens", SHAPE_COUNTER, ACCEPTED_TOKENS},
    {.name = "cache_config_info", .shape = SHAPE_FACT},
    {.name = "max_total_num_tokens", .shape = SHAPE_FACT},
    {.name = "cache_hit_rate", .shape = SHAPE_FACT},
    {.name = "gpu_prefix_cache_hit_rate", .shape = SHAPE_FACT},
};

const char *label_value(const Labels *labels, const char *name) {
    for (size_t i = labels->count; i-- > 0;)
        if (text_equal(labels->items[i].name, name))
            return labels->items[i].value;
    return "";
}

void labels_add(Labels *labels, const char *name, const char *value) {
    *APPEND(labels->items, labels->count) =
        (Label){memory_copy_text(name), memory_copy_text(value)};
}

void labels_free(Labels *labels) {
    for (size_t i = 0; i < labels->count; i++) {
        free(labels->items[i].name);
        free(labels->items[i].value);
    }
    free(labels->items);
    *labels = (Labels){0};
}

static bool is_among(const char *word, const char *spaced_words) {
    char *spaced = text_format(" %s ", word);
    const bool is = strstr(spaced_words, spaced);
    free(spaced);
    return is;
}

// Exporters may write vllm_ for vllm:, and leave out _total.
static const struct Known *identify(const char *name, const char **engine, const char **suffix) {
    name += text_starts_with(name, "ray_") ? strlen("ray_") : 0;
    *engine = text_starts_with(name, "vllm") ? "vllm" : "sglang";
    const size_t prefix = strlen(*engine);
    if (!text_starts_with(name, *engine) || (name[prefix] != ':' && name[prefix] != '_'))
        return NULL;
    for (const struct Known *each = known_names; each < known_names + COUNT_OF(known_names);
         each++) {
        if (!text_starts_with(name + prefix + 1, each->name))
            continue;
        *suffix = name + prefix + 1 + strlen(each->name);
        if (each->shape == SHAPE_COUNTER || each->shape == SHAPE_FACT
                ? !**suffix || text_equal(*suffix, "_total")
                : is_among(*suffix, each->shape == SHAPE_LENGTHS ? " _sum _count _bucket "
                                                                 : " _sum _count "))
            return each;
    }
    return NULL;
}

// In any order of the labels. Unmixed, the hashes of gpu="1" and pod="a-1" could cancel.
static uint64_t hash_labels(const Labels *labels, const char *left_out) {
    uint64_t sum = 0;
    for (const Label *each = labels->items; each != labels->items + labels->count; each++)
        if (each->value[0] && !is_among(each->name, left_out))
            sum += random_mix(hash_text(hash_text(HASH_START, each->name), each->value));
    return sum;
}

static const char *label_among(const Labels *labels, const char *const *names) {
    while (names[1] && !*label_value(labels, *names))
        names++;
    return label_value(labels, *names);
}

// Behind a collector, Prometheus' own labels name the collector, and the server's are "exported".
static const char *pod_of(const Labels *labels) {
    return label_among(labels, (const char *const[]){"exported_pod", "k8s_pod_name", "pod",
                                                     "pod_name", "kubernetes_pod_name", NULL});
}

static uint64_t pod_id_of(const Labels *labels) {
    return hash_text(hash_text(HASH_START, label_value(labels, "namespace")), pod_of(labels));
}

static const char *process_of(const Labels *labels) {
    return label_among(labels,
                       (const char *const[]){"WorkerId", "exported_instance", "instance", NULL});
}

static bool names_server(const Labels *labels) {
    return *pod_of(labels) || *process_of(labels);
}

// Such a server sees each request that its decode server does, with a reply of one token.
static bool only_prefills(const Labels *labels, const char *source) {
    bool does = source && text_mentions(path_base_name(source), "prefill");
    for (const Label *each = labels->items; each != labels->items + labels->count; each++)
        does |= text_mentions(each->value, "prefill") && !text_mentions(each->value, "decode") &&
                !text_mentions(each->value, "chunked") &&
                !is_among(each->name, " model_name namespace ");
    return does;
}

static ModelTraffic *find_traffic(Gathering *gathering, const char *model, const char *engine) {
    ServerMetrics *metrics = gathering->metrics;
    for (size_t i = 0; i < metrics->model_count; i++)
        if (text_equal(metrics->models[i]->model, model))
            return metrics->models[i];
    ModelTraffic *traffic = NEW(ModelTraffic, 1);
    *traffic = (ModelTraffic){.model = memory_copy_text(model), .engine = engine};
    return *APPEND(metrics->models, metrics->model_count) = traffic;
}

static uint64_t server_id_of(const Labels *labels, const char *source) {
    if (!names_server(labels))
        return hash_text(HASH_START, source ? source : label_value(labels, "job"));
    return hash_text(pod_id_of(labels), process_of(labels));
}

// cache_config_info names no model, so it is kept under "" until its server's model is known.
static size_t find_target(Gathering *gathering, const Labels *labels, const char *engine,
                          const char *source) {
    const char *model =
        label_among(labels, (const char *const[]){"model_name", "served_model_name", NULL});
    const char *rank = label_among(labels, (const char *const[]){"engine", "dp_rank", NULL});
    const uint64_t server_id = server_id_of(labels, source);
    const uint64_t id = hash_text(hash_text(server_id, model), rank);
    int64_t *number = id_map_at(&gathering->targets_by_id, id | 1);
    if (!*number) {
        ModelTraffic *traffic = find_traffic(gathering, model, engine);
        *APPEND(gathering->targets, gathering->target_count) =
            (Target){traffic, server_id, .pod = memory_copy_text(pod_of(labels))};
        *number = (int64_t)gathering->target_count;
    }
    return (size_t)*number - 1;
}

static Bucket *find_bucket(LengthHistogram *histogram, double edge) {
    size_t place = 0;
    while (place < histogram->count && histogram->buckets[place].edge < edge)
        place++;
    if (place < histogram->count && histogram->buckets[place].edge == edge)
        return &histogram->buckets[place];
    (void)APPEND(histogram->buckets, histogram->count);
    Bucket *bucket = &histogram->buckets[place];
    memmove(bucket + 1, bucket, (histogram->count - 1 - place) * sizeof *bucket);
    *bucket = (Bucket){.edge = edge};
    return bucket;
}

Column *series_column(const Gathering *gathering, const MetricSeries *series) {
    ModelTraffic *traffic = gathering->targets[series->target].traffic;
    if (isnan(series->edge))
        return &traffic->of[series->counted];
    return &find_bucket(series->counted == PROMPT_SUM ? &traffic->prompt_lengths
                                                      : &traffic->reply_lengths,
                        series->edge)
                ->at_most;
}

static MetricSeries *find_or_add(Gathering *gathering, uint64_t id, const MetricSeries *fresh,
                                 size_t *number) {
    int64_t *slot = id_map_at(&gathering->series_by_id, id | 1);
    const bool is_new = !*slot;
    if (is_new) {
        *APPEND(gathering->series, gathering->series_count) = *fresh;
        *slot = (int64_t)gathering->series_count;
    }
    *number = (size_t)*slot;
    return is_new ? &gathering->series[*number - 1] : NULL;
}

static void keep_labels(MetricSeries *added, const Labels *labels) {
    for (size_t i = 0; added && i < labels->count; i++)
        labels_add(&added->labels, labels->items[i].name, labels->items[i].value);
}

static bool find_gpu_series(Gathering *gathering, const char *name, const Labels *labels,
                            size_t *number) {
    if (!*label_among(labels,
                      (const char *const[]){"UUID", "gpu", "uuid", "device", "gpu_id", NULL}))
        return FAIL(gathering->error, "%s names no GPU, as after sum() or avg(); query it as it is",
                    name);
    keep_labels(find_or_add(gathering, hash_text(hash_labels(labels, ""), name),
                            &(MetricSeries){.kind = SERIES_GPU, .name = name}, number),
                labels);
    return true;
}

static bool read_edge(Gathering *gathering, const char *name, const Labels *labels,
                      MetricSeries *series) {
    const char *text = label_value(labels, "le");
    char *end = NULL;
    series->edge = strtod(text, &end);
    if (!*text || *end || !(series->edge >= 0))
        return FAIL(
            gathering->error,
            "%.100s has no bucket's edge in its label le, as after sum(); query it as it is", name);
    const ModelTraffic *traffic = gathering->targets[series->target].traffic;
    series_column(gathering, series);
    return traffic->prompt_lengths.count + traffic->reply_lengths.count <= MOST_BUCKETS ||
           FAIL(gathering->error, "more than %d buckets of lengths; check the file", MOST_BUCKETS);
}

// Only is_streaming splits an engine's output tokens, so other labels were added on their way here.
static void doubt_copies(Gathering *gathering, Target *target, const Labels *labels) {
    const bool is_streaming = text_same_name(label_value(labels, "is_streaming"), "true");
    if (target->reply_series[is_streaming]++)
        notes_add(&gathering->metrics->notes,
                  "A server has several series of one counter, with different labels, and they are "
                  "added up. If they are copies, or the labels changed, select one with a label in "
                  "the query.");
}

// A sidecar may serve its pod's metrics again on another port, which another job scrapes. One job
// that scrapes several ports has more likely found several servers.
static bool repeats_on_another_port(Gathering *gathering, const Labels *labels) {
    const char *address = process_of(labels), *port = strrchr(address, ':');
    if (!*pod_of(labels) || !port)
        return false;
    const uint64_t pod = hash_bytes(hash_text(pod_id_of(labels), label_value(labels, "model_name")),
                                    address, (size_t)(port - address));
    const int64_t job = (int64_t)(hash_text(HASH_START, label_value(labels, "job")) | 1);
    int64_t *first = id_map_at(&gathering->jobs_by_pod, pod | 1);
    const bool is_new_pod = !*first;
    *first = is_new_pod ? job : *first;
    const bool is_first_job = *first == job;
    const uint64_t endpoint = hash_text(pod, port) | 1;
    if (id_map_find(&gathering->jobs_by_pod, endpoint))
        return false;
    if (is_first_job)
        *id_map_at(&gathering->jobs_by_pod, endpoint) = job;
    if (!is_new_pod)
        notes_add(&gathering->metrics->notes, "%s",
                  is_first_job
                      ? "One job scrapes a pod on several ports, which are added up as servers. If "
                        "they are one server's, select a port with `instance` in the query."
                      : "Two jobs scrape a pod on different ports, and only the first is counted. "
                        "If each port is a server, give them one `job` with label_replace().");
    return !is_first_job;
}

// The same server may be scraped by two jobs, or by two copies of Prometheus, and each of SGLang's
// tensor-parallel ranks may report the whole server.
static bool find_server_series(Gathering *gathering, const char *name, const Labels *labels,
                               const char *source, size_t *number) {
    const char *engine = NULL, *suffix = NULL;
    const struct Known *known = identify(name, &engine, &suffix);
    if (!known && gathering->unknown_names.count < 3)
        notes_add(&gathering->unknown_names, "%.80s", name);
    if (known && only_prefills(labels, source))
        notes_add(&gathering->metrics->notes,
                  "Servers named for prefill are left out of the counts, since their decode "
                  "servers count the same requests.");
    if (!known || only_prefills(labels, source) ||
        (known->shape != SHAPE_FACT && repeats_on_another_port(gathering, labels)))
        return true;
    const char *copies = names_server(labels)
                             ? " le tp_rank pp_rank moe_ep_rank prometheus_replica job service "
                               "endpoint prometheus replica container "
                             : " le tp_rank pp_rank moe_ep_rank prometheus_replica ";
    MetricSeries series = {.kind = known->shape == SHAPE_FACT ? SERIES_FACT : SERIES_COUNTER,
                           .name = known->name,
                           .target = find_target(gathering, labels, engine, source),
                           .counted = known->counted + text_equal(suffix, "_count"),
                           .edge = NAN,
                           .may_repeat =
                               !source || names_server(labels) || *label_value(labels, "tp_rank")};
    if (text_equal(suffix, "_bucket") && !read_edge(gathering, name, labels, &series))
        return false;
    const double identity[] = {(double)series.target, series.counted,
                               isnan(series.edge) ? -1 : series.edge};
    const uint64_t id = hash_bytes(hash_labels(labels, copies), identity, sizeof identity);
    const bool is_fact = series.kind == SERIES_FACT;
    MetricSeries *added =
        find_or_add(gathering, is_fact ? hash_text(id, known->name) : id, &series, number);
    keep_labels(is_fact ? added : NULL, labels);
    if (added && !is_fact && series.counted == REPLY_TOKENS && names_server(labels))
        doubt_copies(gathering, &gathering->targets[series.target], labels);
    gathering->targets[series.target].traffic->is_summed |= !source && !names_server(labels);
    return true;
}

bool series_find(Gathering *gathering, const char *name, const Labels *labels, const char *source,
                 size_t *number) {
    *number = 0;
    const char *of_gpu = NULL;
    if (gpu_series_is_wanted(name, &of_gpu)
            ? !find_gpu_series(gathering, of_gpu, labels, number)
            : !find_server_series(gathering, name, labels, source, number))
        return false;
    return (gathering->series_count <= MOST_SERIES &&
            gathering->metrics->model_count <= MOST_MODELS) ||
           FAIL(gathering->error,
                "more than %d series or %d models; select one service by a label in the query",
                MOST_SERIES, MOST_MODELS);
}

static void survey(Gathering *gathering, MetricSeries *series, const Sample *samples,
                   size_t count) {
    for (size_t i = 0; i < count && !survey_is_done(gathering); i++) {
        const double step_s = fabs(samples[i].time_s - series->latest.time_s);
        if (series->samples++ && step_s > 0)
            *APPEND(gathering->steps_seen, gathering->steps_seen_count) = step_s;
        if (step_s > 0 && series->samples > 1 && isnan(gathering->origin_s))
            gathering->origin_s = series->latest.time_s;
        series->latest = samples[i];
    }
}

bool survey_is_done(const Gathering *gathering) {
    enum { ENOUGH_STEPS = 5000 };
    return gathering->steps_seen_count >= ENOUGH_STEPS;
}

bool series_take(Gathering *gathering, size_t number, const Sample *samples, size_t count) {
    if (!number || !count)
        return true;
    MetricSeries *series = &gathering->series[number - 1];
    if (series->kind == SERIES_COUNTER && !gathering->is_survey)
        return counter_add(gathering, series, samples, count);
    if (series->kind == SERIES_COUNTER)
        survey(gathering, series, samples, count);
    else if (series->kind == SERIES_GPU && !gathering->is_survey)
        gpu_series_add(series, samples, count);
    else if (series->kind == SERIES_FACT && isfinite(samples[count - 1].value))
        series->latest = samples[count - 1];
    return true;
}
