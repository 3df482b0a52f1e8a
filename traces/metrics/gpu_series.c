// DCGM's series. They wait here until it is known whose each GPU is, and then go through the same
// collector as any power log.
#include "base/memory.h"
#include "traces/metrics/gathering.h"
#include "traces/power/collector.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Enough for a day at 15 s. A week keeps a sample in two minutes, which loses nothing of a counter.
enum { MOST_KEPT_SAMPLES = 8192 };

static const char *const wanted_names[] = {"DCGM_FI_DEV_POWER_USAGE",
                                           "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
                                           "DCGM_FI_DEV_POWER_MGMT_LIMIT",
                                           "DCGM_FI_DEV_ENFORCED_POWER_LIMIT",
                                           "gpu_power_usage",
                                           "nvidia_smi_power_draw_watts"};

bool gpu_series_is_wanted(const char *name, const char **known) {
    for (size_t i = 0; i < COUNT_OF(wanted_names); i++) {
        *known = wanted_names[i];
        if (text_starts_with(name, *known) &&
            (!name[strlen(*known)] || text_equal(name + strlen(*known), "_total")))
            return true;
    }
    return false;
}

static void thin_out(MetricSeries *series) {
    double *gaps_s = NEW(double, series->kept_count);
    size_t kept = 0, usual = 0;
    for (size_t i = 0; i + 2 < series->kept_count; i += 2)
        gaps_s[usual++] = fabs(series->kept[i + 2].time_s - series->kept[i].time_s);
    series->spacing_s = 0.9 * gsl_stats_select(gaps_s, 1, usual, usual / 2);
    for (size_t i = 0; i < series->kept_count; i += 2)
        series->kept[kept++] = series->kept[i];
    series->kept_count = kept;
    free(gaps_s);
}

void gpu_series_add(MetricSeries *series, const Sample *samples, size_t count) {
    for (const Sample *each = samples; each < samples + count; each++) {
        series->samples++;
        if (isnan(each->time_s) || isinf(each->value))
            continue;
        if (!series->kept_count || each->time_s > series->latest.time_s)
            series->latest = *each;
        if (series->kept_count &&
            fabs(each->time_s - series->kept[series->kept_count - 1].time_s) <= series->spacing_s)
            continue;
        *APPEND(series->kept, series->kept_count) = *each;
        if (series->kept_count > MOST_KEPT_SAMPLES - 1)
            thin_out(series);
    }
    if (!series->kept_count)
        series->latest = samples[count - 1];
}

static int by_time(const void *a, const void *b) {
    const double first = ((const Sample *)a)->time_s, second = ((const Sample *)b)->time_s;
    return (first > second) - (first < second);
}

static DeviceLabels device_of(const Labels *labels) {
    DeviceLabels device = {0};
    for (const Label *each = labels->items; each != labels->items + labels->count; each++)
        device_labels_take(&device, each->name, each->value);
    return device;
}

static bool collect(Collector *collector, MetricSeries *series, Error *error) {
    const PowerName *name = power_name_find(series->name);
    const DeviceLabels device = device_of(&series->labels);
    collector_learn(collector, name);
    *APPEND(series->kept, series->kept_count) = series->latest;
    qsort(series->kept, series->kept_count, sizeof *series->kept, by_time);
    for (const Sample *each = series->kept; each < series->kept + series->kept_count; each++) {
        if (each > series->kept && each->time_s == each[-1].time_s)
            continue;
        const Timestamp time = timestamp_of_sample(each->time_s);
        double value = NAN;
        if ((!isnan(each->value) &&
             !collector_value(collector, each->value, name->unit, name->role, &value, error)) ||
            !collector_add(collector, &device, &time, name->role, value, error))
            return FAIL_AT(error, "%s", series->name);
    }
    free(series->kept);
    series->kept = NULL;
    series->kept_count = 0;
    return true;
}

// Prometheus renames dcgm-exporter's `pod`, the GPU's user, where it adds the exporter's own.
static uint64_t pod_id_of(const MetricSeries *series) {
    const char *pod = label_value(&series->labels, "exported_pod");
    pod = *pod ? pod : label_value(&series->labels, "pod");
    return hash_bytes(HASH_START, pod, strlen(pod)) | 1;
}

