#include "sim/fleet/usage.h"

void usage_add(Usage *usage, const Usage *other, double times) {
    for (int item = 0; item < USAGE_COUNT; item++)
        usage->of[item] += times * other->of[item];
}

void usage_add_tally(Usage *usage, const GpuTally *tally, Energy floor, int64_t gpus) {
    Usage each = {{
        [USAGE_CONTEXT_J] =
            energy_to_j(tally->total - floor - tally->prefill - tally->decode - tally->other),
        [USAGE_PREFILL_J] = energy_to_j(tally->prefill),
        [USAGE_DECODE_J] = energy_to_j(tally->decode),
        [USAGE_OTHER_J] = energy_to_j(tally->other),
        [USAGE_SEQUENCE_S] = (double)tally->sequence_ticks / (double)TICKS_PER_S,
        [USAGE_CAPPED_S] = ticks_to_s(tally->capped_ticks),
        [USAGE_PARKED_S] = ticks_to_s(tally->parked_ticks),
    }};
    for (int has_prompt = 0; has_prompt < 2; has_prompt++) {
        each.of[USAGE_DECODE_STEPS_S + has_prompt] = ticks_to_s(tally->step_ticks[has_prompt]);
        each.of[USAGE_DECODE_STEPS_J + has_prompt] = energy_to_j(tally->step_energy[has_prompt]);
        each.of[USAGE_DECODE_MHZ_S + has_prompt] =
            (double)tally->mhz_ticks[has_prompt] / (double)TICKS_PER_S;
    }
    usage_add(usage, &each, (double)gpus);
    usage->of[USAGE_OUTPUT_TOKENS] += (double)tally->output_tokens;
}
