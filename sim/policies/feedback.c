#include "sim/policies/feedback.h"

#include "base/memory.h"
#include "sim/policies/governing.h"

#include <math.h>

static void smooth_gap(Feedback *state, const ReplicaLoad *load) {
    const double steps = (double)(load->decode_steps - state->decode_steps);
    if (steps > 0) {
        const double gap_s = (load->decoding_s - state->decoding_s) / steps;
        state->gap_s += (gap_s - state->gap_s) * steps / (steps + SHORT_REPLY_TOKENS);
        state->decode_steps = load->decode_steps;
        state->decoding_s = load->decoding_s;
    } else if (!load->decoders) {
        state->gap_s = 0;
    }
}

// Pressure is latency over its limit less the margin. The level rises fast on an excess, though one
// outlier moves it only so far, and falls slowly while the held peak leaves room. The gains are our
// own.
static void adjust(const FeedbackSettings *settings, Feedback *state, const PoolConfig *pool,
                   const ReplicaLoad *load, double seconds) {
    const double rise_per_s = 1.5, most_excess = 0.3, fall_per_s = 0.02;
    const double ttft_s = GREATER(state->worst_ttft_s, load->oldest_wait_s);
    const double gap_s =
        state->gap_s / pool_tokens_per_step(pool) + load->stall_s / SHORT_REPLY_TOKENS;
    const double pressure =
        fmax(ttft_s / pool->slo.ttft_s, gap_s / pool->slo.tpot_s) / (1 - settings->margin);
    const double faded = state->held_pressure * settings->memory_s / (settings->memory_s + seconds);
    state->held_pressure = GREATER(pressure, LESSER(faded, 1));
    if (pressure > 1)
        state->level *= 1 + rise_per_s * seconds * LESSER(pressure - 1, most_excess);
    else if (state->held_pressure < 1)
        state->level /= 1 + fall_per_s * seconds * (1 - state->held_pressure);
    state->worst_ttft_s = 0;
}

Ticks feedback_follow(Feedback *state, const FeedbackSettings *settings, const Replica *replica,
                      Ticks now, double least, double most) {
    const ReplicaLoad load = replica_load(replica, now);
    const Ticks period = ticks_from_s(settings->period_s);
    if (state->level == 0)
        state->level = most;
    state->worst_ttft_s = GREATER(state->worst_ttft_s, load.worst_ttft_s);
    if (now - state->last_look >= period) {
        // A long rest says nothing of how the next request will fare.
        const Ticks counted = LESSER(now - state->last_look, 2 * period);
        smooth_gap(state, &load);
        adjust(settings, state, pool_config(replica_pool(replica)), &load, ticks_to_s(counted));
        state->level = LESSER(GREATER(state->level, least), most);
        state->last_look = now;
    }
    return state->last_look + period;
}
