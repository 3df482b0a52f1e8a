#include "sim/view.h"

#include <math.h>

typedef struct {
    Amount prefill, decode;
} Settings;

static const Field fields[] = {
    FIELD_AMOUNT(Settings, "governor_phase_prefill_clock", prefill, UNIT_MHZ, 1, 1e5,
                 .unset_means = "the top clock", .help = "The clock while any prompt waits"),
    FIELD_AMOUNT(Settings, "governor_phase_decode_clock", decode, UNIT_MHZ, 1, 1e5,
                 .unset_means = "the highest clock that needs only the lowest voltage",
                 .help = "The clock while no prompt waits"),
    {0},
};

static PowerWish govern(const void *given, void *state, const Replica *replica, Ticks now) {
    (void)state;
    const Settings *settings = given;
    const Gpu *gpu = &pool_config(replica_pool(replica))->deployment.gpu;
    const bool has_prompts = replica_load(replica, now).prompt_backlog > 0;
    const double mhz =
        amount_of(has_prompts ? settings->prefill : settings->decode, gpu->max_clock_mhz);
    return (PowerWish){.clock = gpu_nearest_clock(gpu, !isnan(mhz)   ? mhz
                                                       : has_prompts ? gpu->max_clock_mhz
                                                                     : gpu->knee_mhz)};
}

static bool check(const void *given, const PoolConfig *pool, Notes *notes, Error *error) {
    (void)notes;
    const Settings *settings = given;
    int32_t clock = 0;
    return pool_clock(pool, settings->prefill, &clock, error) &&
           pool_clock(pool, settings->decode, &clock, error);
}

const Policy governor_phase = {
    .kind = POLICY_GOVERNOR,
    .name = "phase",
    .help = "One clock while prompts wait, and a lower one otherwise. A change takes time, so a "
            "short prompt may end before the clock rises",
    .fields = fields,
    .check = check,
    .govern = govern,
};
