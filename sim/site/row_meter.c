#include "sim/site/row_meter.h"

#include "base/memory.h"

#include <stdlib.h>

RowMeter row_meter_new(const Rows *rows, Ticks window) {
    return (RowMeter){.rows = rows,
                      .window = window,
                      .energies = NEW(Energy, rows->segment_count),
                      .gpu_w = NEW(double, rows->count),
                      .node_w = NEW(double, rows->count)};
}

void row_meter_free(RowMeter *meter) {
    free(meter->energies);
    free(meter->gpu_w);
    free(meter->node_w);
}

PowerSample row_meter_read(RowMeter *meter, Ticks window, int64_t windows) {
    const Rows *rows = meter->rows;
    const PowerSample sample = {meter->read_until, window,       windows,
                                rows->count,       meter->gpu_w, meter->node_w};
    const double per_second = (double)TICKS_PER_S / (double)window;
    meter->read_until += window * windows;
    for (size_t row = 0, index = 0; row < rows->count; row++) {
        meter->gpu_w[row] = meter->node_w[row] = 0;
        for (size_t i = 0; i < rows->rows[row].segment_count; i++, index++) {
            const Segment *segment = &rows->segments[index];
            const Energy energy = segment_energy(segment, meter->read_until);
            // Like windows divide exactly, so each reads the same however many are taken at once.
            const Energy used = energy - meter->energies[index];
            const double gpu_w = energy_to_j(windows == 1 ? used : used / windows) * per_second;
            meter->energies[index] = energy;
            meter->gpu_w[row] += gpu_w;
            meter->node_w[row] +=
                node_power_w(&segment->config->deployment.gpu, segment->gpus, gpu_w);
        }
    }
    return sample;
}

bool row_meter_next(RowMeter *meter, Ticks now, PowerSample *sample) {
    if (now - meter->read_until < meter->window) {
        meter->is_mid_reading = false;
        return false;
    }
    // The first window may hold events. Those after it hold none, so at rest they are all alike.
    const bool skips = meter->is_mid_reading && rows_are_resting(meter->rows);
    *sample =
        row_meter_read(meter, meter->window, skips ? (now - meter->read_until) / meter->window : 1);
    meter->is_mid_reading = true;
    return true;
}

bool row_meter_last(RowMeter *meter, Ticks end, PowerSample *sample) {
    if (end == meter->read_until)
        return false;
    *sample = row_meter_read(meter, end - meter->read_until, 1);
    return true;
}
