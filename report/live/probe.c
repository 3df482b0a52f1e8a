#include "report/live/probe.h"

#include "base/memory.h"
#include "sim/view.h"

#include <math.h>
#include <stdlib.h>

// A stage lasts for some turnovers of the running requests, within limits that bound its cost.
typedef struct {
    int64_t turnovers, least_requests, most_requests;
} Stage;

static const Stage settling = {2, 200, 40000}, measuring = {6, 2000, 40000};

static const double most_late_share = 0.01, most_backlog_share = 0.1;

// The requests that have ended.
typedef struct {
    int64_t ended, completed, late;
    double e2e_s;
} Served;

typedef struct {
    SimConfig config;
    Sim *sim;
    Served served;
    bool was_throttled;
    atomic_bool *is_cancelled;
    CurvePoint point;
} ProbeRun;

static void count_request(void *user, const RequestEnd *end) {
    ProbeRun *probe = user;
    Served *served = &probe->served;
    const bool has_slo = slo_is_set(&probe->config.tenants[end->sequence->tenant].slo);
    // No knob can help a request that is too long.
    served->late +=
        end->fate == FATE_COMPLETED ? has_slo && !end->met_slo : end->fate != FATE_TOO_LONG;
    served->ended++;
    if (end->fate != FATE_COMPLETED)
        return;
    served->completed++;
    served->e2e_s += ticks_to_s(request_latency(end, LATENCY_E2E));
}

static bool should_stop(void *user) {
    return *((ProbeRun *)user)->is_cancelled;
}

static int64_t running(const ProbeRun *probe) {
    int64_t requests = 0;
    for (size_t i = 0; i < probe->config.pool_count; i++) {
        const Pool *pool = sim_pool(probe->sim, i);
        requests += LESSER(pool_requests(pool), pool_max_num_seqs(pool) * pool_in_service(pool));
    }
    return requests;
}

static bool is_throttled(const ProbeRun *probe) {
    const Site *site = sim_site(probe->sim);
    for (size_t i = 0; i < site_row_count(site); i++) {
        const RowStatus row = site_row_status(site, i);
        if (row_is_throttled(&row))
            return true;
    }
    return false;
}

static SimStatus run_stage(ProbeRun *probe, const Stage *stage) {
    const int64_t in_flight_before = sim_requests(probe->sim);
    probe->served = (Served){0};
    probe->was_throttled = false;
    SimStatus status = SIM_RUNNING;
    for (Error unused; status == SIM_RUNNING;) {
        const Ticks now = sim_now(probe->sim);
        status = sim_advance(probe->sim, now + now / 200 + TICKS_PER_S / 100, &unused);
        const int64_t wanted = GREATER(stage->turnovers * running(probe), stage->least_requests);
        if (*probe->is_cancelled)
            return SIM_FAILED;
        probe->was_throttled |= status == SIM_RUNNING && is_throttled(probe);
        if (probe->served.ended >= LESSER(wanted, stage->most_requests) ||
            sim_requests(probe->sim) - in_flight_before > 4 * stage->most_requests)
            break;
    }
    return status;
}

static Service service_of(const Served *served, int64_t backlog) {
    if ((double)backlog > most_backlog_share * (double)served->ended)
        return SERVICE_OVERLOADED;
    return (double)served->late > most_late_share * (double)served->ended ? SERVICE_LATE
                                                                          : SERVICE_GOOD;
}

// A workload that ends before it has settled is measured whole.
static SimStatus measure(Sim *sim, void *user, Error *error) {
    (void)error;
    ProbeRun *probe = user;
    *probe = (ProbeRun){.config = probe->config, .is_cancelled = probe->is_cancelled, .sim = sim};
    CurvePoint *point = &probe->point;
    SimStatus status = run_stage(probe, &settling);
    Usage settled = {0};
    Ticks start = 0;
    const int64_t in_flight_before = sim_requests(probe->sim);
    if (status == SIM_RUNNING) {
        settled = sim_usage(probe->sim);
        start = sim_now(probe->sim);
        status = run_stage(probe, &measuring);
    }
    if (status != SIM_RUNNING && status != SIM_DONE)
        return status;
    const Served *served = &probe->served;
    point->usage = sim_usage(probe->sim);
    usage_add(&point->usage, &settled, -1);
    point->tokens_per_s =
        point->usage.of[USAGE_OUTPUT_TOKENS] / ticks_to_s(sim_now(probe->sim) - start);
    point->mean_e2e_s = served->e2e_s / (double)served->completed;
    point->is_throttled = probe->was_throttled;
    point->service = service_of(served, sim_requests(probe->sim) - in_flight_before);
    return status;
}

// So that no drain is measured. A trace has its own end, and so has a burst of all requests.
static void remove_end(Workload *workload) {
    if (workload->trace[0] ||
        (isinf(workload->request_rate) && workload->max_concurrency == FIELD_UNSET))
        return;
    workload->num_prompts = FIELD_UNSET;
    workload->duration_s = NAN;
}

CurvePoint probe_run(const SimConfig *config, const Changes *changes, atomic_bool *is_cancelled) {
    ProbeRun probe = {.config = *config, .is_cancelled = is_cancelled};
    probe.config.run.steady_state = false;
    probe.config.changes = changes->items;
    probe.config.change_count = changes->count;
    probe.config.tenants = NEW(TenantConfig, config->tenant_count);
    for (size_t i = 0; i < config->tenant_count; i++) {
        probe.config.tenants[i] = config->tenants[i];
        remove_end(&probe.config.tenants[i].workload);
    }
    const Observer observer = {
        .user = &probe, .on_request = count_request, .should_stop = should_stop};
    Error unused;
    sim_drive(&probe.config, &observer, measure, &probe, &unused);
    free(probe.config.tenants);
    return probe.point;
}
