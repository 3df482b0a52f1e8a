// Each replica on a line of its own, on part of one or, where they are too many, in a heat map.
#include "report/live/panels/panels.h"

#include "base/memory.h"
#include "sim/view.h"

#include <math.h>

enum {
    PHASE_COUNT = PHASE_OUT_OF_SERVICE + 1,
    MOST_LISTED = 200,
    NAME_WIDTH = 12,
    TITLE_WIDTH = 8,
    BRIEF_WIDTH = 36
};

static const struct {
    const char *name;
    Ink ink;
    uint32_t mark; // in the heat map; 0 where its watts show instead
} phases[PHASE_COUNT] = {
    [PHASE_IDLE] = {"idle", INK_IDLE, 0},          [PHASE_PREFILL] = {"prefill", INK_PREFILL, 0},
    [PHASE_DECODE] = {"decode", INK_DECODE, 0},    [PHASE_PARKED] = {"parked", INK_FAINT, 'z'},
    [PHASE_WAKING] = {"waking", INK_WARNING, 'w'}, [PHASE_OUT_OF_SERVICE] = {"off", INK_FAINT, '-'},
};

// Each stands for a fifth of rated power.
static const Glyph heats[] = {
    {U'▁', INK_IDLE}, {U'▂', INK_LINE}, {U'▄', INK_GOOD}, {U'▅', INK_WARNING}, {U'▇', INK_BAD}};

// Start with {.cockpit = ..., .index = -1}.
typedef struct {
    const Cockpit *cockpit;
    size_t pool;
    int32_t index;
    const PoolConfig *config;
    const Replica *replica;
    ReplicaStatus status;
} ReplicaWalk;

static bool walk_next(ReplicaWalk *walk) {
    const SimConfig *config = walk->cockpit->config;
    if (++walk->index == config->pools[walk->pool].max_replicas) {
        walk->index = 0;
        if (++walk->pool == config->pool_count)
            return false;
    }
    walk->config = &config->pools[walk->pool];
    walk->replica = pool_replica(sim_pool(walk->cockpit->sim, walk->pool), walk->index);
    walk->status = replica_status(walk->replica, sim_now(walk->cockpit->sim));
    return true;
}

static double power_share(const ReplicaWalk *walk) {
    return walk->status.gpu_w / walk->config->deployment.gpu.rated_w;
}

static Glyph heat_of(double share) {
    const size_t levels = COUNT_OF(heats), level = (size_t)(fmax(share, 0) * (double)levels);
    return heats[LESSER(level, levels - 1)];
}

int panel_replicas_height(const Cockpit *cockpit) {
    const int64_t count = config_replicas(cockpit->config);
    return 1 + (int)LESSER(count, MOST_LISTED);
}

// Where each column of the list ends.
typedef struct {
    int name, batch, queue, kv, kv_bar, clock, watts, bar_width;
} Columns;

static Columns columns_for(int width) {
    Columns columns = {.name = NAME_WIDTH + 1, .batch = 27, .queue = 34, .kv = 40};
    columns.bar_width = GREATER((width - 62) / 2, 0);
    columns.kv_bar = columns.kv + 1 + columns.bar_width;
    columns.clock = columns.kv_bar + 5;
    columns.watts = columns.clock + 8;
    return columns;
}

static void draw_replica(Area line, const Columns *columns, const ReplicaWalk *walk) {
    const ReplicaStatus *status = &walk->status;
    const ReplicaLoad load = replica_load(walk->replica, sim_now(walk->cockpit->sim));
    const int index = area_text_before(line, columns->name - 2, 0, INK_PLAIN, " %d", walk->index);
    if (walk->cockpit->config->pool_count > 1)
        area_text((Area){line.sheet, line.left, line.top, index, line.height}, 0, 0, INK_PLAIN,
                  "%s", walk->config->name);
    area_text(line, columns->name, 0, phases[status->phase].ink, "%s", phases[status->phase].name);
    area_text_before(line, columns->batch, 0, INK_PLAIN, "%d", load.running);
    area_text_before(line, columns->queue, 0, load.waiting ? INK_WARNING : INK_PLAIN, "%d",
                     load.waiting);
    area_text_before(line, columns->kv, 0, INK_PLAIN, "%.0f%%", 100 * status->kv_fraction);
    area_gauge(line, columns->kv + 1, 0, INK_LINE, columns->bar_width, status->kv_fraction);
    area_text_before(line, columns->clock, 0, INK_PLAIN, "%.0f", status->clock_mhz);
    area_text_before(line, columns->watts, 0, INK_STRONG, "%.0f", status->gpu_w);
    area_gauge(line, columns->watts + 1, 0, heat_of(power_share(walk)).ink, columns->bar_width,
               power_share(walk));
    if (status->is_capped)
        area_text(line, columns->watts + columns->bar_width + 2, 0, INK_WARNING, "capped");
}

static void draw_list(const Cockpit *cockpit, Area area) {
    const Area heading = panel_heading(&area, VIEW_REPLICAS, "Fleet");
    const Columns columns = columns_for(area.width);
    area_text(heading, TITLE_WIDTH, 0, INK_PLAIN, "     phase    batch  queue    KV ");
    area_text_before(heading, columns.watts + 1, 0, INK_PLAIN, " MHz   W/GPU ");
    for (ReplicaWalk walk = {.cockpit = cockpit, .index = -1}; walk_next(&walk);)
        draw_replica(area_cut_top(&area, 1), &columns, &walk);
}

