#include "base/memory.h"
#include "sim/policies/feedback.h"
#include "sim/policies/governing.h"

#include <math.h>

// Smaller changes are not worth a call to the driver.
#define CAP_STEP_W 5.0

static const Field fields[] = {
    FIELD_NUMBER(FeedbackSettings, "governor_cap_margin", margin, UNIT_FRACTION, 0, 0.9,
                 .fallback = "0.35",
                 .help = "The cap rises when latency comes within this share of its limit"),
    FIELD_NUMBER(FeedbackSettings, "governor_cap_period", period_s, UNIT_SECONDS, 0.01, 60,
                 .fallback = "250ms", .help = "How often the cap is reconsidered"),
    FIELD_NUMBER(
        FeedbackSettings, "governor_cap_memory", memory_s, UNIT_SECONDS, 0.1, 3600,
        .fallback = "15s",
        .help = "How long a peak in latency keeps the cap up; it fades to a third in this time"),
    {0},
};

static PowerWish govern(const void *settings, void *kept, const Replica *replica, Ticks now) {
    Feedback *state = kept;
    const PoolConfig *pool = pool_config(replica_pool(replica));
    const Gpu *gpu = &pool->deployment.gpu;
    const Ticks next = feedback_follow(state, settings, replica, now, gpu->min_cap_w, gpu->rated_w);
    const double steps = ceil((state->level - gpu->min_cap_w) / CAP_STEP_W);
    return (PowerWish){.clock = governing_top(pool),
                       .cap_w = LESSER(gpu->min_cap_w + steps * CAP_STEP_W, gpu->rated_w),
                       .revisit_at = replica_requests(replica) ? next : 0};
}

const Policy governor_cap = {
    .kind = POLICY_GOVERNOR,
    .name = "cap",
    .help = "Raises the power cap as latency nears the SLO, and lowers it while there is room. For "
            "sites that allow only `nvidia-smi -pl`",
    .fields = fields,
    .state_size = sizeof(Feedback),
    .moves_cap = true,
    .check = governing_check_slo,
    .govern = govern,
};
