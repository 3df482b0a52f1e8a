// After GreenLLM (arXiv 2508.16449). It knows no model of the card, only the latency that it sees.
#include "sim/policies/feedback.h"
#include "sim/policies/governing.h"

static const Field fields[] = {
    FIELD_NUMBER(FeedbackSettings, "governor_slo_margin", margin, UNIT_FRACTION, 0, 0.9,
                 .fallback = "0.35",
                 .help = "The clock rises when latency comes within this share of its limit"),
    FIELD_NUMBER(FeedbackSettings, "governor_slo_period", period_s, UNIT_SECONDS, 0.01, 60,
                 .fallback = "250ms", .help = "How often the clock is reconsidered"),
    FIELD_NUMBER(
        FeedbackSettings, "governor_slo_memory", memory_s, UNIT_SECONDS, 0.1, 3600,
        .fallback = "15s",
        .help = "How long a peak in latency keeps the clock up; it fades to a third in this time"),
    {0},
};

static PowerWish govern(const void *settings, void *kept, const Replica *replica, Ticks now) {
    Feedback *state = kept;
    const PoolConfig *pool = pool_config(replica_pool(replica));
    const Gpu *gpu = &pool->deployment.gpu;
    const Ticks next =
        feedback_follow(state, settings, replica, now, gpu_clock_mhz(gpu, governing_floor(pool)),
                        gpu->max_clock_mhz);
    // At rest it goes on only while that still lowers the idle power.
    const bool goes_on =
        replica_requests(replica) || state->level > gpu->knee_mhz + gpu->clock_step_mhz;
    return (PowerWish){.clock = gpu_nearest_clock(gpu, state->level),
                       .revisit_at = goes_on ? next : 0};
}

const Policy governor_slo = {
    .kind = POLICY_GOVERNOR,
    .name = "slo",
    .help = "Raises the clock as latency nears the SLO, and lowers it while there is room. It "
            "follows GreenLLM",
    .fields = fields,
    .state_size = sizeof(Feedback),
    .check = governing_check_slo,
    .govern = govern,
};