static void draw_brief(Area cell, int number, const ReplicaWalk *walk) {
    const ReplicaStatus *status = &walk->status;
    const ReplicaLoad load = replica_load(walk->replica, sim_now(walk->cockpit->sim));
    area_text_before(cell, 3, 0, INK_FAINT, "%d", number);
    area_text(cell, 4, 0, phases[status->phase].ink, "%s", phases[status->phase].name);
    area_text_before(cell, 15, 0, INK_PLAIN, "%d", load.running);
    area_text_before(cell, 21, 0, load.waiting ? INK_WARNING : INK_PLAIN, "%d", load.waiting);
    area_text_before(cell, 26, 0, INK_PLAIN, "%.0f%%", 100 * status->kv_fraction);
    area_text_before(cell, 31, 0, INK_PLAIN, "%.0f", status->clock_mhz);
    area_text_before(cell, BRIEF_WIDTH, 0, status->is_capped ? INK_NOW : INK_STRONG, "%.0f",
                     status->gpu_w);
}

static void draw_briefs(const Cockpit *cockpit, Area area) {
    Area heading = panel_heading(&area, VIEW_REPLICAS, "Fleet"), column = {0};
    area_cut_left(&heading, TITLE_WIDTH);
    area_cut_left(&area, TITLE_WIDTH);
    int number = 0;
    for (ReplicaWalk walk = {.cockpit = cockpit, .index = -1}; walk_next(&walk); number++) {
        if (!column.height) {
            column = area_cut_left(&area, BRIEF_WIDTH);
            area_text(area_cut_left(&heading, BRIEF_WIDTH), 0, 0, INK_PLAIN,
                      "    phase batch queue   KV  MHz    W");
        }
        draw_brief(area_cut_top(&column, 1), number, &walk);
    }
}

static void draw_census(Area line, const int64_t *counts, int64_t waiting) {
    int x = area_text(line, 0, 0, waiting ? INK_WARNING : INK_PLAIN, "%s requests queued",
                      number_count((double)waiting).chars);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (!counts[phase])
            continue;
        x = area_text(line, x + 2, 0, phases[phase].ink, "%s %s",
                      number_count((double)counts[phase]).chars, phases[phase].name);
        if (phases[phase].mark)
            x = area_text(line, x, 0, phases[phase].ink, " (%c)", (char)phases[phase].mark);
    }
}

static void draw_legend(Area heading, int64_t each) {
    int x = heading.width;
    if (each > 1)
        x = area_text_before(heading, x, 0, INK_PLAIN, ", %s to a cell",
                             number_count((double)each).chars);
    x = area_text_before(heading, x, 0, INK_PLAIN, " 100%% of rated power");
    for (size_t i = COUNT_OF(heats); i-- > 0;)
        area_put(heading, --x, 0, heats[i].ink, heats[i].code);
    area_text_before(heading, x, 0, INK_PLAIN, " 0%% ");
}

// Cells grow, with a gap between them, as far as the room allows.
static int cell_width_for(Area area, int64_t count) {
    int width = 3;
    while (width > 1 && (int64_t)(area.width / width) * area.height < count)
        width--;
    return width;
}

static void draw_heat_map(const Cockpit *cockpit, Area area, int64_t count) {
    const Area heading = panel_heading(&area, VIEW_REPLICAS, "Fleet of %s replicas",
                                       number_count((double)count).chars);
    const Area census =
        area_cut_top(&area, area.height > 2 || (area.height == 2 && count <= area.width));
    const int width = cell_width_for(area, count), across = area.width / width;
    const int64_t room = GREATER((int64_t)across * area.height, 1);
    const int64_t each = GREATER((count + room - 1) / room, 1);
    int64_t counts[PHASE_COUNT] = {0}, waiting = 0, seen = 0;
    double shares = 0;
    for (ReplicaWalk walk = {.cockpit = cockpit, .index = -1}; walk_next(&walk); seen++) {
        const Phase phase = walk.status.phase;
        counts[phase]++;
        waiting += replica_load(walk.replica, sim_now(cockpit->sim)).waiting;
        shares = (seen % each ? shares : 0) + power_share(&walk);
        const Glyph cell = each == 1 && phases[phase].mark
                               ? (Glyph){phases[phase].mark, phases[phase].ink}
                               : heat_of(shares / (double)(seen % each + 1));
        const int place = (int)(seen / each);
        area_repeat(area, place % across * width, place / across, cell.ink, cell.code,
                    width - (width > 1));
    }
    draw_legend(heading, each);
    draw_census(census, counts, waiting);
}

void panel_replicas(const Cockpit *cockpit, Area area) {
    const int64_t count = config_replicas(cockpit->config);
    if (count < area.height)
        draw_list(cockpit, area);
    else if (count <= (int64_t)(area.width - TITLE_WIDTH) / BRIEF_WIDTH * (area.height - 1))
        draw_briefs(cockpit, area);
    else
        draw_heat_map(cockpit, area, count);
}
