// nvidia-smi writes a row for each GPU, whether or not it is asked for a column that tells them
// apart.
#include "base/memory.h"
#include "traces/power/collector.h"

#include <math.h>

// The rows of one poll follow each other within milliseconds, and then comes a longer wait.
static bool polls_have_rows(const PowerDevice *device, size_t rows) {
    const PowerReading *readings = device->readings;
    size_t polls = 0, fitting = 0;
    for (size_t first = 0; first + rows < device->count; first += rows, polls++) {
        const double within_s = readings[first + rows - 1].time_s - readings[first].time_s;
        const double wait_s = readings[first + rows].time_s - readings[first + rows - 1].time_s;
        fitting += within_s >= 0 && within_s < 0.025 * (double)rows &&
                   wait_s > 4 * within_s / (double)(rows - 1);
    }
    return polls && 10 * fitting >= 9 * polls;
}

// Rows that share a whole second may as well be one GPU's.
static size_t rows_in_a_poll(const PowerDevice *device) {
    enum { MOST_GPUS_IN_A_NODE = 16 };
    bool has_fractions = false;
    for (size_t i = 0; i < device->count; i++)
        has_fractions |= device->readings[i].time_s != floor(device->readings[i].time_s);
    for (size_t rows = 2; rows <= MOST_GPUS_IN_A_NODE; rows++)
        if (polls_have_rows(device, rows))
            return has_fractions ? rows : 0;
    return 1;
}

// The channel becomes the first GPU, and the others are appended.
static void deal_out(Collector *collector, size_t index, size_t gpus, bool among_hosts) {
    const PowerDevice all = collector->channels[index].device;
    for (size_t gpu = 0; gpu < LESSER(gpus, all.count); gpu++) {
        Channel *channel =
            gpu ? APPEND(collector->channels, collector->count) : &collector->channels[index];
        *channel = (Channel){.device.name = among_hosts ? text_format("%s/%zu", all.name, gpu)
                                                        : text_format("%zu", gpu),
                             .card = (size_t)(channel - collector->channels)};
        for (size_t i = gpu; i < all.count; i += gpus)
            *APPEND(channel->device.readings, channel->device.count) = all.readings[i];
    }
    power_device_free(&all);
}

static bool count_gpus(Collector *collector, const Channel *channel, size_t *gpus, Error *error) {
    const bool is_named = channel->is_named || collector->has_columns;
    if (collector->options->gpus) {
        *gpus = (size_t)collector->options->gpus;
        return !is_named ||
               FAIL(error, "%s: the log names its devices; leave out --gpus", collector->path);
    }
    *gpus = !is_named && collector->may_hide_gpus ? rows_in_a_poll(&channel->device) : 1;
    if (*gpus > 1)
        notes_add(&collector->log->notes,
                  "%s: no column names the GPU, but the rows come %zu at a time, and are read as "
                  "that many GPUs; --gpus says otherwise",
                  collector->path, *gpus);
    return *gpus || FAIL(error,
                         "%s: several rows share each time, and no column names the GPU; say how "
                         "many GPUs there are with --gpus",
                         collector->path);
}

bool collector_find_hidden_gpus(Collector *collector, Error *error) {
    const size_t hosts = collector->count;
    for (size_t i = 0; i < hosts; i++) {
        size_t gpus = 0;
        if (!count_gpus(collector, &collector->channels[i], &gpus, error))
            return false;
        if (gpus > 1)
            deal_out(collector, i, gpus, hosts > 1);
    }
    return true;
}