// For each series, the model whose server has that GPU; NULL if none is known to.
static const ModelTraffic **find_owners(const Gathering *gathering, bool *knows_any) {
    IdMap by_pod = {0};
    for (size_t i = 0; i < gathering->target_count; i++) {
        const Target *target = &gathering->targets[i];
        if (target->lead && target->pod[0])
            *id_map_at(&by_pod, hash_bytes(HASH_START, target->pod, strlen(target->pod)) | 1) =
                (int64_t)i;
    }
    const ModelTraffic **owners = NEW(const ModelTraffic *, gathering->series_count + 1);
    for (size_t i = 0; i < gathering->series_count; i++) {
        const MetricSeries *series = &gathering->series[i];
        const int64_t *target =
            series->kind == SERIES_GPU ? id_map_find(&by_pod, pod_id_of(series)) : NULL;
        owners[i] = target ? gathering->targets[*target].traffic : NULL;
        *knows_any |= target != NULL;
    }
    id_map_free(&by_pod);
    return owners;
}

static bool is_limit(const MetricSeries *series) {
    return text_ends_with(series->name, "_LIMIT");
}

static bool make_log(Gathering *gathering, const ModelTraffic **owners, const ModelTraffic *owner,
                     PowerLog *log) {
    const PowerLogOptions options = {0};
    Collector collector = collector_new(log, &options, "DCGM");
    bool ok = true, has_any = false;
    for (size_t i = 0; ok && i < gathering->series_count; i++) {
        MetricSeries *series = &gathering->series[i];
        for (size_t j = 0; series->kind == SERIES_GPU && is_limit(series) && j < series->kept_count;
             j++)
            collector_learn_limit(&collector, series->kept[j].value);
        if (series->kind != SERIES_GPU || owners[i] != owner || is_limit(series) ||
            series->kept_count < 2)
            continue;
        has_any = true;
        ok = collect(&collector, series, gathering->error);
    }
    for (size_t i = 0; i < collector.count; i++) // each GPU's series came one after another
        power_device_sort(&collector.channels[i].device);
    const char *devices = gathering->options->devices;
    ok = ok && (!has_any || collector_finish(&collector, gathering->error));
    ok = ok && (!has_any || !devices || power_log_keep(log, devices, gathering->error) ||
                FAIL_AT(gathering->error, "--device"));
    collector_free(&collector);
    return ok;
}

static void describe_cards(Gathering *gathering, const ModelTraffic **owners, bool knows_owners) {
    ServerMetrics *metrics = gathering->metrics;
    IdMap devices = {0};
    double least_w = INFINITY, most_w = 0;
    for (size_t i = 0; i < gathering->series_count; i++) {
        const MetricSeries *series = &gathering->series[i];
        if (series->kind != SERIES_GPU || (knows_owners && !owners[i]))
            continue;
        const DeviceLabels device = device_of(&series->labels);
        uint64_t id = HASH_START;
        for (PowerRole role = ROLE_UUID; role <= ROLE_HOST; role++)
            id = device.of[role] ? hash_bytes(id, device.of[role], strlen(device.of[role])) : id;
        id_map_at(&devices, id | 1);
        const char *card = label_value(&series->labels, "modelName");
        card = *card ? card : label_value(&series->labels, "card_model"); // AMD's exporter
        if (*card && metrics->cards.count < 10)
            notes_add(&metrics->cards, "%.80s", card);
        least_w = is_limit(series) ? fmin(least_w, series->latest.value) : least_w;
        most_w = is_limit(series) ? fmax(most_w, series->latest.value) : most_w;
    }
    metrics->gpus = (int64_t)devices.count;
    metrics->power_limit_w = least_w == most_w ? most_w : NAN;
    id_map_free(&devices);
}

// Where the GPUs of prefill servers are known by their pods, they go with the only model.
static void adopt_prefill_gpus(const Gathering *gathering, const ModelTraffic **owners) {
    for (size_t i = 0; gathering->metrics->model_count == 1 && i < gathering->series_count; i++) {
        const Labels *labels = &gathering->series[i].labels;
        if (text_mentions(label_value(labels, "pod"), "prefill") ||
            text_mentions(label_value(labels, "exported_pod"), "prefill"))
            owners[i] = gathering->metrics->models[0];
    }
}

bool gpu_series_finish(Gathering *gathering) {
    ServerMetrics *metrics = gathering->metrics;
    bool knows_owners = false, ok = true;
    const ModelTraffic **owners = find_owners(gathering, &knows_owners);
    if (knows_owners)
        adopt_prefill_gpus(gathering, owners);
    describe_cards(gathering, owners, knows_owners);
    if (!knows_owners && metrics->model_count > 1 && metrics->gpus)
        notes_add(&metrics->notes,
                  "No `pod` label says which model each GPU serves, so power is left out; import "
                  "one model at a time, with --device.");
    for (size_t i = 0; ok && i < metrics->model_count; i++) {
        ModelTraffic *traffic = metrics->models[i];
        if (knows_owners || metrics->model_count == 1)
            ok = make_log(gathering, owners, knows_owners ? traffic : NULL, &traffic->power);
        notes_add_all(&metrics->notes, &traffic->power.notes);
    }
    free(owners);
    return ok;
}
