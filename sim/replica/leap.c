#include "sim/replica/leap.h"

#include "base/memory.h"

#include <math.h>

Elapsed leap_whole_steps(const Leap *leap, int64_t steps) {
    // A 128-bit product is quicker with an unsigned factor.
    return (Elapsed){leap->first.active * (uint64_t)steps +
                         leap->first.active_growth * leap_pairs(steps),
                     leap_ticks(leap, steps), steps};
}

int64_t leap_steps_done(const Leap *leap, Ticks now) {
    const Ticks passed = now - leap->start;
    if (!leap->steps || passed < leap->first.ticks)
        return 0;
    // The quadratic's root in floating point is a guess, which the integers then correct.
    const double growth = (double)leap->first.ticks_growth, time = (double)passed;
    const double linear = (double)leap->first.ticks - growth / 2;
    const double root = 2 * time / (linear + sqrt(linear * linear + 2 * growth * time));
    int64_t done = root < (double)leap->steps ? (int64_t)root : leap->steps;
    while (leap_ticks(leap, done) > passed)
        done--;
    while (done < leap->steps && leap_ticks(leap, done + 1) <= passed)
        done++;
    return done;
}

Elapsed leap_until(const Leap *leap, Ticks now) {
    Elapsed elapsed = leap_whole_steps(leap, leap_steps_done(leap, now));
    if (elapsed.steps == leap->steps)
        return elapsed;
    const Ticks into_step = now - leap->start - elapsed.ticks;
    const Ticks step_ticks = leap->first.ticks + leap->first.ticks_growth * elapsed.steps;
    const Energy step_active = leap->first.active + leap->first.active_growth * elapsed.steps;
    const int64_t share = (int64_t)((double)into_step / (double)step_ticks * 0x1p36);
    elapsed.active += step_active * share >> 36;
    elapsed.ticks += into_step;
    return elapsed;
}

void leap_drop(Leap *leap, int64_t steps) {
    leap->start += leap_ticks(leap, steps);
    leap->steps -= steps;
    leap->first.ticks += leap->first.ticks_growth * steps;
    leap->first.active += leap->first.active_growth * steps;
}

void tally_add_steps(GpuTally *tally, const Leap *leap, const Elapsed *elapsed) {
    const bool has_prompt = leap->prompt_tokens > 0;
    const Energy energy = elapsed->active + (Energy)leap->idle_mw * elapsed->ticks;
    Energy prefill = has_prompt ? elapsed->active : 0;
    if (has_prompt && leap->prompt_tokens < leap->tokens)
        prefill = energy_from_j(energy_to_j(prefill) *
                                ((double)leap->prompt_tokens / (double)leap->tokens));
    tally->total += energy;
    tally->prefill += prefill;
    if (leap->tokens)
        tally->decode += elapsed->active - prefill;
    else
        tally->other += elapsed->active;
    tally->step_energy[has_prompt] += energy;
    tally->step_ticks[has_prompt] += elapsed->ticks;
    tally->mhz_ticks[has_prompt] += (Int128)elapsed->ticks * leap->clock_mhz;
    tally->sequence_ticks += (Int128)elapsed->ticks * leap->sequences;
    tally->capped_ticks += leap->is_capped ? elapsed->ticks : 0;
    tally->output_tokens += elapsed->steps * leap->decoders * leap->advance;
}
