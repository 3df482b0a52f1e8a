#include "traces/flow/pace.h"

#include "base/memory.h"

#include <math.h>

// The speed over a stretch is that at its middle, which is within 1.1% of a cycle's amplitude and
// 0.05% of a ramp's rise.
enum { STRETCHES_PER_CYCLE = 288, STRETCHES_PER_RAMP = 1000 };

#define BEYOND (TICKS_LAST + 1)

static Ticks next_multiple(Ticks time, Ticks step) {
    step = GREATER(step, 1);
    return time - time % step + step;
}

// Gives the bursts' factor from `start`, and brings `end` forward to their next edge.
static double burst_factor(const LoadShape *shape, Ticks start, Ticks *end) {
    const Ticks first = ticks_from_s(shape->burst_at_s), every = ticks_from_s(shape->burst_every_s);
    if (start < first) {
        *end = LESSER(*end, first);
        return 1;
    }
    const Ticks began = start - (start - first) % every;
    const Ticks ends = began + ticks_from_s(shape->burst_duration_s);
    *end = LESSER(*end, start < ends ? ends : began + every);
    return start < ends ? shape->burst_factor : 1;
}

static double shape_factor(const LoadShape *shape, Ticks start, Ticks *end) {
    const bool cycles = shape->cycle_amplitude > 0, ramps = !isnan(shape->ramp_factor);
    double factor = isnan(shape->burst_factor) ? 1 : burst_factor(shape, start, end);
    if (cycles)
        *end = LESSER(
            *end, next_multiple(start, ticks_from_s(shape->cycle_period_s) / STRETCHES_PER_CYCLE));
    if (ramps && ticks_to_s(start) < shape->ramp_time_s)
        *end = LESSER(*end,
                      next_multiple(start, ticks_from_s(shape->ramp_time_s) / STRETCHES_PER_RAMP));
    const double middle_s = ticks_to_s(start + (*end - start) / 2);
    if (cycles)
        factor *= 1 + shape->cycle_amplitude *
                          cos(2 * M_PI * (middle_s - shape->cycle_peak_s) / shape->cycle_period_s);
    if (ramps)
        factor *= 1 + (shape->ramp_factor - 1) * LESSER(middle_s / shape->ramp_time_s, 1);
    return factor;
}

// Where the stream is at a time within the stretch.
static Ticks played_at(const PaceStretch *stretch, Ticks time) {
    const double more = (double)(time - stretch->start) * stretch->speed;
    if (stretch->speed == 1)
        return LESSER(stretch->played + (time - stretch->start), 2 * TICKS_LAST);
    return more < (double)(2 * TICKS_LAST - stretch->played) ? stretch->played + (Ticks)more
                                                             : 2 * TICKS_LAST;
}

static void begin_stretch(Pace *pace, Ticks start, Ticks played) {
    PaceStretch *stretch = &pace->stretch;
    *stretch = (PaceStretch){.start = start, .end = BEYOND, .played = played};
    stretch->speed = shape_factor(&pace->workload->shape, start, &stretch->end) *
                     pace->workload->speedup * pace->load;
    stretch->play_end = played_at(stretch, stretch->end);
}

Pace pace_start(const Workload *workload) {
    Pace pace = {.workload = workload, .load = 1};
    begin_stretch(&pace, 0, 0);
    pace.at_last_change = pace.stretch;
    return pace;
}

// A whole cycle plays at the mean speed, so a gap of very many need not be walked through.
static void skip_cycles(Pace *pace, Ticks stream_time) {
    enum { LEAST_SKIPPED = 16 };
    const LoadShape *shape = &pace->workload->shape;
    const PaceStretch *stretch = &pace->stretch;
    if (!(shape->cycle_amplitude > 0) || !isnan(shape->burst_factor) ||
        ticks_to_s(stretch->start) < shape->ramp_time_s)
        return;
    const Ticks period = ticks_from_s(shape->cycle_period_s);
    const double played = (double)period * pace->workload->speedup * pace->load *
                          (isnan(shape->ramp_factor) ? 1 : shape->ramp_factor);
    const Ticks cycles_left = (ticks_from_s(pace->workload->duration_s) - stretch->start) / period;
    const Ticks cycles =
        (Ticks)LESSER((double)(stream_time - stretch->played) / played, (double)cycles_left) - 1;
    if (cycles >= LEAST_SKIPPED)
        begin_stretch(pace, stretch->start + cycles * period,
                      stretch->played + (Ticks)((double)cycles * played));
}

Ticks pace_time(Pace *pace, Ticks stream_time) {
    const PaceStretch *stretch = &pace->stretch;
    while (stream_time >= stretch->play_end) {
        if (stretch->end >= ticks_from_s(pace->workload->duration_s) || pace->load == 0)
            return BEYOND;
        begin_stretch(pace, stretch->end, stretch->play_end);
        skip_cycles(pace, stream_time);
    }
    const Ticks ahead = stream_time - stretch->played;
    if (stretch->speed == 1 || ahead <= 0)
        return stretch->start + GREATER(ahead, 0);
    const Ticks time = stretch->start + (Ticks)((double)ahead / stretch->speed + 0.5);
    return LESSER(time, stretch->end);
}

void pace_set_load(Pace *pace, double load, Ticks now) {
    // The next arrival has already been looked up, perhaps many stretches on.
    if (now < pace->stretch.start)
        pace->stretch = pace->at_last_change;
    while (now >= pace->stretch.end && pace->stretch.end != BEYOND)
        begin_stretch(pace, pace->stretch.end, pace->stretch.play_end);
    const Ticks played = played_at(&pace->stretch, now);
    pace->load = load;
    begin_stretch(pace, now, played);
    pace->at_last_change = pace->stretch;
}
