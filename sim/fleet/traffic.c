#include "sim/fleet/traffic.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SEQUENCES_PER_SLAB = 256, SURELY_ENDLESS = 1000000 };
enum { MOST_IN_FLIGHT = 10000000 }; // about 1.5 GB

bool traffic_open(Traffic *traffic, const SimConfig *config, bool sort_first, Error *error) {
    traffic->blank = (Sequence){.first_scheduled = NOT_YET, .first_token = NOT_YET, .share = -1};
    traffic->sources = NEW(Source *, config->tenant_count);
    for (size_t i = 0; i < config->tenant_count; i++) {
        const TenantConfig *tenant = &config->tenants[i];
        SourceOptions options = tenant_source_options(config, i);
        options.sort_first = sort_first;
        traffic->sources[i] = source_open(&tenant->workload, &options, error);
        if (!traffic->sources[i])
            return false;
        if (isfinite(tenant->workload.duration_s))
            traffic->least_duration =
                GREATER(traffic->least_duration, ticks_from_s(tenant->workload.duration_s));
    }
    return true;
}

void traffic_close(Traffic *traffic, const Fleet *fleet) {
    for (size_t slab = 0; slab < traffic->slab_count; slab++) {
        for (Sequence *sequence = traffic->slabs[slab];
             sequence < traffic->slabs[slab] + SEQUENCES_PER_SLAB; sequence++)
            if (sequence->ordinal >= 0)
                source_finish(traffic->sources[sequence->tenant], &sequence->request, fleet->now);
        free(traffic->slabs[slab]);
    }
    free(traffic->slabs);
    for (size_t i = 0; i < fleet->config->tenant_count; i++)
        if (traffic->sources[i])
            source_close(traffic->sources[i]);
    free(traffic->sources);
}

void traffic_look_ahead(Traffic *traffic, Fleet *fleet) {
    fleet->next_arrival = heap_least_key(&fleet->transfers);
    for (size_t i = 0; i < fleet->config->tenant_count; i++) {
        const Ticks arrival = source_peek(traffic->sources[i]);
        fleet->next_arrival = LESSER(fleet->next_arrival, arrival);
        if (arrival != TICKS_NEVER || fleet->has_failed)
            continue;
        const SourceStatus status = source_status(traffic->sources[i], &fleet->error);
        fleet->has_failed = status != SOURCE_OK;
        traffic->is_unsorted = status == SOURCE_UNSORTED;
    }
}

static void recycle(Traffic *traffic, Sequence *sequence) {
    sequence->ordinal = -1;
    sequence->next = traffic->spare_sequences;
    traffic->spare_sequences = sequence;
}

static Sequence *new_sequence(Traffic *traffic) {
    if (!traffic->spare_sequences) {
        Sequence *slab = *APPEND(traffic->slabs, traffic->slab_count) =
            NEW(Sequence, SEQUENCES_PER_SLAB);
        for (size_t i = 1; i < SEQUENCES_PER_SLAB; i++)
            recycle(traffic, &slab[i]);
        return slab;
    }
    Sequence *sequence = traffic->spare_sequences;
    traffic->spare_sequences = sequence->next;
    return sequence;
}

Sequence *traffic_take(Traffic *traffic, size_t tenant) {
    Sequence *sequence = new_sequence(traffic);
    *sequence = traffic->blank;
    sequence->ordinal = traffic->arrivals++;
    sequence->tenant = (int16_t)tenant;
    source_take(traffic->sources[tenant], &sequence->request);
    traffic->in_flight++;
    return sequence;
}

void traffic_give_back(Traffic *traffic, Fleet *fleet, Sequence *sequence) {
    Source *source = traffic->sources[sequence->tenant];
    source_finish(source, &sequence->request, fleet->now);
    const Ticks released = source_peek(source);
    fleet->next_arrival = LESSER(fleet->next_arrival, released);
    recycle(traffic, sequence);
    traffic->in_flight--;
    traffic->last_end = fleet->now;
}

void traffic_check(const Traffic *traffic, Fleet *fleet, size_t tenant, int64_t turned_away) {
    const Workload *workload = &fleet->config->tenants[tenant].workload;
    if (turned_away > SURELY_ENDLESS && workload->num_prompts == FIELD_UNSET &&
        (!workload->trace[0] || isinf(workload->loops)))
        fleet->has_failed =
            !FAIL(&fleet->error,
                  "the closed loop's requests are rejected as fast as they are sent, so "
                  "no time passes; shorten them to max_model_len, or raise max_queue_length");
    if (traffic->in_flight > MOST_IN_FLIGHT)
        fleet->has_failed = !FAIL(&fleet->error,
                                  "more than %s requests are queued or running at once; offer less "
                                  "load, add replicas, or set max_queue_length",
                                  number_count(MOST_IN_FLIGHT).chars);
}
